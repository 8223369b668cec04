"""Where a table ends in a grid of cells: above totals and notes."""

import re
from collections.abc import Callable, Sequence

from gazetteer.core.delimited.cell_kinds import Row, clashes_with, filled, is_comment, kind_of
from gazetteer.core.delimited.table_layout import Layout
from gazetteer.core.text.formatting import plural

TOTAL_WORDS = (
    "(grand )?totals?|sum|summe|gesamt|insgesamt|totale|totaal|suma|razem|итого|合計|合计|합계"
)
_TOTAL = re.compile(f"(?i)({TOTAL_WORDS}):?")
_NOTE = re.compile(r"(?i)[#*©]|```|(sources?|notes?|quelle|fuente)\s?:|\(\d+ rows?\b")


def count_footer(
    tail: Sequence[Row], layout: Layout, head: Sequence[Row], adds_up: Callable[[Row, int], bool]
) -> tuple[int, list[str]]:
    """How many of the last rows are totals or notes, and a sentence for each kind.

    `head` has the first data rows.

    `adds_up` says whether a row holds the sums of the table without so many of its last rows.
    """
    width = len(layout.labels)
    end = len(tail)
    if width < 2:
        return int(bool(tail) and tail[-1] == ["```"]), []
    start = end
    while start and _could_be_note(tail[start - 1], width):
        start -= 1
    if (
        not any("text" in clashes_with(row, layout.kinds) for row in tail[start:])
        or width < 3
        or not start
    ):
        opens_notes = (
            n for n in range(start, end) if not filled(tail[n]) or _NOTE.match(tail[n][0])
        )
        start = next(opens_notes, end) if start else end
    notes = sum(1 for row in tail[start:] if filled(row))
    problems = [f"Skipped {plural(notes, 'row')} of notes below the table."] if notes else []
    is_labelled = start > 1 and _is_labelled_total(tail[start - 1], [*head, *tail[: start - 1]])
    if is_labelled and adds_up(tail[start - 1], end - start + 1):
        start -= 1
        problems.append("Skipped a row of totals below the table.")
    return end - start, problems


def _could_be_note(row: Row, width: int) -> bool:
    if is_comment(row) and len(row) < width:
        return True
    cells = [cell for cell in row if cell.strip()]
    return len(cells) <= max(1, width // 3) and all(kind_of(cell) == "text" for cell in cells)


def _is_labelled_total(row: Row, earlier: Sequence[Row]) -> bool:
    if not any(map(_TOTAL.match, map(str.strip, row))):
        return False
    kinds = [kind_of(cell) for cell in row]
    if kinds.count("text") != 1 or not {"number", "year"} & set(kinds):
        return False
    place = kinds.index("text")
    is_category = any(
        other[place : place + 1] == row[place : place + 1] and other != row for other in earlier
    )
    return _TOTAL.fullmatch(row[place].strip()) is not None and not is_category
