"""Tells which neighbouring slots spell a date, and how. All of a family's values must agree, not just one."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import polars as pl

from gazetteer.core.patterns.slots import MONTHS

# Y, y: year; s: the second year of a season; q: quarter; W: week; j: day of the year; E, F: epoch (milli)seconds.
_WIDTHS = {"Y": 4, "q": 1, "j": 3, "E": 10, "F": 13}
_RANGES = {
    "Y": (1850, 2099), "y": (0, 99), "s": (0, 99), "q": (1, 4), "m": (1, 12), "W": (1, 53), "j": (1, 366),
    "d": (1, 31), "H": (0, 23), "M": (0, 59), "S": (0, 60), "E": (10**9, 22 * 10**8), "F": (10**12, 22 * 10**11),
}  # fmt: skip
_DAYS = ("Ymd", "mdY", "dmY", "ymd", "mdy", "dmy")
_LAYOUTS = (
    *(day + clock for clock in ("HMS", "HM", "H", "") for day in _DAYS),
    *("E", "F", "Ys", "Yq", "qY", "YW", "Ym", "mY", "Yj", "ys", "Y"),
)
_KINDS = {"s": "season", "E": "time", "F": "time", "M": "time", "H": "hour", "d": "date", "j": "date", "W": "week"}
_KINDS |= {"m": "month", "q": "quarter", "Y": "year"}
_FIELD_NAMES = {"Y": "year", "y": "year", "m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}
_FIELD_NAMES |= {"q": "quarter", "W": "week", "j": "day", "s": "year"}
# The words that may stand before a field, inside a date.
_LEAD_INS = {
    "Y": "year y yr yyyy", "m": "month m mm mo mon", "d": "day d dd", "j": "doy day", "q": "q quarter qtr",
    "W": "w wk week cw kw", "H": "t h hh hr hour", "M": "h min minute mm", "S": "m sec second ss",
}  # fmt: skip
_NOT_DIGITS = "%3[Aa]|%20|[^0-9]"
_LONGEST_RUN = 6


@dataclass(frozen=True)
class Time:
    slots: range
    layout: str
    #: How many digits each slot gives.
    widths: tuple[int, ...]

    @property
    def kind(self) -> str:
        return next(kind for field, kind in _KINDS.items() if field in self.layout)

    def placeholder(self, slot: int) -> str:
        """What a pattern shows for one slot of a time that is spread over several folders."""
        end = sum(self.widths[: slot - self.slots.start + 1])
        start = end - self.widths[slot - self.slots.start]
        fields = [field for field, (offset, _) in _places(self.layout).items() if start <= offset < end]
        return "{date}" if {"m", "d"} <= set(fields) else "".join(f"{{{_FIELD_NAMES[field]}}}" for field in fields)


def find_times(before: list[str], samples: list[tuple[str, ...]]) -> list[Time]:
    """`before` has the text before each slot, and `samples` some values of each. The finest time comes first."""
    digits = [_digits(values) for values in samples]
    found = []
    for start in range(len(samples)):
        for stop in range(start + 1, min(start + _LONGEST_RUN, len(samples)) + 1):
            if digits[stop - 1] is None:
                break
            run = slice(start, stop)
            if fit := _fit(tuple(_lead_in(text) for text in before[run]), tuple(digits[run]), tuple(samples[run])):
                found.append(Time(range(start, stop), *fit))
    chosen: list[Time] = []
    for time in sorted(found, key=lambda time: (-_fineness(time.layout), time.layout[0] != "Y")):
        if not any(set(time.slots) & set(other.slots) for other in chosen):
            chosen.append(time)
    return chosen


def _fineness(layout: str) -> int:
    return 6 if layout in ("E", "F") else len(layout)


def _lead_in(text: str) -> str:
    return text.strip("/-_.:= %").lower()


@lru_cache(4096)
def _digits(values: tuple[str, ...]) -> tuple[str, ...] | None:
    """A value without digits, such as Hive's name for a null, is empty."""
    if any(
        re.search("[0-9]", value) and not re.fullmatch("[0-9](?:%3[Aa]|[-0-9_.: %TWQZ])*", value) for value in values
    ):
        return None
    digits = tuple(MONTHS.get(value.lower()) or re.sub(_NOT_DIGITS, "", value) for value in values)
    return digits if 2 * sum(map(bool, digits)) >= len(digits) else None


@lru_cache(4096)
def _fit(
    lead_ins: tuple[str, ...], digits: tuple[tuple[str, ...], ...], raw: tuple[tuple[str, ...], ...]
) -> tuple[str, tuple[int, ...]] | None:
    lengths = [{len(value) for value in values if value} for values in digits]
    if any(len(seen) > 1 and seen != {1, 2} for seen in lengths):
        return None
    is_quarter = [word in _LEAD_INS["q"].split() for word in lead_ins]
    widths = tuple(max(*seen, 1 if quarter else 2) for seen, quarter in zip(lengths, is_quarter, strict=True))
    rows = ["".join(map(str.zfill, row, widths)) for row in zip(*digits, strict=True) if all(row)]
    spans = {}
    for layout in _LAYOUTS:
        if rows and _is_spelled(layout, lead_ins, widths, lengths, raw) and (moments := _read(layout, rows)):
            spans[layout] = max(moments) - min(moments)
    if not spans:
        return None
    best = next(iter(spans))
    if "d" in best and best[0] != "Y":
        # Where day and month could be swapped, the reading that packs the dates closest is the likelier.
        best = min((layout for layout in spans if len(layout) == len(best)), key=spans.__getitem__)
    return best, widths


@lru_cache
def _places(layout: str) -> dict[str, tuple[int, int]]:
    widths = [_WIDTHS.get(field, 2) for field in layout]
    return dict(zip(layout, zip(accumulate(widths, initial=0), widths, strict=False), strict=True))


def _is_spelled(
    layout: str,
    lead_ins: tuple[str, ...],
    widths: tuple[int, ...],
    lengths: list[set[int]],
    raw: tuple[tuple[str, ...], ...],
) -> bool:
    """Whether slots begin where fields do, after words that suit those fields."""
    starts = {offset: field for field, (offset, _) in _places(layout).items()}
    if sum(widths) != sum(width for _, width in _places(layout).values()):
        return False
    fields = [starts.get(offset, "") for offset in accumulate(widths[:-1], initial=0)]
    for place, (field, word, values) in enumerate(zip(fields, lead_ins, raw, strict=True)):
        is_announced = not place or not word or word in _LEAD_INS.get(field, "").split()
        if not field or not is_announced or (values[0].lower() in MONTHS and field != "m"):
            return False
    if layout == "YW" and "-W" in raw[0][0]:
        return True
    if layout in ("Yq", "qY", "YW", "Yj"):
        return ("-Q" in raw[0][0] and layout == "Yq") or (len(widths) == 2 and bool(lead_ins[layout[0] == "Y"]))
    if layout == "ys":
        return widths == (4,) and len(set(raw[0])) > 2
    # With a short year, six digits in a row or three pairs of them: anything looser is as likely a version.
    return "y" not in layout or (all(1 not in seen for seen in lengths) and (widths[:3] == (2, 2, 2) or widths[0] > 4))


def _read(layout: str, rows: list[str]) -> list[int]:
    """A rough count of days for each row, or none if more than a stray one is no such time."""
    moments = []
    for row in rows:
        parts = {field: int(row[offset : offset + width]) for field, (offset, width) in _places(layout).items()}
        year = parts.get("Y", parts.get("y", 0))
        is_season = parts.get("s", (year + 1) % 100) == (year + 1) % 100
        if is_season and all(_RANGES[field][0] <= number <= _RANGES[field][1] for field, number in parts.items()):
            moments.append(year * 372 + parts.get("m", 0) * 31 + parts.get("d", 0))
    return moments if len(moments) >= 0.9 * len(rows) else []


def spell(time: Time, slots: list[pl.Expr]) -> tuple[pl.Expr, pl.Expr]:
    """The time as sortable ISO text, and in Unix seconds. Both are null where a value is no such time."""
    pieces = [
        slot.str.to_lowercase().replace(MONTHS).str.replace_all(_NOT_DIGITS, "").str.zfill(width)
        for slot, width in zip(slots, time.widths, strict=True)
    ]
    digits = pl.concat_str(pieces)
    field = {name: digits.str.slice(*place) for name, place in _places(time.layout).items()}
    number = {name: text.cast(pl.Int64, strict=False) for name, text in field.items()}
    if time.layout in ("E", "F"):
        seconds = number[time.layout] // (1000 if time.layout == "F" else 1)
        return pl.from_epoch(seconds).dt.strftime("%Y-%m-%dT%H:%M:%S"), seconds
    if "y" in field:
        field["Y"] = pl.when(number["y"] < 69).then(pl.lit("20")).otherwise(pl.lit("19")) + field["y"]
    year = field["Y"]
    if "j" in field:
        moment = (year + field["j"]).str.to_datetime("%Y%j", strict=False)
    elif "W" in field:
        moment = (year + "-" + field["W"] + "-1").str.to_date("%G-%V-%u", strict=False).cast(pl.Datetime)
    else:
        month = (number["q"] * 3 - 2).cast(pl.String).str.zfill(2) if "q" in field else field.get("m", pl.lit("01"))
        rest = [field.get(name, pl.lit("01" if name == "d" else "00")) for name in "dHMS"]
        moment = pl.concat_str(year, month, *rest).str.to_datetime("%Y%m%d%H%M%S", strict=False)
    if "s" in field:
        text = year + "-" + field["s"]
    else:
        formats = {"year": "%Y", "quarter": "%Y-Q%q", "month": "%Y-%m", "week": "%G-W%V", "date": "%Y-%m-%d"}
        text = moment.dt.strftime((formats | {"hour": "%Y-%m-%dT%H"}).get(time.kind, "%Y-%m-%dT%H:%M:%S"))
    return text, moment.dt.epoch("s")
