"""How much lineage there is, and the logs that are followed for more."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, func, select

from gazetteer.core.base_model import Model
from gazetteer.core.db.database import count_rows
from gazetteer.core.errors import NotFoundError
from gazetteer.core.home import Home
from gazetteer.core.text.formatting import iso_time
from gazetteer.data.db_schema.catalog_tables import datasets
from gazetteer.data.db_schema.lineage_tables import closures, edges, gaps, jobs, log_files, logs
from gazetteer.data.lineage.query.nodes import LineageNode, entries
from gazetteer.data.lineage.store.unparsed_statements import Unparsed, unparsed_where
from gazetteer.data.sources.locations import parse_location

_MOST_FAILURES = 10


class Central(LineageNode):
    centrality: float
    feeds: int


class Overview(Model):
    datasets: int
    jobs: int
    edges: int
    #: The datasets on which most depends.
    central: list[Central]


class FollowedLog(Model):
    id: int
    location: str
    dialect: str | None
    checked_at: str | None
    #: Why the location cannot be listed.
    error: str | None
    files: int
    #: The first files that cannot be read, each with the reason.
    failures: dict[str, str]
    unparsed: Unparsed


class FollowedLogs(Model):
    total: int
    logs: list[FollowedLog]


def count_edges(connection: Connection, table: Table = edges) -> int:
    """Pairs of datasets, however many jobs connect them."""
    pairs = select(table.c.source_id, table.c.target_id).distinct().subquery()
    return count_rows(connection, pairs)


def overview(home: Home, limit: int = 12) -> Overview:
    has_lineage = datasets.c.id.in_(select(closures.c.dataset_id))
    ranked = (
        select(datasets.c.id, datasets.c.centrality)
        .where(has_lineage)
        .where(datasets.c.state == "live")
    )
    ranked = ranked.where(datasets.c.centrality > 0).order_by(
        datasets.c.centrality.desc(), datasets.c.path
    )
    feeds = select(func.count(edges.c.target_id.distinct()))
    with home.read() as connection:
        top = dict(connection.execute(ranked.limit(limit)).all())
        known = entries(connection, top)
        fed = {key: connection.scalar(feeds.where(edges.c.source_id == key)) or 0 for key in top}
        connected = has_lineage & datasets.c.successor_id.is_(None)
        return Overview(
            datasets=connection.execute(select(func.count()).where(connected)).scalar_one(),
            jobs=count_rows(connection, jobs),
            edges=count_edges(connection),
            central=[
                Central(**known[key].model_dump(), centrality=top[key], feeds=fed[key])
                for key in top
            ],
        )


def followed_logs(home: Home, limit: int = 100, offset: int = 0) -> FollowedLogs:
    files = (
        select(func.count()).where(log_files.c.log_id == logs.c.id).scalar_subquery().label("files")
    )
    failed = (
        select(log_files.c.path, log_files.c.error)
        .where(log_files.c.error.is_not(None))
        .limit(_MOST_FAILURES)
    )
    with home.read() as connection:
        rows = connection.execute(
            select(logs, files).order_by(logs.c.location).limit(limit).offset(offset)
        ).all()
        found = [
            FollowedLog(
                id=row.id,
                location=row.location,
                dialect=row.dialect,
                error=row.error,
                files=row.files,
                checked_at=iso_time(row.checked_at),
                failures=dict(connection.execute(failed.where(log_files.c.log_id == row.id)).all()),
                unparsed=unparsed_where(connection, _is_from(row), _MOST_FAILURES),
            )
            for row in rows
        ]
        return FollowedLogs(
            total=count_rows(connection, logs),
            logs=found,
        )


def _is_from(log: Row[Any]) -> ColumnElement[bool]:
    """A condition on gaps, which outlast a file that was rotated away."""
    files = select(log_files.c.path).where(log_files.c.log_id == log.id)
    return gaps.c.origin.in_(files) | gaps.c.origin.startswith(f"{log.location}/", autoescape=True)


def unfollow(home: Home, wanted: str | int) -> FollowedLogs:
    """By id or location. The lineage that it gave stays."""
    chosen = (
        logs.c.id == wanted
        if isinstance(wanted, int)
        else logs.c.location == parse_location(wanted).location
    )
    with home.write() as connection:
        if not connection.execute(delete(logs).where(chosen)).rowcount:
            raise NotFoundError(
                "No such log is followed. `gazetteer data logs` lists those that are."
            )
    return followed_logs(home)
