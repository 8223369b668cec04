"""The terms of an index. Each keeps the number that it first got, in every field and segment.

The dictionary only grows. It is a list of parts, each with the next run of numbers, sorted by text.
"""

import fnmatch
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gazetteer.core.index.columns.array_files import ArrayFile
from gazetteer.core.index.columns.integer_arrays import Array, joined
from gazetteer.core.time_limit import check_time

if TYPE_CHECKING:
    import polars as pl

#: Ends each term in a part's text.
TERM_END = "\0"
#: The number of the empty term, which matches nothing.
NO_TERM = 0
_TERMS_AT_ONCE = 200_000
_MOST_REMEMBERED = 50_000


class DictionaryPart:
    def __init__(self, path: Path) -> None:
        self.file = ArrayFile(path)
        self.first: int = self.file.facts["first"]
        #: By place in the sorted text, and the reverse.
        self.numbers, self.places = self.file["numbers"], self.file["places"]
        self._starts, self._base = self.file["starts"], self.file.start_of("text")
        # A view gives one Python number several times sooner than an array does.
        self._start_list, self._place_list = self._starts.data, self.places.data

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def column(self) -> "pl.Series":
        """All its terms, sorted."""
        import polars as pl

        text = pl.Series([self._texts(0, len(self))])
        return text.str.split(TERM_END).explode()

    @cached_property
    def hashes(self) -> Array:
        return self.column.hash().to_numpy()[self.places]

    def between(self, low: bytes, high: bytes) -> range:
        """The places of the terms from `low` up to `high`."""
        first = bisect_left(range(len(self)), low, key=self.text)
        if first == len(self) or self.text(first) >= high:
            return range(first, first)
        if first + 1 == len(self) or self.text(first + 1) >= high:
            return range(first, first + 1)
        return range(first, bisect_left(range(len(self)), high, first, key=self.text))

    def text(self, place: int) -> bytes:
        start, end = self._start_list[place], self._start_list[place + 1]
        return self.file.memory[self._base + start : self._base + end - 1]

    def term(self, number: int) -> str:
        return self.text(self._place_list[number - self.first]).decode()

    def holding(self, piece: str, within: range) -> Iterator[tuple[Array, list[str]]]:
        """The places and texts of the terms that have these characters in a row, in batches."""
        found = re.compile(re.escape(piece.encode()) + b"[^\0]*")
        for first in within[::_TERMS_AT_ONCE]:
            check_time()
            last = min(first + _TERMS_AT_ONCE, within.stop)
            if not piece:
                yield np.arange(first, last), self._texts(first, last).split(TERM_END)
                continue
            start, end = (self._base + int(self._starts[place]) for place in (first, last))
            hits = [
                hit.start() - self._base for hit in found.finditer(self.file.memory, start, end)
            ]
            places = self._starts.searchsorted(np.array(hits, self._starts.dtype), "right") - 1
            yield places, [self.text(place).decode() for place in places.tolist()]

    def _texts(self, first: int, last: int) -> str:
        start, end = (self._base + int(self._starts[place]) for place in (first, last))
        return self.file.memory[start : end - 1].decode()


class TermDictionary:
    """Its methods that find terms return their numbers, in no order."""

    def __init__(self, parts: Sequence[DictionaryPart]) -> None:
        self.parts = tuple(parts)
        self._firsts = np.array([part.first for part in parts])
        self._found: dict[str, int] = {}

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def number(self, term: str) -> int:
        """`NO_TERM` if it is unknown."""
        number = self._found.get(term)
        if number is None:
            if len(self._found) > _MOST_REMEMBERED:
                self._found.clear()
            number = self._found[term] = self._sought(_encoded(term))
        return number

    def _sought(self, term: bytes) -> int:
        for part in self.parts:
            for place in part.between(term, term + b"\0"):
                return int(part.numbers[place])
        return NO_TERM

    def starting(self, start: str) -> Array:
        runs = ((part, _starting(part, start)) for part in self.parts)
        return joined(part.numbers[run.start : run.stop] for part, run in runs)

    def like(self, pattern: str) -> Array:
        """In a pattern, `*` is any run of characters and `?` is one."""
        start, *pieces = re.split(r"[*?]", pattern)
        if not pieces:
            return np.array([self.number(pattern)])
        if pattern == f"{start}*":
            return self.starting(start)
        # This translation does not backtrack, however many stars there are.
        fits = re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match
        found = []
        for part in self.parts:
            for places, texts in part.holding(max(pieces, key=len), _starting(part, start)):
                is_like = np.array([bool(fits(text)) for text in texts], bool)
                found.append(part.numbers[places[is_like]])
        return joined(found)

    def similar(self, term: str, edits: int) -> Array:
        """To swap two neighbours is one edit."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        found = []
        for part in self.parts:
            for places, texts in part.holding("", range(len(part))):
                distances = process.cdist([term], texts, scorer=OSA.distance, score_cutoff=edits)
                found.append(part.numbers[places[distances[0] <= edits]])
        return joined(found)

    def texts(self, numbers: Array) -> list[str]:
        homes = self._firsts.searchsorted(numbers, "right") - 1
        pairs = zip(homes.tolist(), numbers.tolist(), strict=True)
        return [self.parts[home].term(number) for home, number in pairs]

    @cached_property
    def hashes(self) -> Array:
        """Of each term, by its number."""
        return joined(part.hashes for part in self.parts)


def _starting(part: DictionaryPart, start: str) -> range:
    # UTF-8 never has this byte.
    return part.between(_encoded(start), _encoded(start) + b"\xff")


def _encoded(term: str) -> bytes:
    return term.replace(TERM_END, "\ufffd").encode(errors="replace")
