from typing import TYPE_CHECKING

from sqlalchemy import Connection
from sqlalchemy.sql import ColumnElement

from gazetteer.core.index.index_definition import FieldKind, IndexDefinition
from gazetteer.data.db_schema.catalog_tables import DATASET_INDEX, datasets
from gazetteer.data.search.facet_labels import COUNTED_LABELS
from gazetteer.data.search.match_fields import PLACES

if TYPE_CHECKING:
    import polars as pl


def _documents(connection: Connection, condition: ColumnElement[bool]) -> "pl.DataFrame":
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
    key=datasets.c.id,
    documents=_documents,
    # An entry has many terms of its own, so writing a segment out takes seconds.
    batches_ahead=5,
    segment_bytes=400_000_000,
)
