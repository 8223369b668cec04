"""The embedded engine: one Tantivy folder for each generation."""

import shutil
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tantivy

from gazetteer.core.errors import StorageError, TooMuchError
from gazetteer.core.index.aggregations import (
    MAX_BUCKETS,
    Aggregation,
    Bucket,
    Top,
    from_answer,
    to_request,
)
from gazetteer.core.index.engine_protocol import ByField, ByScore, Hits
from gazetteer.core.index.index_definition import FieldKind, IndexDefinition
from gazetteer.core.index.tantivy_query import Translator
from gazetteer.core.index.tantivy_top import FEW_MATCHES, bounded_top, top_of_few
from gazetteer.core.query.tree import Everything, Node, Not, all_of

if TYPE_CHECKING:
    import polars as pl

# Tantivy cuts a list of top values without regard to ties, so we ask for more and cut it ourselves.
_TIE_MARGIN = 64


class TantivyEngine:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._views: dict[str, tuple[str, int, TantivySearcher]] = {}
        self._lock = threading.Lock()

    def create(self, definition: IndexDefinition, generation: str) -> None:
        with _explained():
            path = self._path(definition, generation)
            path.mkdir(mode=0o700, parents=True)
            tantivy.Index(_schema(definition), str(path))

    def searcher(
        self, definition: IndexDefinition, generation: str, commits: int
    ) -> "TantivySearcher | None":
        path = self._path(definition, generation)
        with self._lock:
            view = self._views.get(definition.name)
            if view is None or view[:2] != (generation, commits) or not path.exists():
                try:
                    with _explained():
                        view = (generation, commits, TantivySearcher(_open(path), definition))
                except StorageError:
                    return None
                self._views[definition.name] = view
            return view[2]

    @contextmanager
    def writer(self, definition: IndexDefinition, generation: str) -> Iterator["TantivyWriter"]:
        with _explained():
            writer = TantivyWriter(_open(self._path(definition, generation)), definition)
        try:
            yield writer
        finally:
            writer.close()

    def keep_only(self, definition: IndexDefinition, generation: str) -> None:
        for path in self._folder.glob(f"{definition.name}.*"):
            if path != self._path(definition, generation):
                shutil.rmtree(path, ignore_errors=True)

    def _path(self, definition: IndexDefinition, generation: str) -> Path:
        return self._folder / f"{definition.name}.{generation}"


class TantivySearcher:
    def __init__(self, index: tantivy.Index, definition: IndexDefinition) -> None:
        self._searcher = index.searcher()
        self._translate = Translator(index.schema, definition.all_fields)

    def count(self, query: Node) -> int:
        # The engine would walk every document for these two.
        if isinstance(query, Everything):
            return self._searcher.num_docs
        if isinstance(query, Not):
            return self._searcher.num_docs - self.count(query.part)
        with _explained():
            result: Any = self._searcher.search(self._translate(query), 1, order_by_field="id")
        return int(result.count)

    def count_each(self, query: Node, parts: Sequence[Node]) -> list[int]:
        return [self.count(all_of([query, part])) for part in parts]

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
        with _explained():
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
        for name, top in aggregations.items():
            buckets = self._top_by_shortcut(query, top) if isinstance(top, Top) else None
            if buckets is not None:
                counted[name] = buckets
        asked = {
            name: _widened(each, 1) for name, each in aggregations.items() if name not in counted
        }
        while asked:
            with _explained():
                requests = {name: to_request(aggregation) for name, aggregation in asked.items()}
                answers = self._searcher.aggregate(self._translate(query), requests)
            counted |= {name: from_answer(aggregations[name], answers[name]) for name in asked}
            asked = {
                name: _widened(aggregation, 8)
                for name, aggregation in asked.items()
                if _cuts_a_tie(aggregation, answers[name], counted[name])
            }
        return counted

    def _top_by_shortcut(self, query: Node, top: Top) -> list[Bucket] | None:
        if top.then:
            return None
        if top.among is not None:
            return top_of_few(self._run, query, top) if self.count(query) <= FEW_MATCHES else None
        return None if top.sample is None else bounded_top(self._run, query, top, top.sample)

    def _run(self, query: Node, request: dict[str, Any]) -> Mapping[str, Any]:
        with _explained():
            answers = self._searcher.aggregate(self._translate(query), {"one": request})
            answer: Mapping[str, Any] = answers["one"]
        return answer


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
        with _explained():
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
        with _explained():
            for group in groups:
                present = group.select(column.name for column in group if not column.has_nulls())
                for line in present.write_ndjson().split("\n")[:-1]:
                    add_json(line)

    def commit(self) -> None:
        with _explained():
            self._writer.commit()

    def close(self) -> None:
        with _explained():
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
            case FieldKind.COUNTED:
                builder.add_text_field(
                    name, fast=True, tokenizer_name="whitespace", index_option="basic"
                )
            case FieldKind.KEYWORD:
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
    index.register_fast_field_tokenizer(
        "whitespace", tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).build()
    )
    return index


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A damaged file can make Rust panic, and that exception has no class to import.
        if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
        if any(
            sign in str(error).lower()
            for sign in ("limit was exceeded", "max expansions", "size limit", "states")
        ):
            raise TooMuchError from error
        raise StorageError(
            f"The index failed: {error}. Nothing in the database is lost. "
            "Check the free disk space, then run `gazetteer reindex`."
        ) from error
