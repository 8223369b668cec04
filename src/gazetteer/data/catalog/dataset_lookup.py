"""Turns what a person or a log calls a dataset into its entry."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, Connection, Row, Select, cast, null, select
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.database import among, ends_with
from gazetteer.core.errors import InputError, NotFoundError
from gazetteer.data.catalog.path_endings import (
    has_name,
    member_ends_with,
    name_starts_with,
    parts_of_files,
)
from gazetteer.data.catalog.stored_paths import storable
from gazetteer.data.db_schema.catalog_tables import aliases, datasets, members, skipped_files

_MOST_CANDIDATES = 200
_SHOWN_CANDIDATES = 8
_NO_MEMBER = cast(null(), BigInteger)


@dataclass(frozen=True)
class Found:
    dataset: Row[Any]
    #: The member that was named, when that is one of a cluster's.
    member: Row[Any] | None = None


def find(connection: Connection, wanted: str | int, *, removed: bool = False) -> Found:
    """By id, path, alias, name with or without its suffix, or an ending that only one path has.

    An id always finds a removed entry. With `removed`, so does a path that nothing else fits.
    """
    if isinstance(wanted, int):
        return Found(dataset_by_id(connection, wanted))
    text = storable(wanted).rstrip("/")
    if not text:
        raise InputError(
            "Give a dataset's path, or the end of it. `gazetteer data list` shows the paths."
        )
    matches = _exact(connection, [text]) or _by_ending(connection, text)
    if len(matches) != 1:
        # Only now, so that the answer depends on the working folder as rarely as it can.
        local = os.path.expanduser(text)
        matches = (
            _exact(connection, [os.path.abspath(local), os.path.realpath(local)])[:1] or matches
        )
    former = [] if matches else _removed(connection, text)
    if removed:
        matches = matches or former
    if not matches and text.isascii() and text.isdigit():
        return Found(dataset_by_id(connection, int(text[:30])))
    if not matches:
        raise NotFoundError(_why_absent(connection, text, former))
    if len(matches) > 1:
        shown = "".join(f"\n  {match.path}" for match in matches[:_SHOWN_CANDIDATES])
        more = "\n  and more" if len(matches) > _SHOWN_CANDIDATES else ""
        raise InputError(
            f"'{text}' fits more than one dataset. Give more of the path:{shown}{more}"
        )
    dataset = dataset_by_id(connection, matches[0].dataset_id)
    if dataset.kind != "cluster" or matches[0].member_id is None:
        return Found(dataset)
    return Found(
        dataset,
        connection.execute(select(members).where(members.c.id == matches[0].member_id)).one(),
    )


def _removed(connection: Connection, text: str) -> list[Row[Any]]:
    former = select(
        datasets.c.path, datasets.c.id.label("dataset_id"), _NO_MEMBER.label("member_id")
    )
    fitting = (datasets.c.name == text, ends_with(connection, datasets.c.path, text))
    rows: set[Row[Any]] = set()
    for fits in fitting:
        rows.update(connection.execute(former.where(fits).limit(_MOST_CANDIDATES)))
    return sorted(rows, key=lambda row: row.dataset_id)


def _why_absent(connection: Connection, text: str, former: list[Row[Any]]) -> str:
    if former:
        return (
            f"{former[0].path} has been removed from the catalog. "
            f"What people wrote is kept: see `gazetteer data show {former[0].dataset_id}`."
        )
    fits = skipped_files.c.path.endswith(f"/{text.lstrip('/')}", autoescape=True)
    skipped = connection.execute(select(skipped_files).where(fits).limit(1)).first()
    if skipped:
        return f"The scan skipped {skipped.path}. {skipped.reason}."
    return f"No dataset's path ends in '{text}'. Look for it with `gazetteer data search`."


def dataset_by_id(connection: Connection, dataset_id: int) -> Row[Any]:
    query = select(datasets).where(datasets.c.id == dataset_id)
    row = connection.execute(query).first() if 0 <= dataset_id < 2**63 else None
    if row is None:
        raise NotFoundError(
            f"There is no dataset {dataset_id}. `gazetteer data list` shows those that there are."
        )
    return row


def find_exact(connection: Connection, paths: Iterable[str]) -> dict[str, int]:
    """The entry of each path that is an entry's, a member's or an alias.

    The other paths are left out.
    """
    paths = list(paths)
    found: dict[str, int] = {}
    for query in reversed(_names()):
        rows = connection.execute(
            query.where(among(connection, query.selected_columns.path, paths))
        )
        found |= {row.path: row.dataset_id for row in rows}
    return found


def _names() -> list[Select[Any]]:
    """Everything that names an entry, the strongest first."""
    dataset_id, present = datasets.c.id.label("dataset_id"), datasets.c.state != "removed"
    return [
        select(datasets.c.path, dataset_id, _NO_MEMBER.label("member_id")).where(present),
        select(members.c.path, members.c.dataset_id, members.c.id.label("member_id")),
        select(aliases.c.path, aliases.c.dataset_id, _NO_MEMBER.label("member_id"))
        .join(datasets)
        .where(present),
    ]


def _exact(connection: Connection, paths: list[str]) -> list[Row[Any]]:
    for query in _names():
        rows = connection.execute(query.where(query.selected_columns.path.in_(paths))).all()
        if rows:
            return list(rows)
    return []


def _by_ending(connection: Connection, text: str) -> list[Row[Any]]:
    """Whole parts of a path beat a piece of one, so `Track.csv` is not taken for
    `PlaylistTrack.csv`.
    """
    entries, files, others = _names()

    def fetch(query: Select[Any], condition: ColumnElement[bool]) -> list[Row[Any]]:
        return list(connection.execute(query.where(condition).limit(_MOST_CANDIDATES)))

    def of_entries(ending: str) -> list[Row[Any]]:
        return fetch(entries, ends_with(connection, datasets.c.path, ending))

    def of_files(ending: str) -> list[Row[Any]]:
        return fetch(files, member_ends_with(connection, ending))

    def of_others(ending: str) -> list[Row[Any]]:
        return fetch(others, ends_with(connection, aliases.c.path, ending))

    named = fetch(entries.add_columns(datasets.c.kind), datasets.c.name == text)
    rows = list(named)
    for whole in [text] if text[0] in "/#" else [f"/{text}", f"#{text}"]:
        rows += of_others(whole)
        if not any(row.kind == "cluster" for row in named):
            rows += of_entries(whole) + of_files(whole)
    same_case = named + [row for row in rows if row.path.endswith(text)]
    rows = same_case or rows or fetch(entries, has_name(connection, text))
    rows = rows or of_entries(f".{text}") or fetch(entries, name_starts_with(connection, text))
    rows = rows or of_entries(text) + of_files(text) + of_others(text)
    if not rows:
        for in_file in parts_of_files(connection, text, _SHOWN_CANDIDATES + 1):
            rows += fetch(files, in_file)
    return _distinct(connection, rows)


def _distinct(connection: Connection, rows: list[Row[Any]]) -> list[Row[Any]]:
    """An entry stands for its own members, and one that is there beats one that is gone or only
    heard of.
    """
    entries = {row.dataset_id: row for row in reversed(rows) if row.member_id is None}
    rows = [*entries.values(), *(row for row in rows if row.dataset_id not in entries)]
    is_there = (datasets.c.state == "live") & (datasets.c.storage != "mentioned")
    candidates = among(connection, datasets.c.id, {row.dataset_id for row in rows})
    there = set(connection.scalars(select(datasets.c.id).where(candidates, is_there)))
    return sorted(
        [row for row in rows if row.dataset_id in there] or rows, key=lambda row: row.path
    )
