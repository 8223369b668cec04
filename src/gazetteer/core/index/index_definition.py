"""What a half declares about its index."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl
    from sqlalchemy import ColumnElement, Connection


class FieldKind(StrEnum):
    #: Tokens joined by spaces, or a list of such strings. Matched with positions; no phrase spans
    #: two strings.
    TEXT = "text"
    #: Tokens joined by spaces. Matched one by one, which spares the index their positions.
    TOKENS = "tokens"
    #: A list of words. Counted, and matched one by one.
    COUNTED = "counted"
    #: An exact string, or in a ranked index a list of them. Matched and counted.
    KEYWORD = "keyword"
    #: Matched, counted and sorted by.
    INTEGER = "integer"
    #: An integer that is only sorted by or matched in ranges, which costs less when most values
    #: differ.
    ORDER = "order"
    #: Sorted and weighted by. It makes the index a ranked one.
    FLOAT = "float"
    #: A text that a ranked index can hand back with each hit. Neither matched nor counted.
    STORED = "stored"


@dataclass(frozen=True)
class IndexDefinition:
    name: str
    #: Raise it when `documents` changes, and the index rebuilds itself. A change of `fields` does
    #: so too.
    version: int
    #: Besides the integer `id`, which every document has.
    fields: Mapping[str, FieldKind]
    #: Gives the database's integer key. A search need not load the tables.
    key: Callable[[], "ColumnElement[int]"]
    #: Given a condition on `key`, a frame with `id` and the fields, for the rows that belong in the
    #: index.
    #: A null is a missing value. Values in one list must be distinct. A ranked index's frame may
    #: lack a field that none of its rows has.
    documents: Callable[["Connection", "ColumnElement[bool]"], "pl.DataFrame"]
    batch_size: int = 10_000
    #: How many batches are made ready while the engine is busy.
    batches_ahead: int = 1
    #: Tantivy ends a segment when this much memory is full, and rewrites segments when there are
    #: eight of a size.
    segment_bytes: int = 200_000_000

    @property
    def all_fields(self) -> dict[str, FieldKind]:
        return {"id": FieldKind.INTEGER, **self.fields}

    @property
    def is_ranked(self) -> bool:
        """Only a ranked index has scores, and only another has wildcards and nearness."""
        return FieldKind.FLOAT in self.fields.values()

    @property
    def layout(self) -> str:
        described = repr([(name, kind.value) for name, kind in self.all_fields.items()])
        return f"{self.version}-{hashlib.sha256(described.encode()).hexdigest()[:12]}"
