"""Which datasets a team's owners and path patterns take in."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Row, select

from gazetteer.core.database import among
from gazetteer.data.sources.excludes import exclusion
from gazetteer.data.tables import datasets
from gazetteer.data.teams.tables import teams


def ruled_teams(connection: Connection) -> list[Row[Any]]:
    return [team for team in connection.execute(select(teams).order_by(teams.c.name)) if team.owners or team.paths]


def matches(
    connection: Connection, chosen: Collection[Row[Any]], ids: Collection[int], owners: Mapping[int, str]
) -> Iterator[tuple[int, str, bool]]:
    """A dataset, a team whose rules take it in, and whether that may open its content to the team.

    Restricted content opens only by an admin's rule, and only by what the source says, which no editor can change.
    """
    rules = [(team, {owner.lower() for owner in team.owners}, _expression(tuple(team.paths))) for team in chosen]
    query = select(*datasets.c["id", "path", "owner", "world_readable"]).where(among(connection, datasets.c.id, ids))
    for key, path, owner_at_source, is_public in connection.execute(query):
        owner, rooted = owners.get(key, ""), "/" + path.lstrip("/")
        for team, their_owners, expression in rules:
            if (by_path := bool(expression.match(rooted))) or owner.lower() in their_owners:
                yield key, team.name, is_public or (team.by_admin and (by_path or owner == owner_at_source))


@lru_cache(maxsize=1024)
def _expression(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """A pattern fits a dataset or a folder above it. Unless it is absolute, it may start at any folder."""
    return re.compile(exclusion("", [one if re.match(r"/|\w+://|\*\*", one) else f"**/{one}" for one in patterns]))
