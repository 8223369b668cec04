"""Aggregations. Tantivy and OpenSearch take Elasticsearch's shape, so requests and answers are
translated here once.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

#: What one request may return, from Tantivy or OpenSearch.
MAX_BUCKETS = 65_000
#: Each segment or shard hands over every term that it saw, which is what makes the top counts
#: exact.
_WHOLE_VOCABULARY = 2**31 - 1


@dataclass(frozen=True)
class Top:
    """The most frequent values: by count, descending, then by value.

    `among` keeps only the strings given.
    """

    field: str
    size: int = 10
    then: "Aggregation | None" = None
    among: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Histogram:
    """An integer field in buckets that start at `offset` plus a multiple of `width`.

    Empty ones are left out.
    """

    field: str
    width: int = 1
    offset: int = 0
    then: "Aggregation | None" = None


@dataclass(frozen=True)
class Intervals:
    """An integer field from each rising edge up to the next.

    A key is the lower edge. Empty ones are left out.
    """

    field: str
    edges: tuple[int, ...]
    then: "Aggregation | None" = None


@dataclass(frozen=True)
class Span:
    """Two buckets, whose keys are an integer field's least and greatest value; none if there is no
    value.
    """

    field: str


Aggregation: TypeAlias = Top | Histogram | Intervals | Span


class Bucket(NamedTuple):
    key: Any
    total: int
    #: The buckets of the aggregation's `then`, which can have none of its own.
    inner: "tuple[Bucket, ...]" = ()


def to_request(aggregation: Aggregation) -> dict[str, Any]:
    request: dict[str, Any]
    match aggregation:
        case Span(field):
            return {"stats": {"field": field}}
        case Top(field, size, _, among):
            request = {
                "terms": {"field": field, "size": max(size, 1), "shard_size": _WHOLE_VOCABULARY}
            }
            if among is not None:
                request["terms"]["include"] = list(among)
        case Histogram(field, width, offset):
            request = {
                "histogram": {
                    "field": field,
                    "interval": width,
                    "offset": offset % width,
                    "min_doc_count": 1,
                }
            }
        case Intervals(field, edges):
            ranges = [{"key": str(low), "from": low, "to": high} for low, high in pairwise(edges)]
            request = {"range": {"field": field, "ranges": ranges}}
    if aggregation.then is not None:
        request["aggs"] = {"then": to_request(aggregation.then)}
    return request


def from_answer(aggregation: Aggregation, answer: Mapping[str, Any]) -> list[Bucket]:
    if isinstance(aggregation, Span):
        return (
            [Bucket(int(answer[end]), answer["count"]) for end in ("min", "max")]
            if answer["count"]
            else []
        )
    then, given = aggregation.then, answer["buckets"]
    if isinstance(aggregation, Intervals):
        # Tantivy adds an open bucket at each end.
        given = [
            b | {"key": b["from"]} for b in given if b["doc_count"] and "from" in b and "to" in b
        ]
    buckets = []
    for bucket in given:
        key = bucket["key"] if isinstance(bucket["key"], str) else int(bucket["key"])
        inner = () if then is None else tuple(from_answer(then, bucket["then"]))
        buckets.append(Bucket(key, bucket["doc_count"], inner))
    return ranked(buckets, aggregation.size) if isinstance(aggregation, Top) else buckets


def ranked(buckets: Iterable[Bucket], size: int) -> list[Bucket]:
    """The first `size`, in the order that `Top` promises."""
    return sorted(buckets, key=lambda bucket: (-bucket.total, bucket.key))[:size]
