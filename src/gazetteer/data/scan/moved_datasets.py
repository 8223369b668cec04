"""Follows a dataset that vanished to where its content turns up.

Where that is unsure, a person is asked.
"""

from collections import Counter
from collections.abc import Collection
from itertools import chain
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    delete,
    func,
    select,
    true,
    update,
)

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.base_model import Model
from gazetteer.core.db.database import put_rows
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
    members,
    move_offers,
    sources,
)
from gazetteer.data.scan.garbage_collection import drop_members
from gazetteer.data.scan.move_candidates import (
    MOST_OFFERS,
    Candidate,
    copies_of,
    is_lost,
    lookalikes_of,
)
from gazetteer.data.succession_hook import succeed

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


def follow_moves(home: Home) -> None:
    # A source whose first scan was killed has entries, but no time of listing.
    seen_at = func.coalesce(datasets.c.last_seen_at, sources.c.listed_at, 0.0)
    query = select(datasets, seen_at.label("seen_at")).join_from(datasets, sources)
    query = query.where(is_lost(datasets), datasets.c.sample_member_id + 0 > 0, HAS_WORDS)
    with home.read() as connection:
        lost = connection.execute(query).all()
        if not lost:
            return
        copies = copies_of(connection, lost)
        lookalikes = lookalikes_of(connection, [old for old in lost if not copies[old.id]])
        offered = set(connection.execute(select(*move_offers.c["old_id", "new_id", "reason"])))
    claims = Counter(copy.id for copy in chain.from_iterable(copies.values()))
    for old in lost:
        found = copies[old.id] or lookalikes[old.id]
        reason = _SAME_CONTENT if copies[old.id] else _SAME_COLUMNS
        offers = [(old.id, new.id, reason) for new in found[:MOST_OFFERS]]
        is_sure = _is_sure(old, copies[old.id], claims)
        if not is_sure and offered.issuperset(offers):
            continue
        with home.write() as connection:
            if connection.execute(query.where(datasets.c.id == old.id)).first() is None:
                continue
            declined = select(move_offers.c.new_id).filter_by(old_id=old.id, declined=True)
            if is_sure and found[0].id not in connection.scalars(declined).all():
                _move(connection, old, found[0].id)
            else:
                rows = [{"old_id": key, "new_id": new, "reason": why} for key, new, why in offers]
                put_rows(connection, move_offers, rows)


def _is_sure(old: Row[Any], copies: list[Candidate], claims: Counter[int]) -> bool:
    """A copy that was there before is a backup, or the original.

    A source that is out of reach may come back.
    """
    if len(copies) != 1 or claims[copies[0].id] != 1 or old.last_seen_at is None:
        return False
    return bool(copies[0].first_seen_at > old.last_seen_at)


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
        .where(is_lost(old) | (old.c.state != "live"))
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
        has_vanished = connection.scalar(select(is_lost(datasets)).where(datasets.c.id == lost.id))
        if lost.state == "live" and not has_vanished and lost.storage != "registered":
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
