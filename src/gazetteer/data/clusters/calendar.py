"""Finds a series' rhythm, and the dates that are missing from it."""

from calendar import monthrange
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

_LEAST_DATES = 3
_MOST_GAPS = 500


class _Rhythm(NamedTuple):
    step: str
    #: The dates as counts of steps, and the way back.
    numbers: list[int]
    spell: Callable[[int], str]


def find_gaps(values: Iterable[str], kind: str) -> dict[str, Any] | None:
    """Takes ISO times of one kind. A series with more holes than dates has no rhythm, and so nothing is missing."""
    rhythm = _rhythm(list(values), kind)
    numbers = sorted(set(rhythm.numbers)) if rhythm else []
    if rhythm is None or len(numbers) < _LEAST_DATES or 2 * len(numbers) < numbers[-1] - numbers[0] + 1:
        return None
    holes = [(before + 1, after - 1) for before, after in pairwise(numbers) if after - before > 1]
    gaps = [
        {"first": rhythm.spell(first), "last": rhythm.spell(last), "count": last - first + 1}
        for first, last in reversed(holes[-_MOST_GAPS:])
    ]
    return {"step": rhythm.step, "missing": sum(last - first + 1 for first, last in holes), "gaps": gaps}


def _parsed(values: list[str], parse: Callable[[str], int]) -> list[int]:
    numbers = []
    for value in values:
        with suppress(ValueError):
            numbers.append(parse(value))
    return numbers


def _rhythm(values: list[str], kind: str) -> _Rhythm | None:
    if kind == "year":
        return _Rhythm("year", _parsed(values, int), str)
    if kind == "season":
        return _Rhythm("season", _parsed(values, lambda text: int(text[:4])), lambda n: f"{n}-{(n + 1) % 100:02}")
    if kind == "quarter":
        quarters = _parsed(values, lambda text: int(text[:4]) * 4 + int(text[6:]) - 1)
        return _Rhythm("quarter", quarters, lambda n: f"{n // 4}-Q{n % 4 + 1}")
    if kind == "week":
        weeks = _parsed(values, lambda text: _day(f"{text}-1") // 7)
        return _Rhythm("week", weeks, lambda n: date.fromordinal(n * 7 + 1).strftime("%G-W%V"))
    if kind == "month":
        return _monthly([date.fromordinal(day) for day in _parsed(values, lambda text: _day(f"{text}-01"))])
    hours = set(_parsed(values, lambda text: _day(text[:10]) * 24 + int(text[11:13])))
    if len(hours) > 24 and len(hours) >= 0.75 * (max(hours) - min(hours) + 1):
        return _Rhythm("hour", list(hours), lambda n: f"{date.fromordinal(n // 24)}T{n % 24:02}")
    return _by_days(sorted(set(_parsed(values, lambda text: _day(text[:10])))))


def _day(text: str) -> int:
    return date.fromisoformat(text).toordinal()


def _by_days(days: list[int]) -> _Rhythm | None:
    if len(days) < _LEAST_DATES:
        return None
    dates = [date.fromordinal(day) for day in days]
    if len({one.day for one in dates}) == 1 or all(one.day == monthrange(one.year, one.month)[1] for one in dates):
        return _monthly(dates)
    if len({day % 7 for day in days}) == 1:
        return _Rhythm("week", [day // 7 for day in days], lambda n: str(date.fromordinal(n * 7 + days[0] % 7)))
    # Two weekends without a file are a habit. One may be an outage.
    if all(one.weekday() < 5 for one in dates) and len({(day - 1) // 7 for day in days}) > 2:
        weekdays = [(day - 1) // 7 * 5 + (day - 1) % 7 for day in days]
        return _Rhythm("weekday", weekdays, lambda n: str(date.min + timedelta(weeks=n // 5, days=n % 5)))
    return _Rhythm("day", days, lambda n: str(date.fromordinal(n)))


def _monthly(dates: list[date]) -> _Rhythm:
    months = [one.year * 12 + one.month - 1 for one in dates]
    step, length = next(
        pair for pair in (("year", 12), ("quarter", 3), ("month", 1)) if len({n % pair[1] for n in months}) <= 1
    )

    def spell(number: int) -> str:
        month = number * length + months[0] % length
        return f"{month // 12}-{month % 12 + 1:02}"

    return _Rhythm(step, [month // length for month in months], spell)
