"""What breaks when a dataset does, and who owns it."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import Connection, func, select

from gazetteer.core.database import among
from gazetteer.core.display import iso_time
from gazetteer.core.home import Home
from gazetteer.core.model import Model
from gazetteer.data.knowledge.tables import annotations
from gazetteer.data.knowledge.teams import owners_of, teams_of
from gazetteer.data.lineage.closure import reach
from gazetteer.data.lineage.columns import ColumnWalker
from gazetteer.data.lineage.entries import Entry, Reached, entry_of, reached
from gazetteer.data.lineage.facts import declared
from gazetteer.data.lineage.graph import checked_column
from gazetteer.data.lineage.tables import column_edges, edges, jobs, runs, uses


class Affected(Reached):
    owner: str | None
    teams: list[str]
    #: Where one column was asked about, those that come from it.
    columns: list[str]
    #: False where no log says which columns this dataset takes, so that the one asked about may not reach it.
    certain: bool


class AffectedJob(Model):
    id: int
    name: str
    owner: str | None
    last_at: str | None


class OwnerShare(Model):
    #: None for what nobody is known to own.
    owner: str | None
    datasets: int
    jobs: int


class Impact(Entry):
    column: str | None
    total: int
    datasets: list[Affected]
    #: Those that read the dataset or anything downstream.
    jobs: list[AffectedJob]
    jobs_total: int
    owners: list[OwnerShare]


def impact(home: Home, wanted: str | int, column: str | None = None, limit: int = 1000, offset: int = 0) -> Impact:
    with home.read() as connection:
        entry = entry_of(connection, wanted)
        columns: dict[int, list[str]] = {}
        if column:
            column = checked_column(connection, entry, column)[1]
            hops, columns = column_reach(connection, ColumnWalker(connection, "downstream"), entry.id, column)
        else:
            hops = reach(connection, entry.id, "downstream")
        owners, readers = owners_by_dataset(connection, hops), _readers(connection, [entry.id, *hops])
        page = reached(connection, hops, limit, offset)
        teams = teams_of(connection, [found.id for found in page])
    affected = [
        Affected(
            **found.model_dump(),
            owner=owners.get(found.id),
            teams=teams.get(found.id, []),
            columns=columns.get(found.id, []),
            certain=not column or found.id in columns,
        )
        for found in page
    ]
    owned, ran = Counter(map(owners.get, hops)), Counter(job.owner for job in readers)
    shares = [OwnerShare(owner=owner, datasets=owned[owner], jobs=ran[owner]) for owner in owned | ran]
    return Impact(
        **entry.model_dump(),
        column=column or None,
        total=len(hops),
        datasets=affected,
        jobs=readers[offset : offset + limit],
        jobs_total=len(readers),
        owners=sorted(shares, key=lambda share: (-share.datasets, -share.jobs, share.owner or "")),
    )


def downstream_owners(connection: Connection, dataset_id: int) -> dict[str, int]:
    """Whom a fault in this dataset concerns, each with the number of their datasets and jobs, the most first."""
    downstream = reach(connection, dataset_id, "downstream")
    owners = Counter(owners_by_dataset(connection, downstream).values())
    owners.update(job.owner for job in _readers(connection, [dataset_id, *downstream]) if job.owner)
    return dict(sorted(owners.items(), key=lambda pair: (-pair[1], pair[0])))


def owners_by_dataset(connection: Connection, ids: Collection[int]) -> dict[int, str]:
    """A person's word, or else what the logs declare, the owner at the source, or whoever last wrote it."""
    writer = func.coalesce(jobs.c.owner, func.nullif(uses.c.user, ""))
    written = select(uses.c.dataset_id, writer).join_from(uses, jobs).where(uses.c.writes, writer.is_not(None))
    said = select(annotations.c.dataset_id, annotations.c.owner).where(annotations.c.owner.is_not(None))
    return (
        dict(
            connection.execute(written.where(among(connection, uses.c.dataset_id, ids)).order_by(uses.c.last_at)).all()
        )
        | owners_of(connection, ids)
        | {key: words.owner for key, words in declared(connection, ids).items() if words.owner}
        | dict(connection.execute(said.where(among(connection, annotations.c.dataset_id, ids))).all())
    )


def column_reach(
    connection: Connection, walker: ColumnWalker, dataset_id: int, column: str
) -> tuple[dict[int, int], dict[int, list[str]]]:
    """The hops to each dataset that a column does or may reach, and its columns in those that it does."""
    hops: dict[int, int] = {}
    columns: dict[int, list[str]] = {}
    for (found, name), hop in walker.reach((dataset_id, column)).items():
        hops.setdefault(found, hop)
        columns.setdefault(found, []).append(name)
    # Along an edge whose columns are unknown any column may travel, and from there on along any edge.
    is_traced = column_edges.c.target_id == edges.c.target_id, runs.c.job_id == edges.c.job_id
    traced = select(column_edges).join(runs).where(*is_traced).exists()
    level, known_hops = {dataset_id, *hops}, hops | {dataset_id: 0}
    query = select(edges.c.source_id, edges.c.target_id).where(~traced)
    while level:
        pairs = connection.execute(query.where(among(connection, edges.c.source_id, level))).all()
        pairs = sorted((pair for pair in pairs if pair[1] not in known_hops), key=lambda pair: -known_hops[pair[0]])
        new = {target: known_hops[source] + 1 for source, target in pairs}
        level, known_hops, query = set(new), known_hops | new, select(edges.c.source_id, edges.c.target_id)
    del known_hops[dataset_id]
    return dict(sorted(known_hops.items(), key=lambda pair: pair[::-1])), columns


def _readers(connection: Connection, dataset_ids: Collection[int]) -> list[AffectedJob]:
    owner = func.coalesce(jobs.c.owner, func.nullif(func.max(uses.c.user), ""))
    query = (
        select(jobs.c.id, jobs.c.name, owner, func.max(uses.c.last_at))
        .join_from(uses, jobs)
        .where(among(connection, uses.c.dataset_id, dataset_ids), ~uses.c.writes)
        .group_by(jobs.c.id, jobs.c.name, jobs.c.owner)
        .order_by(jobs.c.name, jobs.c.id)
    )
    rows = connection.execute(query)
    return [AffectedJob(id=key, name=name, owner=owner, last_at=iso_time(last)) for key, name, owner, last in rows]
