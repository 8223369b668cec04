"""Turns whole columns of documents into a segment."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from gazetteer.core.index.columns.field_layout import FieldLayout
from gazetteer.core.index.columns.integer_arrays import (
    HALF,
    LOW_HALF,
    Array,
    is_first,
    joined,
    offsets,
    paired,
    ranks,
    spans,
)
from gazetteer.core.index.columns.segment import (
    CODE_BITS,
    MISSING,
    Postings,
    WordMatrix,
    write_segment,
)
from gazetteer.core.index.columns.term_dictionary import NO_TERM
from gazetteer.core.index.index_definition import FieldKind

#: A token's field and position share half a key.
_POSITION_BITS = 27


class SegmentBuilder:
    """Until `write`, a term is known by its place in `terms`."""

    def __init__(self, layout: FieldLayout) -> None:
        self._layout = layout
        self._categories = pl.Categories.random()
        self._columns: list[pl.DataFrame] = []
        self._lengths: dict[str, list[Array]] = defaultdict(list)
        self._tokens: dict[str, list[Array]] = defaultdict(list)
        # Polars forgets the categories once no column uses them.
        self._anchor = pl.Series([""], dtype=pl.Categorical(self._categories))
        #: Rows and tokens.
        self.weight = 0

    @property
    def terms(self) -> pl.Series:
        return self._categories.to_series()

    def add(self, documents: pl.DataFrame) -> None:
        layout, category = self._layout, self._anchor.dtype
        for field in layout.tokenised:
            if documents[field].null_count() == documents.height:
                self._lengths[field].append(np.zeros(documents.height, np.uint32))
                continue
            lists = _token_lists(documents[field], layout.kinds[field])
            tokens = lists.explode(empty_as_null=False, keep_nulls=False).fill_null("")
            self._lengths[field].append(lists.list.len().fill_null(0).to_numpy())
            self._tokens[field].append(tokens.cast(category).to_physical().to_numpy())
            self.weight += len(tokens)
        columns = (
            pl.col(name).cast(pl.String).cast(category).to_physical()
            if layout.is_text(name)
            else pl.col(name)
            for name in layout.columns
        )
        self._columns.append(documents.select(columns).cast(pl.Int64))
        self.weight += documents.height

    def write(self, folder: Path, numbers: Array) -> Path:
        """`numbers` are those of `terms` in the dictionary."""
        frame = pl.concat(self._columns)
        order = np.argsort(frame["id"].to_numpy(), kind="stable")
        columns = {}
        for name in self._layout.columns:
            values = frame[name]
            if self._layout.is_text(name):
                values = pl.Series(numbers, dtype=pl.Int64).gather(values)
            columns[name] = values.fill_null(MISSING).to_numpy()[order]
        terms, rows, fields, positions = self._sorted_tokens(order, numbers)
        is_new_cell = is_first(terms) | is_first(rows)
        postings = self._postings(terms, rows, fields, positions, is_new_cell)
        cells = self._cells(terms, rows, fields, is_new_cell, len(order))
        return write_segment(folder, columns.items(), postings, cells)

    def _sorted_tokens(self, order: Array, numbers: Array) -> tuple[Array, Array, Array, Array]:
        """The term, row, field and position of every token, sorted by those."""
        layout, size = self._layout, len(order)
        row_of = np.empty(size, np.int64)
        row_of[order] = np.arange(size)
        lengths = np.array([joined(self._lengths[field]) for field in layout.tokenised], np.int64)
        # Tokens are numbered row by row, so that term and number are all that must be sorted.
        firsts = offsets(lengths.sum(axis=0)[order])[row_of]
        keys, details = np.empty((2, lengths.sum()), np.int64)
        for place, field in enumerate(layout.tokenised):
            own = lengths[place]
            if not own.any():
                continue
            slots = spans(firsts, own)
            detail = np.repeat(paired(row_of, place << _POSITION_BITS | 1), own)
            if layout.kinds[field] is FieldKind.TEXT:
                detail += slots - np.repeat(firsts, own)
            details[slots] = detail
            keys[slots] = paired(numbers.take(joined(self._tokens[field])), slots)
            firsts += own
        keys.sort()
        keys = keys[keys.searchsorted((NO_TERM + 1) << HALF) :]
        details = details.take(keys & LOW_HALF)
        placed = details.astype(np.uint32)
        return (
            (keys >> HALF).astype(np.uint32),
            (details >> HALF).astype(np.uint32),
            (placed >> _POSITION_BITS).astype(np.uint8),
            placed & (2**_POSITION_BITS - 1),
        )

    def _postings(
        self, terms: Array, rows: Array, fields: Array, positions: Array, is_new_cell: Array
    ) -> Postings:
        is_new_entry = is_new_cell | ~is_first(fields)
        firsts = np.flatnonzero(is_new_entry)
        placed = np.zeros((len(self._layout.tokenised), len(firsts)), np.uint32)
        placed.ravel()[fields * np.int64(len(firsts)) + (np.cumsum(is_new_entry) - 1)] = positions
        codes, placings = distinct_placings(placed)
        terms = terms[firsts]
        starts = np.flatnonzero(is_first(terms))
        entries = rows[firsts] << CODE_BITS | codes.astype(np.uint8)
        return Postings(
            terms[starts], np.append(starts, len(terms)), entries, codes >> CODE_BITS, placings
        )

    def _cells(
        self, terms: Array, rows: Array, fields: Array, is_new_cell: Array, size: int
    ) -> WordMatrix:
        counted = self._layout.counted
        bits = [
            1 << counted.index(name) if name in counted else 0 for name in self._layout.tokenised
        ]
        firsts = np.flatnonzero(is_new_cell)
        held = np.bitwise_or.reduceat(np.array(bits, np.uint8)[fields], firsts)
        firsts, held = firsts[held > 0], held[held > 0]
        keys = np.sort(paired(rows[firsts], terms[firsts] << len(counted) | held))
        return WordMatrix(
            offsets(np.bincount(keys >> HALF, minlength=size)), keys.astype(np.uint32)
        )


def distinct_placings(placed: Array) -> tuple[Array, Array]:
    """A code for each column of a matrix, and the distinct columns in the order of their codes."""
    keys, bound = np.zeros(placed.shape[1], np.int64), 1
    for positions in placed:
        radix = int(positions.max(initial=0)) + 1
        if bound * radix >= 2**63:
            keys, bound = ranks(keys)
        if radix > 1:
            keys *= radix
            keys += positions
            bound *= radix
    codes, count = ranks(keys)
    examples = np.empty(count, np.int64)
    examples[codes] = np.arange(len(codes))
    return codes, placed[:, examples]


def _token_lists(values: pl.Series, kind: FieldKind) -> pl.Series:
    if isinstance(values.dtype, pl.List):
        values = values.cast(pl.List(pl.String))
        if kind is not FieldKind.TEXT:
            return values
        # The empty token between two strings takes a position, which ends any phrase.
        values = values.list.join("  ")
    texts = values.cast(pl.String)
    return texts.set(texts == "", None).str.split(" ")
