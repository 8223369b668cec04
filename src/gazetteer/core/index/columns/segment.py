"""A segment: some documents, sorted by id, in one file that never changes.

- A *column* has a value for each row.
- The *postings* list each term's rows. Each entry has the code of a *placing*, which gives the
  term's position in every field of that row. A term that a field repeats has further entries.
- The *cells* list each row's terms in the counted fields.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazetteer.core.index.columns.array_files import ArrayFile, write_arrays
from gazetteer.core.index.columns.field_layout import FieldLayout
from gazetteer.core.index.columns.integer_arrays import (
    EMPTY,
    Array,
    narrowest,
    spans,
    summed,
    tally,
)
from gazetteer.core.index.columns.row_sets import RowSet

#: Stands for a missing value among whole numbers.
MISSING = np.iinfo(np.int64).min
#: An entry is its row and then the low byte of its code. The rest of the code is stored apart.
CODE_BITS = 8
_CELLS_AT_ONCE = 2_000_000


class PackedColumn(NamedTuple):
    #: 0 for a missing value, and otherwise the value less `low`, plus 1.
    codes: Array
    low: int
    high: int

    def values(self, codes: Array) -> Array:
        return np.where(codes, codes.astype(np.int64) + (self.low - 1), MISSING)


class Postings(NamedTuple):
    #: Rising, with where each one's entries start, and where the last one's end.
    terms: Array
    starts: Array
    entries: Array
    code_rests: Array
    #: For each tokenised field and code: the position, counted from 1, or else 0.
    placings: Array

    def codes(self, places: Array | slice, entries: Array) -> Array:
        """Takes the entries at these places."""
        codes: Array = entries & (2**CODE_BITS - 1)
        if self.placings.shape[1] > 2**CODE_BITS:
            codes |= self.code_rests[places].astype(np.uint32) << CODE_BITS
        return codes


class WordMatrix(NamedTuple):
    starts: Array
    values: Array


def write_segment(
    folder: Path, columns: Iterable[tuple[str, Array]], postings: Postings, cells: WordMatrix
) -> Path:
    arrays, bounds = {}, {}
    for name, values in columns:
        is_present = values != MISSING
        present = values[is_present]
        low, high = (int(present.min()), int(present.max())) if len(present) else (0, -1)
        arrays[f"column {name}"] = narrowest(np.where(is_present, values - (low - 1), 0))
        bounds[name] = (low, high)
    starts = range(0, len(cells.values), _CELLS_AT_ONCE)
    totals = summed(tally(cells.values[start : start + _CELLS_AT_ONCE]) for start in starts)
    arrays |= {
        "terms": postings.terms.astype(np.uint32),
        "term starts": postings.starts.astype(np.uint32),
        "entries": postings.entries,
        "code rests": narrowest(postings.code_rests),
        "placings": postings.placings.ravel().astype(np.uint32),
        "cell starts": cells.starts.astype(np.uint32),
        "cells": cells.values,
        "distinct cells": totals.values.astype(np.uint32),
        "cell totals": totals.counts.astype(np.uint32),
    }
    facts = {"bounds": bounds, "codes": postings.placings.shape[1]}
    return write_arrays(folder, "segment", arrays, facts)


class Segment:
    def __init__(self, path: Path, layout: FieldLayout) -> None:
        self.file, self.layout = ArrayFile(path), layout
        self.size = len(self.file["column id"])
        self._columns: dict[str, PackedColumn] = {}
        self._in_fields: dict[frozenset[str], Array] = {}

    def column(self, name: str) -> PackedColumn:
        if name not in self._columns:
            self._columns[name] = PackedColumn(
                self.file[f"column {name}"], *self.file.facts["bounds"][name]
            )
        return self._columns[name]

    def values(self, name: str, rows: RowSet) -> Array:
        column = self.column(name)
        return column.values(rows.pick(column.codes))

    @cached_property
    def all_rows(self) -> RowSet:
        return RowSet(self.size, np.ones(self.size, bool))

    @cached_property
    def postings(self) -> Postings:
        file = self.file
        placings = file["placings"].reshape(len(self.layout.tokenised), file.facts["codes"])
        return Postings(
            file["terms"], file["term starts"], file["entries"], file["code rests"], placings
        )

    @cached_property
    def cells(self) -> WordMatrix:
        return WordMatrix(self.file["cell starts"], self.file["cells"])

    def positions(self, field: str) -> Array:
        """For each code."""
        return np.asarray(self.postings.placings[self.layout.tokenised.index(field)])

    def is_in(self, fields: frozenset[str]) -> Array:
        """For each code, whether it places its term in any of the fields."""
        if fields not in self._in_fields:
            self._in_fields[fields] = np.any([self.positions(field) for field in fields], axis=0)
        return self._in_fields[fields]

    def cell_count(self, rows: int) -> float:
        """About how many cells this many rows have."""
        return rows * len(self.cells.values) / self.size

    def counted_terms(self, field: str, rows: Array) -> tuple[Array, Array]:
        """How many cells each row has, and their terms: `NO_TERM` for those of other fields."""
        starts = self.cells.starts.take(rows)
        lengths = (self.cells.starts[1:].take(rows) - starts).astype(np.int64)
        return lengths, self._terms(
            field, self.cells.values.take(spans(starts, lengths), mode="clip")
        )

    def counted_batches(self, field: str, rows: RowSet) -> Iterator[Array]:
        """The terms alone, in batches that fit the processor's cache."""
        numbers = rows.numbers if len(self.cells.values) else EMPTY
        step = max(1, int(_CELLS_AT_ONCE / 32 / max(self.cell_count(1), 1)))
        for start in range(0, len(numbers), step):
            yield self.counted_terms(field, numbers[start : start + step])[1]

    def term_totals(self, field: str) -> tuple[Array, Array]:
        """Terms, which may repeat, and their counts over all rows, the removed ones too."""
        return self._terms(field, self.file["distinct cells"]), self.file["cell totals"]

    def _terms(self, field: str, cells: Array) -> Array:
        counted = self.layout.counted
        return (cells >> len(counted)) * ((cells >> counted.index(field)) & 1)


class Matched(NamedTuple):
    segment: Segment
    rows: RowSet
