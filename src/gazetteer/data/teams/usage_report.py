"""What storage holds and how it grows, by team, source and folder, and what of it could go."""

import os
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Literal

from sqlalchemy import (
    ColumnElement,
    Connection,
    Grouping,
    Text,
    and_,
    case,
    func,
    or_,
    select,
    true,
    union,
)

from gazetteer.core.access.access_tables import teams
from gazetteer.core.access.team_store import find_team
from gazetteer.core.base_model import Model
from gazetteer.core.errors import InputError, NotFoundError
from gazetteer.core.home import Home
from gazetteer.core.text.formatting import iso_time
from gazetteer.data.catalog.stored_paths import storable
from gazetteer.data.curation.team_membership import membership
from gazetteer.data.db_schema.annotation_tables import annotation_rules, annotations
from gazetteer.data.db_schema.catalog_tables import datasets, sources
from gazetteer.data.db_schema.team_tables import team_definitions, team_grants
from gazetteer.data.lineage.derive.current_runs import DAY
from gazetteer.data.usage.exact_copies import ExactCopies, exact_copies
from gazetteer.data.usage.stored_sizes import SizeSum, StoredSizes
from gazetteer.data.usage.tiny_files import TinyClusters, tiny_clusters
from gazetteer.data.usage.unused_datasets import UnusedDatasets, unused_datasets

MOST_DAYS = 36_500


class UsageShare(Model):
    #: A team, a source, or the path of a folder or a dataset. Null stands for no team.
    name: str | None
    datasets: int
    files: int
    #: In bytes, as is `growth`.
    size: int
    growth: int
    #: Of a path that is one dataset.
    dataset_id: int | None = None


class UsageReport(Model):
    #: What the report is narrowed to.
    folder: str | None
    team: str | None
    days: int
    datasets: int
    files: int
    size: int
    growth: int
    #: The start of the period, or the first scan if that is later.
    growth_since: str | None
    #: Datasets whose source tells no size.
    unsized: int
    #: The largest first. A dataset of two teams counts for both.
    teams: list[UsageShare]
    sources: list[UsageShare]
    #: What lies directly in the folder, or else in each source.
    folders: list[UsageShare]
    copies: ExactCopies
    tiny_files: TinyClusters
    unused: UnusedDatasets


def usage_report(
    home: Home,
    folder: str = "",
    *,
    team: str = "",
    days: int | None = None,
    limit: int = 20,
    only: Literal["team", "source", "folder"] | None = None,
) -> UsageReport:
    """`days` is the period both of growth and of silence. `limit` is for each list. `only` spares
    the passes over the catalog that the other groupings take.
    """
    days = home.settings.unused_days if days is None else days
    if not 1 <= days <= MOST_DAYS or limit < 1:
        raise InputError(f"Give 1 to {MOST_DAYS:,} days, and a limit of at least 1.")
    with home.read() as connection:
        team = team and find_team(connection, team).name
        names = [team] if team else _teams_with_rules(connection)
    is_of = {name: membership(home, name) for name in names}
    cutoff = time.time() - days * DAY
    # The read ends before the wait for the thread, which may need its place in a pooler.
    with ThreadPoolExecutor(1, "usage") as pool, home.read() as connection:
        locations = dict(connection.execute(select(sources.c.id, sources.c.location)).all())
        folder = folder and _folder_meant(connection, folder, list(locations.values()))
        chosen = and_(_is_in(folder) if folder else true(), is_of[team] if team else true())

        def on_another_core() -> tuple[list[UsageShare], ExactCopies]:
            with home.read() as other:
                shares = []
                if only in (None, "team"):
                    shares = _by_team(StoredSizes(other, cutoff), chosen, is_of)
                return shares[:limit], exact_copies(other, chosen, limit)

        # The context carries a request's time limit.
        counting = pool.submit(copy_context().run, on_another_core)
        sizes = StoredSizes(connection, cutoff)
        by_source = sizes.by(datasets.c.source_id, chosen)
        whole = SizeSum.of(by_source.values())
        first_scan = min((sizes.first_scans[key] or cutoff for key in by_source), default=None)
        folders = []
        if only in (None, "folder"):
            folders = _by_folder(connection, sizes, chosen, folder, locations, limit)
        tiny_files = tiny_clusters(connection, chosen, limit)
        unused = unused_datasets(connection, sizes, chosen, days, limit)
    by_team, copies = counting.result()
    return UsageReport(
        folder=folder or None,
        team=team or None,
        days=days,
        **whole._asdict(),
        growth_since=iso_time(first_scan and max(first_scan, cutoff)),
        teams=by_team,
        sources=[_share(locations[key], total) for key, total in by_source.items()][:limit],
        folders=folders,
        copies=copies,
        tiny_files=tiny_files,
        unused=unused,
    )


def _share(name: str | None, total: SizeSum) -> UsageShare:
    return UsageShare(name=name, **total._asdict())


def _is_in(folder: str) -> ColumnElement[bool]:
    """Also the tables of a file, and the dataset of that very path."""
    path, stem = datasets.c.path, folder.rstrip("/")
    return or_(
        path == stem,
        (path >= f"{stem}/") & (path < f"{stem}0"),
        (path >= f"{stem}#") & (path < f"{stem}$"),
    )


def _folder_meant(connection: Connection, given: str, locations: list[str]) -> str:
    """In full, from the working folder, or from a source."""
    text = storable(given).rstrip("/")
    candidates = [text, storable(os.path.realpath(os.path.expanduser(text)))]
    candidates += [location for location in locations if location.endswith(f"/{text}")]
    candidates += [f"{location}/{text}" for location in locations]
    for folder in candidates:
        if connection.scalar(select(datasets.c.id).where(_is_in(folder)).limit(1)):
            return folder or "/"
    raise NotFoundError(f"No dataset lies in '{given}'. Leave it out to see every source.")


def _teams_with_rules(connection: Connection) -> list[str]:
    """Any other team has only the datasets that name it."""
    holders = (team_definitions, team_grants, annotation_rules)
    has_rules = teams.c.id.in_(union(*(select(table.c.team_id) for table in holders)))
    return list(connection.scalars(select(teams.c.name).where(has_rules)))


def _by_team(
    sizes: StoredSizes, chosen: ColumnElement[bool], is_of: dict[str, ColumnElement[bool]]
) -> list[UsageShare]:
    """One pass groups the datasets by a text: a digit for each team in `is_of`, and then the team
    that the dataset names.
    """
    named = select(teams.c.name).join_from(annotations, teams)
    named = named.where(annotations.c.dataset_id == datasets.c.id)
    marks: list[ColumnElement[str]] = [case((holds, "1"), else_="0") for holds in is_of.values()]
    marks.append(func.coalesce(named.scalar_subquery(), ""))
    parts: defaultdict[str | None, list[SizeSum]] = defaultdict(list)
    for marked, total in sizes.by(_joined(marks), chosen).items():
        theirs: set[str | None] = {
            name for name, digit in zip(is_of, marked, strict=False) if digit == "1"
        }
        theirs |= {marked[len(is_of) :]} - {""}
        for name in theirs or {None}:
            parts[name].append(total)
    shares = [_share(name, SizeSum.of(totals)) for name, totals in parts.items()]
    return sorted(shares, key=lambda share: (-share.size, share.name or ""))


def _joined(texts: list[ColumnElement[str]]) -> ColumnElement[str]:
    """In halves, since SQLite bounds how deep an expression may be."""
    if len(texts) == 1:
        return texts[0]
    half = len(texts) // 2
    return Grouping(_joined(texts[:half])).op("||", return_type=Text)(
        Grouping(_joined(texts[half:]))
    )


def _by_folder(
    connection: Connection,
    sizes: StoredSizes,
    chosen: ColumnElement[bool],
    folder: str,
    locations: dict[int, str],
    limit: int,
) -> list[UsageShare]:
    path = datasets.c.path
    starts = {key: len(location.rstrip("/")) + 1 for key, location in locations.items()}
    start = (
        len(folder.rstrip("/")) + 1
        if folder
        else case(starts or {0: 0}, value=datasets.c.source_id)
    )
    position = func.instr if connection.dialect.name == "sqlite" else func.strpos
    rest = func.substr(path, start + 1, type_=Text) + "/"
    child = func.substr(path, 1, start + position(rest, "/") - 1, type_=Text)
    shares = [_share(name, total) for name, total in sizes.by(child, chosen, limit).items()]
    is_listed = path.in_([share.name for share in shares]) & (datasets.c.state != "removed")
    ids = dict(connection.execute(select(path, datasets.c.id).where(is_listed)).all())
    for share in shares:
        share.dataset_id = ids.get(share.name)
    return shares
