"""Whose a dataset is, and so who may see its content."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from sqlalchemy import Connection, Row, select

from gazetteer.core.access.access_tables import teams
from gazetteer.core.access.team_store import teams_of_users
from gazetteer.core.access.viewer import Viewer
from gazetteer.core.db.database import among
from gazetteer.core.home import Home
from gazetteer.data.annotations.rule_store import layered, rules_over
from gazetteer.data.catalog.lineage_facts import declared
from gazetteer.data.catalog.team_rules import matches, rules_of
from gazetteer.data.db_schema.annotation_tables import annotations, repository_owners
from gazetteer.data.db_schema.catalog_tables import datasets

#: Who named a dataset's owner. The first that names one counts.
OwnerOrigin: TypeAlias = Literal["person", "rule", "declared", "codeowners", "git", "analysed"]


class Ownership(NamedTuple):
    owner: str
    origin: OwnerOrigin
    #: The rule's pattern, the line of CODEOWNERS, or the count of changes in git.
    evidence: str | None = None


def ownerships(connection: Connection, ids: Collection[int]) -> dict[int, Ownership]:
    """Datasets with no owner are left out."""
    stated, ruled = declared(connection, ids), rules_over(connection, ids)
    query = select(
        datasets.c.id,
        annotations.c.owner,
        datasets.c.owner,
        *repository_owners.c["owner", "origin", "evidence"],
    ).select_from(datasets.outerjoin(annotations).outerjoin(repository_owners))
    found = {}
    rows = connection.execute(query.where(among(connection, datasets.c.id, ids)))
    for key, by_person, at_source, *by_repository in rows:
        claims: list[Sequence[Any]] = [(by_person, "person")]
        claims += [(rule.owner, "rule", rule.pattern) for rule in ruled.get(key, ())]
        claims += [(stated[key].owner, "declared")] if key in stated else []
        for claim in (*claims, by_repository, (at_source, "analysed")):
            if claim[0]:
                found[key] = Ownership(*claim)
                break
    return found


def owners_of(connection: Connection, ids: Collection[int]) -> dict[int, str]:
    """Datasets with none are left out."""
    return {key: ownership.owner for key, ownership in ownerships(connection, ids).items()}


def named_teams(connection: Connection, ids: Collection[int]) -> dict[int, str]:
    """The team named on each dataset, or else by a rule that covers it."""
    found = {}
    for key, rules in rules_over(connection, ids).items():
        team = layered(rules).team
        if team:
            found[key] = team
    named = select(annotations.c.dataset_id, teams.c.name).join(teams)
    rows = connection.execute(named.where(among(connection, annotations.c.dataset_id, ids)))
    return found | dict(rows.all())


def teams_of(connection: Connection, ids: Collection[int]) -> dict[int, list[str]]:
    """The team named on each dataset, and those whose rules may open it.

    Datasets of no team are left out.
    """
    return teams_and_dashboards(connection, ids).teams


class TeamsOfDatasets(NamedTuple):
    #: See `teams_of`.
    teams: dict[int, list[str]]
    #: These, and the teams whose owners or paths take a dataset in without opening it.
    dashboards: dict[int, set[str]]


def teams_and_dashboards(connection: Connection, ids: Collection[int]) -> TeamsOfDatasets:
    found = {key: [team] for key, team in named_teams(connection, ids).items()}
    dashboards = {key: set(named) for key, named in found.items()}
    rules = rules_of(connection)
    owners = owners_of(connection, ids) if any(rule.owners for rule in rules) else {}
    for dataset_id, team, may_open in matches(connection, rules, ids, owners):
        dashboards.setdefault(dataset_id, set()).add(team)
        if may_open and team not in found.setdefault(dataset_id, []):
            found[dataset_id].append(team)
    return TeamsOfDatasets(found, dashboards)


def teams_of_people(connection: Connection, names: Collection[str]) -> dict[str, list[str]]:
    """The teams of each user or account.

    One whose team is not known stands for a team of its own.
    """
    known = teams_of_users(connection, names)
    return {name: known[name] or [name] for name in names}


def may_see_content(connection: Connection, viewer: Viewer, dataset: Row[Any]) -> bool:
    """Whether samples, values and content tokens may be shown.

    `dataset` has `id` and `world_readable`.
    """
    return viewer.may_see_content(dataset.world_readable, None) or any(
        viewer.may_see_content(False, team)
        for team in teams_of(connection, [dataset.id]).get(dataset.id, ())
    )


def may_regroup(home: Home, viewer: Viewer, dataset_id: int) -> bool:
    """For a page to offer a split or a merge only to those who would not be refused."""
    with home.read() as connection:
        dataset = connection.execute(
            select(*datasets.c["id", "world_readable"]).filter_by(id=dataset_id)
        ).one()
        return viewer.is_at_least("editor") and may_see_content(connection, viewer, dataset)
