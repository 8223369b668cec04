"""Work on more paths than fit in memory, a batch at a time.

What no batch can tell alone is found by a survey. It gathers evidence from each batch, and decides
each `key` from all the evidence that has that key. Evidence must add up: wherever the batches are
cut, the verdict is the same. So after a change, only its batch and its keys need be looked at.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

Transform = Callable[[pl.DataFrame], pl.DataFrame]
#: Takes a batch, and the rows of a verdict that concern it.
Application = Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]

#: The key of evidence that is decided all at once.
ONE_KEY = pl.lit(0, pl.UInt64).alias("key")
#: Sorts after any path that starts with what stands before it.
HIGHEST = "\U0010ffff"
_SKETCH_SIZE = 4096


@dataclass(frozen=True)
class Verdict:
    """A row concerns the paths from its `first` to its `last`; or, without those columns, the
    batches that gave evidence with its `key`.
    """

    name: str
    #: Without any rows, it may lack its columns too.
    rows: pl.DataFrame
    #: The rows that have come or gone since the last time.
    changes: pl.DataFrame = field(default_factory=pl.DataFrame)


class PathBatches(Protocol):
    """Rows in the order of their paths. The functions that it is given must be pure."""

    def change(self, transform: Transform) -> None:
        """Replaces each batch."""

    def apply(self, verdict: Verdict, application: Application) -> None:
        """Replaces each batch that the verdict concerns."""

    def survey(
        self,
        name: str,
        columns: Sequence[str],
        gather: Callable[..., pl.DataFrame],
        decide: Transform,
        given: Verdict | None = None,
    ) -> Verdict:
        """`gather` takes these columns of a batch. `decide` takes evidence in the batches' order.

        With `given`, only the batches that it concerns are asked, and `gather` is an `Application`.
        """

    def declare(self, name: str, rows: pl.DataFrame) -> Verdict:
        """A verdict from outside, whose rows have `first` and `last`."""


@dataclass
class OneBatch:
    """For paths that are all at hand."""

    rows: pl.DataFrame

    def change(self, transform: Transform) -> None:
        self.rows = transform(self.rows)

    def apply(self, verdict: Verdict, application: Application) -> None:
        if verdict.rows.height:
            self.rows = application(self.rows, verdict.rows)

    def survey(
        self,
        name: str,
        columns: Sequence[str],
        gather: Callable[..., pl.DataFrame],
        decide: Transform,
        given: Verdict | None = None,
    ) -> Verdict:
        if self.rows.is_empty() or (given and given.rows.is_empty()):
            return Verdict(name, pl.DataFrame())
        rows = self.rows.select(columns)
        evidence = gather(rows, given.rows) if given else gather(rows)
        return Verdict(name, decide(evidence) if evidence.height else pl.DataFrame())

    def declare(self, name: str, rows: pl.DataFrame) -> Verdict:
        return Verdict(name, rows)


def at(path: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """The columns of a verdict's row that concerns one path."""
    return path.alias("first"), path.alias("last")


def starting_with(start: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Likewise, for all the paths that start so."""
    return start.alias("first"), (start + HIGHEST).alias("last")


def folder_of(path: pl.Expr) -> pl.Expr:
    return path.str.replace(r"/[^/]*$", "")


def sketch(values: pl.Expr) -> pl.Expr:
    """An aggregate: the smallest hashes, from which `variety` counts the distinct values."""
    return values.hash().unique().bottom_k(_SKETCH_SIZE).sort()


def variety(sketches: pl.Expr) -> pl.Expr:
    """An aggregate. It is exact up to 4,096, and beyond that within a few percent."""
    smallest = sketches.explode().drop_nulls().unique().bottom_k(_SKETCH_SIZE)
    estimate = _SKETCH_SIZE * 2.0**64 / smallest.max().cast(pl.Float64)
    return pl.when(smallest.len() < _SKETCH_SIZE).then(smallest.len()).otherwise(estimate)


def with_rows(batch: pl.DataFrame, changed: pl.DataFrame) -> pl.DataFrame:
    """`changed` has new values for some columns, and in `row` the place of each."""
    if changed.is_empty():
        return batch
    places = pl.repeat(None, batch.height, dtype=pl.UInt32, eager=True)
    places.scatter(changed["row"], pl.int_range(changed.height, dtype=pl.UInt32, eager=True))
    return batch.with_columns(
        column.gather(places).zip_with(places.is_not_null(), batch[column.name])
        for column in changed.drop("row")
    )
