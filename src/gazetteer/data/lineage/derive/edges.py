"""Derives edges between datasets, and between their columns, from the runs that wait for it."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import product
from typing import Any, TypeAlias

from sqlalchemy import Connection, bindparam, delete, func, select, update

from gazetteer.core.db.database import among, insert_rows
from gazetteer.core.db.outbox import enqueue
from gazetteer.data.catalog.column_copies import with_copiers
from gazetteer.data.catalog.lineage_facts import schemas
from gazetteer.data.db_schema.catalog_tables import DATASET_INDEX, datasets
from gazetteer.data.db_schema.lineage_tables import (
    CURRENT,
    REPLACED,
    TOO_WIDE,
    closures,
    column_edges,
    edges,
    links,
    names,
    past_edges,
    runs,
    touches,
    uses,
)
from gazetteer.data.lineage.derive import closure, edge_history
from gazetteer.data.lineage.derive.edge_history import EDGE_KEY, USE_KEY, Key
from gazetteer.data.lineage.evidence import INFERRED
from gazetteer.data.lineage.sql.column_tracer import EVERY, PERHAPS, UNNAMED, Origin, Written, trace
from gazetteer.data.lineage.store.evidence_store import retrace, touching, widen

#: A run in an access log that pairs more datasets than this gives no edges, and makes the impact of
#: its reads unknown.
MOST_INFERRED_PAIRS = 100_000
_MOST_REMAKES = 20
#: A first and a last time.
Span: TypeAlias = tuple[float, float]


def forget(connection: Connection, dataset_ids: Collection[int]) -> None:
    """Drop these datasets' edges, and have those that the evidence still supports derived again."""
    if not dataset_ids:
        return
    pairs: set[tuple[int, int]] = set()
    for end in (edges.c.source_id, edges.c.target_id):
        lost = (
            delete(edges)
            .where(among(connection, end, dataset_ids))
            .returning(edges.c.source_id, edges.c.target_id)
        )
        pairs.update((source, target) for source, target in connection.execute(lost))
    for end in (past_edges.c.source_id, past_edges.c.target_id):
        connection.execute(delete(past_edges).where(among(connection, end, dataset_ids)))
    connection.execute(delete(uses).where(among(connection, uses.c.dataset_id, dataset_ids)))
    linked = select(links.c.name_id).where(among(connection, links.c.dataset_id, dataset_ids))
    connection.execute(update(runs).where(touching(linked)).values(edges_due=True))
    closure.outdate(connection, pairs)
    enqueue(connection, DATASET_INDEX, dataset_ids)


def derive_edges(connection: Connection, limit: int) -> int:
    """Returns how many runs it took."""
    due = select(
        *(
            runs.c[name]
            for name in ("id", "job_id", "evidence", "user", "standing", "first_at", "last_at")
        )
    )
    batch = connection.execute(due.where(runs.c.edges_due).limit(limit)).all()
    if not batch:
        return 0
    touched = _touched(connection, [run.id for run in batch])
    found_edges: dict[Key, Span] = {}
    found_uses: dict[Key, Span] = {}
    past: dict[Key, str] = {}
    past_uses: set[Key] = set()
    for run in batch:
        reads, writes = touched[run.id, False], touched[run.id, True]
        for is_write, spans in ((False, reads), (True, writes)):
            for dataset_id, span in spans.items():
                _include(found_uses, (dataset_id, run.job_id, is_write, run.user), span)
                if run.standing != CURRENT:
                    past_uses.add((dataset_id, run.job_id, is_write, run.user))
        if run.evidence in INFERRED and len(reads) * len(writes) > MOST_INFERRED_PAIRS:
            connection.execute(update(runs).where(runs.c.id == run.id).values(state=TOO_WIDE))
            continue
        for key, span in _edges(run, reads, writes):
            _include(found_edges, key, span)
            if run.standing != CURRENT:
                past[key] = run.standing
    _store(connection, found_edges, found_uses)
    edge_history.retire_edges(connection, past)
    edge_history.retire_uses(connection, past_uses)
    connection.execute(
        update(runs)
        .where(among(connection, runs.c.id, [run.id for run in batch]))
        .values(edges_due=False)
    )
    return len(batch)


def _edges(run: Any, reads: dict[int, Span], writes: dict[int, Span]) -> Iterator[tuple[Key, Span]]:
    is_inferred, job_id, evidence = run.evidence in INFERRED, run.job_id, run.evidence
    for target, written in writes.items():
        span = written if is_inferred else (run.first_at, run.last_at)
        for source, read in reads.items():
            if source != target and (not is_inferred or read[0] <= written[1]):
                yield (source, target, job_id, evidence), span


def _touched(
    connection: Connection, run_ids: list[int]
) -> defaultdict[tuple[int, bool], dict[int, tuple[float, float]]]:
    """Partitions roll up here, before reads are paired with writes."""
    key = touches.c.run_id, touches.c.writes, links.c.dataset_id
    query = select(*key, func.min(touches.c.first_at), func.max(touches.c.last_at)).group_by(*key)
    query = query.join_from(touches, links, links.c.name_id == touches.c.name_id)
    touched: defaultdict[tuple[int, bool], dict[int, tuple[float, float]]] = defaultdict(dict)
    for run_id, writes, dataset_id, first, last in connection.execute(
        query.where(among(connection, key[0], run_ids))
    ):
        touched[run_id, writes][dataset_id] = first, last
    return touched


def _include(
    spans: dict[tuple[Any, ...], tuple[float, float]], key: tuple[Any, ...], span: Any
) -> None:
    first, last = spans.get(key, span)
    spans[key] = min(first, span[0]), max(last, span[1])


def _store(connection: Connection, found_edges: dict[Any, Any], found_uses: dict[Any, Any]) -> None:
    new: list[set[tuple[Any, ...]]] = []
    for table, key, found, by in (
        (edges, EDGE_KEY, found_edges, 1),
        (uses, USE_KEY, found_uses, 0),
    ):
        known = select(*(table.c[name] for name in key)).where(
            among(connection, table.c[key[by]], {row[by] for row in found}),
            among(
                connection, table.c.job_id + 0, {row[key.index("job_id")] for row in found}
            ),  # + 0: not by this index
        )
        new.append(found.keys() - set(map(tuple, connection.execute(known))))
        columns = [*key, "first_at", "last_at"]
        widen(
            connection,
            table,
            key,
            [dict(zip(columns, (*row, *span), strict=True)) for row, span in found.items()],
        )
    new_edges, new_uses = new
    edge_history.revive(connection, new_edges)
    closure.outdate(connection, {row[:2] for row in new_edges})
    enqueue(connection, DATASET_INDEX, {row[0] for row in new_uses})
    # A job that reads more confers less on all that it reads.
    sources = select(edges.c.source_id).join(datasets, datasets.c.id == edges.c.source_id)
    sources = sources.where(
        among(connection, edges.c.job_id, {row[2] for row in new_edges}), datasets.c.centrality > 0
    )
    feeders = closure.around(connection, set(connection.scalars(sources)), "upstream", 1)
    connection.execute(
        update(closures)
        .where(among(connection, closures.c.dataset_id, feeders))
        .values(centrality_due=True)
    )


@dataclasses.dataclass
class TracingState:
    """What lasts from one batch of `derive_columns` to the next."""

    #: How often each run has changed a schema. It bounds the work where tables are created from
    #: each other in a ring.
    remakes: Counter[int] = dataclasses.field(default_factory=Counter)
    #: Runs up to here that are due again wait for the later ones, which may change the same schema.
    last_id: int = 0


def derive_columns(connection: Connection, limit: int, state: TracingState) -> int:
    """Returns how many runs it took."""
    due = (
        select(runs.c.id, runs.c.program, runs.c.last_at, runs.c.standing)
        .where(runs.c.columns_due)
        .order_by(runs.c.id)
        .limit(limit)
    )
    later = connection.execute(due.where(runs.c.id > state.last_id)).all()
    batch = later or connection.execute(due).all()
    if not batch:
        return 0
    state.last_id = batch[-1].id
    tracer = _ColumnTracer(connection, batch, state.remakes)
    standing = [run for run in batch if run.standing != REPLACED]
    rows = [row for run in standing for row in tracer.edges(run)]
    run_ids = [run.id for run in batch]
    theirs = among(connection, column_edges.c.run_id, run_ids)
    copying = select(column_edges.c.target_id).where(theirs, column_edges.c.copies).distinct()
    targets = set(connection.scalars(copying))
    connection.execute(delete(column_edges).where(theirs))
    insert_rows(connection, column_edges, rows)
    targets.update(connection.scalars(copying))
    # What they inherit from the columns that they copy is in their documents.
    enqueue(connection, DATASET_INDEX, with_copiers(connection, targets))
    connection.execute(
        update(runs).where(among(connection, runs.c.id, run_ids)).values(columns_due=False)
    )
    remade = [{"name_key": key, "made": tracer.made[key]} for key in tracer.remade]
    if remade:
        connection.execute(update(names).where(names.c.key == bindparam("name_key")), remade)
        retrace(connection, {entry for key in tracer.remade for entry in tracer.entries[key]})
    return len(batch)


def _flows(written: Written) -> Iterator[tuple[Origin, str | None, bool]]:
    """Each origin, with the column that it fills, and whether it only chooses rows."""
    yield from ((origin, "", True) for origin in written.filters - written.opaque)
    yield from ((origin, "", False) for origin in written.opaque)
    for field in written.fields:
        yield from ((origin, field.name, False) for origin in field.origins)
        # The column may have another name in the table, so nothing can be said of what takes it
        # further.
        if written.is_guess or (field.name or "").startswith(UNNAMED):
            yield from (
                ((table, PERHAPS + name.removeprefix(PERHAPS)), "", False)
                for table, name in field.origins
            )


def _says_something(edge: tuple[Any, ...]) -> bool:
    """That any column of a table may affect the table itself does not."""
    source, _, target, _, _, certain, _ = edge
    return bool(certain or source != target)


class _ColumnTracer:
    def __init__(
        self, connection: Connection, batch: Collection[Any], remakes: Counter[int]
    ) -> None:
        keys = {
            table for run in batch for statement in run.program for table in statement["tables"]
        }
        query = (
            select(names.c.key, names.c.made, links.c.dataset_id)
            .join_from(names, links)
            .order_by(links.c.dataset_id)
        )
        self.entries: defaultdict[str, list[int]] = defaultdict(list)
        self.made: dict[str, list[Any] | None] = {}
        for key, made, dataset_id in connection.execute(
            query.where(among(connection, names.c.key, keys))
        ):
            self.entries[key].append(dataset_id)
            self.made[key] = made
        self.schemas = schemas(
            connection, {entry for entries in self.entries.values() for entry in entries}
        )
        self.remade: set[str] = set()
        self.remakes = remakes

    def schema_of(self, key: str) -> list[str] | None:
        known = [self.schemas[entry] for entry in self.entries[key] if entry in self.schemas]
        return list(dict.fromkeys(column for columns in known for column in columns)) or None

    def edges(self, run: Any) -> Iterator[tuple[Any, ...]]:
        found: set[tuple[Any, ...]] = set()
        for written in trace(run.program, self.schema_of):
            self._note_schema(run, written)
            copied = {field.name for field in written.fields if not field.computed}
            for origin, column, indirect in _flows(written):
                table, name = origin
                certain = not name.startswith(PERHAPS)
                target_column = column if certain else ""
                how = (indirect, certain, certain and column in copied)
                for source, target in product(self.entries[table], self.entries[written.table]):
                    found.add((source, name.removeprefix(PERHAPS), target, target_column, *how))
        return (
            (run.id, *edge)
            for edge in sorted(found)
            if edge[:2] != edge[2:4] and _says_something(edge)
        )

    def _note_schema(self, run: Any, written: Written) -> None:
        """The last statement that creates a table gives its columns, which a `*` further
        on needs.
        """
        columns = list(dict.fromkeys(field.name or "" for field in written.fields))
        before = self.made.get(written.table)
        if (
            not written.creates
            or not columns
            or EVERY in columns
            or self.remakes[run.id] >= _MOST_REMAKES
        ):
            return
        if before is None or (before[:2] <= [run.last_at, run.id] and before[2] != columns):
            self.made[written.table] = [run.last_at, run.id, columns]
            self.remade.add(written.table)
            self.remakes[run.id] += 1
            for entry in self.entries[written.table]:
                self.schemas.setdefault(entry, columns)
