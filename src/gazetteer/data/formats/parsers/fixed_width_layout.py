"""Finds the columns of fixed-width text, between the places that are blank in all lines."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gazetteer.core.delimited.header_names import unique_names
from gazetteer.core.delimited.table_layout import find_layout
from gazetteer.data.formats.built_in.fixed_width_format import RULE

_MOST_TITLES = 5
_MAX_LINE = 10_000
_MAX_CHARACTERS = 4_000_000
_JUDGED_ROWS = 200
_DELIMITED = re.compile(r"^[,;|]|[,;|]$|^[=:]$")

Span = tuple[int, int]


@dataclass
class FixedLayout:
    #: Where each column starts. It ends where the next one does.
    starts: list[int]
    names: list[str]
    has_header: bool
    #: The lines above the data, and how many of them are titles.
    skipped: int
    titles: int
    #: The first rows of data.
    rows: list[list[str]]

    @property
    def is_plainly_a_table(self) -> bool:
        """Logs, code and padded CSV line up too."""
        columns = list(zip(*self.rows, strict=True))
        if len(self.rows) < 3 or any(_share(_DELIMITED, cells) > 0.5 for cells in columns):
            return False
        has_figures = any(_share(re.compile(r"^[-+$]?\.?\d"), cells) > 0.8 for cells in columns)
        ends_in_prose = _share(re.compile(r"\S+ \S+ \S"), columns[-1]) > 0.3
        if self.has_header:
            return has_figures or (len(columns) > 2 and not ends_in_prose)
        return has_figures and len(columns) > 2 and not ends_in_prose


def _share(pattern: re.Pattern[str], cells: tuple[str, ...]) -> float:
    return sum(1 for cell in cells if pattern.search(cell)) / len(cells)


def fixed_layout(lines: list[str]) -> FixedLayout | None:
    is_rule = re.compile(RULE).match
    numbers = [n for n, line in enumerate(lines) if line.strip() and not is_rule(line)]
    width = max((len(lines[number]) for number in numbers), default=0)
    if len(numbers) < 2 or width > _MAX_LINE:
        return None
    kept = [lines[number] for number in numbers[: _MAX_CHARACTERS // width]]
    codes = np.array(kept, f"U{width}").view(np.uint32).reshape(len(kept), width)
    filled = codes > ord(" ")
    titles = _count_titles(filled)
    kept, filled = kept[titles:], filled[titles:]
    spans = _joined(_spans(filled), kept[:_JUDGED_ROWS])
    has_header = _has_header(kept[:_JUDGED_ROWS], spans)
    if has_header:
        spans = _under_labels(spans, kept[0])
    if len(spans) < 2:
        return None
    starts = _starts(spans, filled[has_header:])
    rows = [_cells(line, starts) for line in kept[:_JUDGED_ROWS]]
    names = unique_names(rows[0] if has_header else [""] * len(starts))
    skipped = numbers[titles + has_header]
    return FixedLayout(starts, names, has_header, skipped, titles, rows[has_header:])


def _spans(filled: np.ndarray) -> list[Span]:
    edges = np.flatnonzero(np.diff(filled.any(axis=0), prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _count_titles(filled: np.ndarray) -> int:
    """A title runs across the gaps of the lines below it, or lies above few of their columns."""
    most = min(_MOST_TITLES, len(filled) - 3)
    if most < 1:
        return 0
    spans = _spans(filled[most:])
    for count in range(most):
        line = filled[count]
        used = sum(line[start:end].any() for start, end in spans)
        is_spaced = (~line[1:] & ~line[:-1])[line.argmax() : np.flatnonzero(line)[-1]].any()
        crosses = any(line[end : start + 1].all() for (_, end), (start, _) in pairwise(spans))
        ends_early = np.flatnonzero(line)[-1] < spans[-1][0]
        if is_spaced or (2 * used > len(spans) and not crosses and not ends_early):
            return count
    return most


def _joined(spans: list[Span], lines: list[str]) -> list[Span]:
    """One space between the words of a name, or between a date and a time, parts no columns."""
    joined = spans[:1]
    for start, end in spans[1:]:
        around = [line[start - 2 : start + 1] for line in lines[1:] if line[start:end].strip()]
        lengths = {len(line[start:end].strip()) for line in lines[1:]}
        is_phrase = len(lengths) > 1 and all(re.fullmatch(r"[^\d\s] [^\d\s]", a) for a in around)
        if start - joined[-1][1] == 1 and around and is_phrase:
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    return joined


def _has_header(lines: list[str], spans: list[Span]) -> bool:
    starts = [start for start, _ in _under_labels(spans, lines[0])]
    rows = [_cells(line, starts) for line in lines]
    # No label starts with a figure, as the codes below it do, unless it is a year.
    has_codes = any(re.match(r"\d{3}\D|\d{5}", cell) for cell in rows[0])
    return not has_codes and find_layout(rows).header == 0


def _under_labels(spans: list[Span], header: str) -> list[Span]:
    """What has no label of its own belongs to the column before it."""
    labelled = spans[:1]
    for start, end in spans[1:]:
        if header[start:end].strip():
            labelled.append((start, end))
        else:
            labelled[-1] = labelled[-1][0], end
    return labelled


def _starts(spans: list[Span], filled: np.ndarray) -> list[int]:
    """Each gap goes to the column whose values may grow into it further down."""
    starts = [0]
    for (_, previous_end), (start, end) in pairwise(spans):
        grows_left = filled[:, end - 1].sum() > filled[:, start].sum()
        starts.append(previous_end + 1 if grows_left else start)
    return starts


def _cells(line: str, starts: list[int]) -> list[str]:
    return [line[start:end].strip() for start, end in pairwise([*starts, None])]
