"""Reads the labels of an entity list. It runs in a worker."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from gazetteer.core.errors import InputError
from gazetteer.core.text import decode
from gazetteer.data.analysers.meaning.reference import label
from gazetteer.data.analysers.names import read_name, word_set
from gazetteer.data.analysers.reading.cells import leaves
from gazetteer.data.analysers.sketches import hash_labels
from gazetteer.data.formats.opener import open_table
from gazetteer.data.formats.table import Table
from gazetteer.data.formats.target import Target

_MOST_LABELS = 5_000_000
_MOST_BYTES = 500 << 20
_LABEL_WORDS = word_set("label labels name names title alias aliases synonym synonyms")


def read_labels(target: Target, columns: list[str], secret: bytes) -> bytes:
    file = Path(target.location)
    if file.stat().st_size > min(_MOST_BYTES, target.reading.whole_bytes):
        raise InputError("It is too large. Keep only its labels, in a file of under 500 MB.")
    if file.suffix.lower() == ".txt" and not columns:
        labels = {label(line) for line in decode(file.read_bytes()).splitlines()} - {""}
    else:
        labels = open_table(target).read(lambda table: {label(text) for text in _texts(table, columns)}) - {""}
    if not labels:
        raise InputError("It holds no labels. Name a column of text with --column.")
    if len(labels) > _MOST_LABELS:
        raise InputError(f"It holds {len(labels):,} labels, and a list may have {_MOST_LABELS:,}. Split it.")
    return hash_labels(labels, secret)


def _texts(table: Table, wanted: list[str]) -> Iterator[str]:
    if not wanted and len(table.schema) == 1 and table.details.get("dialect", {}).get("header"):
        # A bare list has no header, and its first label may have been taken for one.
        yield from (name for name in table.schema.names if _LABEL_WORDS.isdisjoint(read_name(name).words))
    for batch in table.batches():
        arrays = dict(leaves(zip(batch.schema.names, batch.columns, strict=True)))
        for name in wanted or _label_columns(arrays):
            if name not in arrays:
                raise InputError(f"It has no column '{name}'. Its columns are: {', '.join(arrays)}.")
            for value in arrays[name].to_pylist():
                # Wikidata's query service joins aliases with commas.
                parts = value.split(", ") if isinstance(value, str) and name.endswith("AltLabel") else value
                yield from (part for part in (parts if isinstance(parts, list) else [parts]) if isinstance(part, str))


def _label_columns(arrays: dict[str, pa.Array]) -> list[str]:
    """`itemLabel` and `itemAltLabel`, but not `countryLabel` after them: that is another kind of thing."""
    subjects = {}
    for name in arrays:
        words = read_name(name).words
        place = next((place for place, word in enumerate(words) if word in _LABEL_WORDS), None)
        if place is not None and words[-1] not in ("language", "lang", "type"):
            subjects[name] = [word for word in words[:place] if word not in ("alt", "alternative", "other")]
    first = next(iter(subjects.values()), None)
    chosen = [name for name, subject in subjects.items() if subject in (first, [])]
    if not chosen and len(arrays) > 1:
        raise InputError(f"Cannot tell which column holds the labels. Choose among {', '.join(arrays)} with --column.")
    return chosen or list(arrays)
