"""The catalog and its graph as plain rows, in batches, for every export."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import Connection, Select, func, select

from gazetteer.data.analysers.profiles import sensitive_columns
from gazetteer.data.knowledge.tables import annotations
from gazetteer.data.lineage.facts import Declared, declared
from gazetteer.data.lineage.tables import column_edges, edges, jobs, runs, uses
from gazetteer.data.tables import datasets, readings

Batch: TypeAlias = list[dict[str, Any]]
_BATCH = 5000
# A dataset that is gone is exported only if it connects others.
_IS_EXPORTED = (datasets.c.state == "live") | datasets.c.id.in_(select(uses.c.dataset_id))
_DESCRIBED = datasets.outerjoin(annotations).outerjoin(readings, readings.c.member_id == datasets.c.sample_member_id)


class Table(NamedTuple):
    #: Each field's type: int, float, str, bool, list (of text), or time (Unix seconds).
    fields: dict[str, str]
    batches: Callable[[Connection], Iterator[Batch]]


def _fields(text: str) -> dict[str, str]:
    return {name: kind or "str" for name, _, kind in (field.partition(":") for field in text.split())}


def _batches(connection: Connection, query: Select[Any]) -> Iterator[Batch]:
    with connection.execute(query.execution_options(yield_per=_BATCH)) as result:
        names = list(result.keys())
        for rows in result.partitions():
            yield [dict(zip(names, row, strict=True)) for row in rows]


def _datasets(connection: Connection) -> Iterator[Batch]:
    plain = ("id", "path", "name", "kind", "storage", "state", "format", "members", "size", "rows", "modified_at")
    query = select(
        *(datasets.c[name] for name in (*plain, "centrality")),
        *(annotations.c[name] for name in ("description", "owner", "team", "tags")),
        datasets.c.owner.label("source_owner"),
        readings.c.description.label("source_description"),
    )
    for batch in _batches(connection, query.select_from(_DESCRIBED).where(_IS_EXPORTED).order_by(datasets.c.id)):
        stated = declared(connection, [row["id"] for row in batch])
        for row in batch:
            said, owner, text = (
                stated.get(row["id"], Declared()),
                row.pop("source_owner"),
                row.pop("source_description"),
            )
            row["description"] = row["description"] or said.description or text
            row["owner"] = row["owner"] or said.owner or owner
            row["tags"] = sorted({*(row["tags"] or ()), *said.tags})
        yield batch


def _columns(connection: Connection) -> Iterator[Batch]:
    query = select(datasets.c.id, readings.c.columns, annotations.c.columns.label("written")).select_from(_DESCRIBED)
    for batch in _batches(connection, query.where(_IS_EXPORTED).order_by(datasets.c.id)):
        ids = [row["id"] for row in batch]
        stated, sensitive = declared(connection, ids), sensitive_columns(connection, ids)
        rows = []
        for dataset in batch:
            said = {column.name: column.model_dump() for column in stated.get(dataset["id"], Declared()).columns}
            for position, column in enumerate(dataset["columns"] or said.values()):
                name = column["name"]
                texts = (
                    (dataset["written"] or {}).get(name),
                    said.get(name, {}).get("description"),
                    column.get("description"),
                )
                rows.append(
                    {
                        "dataset_id": dataset["id"],
                        "position": position,
                        "name": name,
                        "type": column.get("type"),
                        "description": next(filter(None, texts), None),
                        "sensitive": sensitive.get(dataset["id"], {}).get(name),
                    }
                )
        yield rows


def _plain(query: Select[Any]) -> Callable[[Connection], Iterator[Batch]]:
    return lambda connection: _batches(connection, query)


def _paths(table: Any) -> list[Any]:
    return [
        select(datasets.c.path).where(datasets.c.id == table.c[f"{end}_id"]).scalar_subquery().label(end)
        for end in ("source", "target")
    ]


_TIMES = "first_at:time last_at:time"
_COLUMN_PAIR = [column_edges.c[name] for name in ("source_id", "source_column", "target_id", "target_column")]
TABLES = {
    "datasets": Table(
        _fields(
            "id:int path name kind storage state format members:int size:int rows:int modified_at:time "
            "centrality:float description owner team tags:list"
        ),
        _datasets,
    ),
    "columns": Table(_fields("dataset_id:int position:int name type description sensitive"), _columns),
    "jobs": Table(
        _fields(f"id:int namespace name description owner code {_TIMES}"),
        _plain(select(*(column for column in jobs.c if column.name != "key")).order_by(jobs.c.id)),
    ),
    "uses": Table(
        _fields(f"dataset_id:int job_id:int writes:bool user {_TIMES}"),
        _plain(select(uses).order_by(*uses.primary_key)),
    ),
    "edges": Table(
        _fields(f"source_id:int source target_id:int target job_id:int job evidence {_TIMES}"),
        _plain(select(edges, *_paths(edges), jobs.c.name.label("job")).join(jobs).order_by(*edges.primary_key)),
    ),
    "column_edges": Table(
        _fields(f"source_id:int source source_column target_id:int target target_column job_id:int {_TIMES}"),
        _plain(
            select(*_COLUMN_PAIR, *_paths(column_edges), runs.c.job_id)
            .add_columns(func.min(runs.c.first_at).label("first_at"), func.max(runs.c.last_at).label("last_at"))
            .join(runs)
            .group_by(*_COLUMN_PAIR, runs.c.job_id)
            .order_by(*_COLUMN_PAIR, runs.c.job_id)
        ),
    ),
}
