"""Follows a dataset that vanished to where its content turns up.

Where that is unsure, a person is asked.
"""

from collections.abc import Collection
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Row,
    delete,
    func,
    select,
    true,
    update,
)

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.base_model import Model
from gazetteer.core.db.database import among, put_rows
from gazetteer.core.errors import ForbiddenError, InputError
from gazetteer.core.home import Home
from gazetteer.data.annotations.annotation_store import annotation_of
from gazetteer.data.annotations.handover import HAS_WORDS
from gazetteer.data.annotations.visibility import may_see_content
from gazetteer.data.catalog.dataset_lookup import find
from gazetteer.data.catalog.succession import Relative, refuse_superseded
from gazetteer.data.curation.annotate import Annotated, make_searchable
from gazetteer.data.db_schema.catalog_tables import (
    aliases,
    datasets,
    is_wanted,
    members,
    move_offers,
    readings,
    sources,
)
from gazetteer.data.db_schema.profile_tables import contents
from gazetteer.data.scan.garbage_collection import drop_members
from gazetteer.data.succession_hook import succeed

_MOST_OFFERS = 5
_SAME_CONTENT, _SAME_COLUMNS = (
    "It has the same content.",
    "It appeared since, and has the same columns.",
)


class Offer(Model):
    #: It has vanished, and people have written about it.
    old: Relative
    new: Relative
    reason: str


class Offers(Model):
    total: int
    offers: list[Offer]


def _is_lost(entries: FromClause) -> ColumnElement[bool]:
    """Also where its whole source is out of reach, as after the renaming of that folder."""
    unreachable = select(sources.c.id).where(sources.c.error.is_not(None))
    return entries.c.last_seen_at.is_not(None) | entries.c.source_id.in_(unreachable)


def follow_moves(home: Home) -> None:
    # A source whose first scan was killed has entries, but no time of listing.
    seen_at = func.coalesce(datasets.c.last_seen_at, sources.c.listed_at, 0.0)
    lost = select(datasets, seen_at.label("seen_at")).join_from(datasets, sources)
    lost = lost.where(_is_lost(datasets), datasets.c.sample_member_id + 0 > 0, HAS_WORDS)
    with home.read() as connection:
        found = [
            (old, _copies(connection, old), _lookalikes(connection, old))
            for old in connection.execute(lost).all()
        ]
    claims = [copy.id for _, copies, _ in found for copy in copies]
    for old, copies, lookalikes in found:
        # A copy that was there before is a backup, or the original. A source that is out of reach
        # may come back.
        is_only = len(copies) == 1 and claims.count(copies[0].id) == 1
        is_sure = (
            is_only and old.last_seen_at is not None and copies[0].first_seen_at > old.last_seen_at
        )
        offers = dict.fromkeys([copy.id for copy in copies], _SAME_CONTENT) or dict.fromkeys(
            lookalikes, _SAME_COLUMNS
        )
        if not offers:
            continue
        with home.write() as connection:
            if connection.execute(lost.where(datasets.c.id == old.id)).first() is None:
                continue
            declined = select(move_offers.c.new_id).filter_by(old_id=old.id, declined=True)
            if is_sure and copies[0].id not in connection.scalars(declined).all():
                _move(connection, old, copies[0].id)
            else:
                rows = [
                    {"old_id": old.id, "new_id": key, "reason": why} for key, why in offers.items()
                ]
                put_rows(connection, move_offers, rows[:_MOST_OFFERS])


def _copies(connection: Connection, old: Row[Any]) -> list[Row[Any]]:
    """The entries that hold most of what was read of it.

    Of a large cluster few members are read, so one will do.
    """
    read = (
        select(contents.c.checksum)
        .join_from(members, contents)
        .where(is_wanted, members.c.dataset_id == old.id)
    )
    checksums = list(connection.scalars(read))
    distinct = set(checksums) - {None}
    least = len(distinct) // 2 + 1 if len(checksums) == old.members else 1
    query = (
        select(*datasets.c["id", "first_seen_at"])
        .select_from(contents.join(members).join(datasets))
        .where(
            among(connection, contents.c.checksum, distinct),
            datasets.c.state == "live",
            ~_is_lost(datasets),
        )
        .group_by(*datasets.c["id", "first_seen_at"])
        .having(func.count(contents.c.checksum.distinct()) >= least)
    )
    return list(connection.execute(query.order_by(datasets.c.id.desc())))


def _lookalikes(connection: Connection, old: Row[Any]) -> list[int]:
    """It may have been changed as well as moved."""
    own = connection.execute(
        select(*readings.c["width", "columns"]).filter_by(member_id=old.sample_member_id)
    ).one()
    query = (
        select(datasets.c.id, datasets.c.name, readings.c["columns"])
        .join_from(datasets, readings, readings.c.member_id == datasets.c.sample_member_id)
        .where(datasets.c.state == "live", ~_is_lost(datasets))
        .where(datasets.c.first_seen_at > old.seen_at, readings.c.width == own.width)
        .order_by(datasets.c.name != old.name, datasets.c.id)
    )
    return [
        row.id
        for row in connection.execute(query.limit(1000))
        if _names(row.columns) == _names(own.columns)
    ]


def _names(columns: list[dict[str, Any]]) -> set[str]:
    return {column["name"] for column in columns}


def _move(connection: Connection, old: Row[Any], new_id: int) -> None:
    drop_members(
        connection, list(connection.scalars(select(members.c.id).filter_by(dataset_id=old.id)))
    )
    succeed(connection, {old.id: [new_id]})
    put_rows(connection, aliases, [{"path": old.path, "dataset_id": new_id}])
    connection.execute(delete(move_offers).filter_by(old_id=old.id))
    if old.unlisted or old.last_seen_at is None:
        # The last listing counted its files, or kept them until they are confirmed.
        connection.execute(
            update(sources).filter_by(id=old.source_id).values(stale=True, digest=None)
        )


def list_moves(home: Home, *, limit: int = 100, offset: int = 0) -> Offers:
    """The moves that await a person's word."""
    with home.read() as connection:
        offers = offers_about(connection)
    return Offers(total=len(offers), offers=offers[offset : offset + limit])


def offers_about(connection: Connection, dataset_ids: Collection[int] | None = None) -> list[Offer]:
    old, new = datasets.alias(), datasets.alias()
    is_about: ColumnElement[bool] = true()
    if dataset_ids is not None:
        is_about = move_offers.c.old_id.in_(dataset_ids) | move_offers.c.new_id.in_(dataset_ids)
    query = (
        select(move_offers.c.reason, *old.c["id", "path", "name"], *new.c["id", "path", "name"])
        .join_from(move_offers, old, old.c.id == move_offers.c.old_id)
        .join(new, new.c.id == move_offers.c.new_id)
        .where(
            is_about, ~move_offers.c.declined, old.c.successor_id.is_(None), new.c.state == "live"
        )
        .where(_is_lost(old) | (old.c.state != "live"))
        .order_by(old.c.path, new.c.path)
    )
    return [
        Offer(reason=row[0], old=_relative(*row[1:4]), new=_relative(*row[4:]))
        for row in connection.execute(query)
    ]


def _relative(key: int, path: str, name: str) -> Relative:
    return Relative(id=key, path=path, name=name)


def accept_move(home: Home, old: str | int, new: str | int, *, viewer: Viewer) -> Annotated:
    """What people wrote about a dataset that has vanished goes to another, whether or not that was
    offered.
    """
    with home.write() as connection:
        lost, heir = find(connection, old, removed=True).dataset, find(connection, new).dataset
        refuse_superseded(connection, lost)
        is_lost = connection.scalar(select(_is_lost(datasets)).where(datasets.c.id == lost.id))
        if lost.state == "live" and not is_lost and lost.storage != "registered":
            raise InputError(f"{lost.path} is still there. If it was moved, scan its source first.")
        if heir.state != "live" or heir.last_seen_at is not None or heir.id == lost.id:
            raise InputError(
                f"{heir.path} is not in a source now, so nothing can have moved there."
            )
        # A team travels with the words, and opens the content.
        if not may_see_content(connection, viewer, heir):
            raise ForbiddenError(
                f"Only its team or an admin may move words to {heir.path}: not everyone can read "
                "it."
            )
        _move(connection, lost, heir.id)
        result = Annotated(
            id=heir.id, path=heir.path, **annotation_of(connection, heir.id).model_dump()
        )
    make_searchable(home)
    return result


def decline_move(home: Home, old: str | int, new: str | int) -> Offers:
    """It is then neither offered nor followed. Returns the offers that are left."""
    with home.write() as connection:
        lost, heir = find(connection, old, removed=True).dataset, find(connection, new).dataset
        put_rows(
            connection,
            move_offers,
            [{"old_id": lost.id, "new_id": heir.id, "reason": "", "declined": True}],
        )
    return list_moves(home)
