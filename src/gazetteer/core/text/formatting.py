"""Numbers and times as people read them, in the same words on pages, in the terminal and
in alerts.
"""

import time
from datetime import UTC, datetime

MISSING = "–"
_SPANS = (
    ("year", 31_557_600),
    ("month", 2_629_800),
    ("day", 86_400),
    ("hour", 3600),
    ("minute", 60),
    ("second", 1),
)


def number(value: float | None) -> str:
    if value is None:
        return MISSING
    return (
        f"{value:,}"
        if isinstance(value, int)
        else f"{value:,.0f}"
        if 1e4 <= abs(value) < 1e15
        else f"{value:,.4g}"
    )


def noun(count: int, one: str, many: str | None = None) -> str:
    return one if count == 1 else many or one + "s"


def plural(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {noun(count, one, many)}"


def percent(share: float | None) -> str:
    if share is None:
        return MISSING
    return f"{share * 100:.2g}%" if 0 < share < 0.01 else f"{share * 100:.1f}%".replace(".0%", "%")


def size(count: float | None) -> str:
    if count is None:
        return MISSING
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if abs(count) < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} PB"


def growth(count: int) -> str:
    """Of bytes, with its sign."""
    return ("+" if count > 0 else "") + size(count)


def iso_time(seconds: float | None) -> str | None:
    """How JSON gives a time."""
    return (
        None
        if seconds is None
        else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
    )


def moment(when: float | str | datetime | None) -> str:
    return (
        MISSING
        if when is None
        else f"{datetime.fromtimestamp(_seconds(when), UTC):%Y-%m-%d %H:%M} UTC"
    )


def duration(seconds: float) -> str:
    unit, length = next((span for span in _SPANS if seconds >= 2 * span[1]), _SPANS[-1])
    return plural(int(seconds // length), unit)


def ago(when: float | str | datetime | None) -> str:
    if when is None:
        return "never"
    passed = time.time() - _seconds(when)
    return (
        "just now"
        if abs(passed) < 60
        else f"{duration(passed)} ago"
        if passed > 0
        else f"in {duration(-passed)}"
    )


def _seconds(when: float | str | datetime) -> float:
    if isinstance(when, str):
        when = datetime.fromisoformat(when)
    return when.timestamp() if isinstance(when, datetime) else when
