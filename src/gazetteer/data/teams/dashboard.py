"""A team's datasets, and how they are doing."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Row, func, select, union
from sqlalchemy.sql import ColumnElement

from gazetteer.core.database import among
from gazetteer.core.display import iso_time
from gazetteer.core.errors import NotFoundError
from gazetteer.core.home import Home
from gazetteer.core.model import Model
from gazetteer.core.monitors.listing import Monitor, monitors_where, standing
from gazetteer.core.monitors.tables import monitors
from gazetteer.data.knowledge.tables import annotations
from gazetteer.data.knowledge.teams import owners_of
from gazetteer.data.knowledge.texts import line
from gazetteer.data.monitors.evidence import IS_WATCHED, Evidence
from gazetteer.data.tables import datasets, sources
from gazetteer.data.teams.definitions import Team
from gazetteer.data.teams.membership import datasets_of, datasets_of_each
from gazetteer.data.teams.tables import teams

_TREND = 30
_MOST_FAILURES = 100


class TeamDataset(Model):
    id: int
    path: str
    name: str
    owner: str | None
    modified_at: str | None
    size: int | None
    rows: int | None
    #: The sizes of its last versions or partitions, oldest first; or their rows, where it has no size.
    trend: list[int]
    gone: bool
    #: Null if it has no source.
    reachable: bool | None
    monitors: int
    failing: int


class TeamSource(Model):
    id: int
    location: str
    reachable: bool
    listed_at: str | None
    datasets: int


class TeamSummary(Team):
    #: Its datasets.
    total: int
    size: int
    #: Monitors that fail and are not muted.
    failing: int
    sources: list[TeamSource]


class Dashboard(TeamSummary):
    problems: list[str]
    failures: list[Monitor]
    #: Those with failing monitors first, and then by path.
    datasets: list[TeamDataset]


class Teams(Model):
    total: int
    teams: list[TeamSummary]


def list_teams(home: Home, *, limit: int = 100, offset: int = 0) -> Teams:
    """Those that are defined, and those that datasets name."""
    named = union(select(teams.c.name), select(annotations.c.team).where(annotations.c.team.is_not(None)))
    with home.read() as connection:
        names = sorted(connection.scalars(named), key=str.casefold)
    theirs = {name: ids for name, (ids, _) in datasets_of_each(home, names[offset : offset + limit]).items()}
    with home.read() as connection:
        return Teams(total=len(names), teams=list(_summaries(connection, theirs)))


def dashboard(home: Home, name: str, *, limit: int = 100, offset: int = 0) -> Dashboard:
    name = line(name, "A team's name") or ""
    ids, problems = datasets_of(home, name)
    with home.read() as connection:
        shown = _shown(connection, ids)
        [summary] = _summaries(connection, {name: ids})
        if not ids and summary.author is None:
            raise NotFoundError(f"There is no team '{name}'. `gazetteer teams list` shows them.")
        watching = select(func.count()).where(IS_WATCHED)
        failing = watching.where(standing() == "failing").label("failing")
        query = select(datasets, watching.label("monitors"), failing, sources.c.error).outerjoin_from(datasets, sources)
        rows = connection.execute(
            query.where(shown).order_by(failing.desc(), datasets.c.path).limit(limit).offset(offset)
        ).all()
        owners = owners_of(connection, [row.id for row in rows])
        theirs = monitors.c.subject_type == "dataset", among(connection, monitors.c.subject_id, ids)
        return Dashboard(
            **dict(summary),
            problems=problems,
            failures=monitors_where(connection, *theirs, only="failing", limit=_MOST_FAILURES).monitors,
            datasets=[_dataset(connection, row, owners.get(row.id)) for row in rows],
        )


def _shown(connection: Connection, ids: set[int]) -> ColumnElement[bool]:
    """A dataset that is gone stays while it is marked, or a monitor misses it."""
    is_present = (
        datasets.c.state.in_(["live", "marked"]) | select(monitors.c.id).where(IS_WATCHED).correlate(datasets).exists()
    )
    return among(connection, datasets.c.id, ids) & is_present & datasets.c.successor_id.is_(None)


def _summaries(connection: Connection, members: dict[str, set[int]]) -> Iterator[TeamSummary]:
    """The same few queries serve any number of teams."""
    query = select(*datasets.c["id", "source_id", "size"]).where(_shown(connection, set().union(*members.values())))
    shown = {key: (source_id, size or 0) for key, source_id, size in connection.execute(query)}
    failures = select(monitors.c.subject_id).where(monitors.c.subject_type == "dataset", standing() == "failing")
    failing = Counter(connection.scalars(failures))
    known = connection.execute(select(*sources.c["id", "location", "error", "listed_at"]).order_by("location")).all()
    defined = {team.name: team._asdict() for team in connection.execute(select(teams))}
    for name, ids in members.items():
        theirs = ids & shown.keys()
        counts = Counter(shown[key][0] for key in theirs)
        yield TeamSummary(
            **defined.get(name, {"name": name}),
            total=len(theirs),
            size=sum(shown[key][1] for key in theirs),
            failing=sum(failing[key] for key in theirs),
            sources=[
                TeamSource(
                    id=source.id,
                    location=source.location,
                    reachable=source.error is None,
                    listed_at=iso_time(source.listed_at),
                    datasets=counts[source.id],
                )
                for source in known
                if source.id in counts
            ],
        )


def _dataset(connection: Connection, row: Row[Any], owner: str | None) -> TeamDataset:
    versions = Evidence(connection, row, 0, depth=_TREND).versions
    shown = {
        "owner": owner,
        "modified_at": iso_time(row.modified_at),
        "trend": [(version.rows if row.size is None else version.size) or 0 for version in versions],
        "gone": row.gone_at is not None or row.state == "removed",
        "reachable": None if row.source_id is None else not (row.error or row.unlisted),
    }
    return TeamDataset.model_validate(row._asdict() | shown)
