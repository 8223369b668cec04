"""Defines teams."""

import re
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from sqlalchemy import Connection, Row, delete, select

from gazetteer.core.database import put_rows
from gazetteer.core.errors import ForbiddenError, InputError, NotFoundError
from gazetteer.core.home import Home
from gazetteer.core.index.outbox import enqueue
from gazetteer.core.model import Model
from gazetteer.core.viewer import OWNER, Viewer
from gazetteer.data.knowledge.editing import make_searchable
from gazetteer.data.knowledge.texts import line
from gazetteer.data.tables import DATASET_INDEX
from gazetteer.data.teams.membership import found_by, taken_by_rules
from gazetteer.data.teams.tables import teams

_MOST_ITEMS = 100
#: Each star multiplies the ways in which a pattern may have to be tried.
_MOST_STARS = 4
_ADDRESS = re.compile(r"(?:(.*)\s)?(https?://\S+|/(?![/\\])\S*)", re.IGNORECASE)


class Definition(Model):
    name: str
    description: str = ""
    owners: tuple[str, ...] = ()
    #: A folder, or a pattern with `*`, `**` and `?`. One that is not absolute may start at any folder.
    paths: tuple[str, ...] = ()
    #: Queries of the catalog's search.
    searches: tuple[str, ...] = ()
    #: Each is another team's name, or a label and then a URL.
    links: tuple[str, ...] = ()


class Link(Model):
    label: str
    url: str


class Team(Model):
    name: str
    description: str | None = None
    owners: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    #: Then its rules open restricted content to its members, and only an admin may change it.
    by_admin: bool = False
    #: Null for a team that is only named on datasets.
    author: str | None = None


def team_page(name: str) -> str:
    return f"/data/teams/{quote(name, safe='')}"


def save_team(home: Home, definition: Definition, *, viewer: Viewer = OWNER) -> Team:
    """Defines a team, in place of any definition with that name."""
    team = Team(
        name=_checked_name(definition.name),
        description=line(definition.description, "The description", 1000),
        owners=_lines(definition.owners, "An owner"),
        paths=tuple(map(_checked_pattern, _lines(definition.paths, "A path pattern"))),
        searches=_lines(definition.searches, "A search"),
        links=tuple(map(_link, _lines(definition.links, "A link"))),
        by_admin=viewer.role == "admin",
        author=viewer.name,
    )
    for search in team.searches:
        found_by(home, search)
    with home.write() as connection:
        if before := stored_team(connection, team.name):
            _release(connection, before, viewer)
        put_rows(connection, teams, [team.model_dump() | {"saved_at": time.time()}])
        saved = connection.execute(select(teams).filter_by(name=team.name)).one()
        enqueue(connection, DATASET_INDEX, taken_by_rules(connection, saved))
    make_searchable(home)
    return team


def remove_team(home: Home, name: str, *, viewer: Viewer = OWNER) -> Team:
    """Datasets that name the team themselves keep it."""
    with home.write() as connection:
        if (team := stored_team(connection, name)) is None:
            raise NotFoundError(f"No team is defined as {name[:200]!r}. `gazetteer teams list` shows them.")
        _release(connection, team, viewer)
        connection.execute(delete(teams).filter_by(name=team.name))
    make_searchable(home)
    return Team(**team._asdict())


def stored_team(connection: Connection, name: str) -> Row[Any] | None:
    return connection.execute(select(teams).filter_by(name=line(name, "A team's name"))).first()


def _release(connection: Connection, team: Row[Any], viewer: Viewer) -> None:
    if team.by_admin and viewer.role != "admin":
        raise ForbiddenError(
            f"An admin defined '{team.name}', so it opens restricted content. Ask an admin to change it."
        )
    enqueue(connection, DATASET_INDEX, taken_by_rules(connection, team))


def _checked_name(text: str) -> str:
    name = line(text, "A team's name") or ""
    if not name.strip("."):
        raise InputError("Give the team a name.")
    return name


def _lines(texts: Iterable[str], what: str) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(tidy for text in texts if (tidy := line(text, what, 1000))))
    if len(found) > _MOST_ITEMS:
        raise InputError(f"{what} is given {len(found):,} times. A team takes {_MOST_ITEMS} at most.")
    return found


def _checked_pattern(pattern: str) -> str:
    if len(re.findall(r"\*\*?", pattern)) > _MOST_STARS or not pattern.strip("/"):
        raise InputError(
            f"Cannot use the pattern '{pattern}'. Name a folder or a file, with {_MOST_STARS} stars at most."
        )
    return pattern


def _link(text: str) -> Link:
    if found := _ADDRESS.fullmatch(text):
        return Link(label=(found[1] or found[2]).strip(), url=found[2])
    if re.search(r"\w:\S", text):
        raise InputError(f"Cannot link to '{text}'. Give a team's name, or a label and then an http or https URL.")
    return Link(label=text, url=team_page(text))
