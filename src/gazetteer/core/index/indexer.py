"""Keeps an index equal to the database.

Applying an entry twice does no harm: it reads the rows as they are now.
"""

import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from sqlalchemy import Row, delete, func, select, update

from gazetteer.core.db.core_tables import indexes, outbox
from gazetteer.core.db.database import among, put_rows
from gazetteer.core.db.outbox import Run, merge_runs
from gazetteer.core.errors import StorageError
from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import Searcher, Writer
from gazetteer.core.index.index_definition import IndexDefinition
from gazetteer.core.index.index_state import index_state, ready_searcher, searcher_of
from gazetteer.core.progress import Progress, silent
from gazetteer.core.query.tree import AnyOf, Range
from gazetteer.core.workers.prefetch import map_ahead

if TYPE_CHECKING:
    import polars as pl

_Keys: TypeAlias = range | list[int]
_DOCUMENTS_PER_COMMIT = 1_000_000
_LONG_RUN = 500
_MOST_WAIT_SECONDS = 30


def open_index(home: Home, definition: IndexDefinition) -> Searcher:
    """A view to search and count in. A lost or outdated index is rebuilt first."""
    searcher = ready_searcher(home, definition)
    if searcher is None:
        catch_up(home, definition, wait=False)
        searcher = searcher_of(home, definition, index_state(home, definition))
    if searcher is None:
        catch_up(home, definition)
        searcher = searcher_of(home, definition, index_state(home, definition))
    if searcher is None:
        raise StorageError(
            f"The index '{definition.name}' cannot be opened. Run `gazetteer reindex`."
        )
    return searcher


def index_version(home: Home, definition: IndexDefinition) -> str:
    """Changes whenever the index does, so it can key a cache."""
    state = index_state(home, definition)
    return "" if state is None else f"{state.generation}.{state.commits}"


def catch_up(
    home: Home,
    definition: IndexDefinition,
    *,
    wait: bool = True,
    until: threading.Event | None = None,
    progress: Progress = silent,
) -> None:
    """Make all that was committed so far searchable.

    Without `wait`, leave it to whoever is already at it.

    Until `until` is set, a whole batch waits for the next: fewer commits leave fewer segments,
    which count faster.
    """
    from gazetteer.core.db.leases import hold

    state = index_state(home, definition)
    if (
        state is not None
        and not state.is_behind
        and searcher_of(home, definition, state) is not None
    ):
        return
    with hold(home.database, f"index:{definition.name}", wait=wait) as mine:
        if not mine:
            return
        state = index_state(home, definition)
        if state is None or searcher_of(home, definition, state) is None:
            _build(home, definition, progress)
        elif state.is_behind:
            _apply_outbox(home, definition, state.generation, progress, until)


def rebuild(home: Home, definition: IndexDefinition, progress: Progress = silent) -> int:
    """Build the index anew while the old one goes on answering. Returns the number of documents."""
    from gazetteer.core.db.leases import hold

    with hold(home.database, f"index:{definition.name}"):
        return _build(home, definition, progress)


def _build(home: Home, definition: IndexDefinition, progress: Progress) -> int:
    generation, key, added = secrets.token_hex(6), definition.key(), 0
    with home.read() as connection:
        covered = connection.scalars(
            select(outbox.c.id).where(outbox.c.index_name == definition.name)
        ).all()
        last = connection.scalar(select(func.max(key)))
    home.engine.create(definition, generation)
    with home.engine.writer(definition, generation) as writer:
        for keys, documents in _documents(home, definition, _all_keys(home, definition, last)):
            writer.add(documents)
            added += documents.height
            progress(f"indexing {definition.name}", keys[-1], last)
        writer.commit()
    with home.write() as connection:
        state = {
            "name": definition.name,
            "layout": definition.layout,
            "generation": generation,
            "commits": 0,
        }
        put_rows(connection, indexes, [state])
        connection.execute(delete(outbox).where(among(connection, outbox.c.id, covered)))
    home.engine.keep_only(definition, generation)
    return added


def _all_keys(home: Home, definition: IndexDefinition, last: int | None) -> Iterator[range]:
    key = definition.key()
    following = select(func.min(key))
    while last is not None:
        with home.read() as connection:
            start = connection.scalar(following)
        if start is None or start > last:
            return
        end = min(start + definition.batch_size - 1, last)
        yield range(start, end + 1)
        following = select(func.min(key)).where(key > end)


def _documents(
    home: Home, definition: IndexDefinition, batches: Iterable[_Keys]
) -> Iterator[tuple[_Keys, "pl.DataFrame"]]:
    def read(keys: _Keys) -> tuple[_Keys, "pl.DataFrame"]:
        key = definition.key()
        with home.read() as connection:
            theirs = (
                key.between(keys[0], keys[-1])
                if isinstance(keys, range)
                else among(connection, key, keys)
            )
            return keys, definition.documents(connection, theirs)

    return map_ahead(read, batches, ahead=definition.batches_ahead)


def _apply_outbox(
    home: Home,
    definition: IndexDefinition,
    generation: str,
    progress: Progress,
    until: threading.Event | None,
) -> None:
    entries = _waiting(home, definition)
    total, done = _size(entries), 0
    with home.engine.writer(definition, generation) as writer:
        group: list[Row[Any]] = []
        committed = 0
        for entry in entries:
            group.append(entry)
            done += entry.size
            if done - committed >= _DOCUMENTS_PER_COMMIT or entry is entries[-1]:
                _apply(home, definition, writer, group)
                while until:
                    newer = _arrivals(home, definition, group, until)
                    if not newer:
                        break
                    _apply(home, definition, writer, newer)
                    group += newer
                _commit(home, definition, writer, group)
                group, committed = [], done
                progress(f"indexing changes to {definition.name}", done, total)


def _waiting(home: Home, definition: IndexDefinition) -> list[Row[Any]]:
    with home.read() as connection:
        return list(
            connection.execute(select(outbox).where(outbox.c.index_name == definition.name))
        )


def _size(entries: Iterable[Row[Any]]) -> int:
    return sum(entry.size for entry in entries)


def _arrivals(
    home: Home, definition: IndexDefinition, applied: list[Row[Any]], until: threading.Event
) -> list[Row[Any]]:
    """What may join the same commit: a batch or more, of higher keys.

    OpenSearch cannot remove what is uncommitted.
    """
    if not definition.batch_size <= _size(applied) < _DOCUMENTS_PER_COMMIT:
        return []
    highest, deadline = (
        max(entry.runs[-1][1] for entry in applied),
        applied[0].created_at + _MOST_WAIT_SECONDS,
    )
    while True:
        is_last_look = until.is_set() or time.time() > deadline
        newer = [entry for entry in _waiting(home, definition) if entry.runs[0][0] > highest]
        if _size(newer) >= definition.batch_size:
            return newer
        if is_last_look:
            return []
        until.wait(0.05)


def _apply(
    home: Home, definition: IndexDefinition, writer: Writer, entries: list[Row[Any]]
) -> None:
    runs = merge_runs((first, last) for entry in entries for first, last in entry.runs)
    for keys, documents in _documents(home, definition, _batches(runs, definition.batch_size)):
        writer.remove(
            Range("id", keys[0], keys[-1]) if isinstance(keys, range) else AnyOf("id", tuple(keys))
        )
        writer.add(documents)


def _commit(
    home: Home, definition: IndexDefinition, writer: Writer, entries: list[Row[Any]]
) -> None:
    writer.commit()
    with home.write([f"index:{definition.name}"]) as connection:
        # By id, not "up to": an entry with a lower id may have been committed since we read.
        connection.execute(
            delete(outbox).where(among(connection, outbox.c.id, [entry.id for entry in entries]))
        )
        connection.execute(
            update(indexes)
            .where(indexes.c.name == definition.name)
            .values(commits=indexes.c.commits + 1)
        )


def _batches(runs: list[Run], size: int) -> Iterator[_Keys]:
    scattered: list[int] = []
    for first, last in runs:
        keys = range(first, last + 1)
        if len(keys) < _LONG_RUN:
            scattered += keys
        else:
            yield from (keys[start : start + size] for start in range(0, len(keys), size))
    yield from (scattered[start : start + size] for start in range(0, len(scattered), size))
