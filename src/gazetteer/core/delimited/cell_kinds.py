"""What a cell of text holds, by its look alone."""

import re
from collections.abc import Sequence

Row = Sequence[str]

#: What people write in a column of numbers or dates for "no value".
MISSING = frozenset(
    spelling
    for word in (
        *(
            "",
            "-",
            "--",
            "–",
            "—",
            ".",
            "..",
            "...",
            "?",
            "\\N",
            "NA",
            "N/A",
            "n.a.",
            "NaN",
            "NaT",
            "<NA>",
            "null",
        ),
        *(
            "(null)",
            "none",
            "nil",
            "#N/A",
            "#DIV/0!",
            "#VALUE!",
            "#REF!",
            "#NUM!",
            "#NAME?",
            "#NULL!",
        ),
        *("(X)", "**", "***", "*****"),
    )
    for spelling in (word, word.lower(), word.upper(), word.capitalize())
)
_VALUE = re.compile(
    r"(?P<year>(?:1[6-9]|20)\d\d)"
    r"|(?P<date>(?:\d{4}-\d\d(?:-\d\d)?|\d{1,4}([-/.])\d\d?\3\d{2,4}|\d\d?[ -][A-Za-z]{3,9}[ "
    r"-]\d{2,4})(?:[T ]\d.*)?)"
    r"|(?P<number>[-+−(]?[$€£¥]? ?[-+]?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?\s?[%$€£)-]?)"
    r"|(?P<other>\d\d?:\d\d.*|[^\s@]+@[^\s@]+\.\w+|https?://\S+|[0-9a-f-]{32,}|(?i:true|false))"
)


def kind_of(cell: str) -> str:
    cell = cell.strip()
    if cell in MISSING:
        return ""
    match = _VALUE.fullmatch(cell) if len(cell) < 300 else None
    return (match and match.lastgroup) or "text"


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("#", "```")) and row[0] not in MISSING


def clashes_with(row: Row, kinds: Sequence[str]) -> list[str]:
    """For each cell above a column of values: `alike` if it is such a value too, or else its own
    kind.
    """
    pairs = (
        (kind_of(cell), kind)
        for cell, kind in zip(row, kinds, strict=False)
        if kind not in ("", "text")
    )
    return [
        "alike" if own == kind or (own, kind) == ("number", "year") else own
        for own, kind in pairs
        if own
    ]
