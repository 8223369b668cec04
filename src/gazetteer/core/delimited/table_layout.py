"""Where a table begins in a grid of cells: below titles, and under a header or none."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gazetteer.core.delimited.cell_kinds import Row, clashes_with, filled, is_comment, kind_of
from gazetteer.core.text.formatting import plural

_CODE = re.compile(r"[A-Z][A-Za-z_.]*\d[\w.]*")
_COLUMNS_JUDGED = 60
_ROWS_JUDGED = 8
_LONGEST_LABEL = 1000


@dataclass
class Layout:
    #: One for each column of the grid; empty where the header gives none.
    labels: list[str]
    #: The header's row, or None.
    header: int | None
    first_data: int
    #: What each of the first columns mostly holds: `text`, `number`, `date`, `year`, `other`, or
    #: nothing.
    kinds: list[str]
    problems: list[str] = field(default_factory=list)


def find_layout(rows: Sequence[Row], known_names: Collection[str] = ()) -> Layout:
    """Judge by a table's first rows. A row that holds one of `known_names` is the header."""
    tidy = None if known_names else _tidy_layout(rows)
    if tidy:
        return tidy
    body = [row for row in rows if "".join(row).strip()]
    body = [row for row in body if not is_comment(row)] or body
    width = _usual_width(body)
    kinds = _column_kinds(body, width)
    header = _named_row(rows, known_names, width)
    if header is None:
        header, first_data = _find_header(rows, kinds, width)
    if header is None:
        layout = Layout([""] * width, None, first_data, kinds)
    else:
        labels, top = _with_upper_rows(_labels(rows, header, width), rows, header)
        layout = Layout(labels, header, header + 1, kinds)
        _skip_subheaders(rows, layout)
    skipped = sum(1 for row in rows[: first_data if header is None else top] if filled(row))
    if skipped:
        layout.problems.append(
            f"Skipped {plural(skipped, 'row')} of titles or notes above the table."
        )
    return layout


def _tidy_layout(rows: Sequence[Row]) -> Layout | None:
    """The common case, which needs no weighing: names, and right below them rows that agree in
    their kinds.
    """
    if len(rows) < 3 or len(rows[0]) < 3 or len(set(map(len, rows))) > 1 or is_comment(rows[0]):
        return None
    names, first, second = (list(map(kind_of, row[:_COLUMNS_JUDGED])) for row in rows[:3])
    kinds = [one or other for one, other in zip(first, second, strict=True)]
    agree = all(other in ("", kind) for kind, other in zip(kinds, second, strict=True))
    if (
        set(names) != {"text"}
        or not agree
        or set(first) <= {"", "text"}
        or set(second) <= {"", "text"}
    ):
        return None
    return Layout(_labels(rows, 0, len(rows[0])), 0, 1, kinds)


def _usual_width(body: Sequence[Row]) -> int:
    widths = Counter(map(len, body))
    return max(widths, key=lambda width: (widths[width] * min(width, 3), width), default=0)


def _column_kinds(body: Sequence[Row], width: int) -> list[str]:
    rows: Sequence[Row] = [row for row in body if len(row) >= width]
    rows = [row for row in rows[len(rows) // 3 :] if row != rows[0]] or rows[1:] or body[1:]
    rows = rows[:: len(rows) // _ROWS_JUDGED + 1]
    kinds = []
    for place in range(min(width, _COLUMNS_JUDGED)):
        cells = [row[place] for row in rows if place < len(row)]
        seen = list(filter(None, map(kind_of, cells)))
        if "number" in seen:
            seen = ["number" if kind == "year" else kind for kind in seen]
        kinds.append(max(sorted(set(seen)), key=seen.count, default=""))
    return kinds


def _header_votes(row: Row, kinds: Sequence[str]) -> int:
    """Above 0 where the row names columns, below 0 where it holds data."""
    clashes = clashes_with(row, kinds)
    alike, years = clashes.count("alike"), clashes.count("year")
    names = len(clashes) - alike - years
    if not alike:
        return names + years
    numbers = [cell.strip() for cell in row if kind_of(cell) in ("number", "year")]
    # Columns may be named by ages, hours or their position.
    if len(numbers) >= alike and all(number.isdecimal() and len(number) < 5 for number in numbers):
        steps = {int(after) - int(before) for before, after in pairwise(numbers)}
        counts_up = len(steps) == 1 and min(steps) > 0
        if counts_up and (
            len(numbers) > 4 or (len(numbers) > 2 and numbers[0] == "0" and steps == {1})
        ):
            return len(clashes)
        if names and len(set(numbers)) == len(numbers) and not _is_narrow(row, len(kinds)):
            return names
    return names if names > alike else -alike


def _is_narrow(row: Row, width: int) -> bool:
    return 2 * filled(row) <= width


def _named_row(rows: Sequence[Row], known_names: Collection[str], width: int) -> int | None:
    if not known_names:
        return None
    hits = []
    for row in rows[:30]:
        hits.append(sum(cell.strip().lower() in known_names for cell in row))
    best = max(hits, default=0)
    return hits.index(best) if best > 1 or (best and len(rows[hits.index(best)]) >= width) else None


def _find_header(rows: Sequence[Row], kinds: Sequence[str], width: int) -> tuple[int | None, int]:
    """The header's row if there is one, and the first row that may hold data."""
    used = sum(map(bool, kinds)) or min(width, _COLUMNS_JUDGED)
    has_values = any(kind not in ("", "text") for kind in kinds)
    candidates: list[tuple[tuple[int, ...], int]] = []
    block, first_data = 0, len(rows)
    for place, row in enumerate(rows):
        if not filled(row):
            block += 1
            continue
        if is_comment(row) and (len(row) != width or ":" in row[0] or row[0].startswith("`")):
            continue
        votes, narrow = _header_votes(row, kinds), _is_narrow(row, used)
        if votes < 0 and (
            not narrow or (len(row) >= width and candidates and candidates[-1][0][0] > 0)
        ):
            first_data = place
            break
        if votes >= 0 and (
            not narrow or (votes and filled(row[1:])) or (width == 2 and not row[0].strip())
        ):
            fits = not filled(row[width:])
            candidates.append(
                ((votes, fits, not is_comment(row), filled(row), block if votes else 0), place)
            )
            if not has_values and len(row) >= width and not is_comment(row):
                break
    if not candidates:
        return _sparse_header(rows, first_data, width)
    (votes, *_), best = max(candidates, key=lambda candidate: (candidate[0], -candidate[1]))
    if not votes and is_comment(rows[candidates[0][1]]) and not has_values:
        best = candidates[-2][1] if len(candidates) > 1 else best
    if _is_like_next(rows[best], rows[best + 1 :], votes):
        return None, best
    return best, best + 1


def _sparse_header(rows: Sequence[Row], first_data: int, width: int) -> tuple[int | None, int]:
    """No row is wide enough for a header. It is still one if it is the only row above the data."""
    above = [
        place for place, row in enumerate(rows[:first_data]) if filled(row) and not is_comment(row)
    ]
    if first_data == len(rows) and above:
        return above[0], above[0] + 1
    data = [
        place
        for place in above
        if len(rows[place]) >= width and kind_of(rows[place][0]) not in ("", "text")
    ]
    if above == [first_data - 1] and not data and len(rows[above[0]]) >= width:
        return above[0], first_data
    return None, min(data, default=first_data)


def _is_like_next(row: Row, later: Sequence[Row], votes: int) -> bool:
    """Whether a row that could be a header has the very shape or values of the rows below it."""
    later = [other for other in later[:20] if len(other) == len(row) and other != row]
    if not later:
        return False
    if all(kind_of(cell) == "number" for cell in row):
        return _header_votes(later[0], ["number"] * len(row)) > 0
    if votes:
        return False
    for place, cell in enumerate(row[:_COLUMNS_JUDGED]):
        below = [other[place] for other in later]
        if kind_of(cell) == "other" or (cell.strip() and below.count(cell) > 1):
            return True
        if sum(map(str.isdigit, cell)) > 2 and all(
            _shape(other) == _shape(cell) for other in below
        ):
            return True
    return False


def _shape(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", cell))


def _labels(rows: Sequence[Row], header: int, width: int) -> list[str]:
    labels = [" ".join(cell.split())[:_LONGEST_LABEL] for cell in rows[header]]
    labels[0] = re.sub(r"^# (?!of )", "", labels[0])
    data = [row for row in rows[header + 1 :] if row] if len(labels) < width else []
    # R writes no label for its column of row names.
    if (
        data
        and len(labels) == width - 1
        and all(len(row) == width and row[-1].strip() for row in data)
    ):
        firsts = [row[0] for row in data]
        are_words = len(set(firsts)) == len(firsts) and all(
            kind_of(first) == "text" for first in firsts
        )
        if firsts == [str(number + 1) for number in range(len(data))] or (
            are_words and kind_of(data[0][-1]) != "text"
        ):
            labels.insert(0, "")
    return labels + [""] * (width - len(labels))


def _with_upper_rows(labels: list[str], rows: Sequence[Row], header: int) -> tuple[list[str], int]:
    """The labels, completed from the rows of header above them, and the first of those rows."""
    top = header
    while top and filled(rows[top - 1]) > 1 and not is_comment(rows[top - 1]):
        completed = _under_groups(labels, rows[top - 1])
        if completed == labels:
            break
        labels, top = completed, top - 1
    return labels, top


def _under_groups(labels: list[str], groups: Row) -> list[str]:
    """Where the lower of two header rows is blank or repeats itself, the upper one tells the
    columns apart.
    """
    counts, group, joined = Counter(labels), "", []
    for place, label in enumerate(labels):
        above = " ".join(groups[place].split()) if place < len(groups) else ""
        group = above or group
        if counts[label] > 1 and label:
            joined.append(f"{group} {label}".strip())
        else:
            joined.append(label or above)
    return joined


def _skip_subheaders(rows: Sequence[Row], layout: Layout) -> None:
    start = layout.first_data
    values = [place for place, kind in enumerate(layout.kinds) if kind not in ("", "text")]
    for row in rows[start : start + 3]:
        clashes = clashes_with(row, layout.kinds)
        if set(clashes) - {"text"} and row != rows[start - 1]:
            break
        cells = [cell.strip() for cell in row if cell.strip()]
        ruler = len(cells) > 1 and all(re.fullmatch(r"[-=:+]{3,}", cell) for cell in cells)
        above_values = [
            row[place].strip() for place in values if place < len(row) and row[place].strip()
        ]
        only_units = bool(cells) and cells == above_values
        all_named = len(clashes) == len(values) and (
            len(set(above_values)) > 2
            or _explains_codes(row, rows[start - 1], rows[layout.first_data + 1 :], values)
        )
        if not (
            row == rows[start - 1]
            or ruler
            or all_named
            or (only_units and (clashes or not row[0].strip()))
        ):
            break
        layout.first_data += 1
    skipped = layout.first_data - start
    if skipped:
        layout.problems.append(
            f"Skipped {plural(skipped, 'row')} of units or further headings below the header."
        )


def _explains_codes(row: Row, header: Row, later: Sequence[Row], values: list[int]) -> bool:
    """Censuses and surveys name their columns by codes, such as `P1_001N`, and say in words below
    what each holds.
    """
    if (
        not values
        or len(row) < len(header)
        or len(header) <= max(values)
        or filled(row) < filled(header)
    ):
        return False
    labels = {row[place] for place in values}
    if len(labels) < len(values) or any(labels.intersection(other) for other in later):
        return False
    if not all(kind_of(cell) == "text" for cell in row if cell.strip()):
        return False
    is_wordy = any(
        len(label.split()) > 2 or "!!" in label or label.endswith((":", "?")) for label in labels
    )
    return any(_CODE.fullmatch(header[place]) for place in values) and (
        is_wordy or _lacks_an_id(row, later, values)
    )


def _lacks_an_id(row: Row, later: Sequence[Row], values: list[int]) -> bool:
    """Whether it has a word in a column of text where every later row has digits."""
    below = [other for other in later[:_ROWS_JUDGED] if len(other) == len(row)]
    words = [
        place for place, cell in enumerate(row) if place not in values and "0" not in _shape(cell)
    ]
    return bool(below) and any(_all_have_digits(below, place) for place in words)


def _all_have_digits(rows: Sequence[Row], place: int) -> bool:
    return all("0" in _shape(row[place]) for row in rows)
