"""What an index engine provides.

A generation is one build of an index; the database names the current one.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gazetteer.core.index.aggregations import Aggregation, Bucket
from gazetteer.core.index.index_definition import IndexDefinition
from gazetteer.core.query.tree import Node, Slot

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class ByField:
    """Documents without a value come last. The order among equal values is the engine's own."""

    field: str
    descending: bool = True


@dataclass(frozen=True)
class ByScore:
    """`weight` names a float field, present in every document: the score is multiplied by log2(2 +
    it).
    """

    weight: str | None = None


class Hits(NamedTuple):
    total: int
    ids: list[int]
    #: Empty unless the order is by score.
    scores: list[float]
    #: Each hit's value of the stored field that was asked for.
    stored: tuple[str, ...] = ()


class Searcher(Protocol):
    def count(self, query: Node) -> int: ...

    def count_each(self, query: Node, parts: Sequence[Node]) -> list[int]:
        """How many of the query's matches each part has."""

    def search(
        self,
        query: Node,
        order: ByField | ByScore,
        limit: int,
        offset: int = 0,
        *,
        stored: str | None = None,
    ) -> Hits: ...

    def aggregate(
        self, query: Node, aggregations: Mapping[str, Aggregation]
    ) -> dict[str, list[Bucket]]:
        """Exact counts over the matching documents."""


class UnrankedSearcher(Searcher, Protocol):
    """What an index without scores offers besides."""

    def terms_like(self, field: str, patterns: Slot, most: int) -> list[str]:
        """The field's tokens that fit a pattern. Some may be of removed documents."""

    def read(self, query: Node, fields: Sequence[str]) -> "pl.DataFrame":
        """`id` and these integer or counted fields of every match, in no order.

        A counted field is a list of its words' hashes, as Polars makes them.
        """


class Writer(Protocol):
    def remove(self, query: Node) -> None:
        """Of what has been committed."""

    def add(self, documents: "pl.DataFrame") -> None: ...

    def commit(self) -> None:
        """Make all of it durable and visible."""


class Engine(Protocol):
    def create(self, definition: IndexDefinition, generation: str) -> None: ...

    def searcher(
        self, definition: IndexDefinition, generation: str, commits: int
    ) -> Searcher | None:
        """A view at least as new as `commits`, or None if the generation is lost or damaged."""

    def writer(
        self, definition: IndexDefinition, generation: str
    ) -> AbstractContextManager[Writer]:
        """The caller holds the index's lease."""

    def keep_only(self, definition: IndexDefinition, generation: str) -> None:
        """Drop the index's other generations."""
