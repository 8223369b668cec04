"""The engine for several machines: one OpenSearch index for each generation, behind an alias."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from gazetteer.core.errors import StorageError
from gazetteer.core.index.aggregations import Aggregation, Bucket, from_answer, to_request
from gazetteer.core.index.engine_protocol import ByField, ByScore, Hits
from gazetteer.core.index.index_definition import FieldKind, IndexDefinition
from gazetteer.core.index.opensearch_client import (
    READ_PATIENCE_SECONDS,
    MissingIndexError,
    OpenSearchClient,
)
from gazetteer.core.index.opensearch_query import translate
from gazetteer.core.query.proximity import as_regex
from gazetteer.core.query.tree import Node, Slot
from gazetteer.core.time_limit import check_time

if TYPE_CHECKING:
    import polars as pl

_PAGE = 10_000
_FILTERS_PER_REQUEST = 100
_BULK_BYTES = 5_000_000
# A term may have 32,766 bytes, and a character takes up to four.
_LONGEST_TERM = 8191
_MAPPINGS: dict[FieldKind, dict[str, Any]] = {
    FieldKind.TEXT: {"type": "text", "analyzer": "spaced"},
    FieldKind.TOKENS: {"type": "keyword", "ignore_above": _LONGEST_TERM},
    FieldKind.COUNTED: {"type": "keyword", "ignore_above": _LONGEST_TERM},
    FieldKind.KEYWORD: {"type": "keyword", "ignore_above": _LONGEST_TERM},
    FieldKind.INTEGER: {"type": "long"},
    FieldKind.ORDER: {"type": "long"},
    FieldKind.FLOAT: {"type": "double"},
    FieldKind.STORED: {"type": "text", "index": False, "store": True},
}
_SETTINGS = {
    # Only a commit shows changes, so that nobody counts between a document's removal and its
    # return.
    "refresh_interval": -1,
    "auto_expand_replicas": "0-1",
    "max_terms_count": 2**31 - 1,
    # The scale of Tantivy's scores.
    "similarity": {"default": {"type": "LegacyBM25"}},
    "analysis": {
        "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": _LONGEST_TERM}},
        "analyzer": {"spaced": {"tokenizer": "spaces"}},
    },
}


class OpenSearchEngine:
    def __init__(self, client: OpenSearchClient, home_id: str, shards: int) -> None:
        self._client, self._shards = client, shards
        # Homes can share a cluster without dropping each other's indexes.
        self._prefix = f"{client.prefix}-{home_id}"
        self._seen_at: dict[str, float] = {}

    def create(self, definition: IndexDefinition, generation: str) -> None:
        self._client.check_server()
        properties = {name: _MAPPINGS[kind] for name, kind in definition.all_fields.items()}
        body = {
            "settings": {**_SETTINGS, "number_of_shards": self._shards},
            "mappings": {
                "dynamic": "strict",
                "_source": {"enabled": False},
                "properties": properties,
            },
        }
        self._client.call("PUT", self._name(definition, generation), body)

    def searcher(
        self, definition: IndexDefinition, generation: str, commits: int
    ) -> "OpenSearchSearcher | None":
        self._client.check_server(READ_PATIENCE_SECONDS)
        name = self._name(definition, generation)
        if time.monotonic() - self._seen_at.get(name, float("-inf")) > 1:
            try:
                mappings = self._client.call(
                    "GET", f"{name}/_mapping", patience=READ_PATIENCE_SECONDS
                )
            except MissingIndexError:
                return None
            # A bulk request makes a deleted index anew, without our mapping and without the older
            # documents.
            if mappings[name]["mappings"].get("dynamic") != "strict":
                return None
            self._seen_at[name] = time.monotonic()
        return OpenSearchSearcher(self._client, name, self._alias(definition), definition)

    @contextmanager
    def writer(self, definition: IndexDefinition, generation: str) -> Iterator["OpenSearchWriter"]:
        writer = OpenSearchWriter(self._client, self._name(definition, generation), definition)
        # What a killed writer sent must be visible before it can be removed.
        writer.commit()
        yield writer

    def keep_only(self, definition: IndexDefinition, generation: str) -> None:
        alias, kept = self._alias(definition), self._name(definition, generation)
        actions = [
            {"add": {"index": name, "alias": alias}}
            if name == kept
            else {"remove_index": {"index": name}}
            for name in self._client.call("GET", f"{alias}.*/_alias")
        ]
        self._client.call("POST", "_aliases", {"actions": actions})
        self._seen_at.clear()

    def _alias(self, definition: IndexDefinition) -> str:
        return f"{self._prefix}-{definition.name}"

    def _name(self, definition: IndexDefinition, generation: str) -> str:
        return f"{self._alias(definition)}.{generation}"


class OpenSearchSearcher:
    def __init__(
        self, client: OpenSearchClient, name: str, alias: str, definition: IndexDefinition
    ) -> None:
        self._client, self._name, self._alias = client, name, alias
        self._kinds = definition.all_fields

    def count(self, query: Node) -> int:
        return self.search(query, ByField("id"), 0).total

    def count_each(self, query: Node, parts: Sequence[Node]) -> list[int]:
        counts: list[int] = []
        for start in range(0, len(parts), _FILTERS_PER_REQUEST):
            filters = [translate(part) for part in parts[start : start + _FILTERS_PER_REQUEST]]
            each = {"each": {"filters": {"filters": filters}}}
            answer = self._ask({"query": translate(query), "size": 0, "aggs": each})
            counts += [bucket["doc_count"] for bucket in answer["aggregations"]["each"]["buckets"]]
        return counts

    def search(
        self,
        query: Node,
        order: ByField | ByScore,
        limit: int,
        offset: int = 0,
        *,
        stored: str | None = None,
    ) -> Hits:
        body: dict[str, Any] = {"query": translate(query), "track_total_hits": True}
        body["stored_fields"] = [stored] if stored else "_none_"
        if isinstance(order, ByField):
            body["sort"] = [{order.field: {"order": "desc" if order.descending else "asc"}}]
        else:
            body["sort"] = ["_score"]
            if order.weight:
                # log2p is log10(2 + x), and the weight makes that log2.
                factor = {
                    "field_value_factor": {"field": order.weight, "modifier": "log2p"},
                    "weight": 3.321928095,
                }
                body["query"] = {"function_score": {"query": body["query"], "functions": [factor]}}
        if not (isinstance(order, ByField) and order.field == "id"):
            body["sort"].append("id")
        wanted = offset + limit if limit > 0 else 0
        keys: list[list[Any]] = []
        texts: list[str] = []
        while True:
            page = min(_PAGE, wanted - len(keys))
            hits = self._ask(body | {"size": page}, scored=isinstance(order, ByScore))["hits"]
            keys += [hit["sort"] for hit in hits["hits"]]
            texts += [hit["fields"][stored][0] for hit in hits["hits"] if stored]
            if len(keys) == wanted or len(hits["hits"]) < page:
                break
            body["search_after"] = keys[-1]
        scores = [key[0] for key in keys[offset:]] if isinstance(order, ByScore) else []
        return Hits(
            hits["total"]["value"],
            [key[-1] for key in keys[offset:]],
            scores,
            tuple(texts[offset:]),
        )

    def aggregate(
        self, query: Node, aggregations: Mapping[str, Aggregation]
    ) -> dict[str, list[Bucket]]:
        requests = {name: to_request(aggregation) for name, aggregation in aggregations.items()}
        answers = self._ask(
            {"query": translate(query), "size": 0, "track_total_hits": False, "aggs": requests}
        )
        return {
            name: from_answer(asked, answers["aggregations"][name])
            for name, asked in aggregations.items()
        }

    def terms_like(self, field: str, patterns: Slot, most: int) -> list[str]:
        # With no match to count, this only reads the vocabulary.
        terms = {"field": field, "size": most, "include": as_regex(patterns), "min_doc_count": 0}
        body = {"query": {"match_none": {}}, "size": 0, "aggs": {"like": {"terms": terms}}}
        return [bucket["key"] for bucket in self._ask(body)["aggregations"]["like"]["buckets"]]

    def read(self, query: Node, fields: Sequence[str]) -> "pl.DataFrame":
        import polars as pl

        names = ["id", *fields]
        counted = [name for name in fields if self._kinds[name] is FieldKind.COUNTED]
        schema = {name: pl.List(pl.String if name in counted else pl.Int64) for name in names}
        body: dict[str, Any] = {"query": translate(query), "sort": ["id"], "size": _PAGE}
        body |= {"docvalue_fields": names, "stored_fields": "_none_", "track_total_hits": False}
        pages = []
        while True:
            hits = self._ask(body)["hits"]["hits"]
            page = pl.DataFrame([hit["fields"] for hit in hits], schema)
            hashes = (pl.col(name).fill_null([]).list.eval(pl.element().hash()) for name in counted)
            pages.append(page.with_columns(pl.exclude(counted).list.first(), *hashes))
            if len(hits) < _PAGE:
                return pl.concat(pages)
            body["search_after"] = hits[-1]["sort"]

    def _ask(self, body: dict[str, Any], *, scored: bool = False) -> Any:
        try:
            return self._search(self._name, body, scored)
        except MissingIndexError:
            # A rebuild has just replaced this generation.
            return self._search(self._alias, body, scored)

    def _search(self, index: str, body: dict[str, Any], scored: bool) -> Any:
        # Without this, a missing shard would lower the counts in silence.
        path = f"{index}/_search?allow_partial_search_results=false"
        if scored:
            # Or scores would depend on the shard.
            path += "&search_type=dfs_query_then_fetch"
        patience = READ_PATIENCE_SECONDS
        if seconds_left := check_time():
            path += f"&cancel_after_time_interval={math.ceil(1000 * seconds_left)}ms"
            patience = min(patience, seconds_left)
        try:
            return self._client.call("POST", path, body, patience=patience)
        except StorageError:
            # A cancelled search looks like any other failure.
            check_time()
            raise


class OpenSearchWriter:
    def __init__(self, client: OpenSearchClient, name: str, definition: IndexDefinition) -> None:
        self._client, self._name = client, name
        self._tokens = [
            field for field, kind in definition.fields.items() if kind is FieldKind.TOKENS
        ]

    def remove(self, query: Node) -> None:
        path = f"{self._name}/_delete_by_query?conflicts=proceed&scroll_size=5000"
        failures = self._client.call("POST", path, {"query": translate(query)})["failures"]
        if failures:
            raise self._client.failure(f"it could not remove {len(failures)} documents")

    def add(self, documents: "pl.DataFrame") -> None:
        import polars as pl

        spaced = (documents[field] for field in self._tokens if field in documents)
        lists = [each.str.extract_all(r"\S+") for each in spaced if each.dtype == pl.String]
        lines = documents.with_columns(lists).write_ndjson().split("\n")
        actions: list[str] = []
        size = 0
        for key, line in zip(documents["id"], lines, strict=False):
            actions.append(f'{{"index":{{"_id":"{key}"}}}}\n{line}\n')
            size += len(line)
            if size > _BULK_BYTES:
                self._client.bulk(self._name, actions)
                actions, size = [], 0
        if actions:
            self._client.bulk(self._name, actions)

    def commit(self) -> None:
        shards = self._client.call("POST", f"{self._name}/_refresh")["_shards"]
        if shards["failed"]:
            raise self._client.failure(f"{shards['failed']} shards did not refresh")
