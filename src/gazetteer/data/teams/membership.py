"""What is on a team's dashboard. A saved search puts datasets there, and opens the content of none."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Row, false, func, or_, select, union

from gazetteer.core.database import among
from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.core.viewer import Viewer
from gazetteer.data.knowledge.tables import annotations
from gazetteer.data.knowledge.teams import owners_of
from gazetteer.data.knowledge.texts import line
from gazetteer.data.lineage.tables import links, names
from gazetteer.data.tables import datasets
from gazetteer.data.teams.rules import matches, ruled_teams
from gazetteer.data.teams.tables import teams

#: Everyone sees a dashboard, so its searches must not match restricted values.
_ANYONE = Viewer("", "viewer")


def found_by(home: Home, search: str) -> list[int]:
    from gazetteer.data.search.find import matching_ids

    return matching_ids(home, search, viewer=_ANYONE)


def taken_by_rules(connection: Connection, team: Row[Any]) -> set[int]:
    """SQL narrows the catalog to those that may fit."""
    owners = [owner.lower() for owner in team.owners]
    pieces = [max(re.split(r"[*?/]", pattern), key=len) for pattern in team.paths]
    may_fit = or_(false(), *(datasets.c.path.contains(piece, autoescape=True) for piece in pieces))
    queries = [select(datasets.c.id).where(may_fit)]
    if owners:
        queries += [
            select(datasets.c.id).where(func.lower(datasets.c.owner).in_(owners) | datasets.c.owner.in_(team.owners)),
            select(annotations.c.dataset_id).where(annotations.c.owner.is_not(None)),
            select(links.c.dataset_id).join_from(links, names).where(names.c.declared.is_not(None)),
        ]
    ids = set(connection.scalars(union(*queries)))
    return {key for key, _, _ in matches(connection, [team], ids, owners_of(connection, ids) if owners else {})}


def datasets_of(home: Home, name: str) -> tuple[set[int], list[str]]:
    """A team's datasets, and what is wrong with any of its searches."""
    name = line(name, "A team's name") or ""
    return datasets_of_each(home, [name])[name]


def datasets_of_each(home: Home, wanted: Collection[str]) -> dict[str, tuple[set[int], list[str]]]:
    found: dict[str, tuple[set[int], list[str]]] = {name: (set(), []) for name in wanted}
    with home.read() as connection:
        named = select(*annotations.c["team", "dataset_id"]).where(among(connection, annotations.c.team, wanted))
        for name, key in connection.execute(named):
            found[name][0].add(key)
        defined = connection.execute(select(teams).where(among(connection, teams.c.name, wanted))).all()
        for team in defined:
            found[team.name][0].update(taken_by_rules(connection, team))
    for team in defined:
        ids, problems = found[team.name]
        for search in team.searches:
            try:
                ids.update(found_by(home, search))
            except InputError as error:
                problems.append(f"The search '{search}' no longer works: {error}")
    return found


def dashboards_of(home: Home, ids: Collection[int]) -> dict[int, list[str]]:
    """The teams on whose dashboards each of these datasets is."""
    found: defaultdict[int, set[str]] = defaultdict(set)
    with home.read() as connection:
        named = select(*annotations.c["dataset_id", "team"]).where(annotations.c.team.is_not(None))
        pairs: list[tuple[int, str]] = [
            *dict(connection.execute(named.where(among(connection, annotations.c.dataset_id, ids))).all()).items()
        ]
        pairs += [match[:2] for match in matches(connection, ruled_teams(connection), ids, owners_of(connection, ids))]
        searches = connection.execute(select(*teams.c["name", "searches"])).all()
    for name, search in ((name, search) for name, theirs in searches for search in theirs):
        with suppress(InputError):
            pairs += [(key, name) for key in set(found_by(home, search)).intersection(ids)]
    for key, name in pairs:
        found[key].add(name)
    return {key: sorted(theirs) for key, theirs in found.items()}
