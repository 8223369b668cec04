"""Derives edges between datasets, and between their columns, from the runs that wait for it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, select, update

from gazetteer.core.database import among
from gazetteer.core.index.outbox import enqueue
from gazetteer.data.lineage import closure
from gazetteer.data.lineage.evidence import INFERRED
from gazetteer.data.lineage.facts import schemas
from gazetteer.data.lineage.recording import retrace, touching, widen
from gazetteer.data.lineage.sql.tracing import EVERY, Written, trace
from gazetteer.data.lineage.tables import closures, column_edges, edges, links, names, runs, touches, uses
from gazetteer.data.tables import DATASET_INDEX, datasets

#: When a run in an access log pairs more datasets than this, it is a backup or a person browsing, and gives no edges.
MOST_INFERRED_PAIRS = 10_000
_MOST_REMAKES = 20
_EDGE_KEY = ["source_id", "target_id", "job_id", "evidence"]
_USE_KEY = ["dataset_id", "job_id", "writes", "user"]


def forget(connection: Connection, dataset_ids: Collection[int]) -> None:
    """Drop these datasets' edges, and have those that the evidence still supports derived again."""
    if not dataset_ids:
        return
    pairs: set[tuple[int, int]] = set()
    for end in (edges.c.source_id, edges.c.target_id):
        lost = delete(edges).where(among(connection, end, dataset_ids)).returning(edges.c.source_id, edges.c.target_id)
        pairs.update((source, target) for source, target in connection.execute(lost))
    connection.execute(delete(uses).where(among(connection, uses.c.dataset_id, dataset_ids)))
    linked = select(links.c.name_id).where(among(connection, links.c.dataset_id, dataset_ids))
    connection.execute(update(runs).where(touching(linked)).values(edges_due=True))
    closure.outdate(connection, pairs)
    enqueue(connection, DATASET_INDEX, dataset_ids)


def derive_edges(connection: Connection, limit: int) -> int:
    """Returns how many runs it took."""
    due = select(runs.c.id, runs.c.job_id, runs.c.evidence, runs.c.user, runs.c.first_at, runs.c.last_at)
    batch = connection.execute(due.where(runs.c.edges_due).limit(limit)).all()
    if not batch:
        return 0
    touched = _touched(connection, [run.id for run in batch])
    found_edges: dict[tuple[Any, ...], tuple[float, float]] = {}
    found_uses: dict[tuple[Any, ...], tuple[float, float]] = {}
    for run_id, job_id, evidence, user, *run_span in batch:
        reads, writes, is_inferred = touched[run_id, False], touched[run_id, True], evidence in INFERRED
        for is_write, spans in ((False, reads), (True, writes)):
            for dataset_id, span in spans.items():
                _include(found_uses, (dataset_id, job_id, is_write, user), span)
        for target, written in (
            writes.items() if not is_inferred or len(reads) * len(writes) <= MOST_INFERRED_PAIRS else ()
        ):
            for source, read in reads.items():
                if source != target and (not is_inferred or read[0] <= written[1]):
                    _include(found_edges, (source, target, job_id, evidence), written if is_inferred else run_span)
    _store(connection, found_edges, found_uses)
    connection.execute(
        update(runs).where(among(connection, runs.c.id, [run.id for run in batch])).values(edges_due=False)
    )
    return len(batch)


def _touched(
    connection: Connection, run_ids: list[int]
) -> defaultdict[tuple[int, bool], dict[int, tuple[float, float]]]:
    """Partitions roll up here, before reads are paired with writes."""
    key = touches.c.run_id, touches.c.writes, links.c.dataset_id
    query = select(*key, func.min(touches.c.first_at), func.max(touches.c.last_at)).group_by(*key)
    query = query.join_from(touches, links, links.c.name_id == touches.c.name_id)
    touched: defaultdict[tuple[int, bool], dict[int, tuple[float, float]]] = defaultdict(dict)
    for run_id, writes, dataset_id, first, last in connection.execute(query.where(among(connection, key[0], run_ids))):
        touched[run_id, writes][dataset_id] = first, last
    return touched


def _include(spans: dict[tuple[Any, ...], tuple[float, float]], key: tuple[Any, ...], span: Any) -> None:
    first, last = spans.get(key, span)
    spans[key] = min(first, span[0]), max(last, span[1])


def _store(connection: Connection, found_edges: dict[Any, Any], found_uses: dict[Any, Any]) -> None:
    new: list[set[tuple[Any, ...]]] = []
    for table, key, found, by in ((edges, _EDGE_KEY, found_edges, 1), (uses, _USE_KEY, found_uses, 0)):
        known = select(*(table.c[name] for name in key)).where(
            among(connection, table.c[key[by]], {row[by] for row in found}),
            among(
                connection, table.c.job_id + 0, {row[key.index("job_id")] for row in found}
            ),  # + 0: not by this index
        )
        new.append(found.keys() - set(map(tuple, connection.execute(known))))
        columns = [*key, "first_at", "last_at"]
        widen(connection, table, key, [dict(zip(columns, (*row, *span), strict=True)) for row, span in found.items()])
    new_edges, new_uses = new
    closure.outdate(connection, {row[:2] for row in new_edges})
    enqueue(connection, DATASET_INDEX, {row[0] for row in new_uses})
    # A job that reads more confers less on all that it reads.
    sources = select(edges.c.source_id).join(datasets, datasets.c.id == edges.c.source_id)
    sources = sources.where(among(connection, edges.c.job_id, {row[2] for row in new_edges}), datasets.c.centrality > 0)
    feeders = closure.around(connection, set(connection.scalars(sources)), "upstream", 1)
    connection.execute(
        update(closures).where(among(connection, closures.c.dataset_id, feeders)).values(centrality_due=True)
    )


def derive_columns(connection: Connection, limit: int, remakes: Counter[int]) -> int:
    """Returns how many runs it took. `remakes` bounds the work where tables are created from each other in a ring."""
    due = select(runs.c.id, runs.c.program, runs.c.last_at).where(runs.c.columns_due).order_by(runs.c.id).limit(limit)
    batch = connection.execute(due).all()
    if not batch:
        return 0
    tracer = _ColumnTracer(connection, batch, remakes)
    rows = [row for run in batch for row in tracer.edges(run)]
    run_ids = [run.id for run in batch]
    connection.execute(delete(column_edges).where(among(connection, column_edges.c.run_id, run_ids)))
    if rows:
        connection.execute(column_edges.insert(), [dict(zip(column_edges.c.keys(), row, strict=True)) for row in rows])
    connection.execute(update(runs).where(among(connection, runs.c.id, run_ids)).values(columns_due=False))
    if remade := [{"name_key": key, "made": tracer.made[key]} for key in tracer.remade]:
        connection.execute(update(names).where(names.c.key == bindparam("name_key")), remade)
        retrace(connection, {entry for key in tracer.remade for entry in tracer.entries[key]})
    return len(batch)


class _ColumnTracer:
    def __init__(self, connection: Connection, batch: Collection[Any], remakes: Counter[int]) -> None:
        keys = {table for run in batch for statement in run.program for table in statement["tables"]}
        query = (
            select(names.c.key, names.c.made, links.c.dataset_id).join_from(names, links).order_by(links.c.dataset_id)
        )
        self.entries: defaultdict[str, list[int]] = defaultdict(list)
        self.made: dict[str, list[Any] | None] = {}
        for key, made, dataset_id in connection.execute(query.where(among(connection, names.c.key, keys))):
            self.entries[key].append(dataset_id)
            self.made[key] = made
        self.schemas = schemas(connection, {entry for entries in self.entries.values() for entry in entries})
        self.remade: set[str] = set()
        self.remakes = remakes

    def schema_of(self, key: str) -> list[str] | None:
        known = [self.schemas[entry] for entry in self.entries[key] if entry in self.schemas]
        return list(dict.fromkeys(column for columns in known for column in columns)) or None

    def edges(self, run: Any) -> Iterator[tuple[Any, ...]]:
        found = set()
        for written in trace(run.program, self.schema_of):
            self._note_schema(run, written)
            for field in written.fields:
                for table, column in field.origins if field.name else ():
                    found |= {
                        (s, column, t, field.name) for s in self.entries[table] for t in self.entries[written.table]
                    }
        return ((run.id, *edge) for edge in sorted(found) if edge[:2] != edge[2:])

    def _note_schema(self, run: Any, written: Written) -> None:
        """The last statement that creates a table gives its columns, which a `*` further on needs."""
        columns = list(dict.fromkeys(field.name or f"_col{place}" for place, field in enumerate(written.fields)))
        before = self.made.get(written.table)
        if not written.creates or not columns or EVERY in columns or self.remakes[run.id] >= _MOST_REMAKES:
            return
        if before is None or (before[:2] <= [run.last_at, run.id] and before[2] != columns):
            self.made[written.table] = [run.last_at, run.id, columns]
            self.remade.add(written.table)
            self.remakes[run.id] += 1
            for entry in self.entries[written.table]:
                self.schemas.setdefault(entry, columns)
