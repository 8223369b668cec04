"""Adds terms to a dictionary."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from gazetteer.core.index.columns.array_files import write_arrays
from gazetteer.core.index.columns.integer_arrays import Array, offsets
from gazetteer.core.index.columns.term_dictionary import (
    NO_TERM,
    TERM_END,
    DictionaryPart,
    TermDictionary,
)


def first_dictionary(folder: Path) -> TermDictionary:
    return TermDictionary([_write(folder, pl.Series([""]), np.array([NO_TERM]))])


def numbered(
    folder: Path, dictionary: TermDictionary, terms: pl.Series
) -> tuple[Array, TermDictionary]:
    """The number of each term, and the dictionary that has them all."""
    terms = terms.str.replace_all(TERM_END, "\ufffd", literal=True)
    numbers = np.zeros(len(terms), np.uint32)
    unknown = terms.to_frame("term").with_row_index("row").sort("term")
    for part in dictionary.parts:
        places = part.column.search_sorted(unknown["term"]).clip(upper_bound=len(part) - 1)
        is_known = part.column.gather(places) == unknown["term"]
        known_places = places.filter(is_known).to_numpy()
        numbers[unknown["row"].filter(is_known).to_numpy()] = part.numbers[known_places]
        unknown = unknown.filter(~is_known)
    if unknown.is_empty():
        return numbers, dictionary
    first = len(dictionary)
    numbers[unknown["row"].to_numpy()] = unknown["term"].rle_id().to_numpy() + first
    new = unknown["term"].unique(maintain_order=True)
    return numbers, _extended(folder, dictionary.parts, new, np.arange(first, first + len(new)))


def _extended(
    folder: Path, parts: Sequence[DictionaryPart], terms: pl.Series, numbers: Array
) -> TermDictionary:
    """Each part stays over twice as long as the next, so that there are few."""
    kept = list(parts)
    new = pl.DataFrame({"term": terms, "number": numbers.astype(np.uint32)})
    while kept and len(kept[-1]) <= 2 * new.height:
        older = kept.pop()
        new = new.merge_sorted(
            pl.DataFrame({"term": older.column, "number": older.numbers}), "term"
        )
    return TermDictionary([*kept, _write(folder, new["term"], new["number"].to_numpy())])


def _write(folder: Path, terms: pl.Series, numbers: Array) -> DictionaryPart:
    text = (terms.str.join(TERM_END).item() + TERM_END).encode()
    starts = offsets(terms.str.len_bytes().to_numpy() + 1)
    first = int(numbers.min())
    places = np.empty(len(numbers), np.uint32)
    places[numbers - first] = np.arange(len(numbers))
    arrays = {
        "text": np.frombuffer(text, np.uint8),
        "starts": starts.astype(np.min_scalar_type(starts[-1])),
        "numbers": numbers.astype(np.uint32),
        "places": places,
    }
    return DictionaryPart(write_arrays(folder, "terms", arrays, {"first": first}))
