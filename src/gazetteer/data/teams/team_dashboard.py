"""A team's datasets, and how they are doing."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Row, func, select, union
from sqlalchemy.sql import ColumnElement

from gazetteer.core.access.access_tables import memberships, teams, users
from gazetteer.core.access.team_store import find_team
from gazetteer.core.base_model import Model
from gazetteer.core.db.database import among
from gazetteer.core.home import Home
from gazetteer.core.monitors.monitor_list import Monitor, monitors_where, standing
from gazetteer.core.monitors.monitor_tables import monitors
from gazetteer.core.text.formatting import iso_time
from gazetteer.data.annotations.visibility import owners_of
from gazetteer.data.curation.team_membership import datasets_of, datasets_of_each
from gazetteer.data.db_schema.annotation_tables import annotation_rules, annotations
from gazetteer.data.db_schema.catalog_tables import datasets, sources
from gazetteer.data.db_schema.team_tables import team_definitions, team_grants
from gazetteer.data.monitors.monitored_versions import IS_WATCHED, Evidence
from gazetteer.data.teams.team_definitions import Team, described_teams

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
    #: The sizes of its last versions or partitions, oldest first; or their rows, where it has no
    #: size.
    trend: list[int]
    gone: bool
    #: Null if it has no source.
    reachable: bool | None
    monitors: int
    failing: int
    waiting: int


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
    #: Monitors that are not muted: those that fail, that cannot tell, and that pass.
    failing: int
    waiting: int
    ok: int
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
    """A provider's groups are left out until something here is theirs, since one person can bring
    hundreds.
    """
    holders = (team_definitions, team_grants, annotations, annotation_rules)
    in_use = union(*(select(table.c.team_id) for table in holders))
    of_provider = select(memberships.c.team_id).join(users).where(users.c.subject.is_not(None))
    listed = select(teams).where(teams.c.id.in_(in_use) | teams.c.id.not_in(of_provider))
    with home.read() as connection:
        stored = sorted(connection.execute(listed), key=lambda team: team.key)
        page = described_teams(connection, stored[offset : offset + limit])
    by_team = datasets_of_each(home, [team.name for team in page])
    theirs = {name: ids for name, (ids, _) in by_team.items()}
    with home.read() as connection:
        return Teams(total=len(stored), teams=list(_summaries(connection, page, theirs)))


def dashboard(home: Home, name: str, *, limit: int = 100, offset: int = 0) -> Dashboard:
    ids, problems = datasets_of(home, name)
    with home.read() as connection:
        shown = _shown(connection, ids)
        [team] = described_teams(connection, [find_team(connection, name)])
        [summary] = _summaries(connection, [team], {team.name: ids})
        watching = select(func.count()).where(IS_WATCHED)
        failing = watching.where(standing() == "failing").label("failing")
        waiting = watching.where(standing() == "waiting").label("waiting")
        query = select(datasets, watching.label("monitors"), failing, waiting, sources.c.error)
        query = query.outerjoin_from(datasets, sources)
        rows = connection.execute(
            query.where(shown).order_by(failing.desc(), datasets.c.path).limit(limit).offset(offset)
        ).all()
        owners = owners_of(connection, [row.id for row in rows])
        theirs = monitors.c.subject_type == "dataset", among(connection, monitors.c.subject_id, ids)
        return Dashboard(
            **dict(summary),
            problems=problems,
            failures=monitors_where(
                connection, *theirs, only="failing", limit=_MOST_FAILURES
            ).monitors,
            datasets=[_dataset(connection, row, owners.get(row.id)) for row in rows],
        )


def _shown(connection: Connection, ids: set[int]) -> ColumnElement[bool]:
    """A dataset that is gone stays while it is marked, or a monitor misses it."""
    is_present = (
        datasets.c.state.in_(["live", "marked"])
        | select(monitors.c.id).where(IS_WATCHED).correlate(datasets).exists()
    )
    return among(connection, datasets.c.id, ids) & is_present & datasets.c.successor_id.is_(None)


def _summaries(
    connection: Connection, chosen: list[Team], members: dict[str, set[int]]
) -> Iterator[TeamSummary]:
    standings = select(monitors.c.subject_id, standing()).join(datasets, IS_WATCHED)
    watching = connection.execute(standings.where(datasets.c.successor_id.is_(None))).all()
    sums = select(datasets.c.source_id, func.count(), func.coalesce(func.sum(datasets.c.size), 0))
    sums = sums.group_by(datasets.c.source_id)
    known = connection.execute(
        select(*sources.c["id", "location", "error", "listed_at"]).order_by("location")
    ).all()
    for team in chosen:
        theirs = members[team.name]
        by_source = connection.execute(sums.where(_shown(connection, theirs))) if theirs else ()
        counts, size = {}, 0
        for source_id, count, source_size in by_source:
            counts[source_id] = count
            size += source_size
        monitored = Counter(state for key, state in watching if key in theirs)
        yield TeamSummary(
            **dict(team),
            total=sum(counts.values()),
            size=size,
            failing=monitored["failing"],
            waiting=monitored["waiting"],
            ok=monitored["ok"],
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
        "trend": [
            (version.rows if row.size is None else version.size) or 0 for version in versions
        ],
        "gone": row.gone_at is not None or row.state == "removed",
        "reachable": None if row.source_id is None else not (row.error or row.unlisted),
    }
    return TeamDataset.model_validate(row._asdict() | shown)
