"""A ranked index, in a folder of Tantivy's."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tantivy

from gazetteer.core.index.aggregations import (
    MAX_BUCKETS,
    Aggregation,
    Bucket,
    Top,
    from_answer,
    to_request,
)
from gazetteer.core.index.engine_errors import explained
from gazetteer.core.index.engine_protocol import ByField, ByScore, Hits
from gazetteer.core.index.index_definition import FieldKind, IndexDefinition
from gazetteer.core.index.tantivy_query import Translator
from gazetteer.core.query.tree import Everything, Node, Not

if TYPE_CHECKING:
    import polars as pl

# Tantivy cuts a list of top values without regard to ties, so we ask for more and cut it ourselves.
_TIE_MARGIN = 64


def create_tantivy(folder: Path, definition: IndexDefinition) -> None:
    tantivy.Index(_schema(definition), str(folder))


@contextmanager
def tantivy_writer(folder: Path, definition: IndexDefinition) -> Iterator["TantivyWriter"]:
    with explained():
        writer = TantivyWriter(_open(folder), definition)
    try:
        yield writer
    finally:
        writer.close()


class TantivySearcher:
    def __init__(self, folder: Path, fields: Mapping[str, FieldKind]) -> None:
        index = _open(folder)
        self._searcher = index.searcher()
        self._translate = Translator(index.schema, fields)

    def count(self, query: Node) -> int:
        # The engine would walk every document for these two.
        if isinstance(query, Everything):
            return self._searcher.num_docs
        if isinstance(query, Not):
            return self._searcher.num_docs - self.count(query.part)
        with explained():
            result: Any = self._searcher.search(self._translate(query), 1, order_by_field="id")
        return int(result.count)

    def search(
        self,
        query: Node,
        order: ByField | ByScore,
        limit: int,
        offset: int = 0,
        *,
        stored: str | None = None,
    ) -> Hits:
        limit = min(limit, self._searcher.num_docs - offset)
        if limit <= 0:
            return Hits(self.count(query), [], [])
        options: dict[str, Any]
        if isinstance(order, ByScore):
            options = {"weight_by_field": order.weight}
        else:
            direction = tantivy.Order.Desc if order.descending else tantivy.Order.Asc
            options = {"order_by_field": order.field, "order": direction}
        with explained():
            result: Any = self._searcher.search(
                self._translate(query), limit, offset=offset, **options
            )
            hits = result.hits
            ids: Any = self._searcher.fast_field_values("id", [address for _, address in hits])
            texts = (
                tuple(self._searcher.doc(address)[stored][0] for _, address in hits)
                if stored
                else ()
            )
        return Hits(
            result.count,
            ids,
            [score for score, _ in hits] if isinstance(order, ByScore) else [],
            texts,
        )

    def aggregate(
        self, query: Node, aggregations: Mapping[str, Aggregation]
    ) -> dict[str, list[Bucket]]:
        counted: dict[str, list[Bucket]] = {}
        asked = {name: _widened(each, 1) for name, each in aggregations.items()}
        while asked:
            with explained():
                requests = {name: to_request(aggregation) for name, aggregation in asked.items()}
                answers = self._searcher.aggregate(self._translate(query), requests)
            counted |= {name: from_answer(aggregations[name], answers[name]) for name in asked}
            asked = {
                name: _widened(aggregation, 8)
                for name, aggregation in asked.items()
                if _cuts_a_tie(aggregation, answers[name], counted[name])
            }
        return counted


def _widened(aggregation: Aggregation, factor: int) -> Aggregation:
    if not isinstance(aggregation, Top) or aggregation.then is not None:
        return aggregation
    return replace(
        aggregation,
        size=max(aggregation.size, min(aggregation.size * factor + _TIE_MARGIN, MAX_BUCKETS // 2)),
    )


def _cuts_a_tie(asked: Aggregation, answer: Mapping[str, Any], kept: list[Bucket]) -> bool:
    if _widened(asked, 8) == asked or not kept or not answer["sum_other_doc_count"]:
        return False
    return bool(min(bucket["doc_count"] for bucket in answer["buckets"]) == kept[-1].total)


class TantivyWriter:
    def __init__(self, index: tantivy.Index, definition: IndexDefinition) -> None:
        self._translate = Translator(index.schema, definition.all_fields)
        self._writer = _take_writer(index, definition.segment_bytes)

    def remove(self, query: Node) -> None:
        with explained():
            self._writer.delete_documents_by_query(self._translate(query))

    def add(self, documents: "pl.DataFrame") -> None:
        import polars as pl

        # `add_json` rejects nulls, so rows go in groups that lack the same fields.
        sparse = [column.name for column in documents if column.has_nulls()]
        groups = [documents]
        if sparse:
            gaps = pl.sum_horizontal(
                pl.col(name).is_null().cast(pl.Int64) * 2**bit for bit, name in enumerate(sparse)
            )
            groups = documents.with_columns(_gaps=gaps).partition_by("_gaps", include_key=False)
        add_json = self._writer.add_json
        with explained():
            for group in groups:
                present = group.select(column.name for column in group if not column.has_nulls())
                for line in present.write_ndjson().split("\n")[:-1]:
                    add_json(line)

    def commit(self) -> None:
        with explained():
            self._writer.commit()

    def close(self) -> None:
        with explained():
            self._writer.wait_merging_threads()


def _take_writer(index: tantivy.Index, heap_bytes: int) -> tantivy.IndexWriter:
    # The lease is ours, but a killed holder's lock can outlast it by a moment.
    deadline = time.monotonic() + 10
    while True:
        try:
            return index.writer(heap_bytes, 1)
        except ValueError as error:
            if "LockBusy" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _schema(definition: IndexDefinition) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name, kind in definition.all_fields.items():
        match kind:
            case FieldKind.TEXT:
                builder.add_text_field(name, tokenizer_name="whitespace")
            case FieldKind.TOKENS:
                builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
            case FieldKind.KEYWORD | FieldKind.COUNTED:
                builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
            case FieldKind.INTEGER | FieldKind.ORDER:
                builder.add_integer_field(name, indexed=kind is FieldKind.INTEGER, fast=True)
            case FieldKind.FLOAT:
                builder.add_float_field(name, fast=True)
            case FieldKind.STORED:
                builder.add_text_field(
                    name, stored=True, tokenizer_name="no_terms", index_option="basic"
                )
    return builder.build()


def _open(path: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(path))
    index.config_reader("manual")
    # A text field is always indexed, so a stored one gets a tokenizer that drops its only token.
    no_terms = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(
        tantivy.Filter.remove_long(0)
    )
    index.register_tokenizer("no_terms", no_terms.build())
    return index
