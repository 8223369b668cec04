from typing import TYPE_CHECKING

from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import Searcher
from gazetteer.core.index.index_definition import FieldKind, IndexDefinition
from gazetteer.core.index.index_state import ready_searcher
from gazetteer.data.db_schema import DATASET_INDEX
from gazetteer.data.search.facet_labels import COUNTED_LABELS
from gazetteer.data.search.match_fields import PLACES

if TYPE_CHECKING:
    import polars as pl
    from sqlalchemy import ColumnElement, Connection


def _key() -> "ColumnElement[int]":
    from gazetteer.data.db_schema.catalog_tables import datasets

    return datasets.c.id


def _documents(connection: "Connection", condition: "ColumnElement[bool]") -> "pl.DataFrame":
    from gazetteer.data.search.index_documents import documents

    return documents(connection, condition)


INDEX = IndexDefinition(
    name=DATASET_INDEX,
    version=8,
    fields={
        **{place.field: FieldKind.TEXT for place in PLACES},
        **{place.whole: FieldKind.TOKENS for place in PLACES if place.whole},
        **dict.fromkeys(("parts", "read_by", "written_by", "queries"), FieldKind.TEXT),
        **dict.fromkeys((*COUNTED_LABELS, "labels", "dashboards", "audience"), FieldKind.KEYWORD),
        "modified": FieldKind.INTEGER,
        "weight": FieldKind.FLOAT,
        "card": FieldKind.STORED,
    },
    key=_key,
    documents=_documents,
    # An entry has many terms of its own, so writing a segment out takes seconds.
    batches_ahead=5,
    segment_bytes=400_000_000,
)


def open_datasets(home: Home) -> Searcher:
    """`open_index`, which is loaded only if the index is not ready."""
    searcher = ready_searcher(home, INDEX)
    if searcher:
        return searcher
    from gazetteer.core.index.indexer import open_index

    return open_index(home, INDEX)
