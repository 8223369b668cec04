"""Notes, in the transaction of a write, which documents the index must read again."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TypeAlias

from sqlalchemy import Connection, func, insert, select

from gazetteer.core.db.core_tables import outbox

Run: TypeAlias = tuple[int, int]


def enqueue(connection: Connection, index_name: str, ids: Iterable[int]) -> None:
    """Call it with the keys of rows that were added, changed or deleted.

    A `range` costs the same at any size.
    """
    if isinstance(ids, range) and ids.step == 1:
        runs = [(ids.start, ids.stop - 1)] if ids else []
    else:
        runs = merge_runs((key, key) for key in ids)
    if runs:
        size = sum(last - first + 1 for first, last in runs)
        connection.execute(
            insert(outbox).values(
                index_name=index_name, runs=runs, size=size, created_at=time.time()
            )
        )


def merge_runs(runs: Iterable[Run]) -> list[Run]:
    merged: list[Run] = []
    for first, last in sorted(runs):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def waiting_ids(connection: Connection, index_name: str) -> Iterator[int]:
    entries = connection.scalars(select(outbox.c.runs).where(outbox.c.index_name == index_name))
    for first, last in chain.from_iterable(entries):
        yield from range(first, last + 1)


def lag(connection: Connection, index_name: str) -> tuple[int, float]:
    """How many documents wait, and for how many seconds the oldest has."""
    query = select(func.sum(outbox.c.size), func.min(outbox.c.created_at)).where(
        outbox.c.index_name == index_name
    )
    size, oldest = connection.execute(query).one()
    return (int(size), max(0.0, time.time() - oldest)) if size else (0, 0.0)
