"""Writes what workers found into the database."""

import json
from collections.abc import Sequence
from time import time
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, tuple_

from gazetteer.core.db.database import among, insert_rows, upsert
from gazetteer.core.db.outbox import enqueue
from gazetteer.data.db_schema.catalog_tables import DATASET_INDEX, datasets, members
from gazetteer.data.db_schema.profile_tables import (
    cluster_columns,
    content_columns,
    content_history,
    content_postings,
    contents,
    entity_matches,
)
from gazetteer.data.profiling.fingerprint_postings import filed_tokens
from gazetteer.data.profiling.meaning.entity_lists import match_entity_lists
from gazetteer.data.profiling.profile_lookup import originals
from gazetteer.data.profiling.worker_values import Content

#: Earlier profiles kept for each member.
HISTORY = 30


def store_content(connection: Connection, results: Sequence[tuple[int, Content]]) -> None:
    """Takes (member id, content)."""
    if not results:
        return
    ids, now = [member for member, _ in results], time()
    _keep_history(connection, dict(results))
    drop_content(connection, ids)
    _reindex_originals(
        connection, {content.checksum for _, content in results if content.checksum is not None}
    )
    named = (
        select(members.c.id, datasets.c.name)
        .join(datasets)
        .where(among(connection, members.c.id, ids))
    )
    names = dict(connection.execute(named).all())
    insert_rows(
        connection, contents, [_content_row(member, content, now) for member, content in results]
    )
    insert_rows(
        connection,
        content_columns,
        [(member, *c, False) for member, each in results for c in each.columns],
    )
    postings = [(t, member) for member, each in results for t in filed_tokens(names[member], each)]
    insert_rows(connection, content_postings, sorted(postings))
    match_entity_lists(
        connection,
        ((member, c.position, c.labels) for member, each in results for c in each.columns),
    )


def store_cluster_prints(connection: Connection, results: dict[int, Content]) -> None:
    """Takes the content of whole clusters, by dataset.

    Each is found through the member that speaks for it.
    """
    connection.execute(
        delete(cluster_columns).where(among(connection, cluster_columns.c.dataset_id, results))
    )
    insert_rows(
        connection,
        cluster_columns,
        [(key, *column) for key, each in results.items() for column in each.columns],
    )
    speakers = select(datasets.c.id, datasets.c.name, members.c.id)
    speakers = speakers.join_from(datasets, members, members.c.id == datasets.c.sample_member_id)
    postings = [
        {"token": token, "member_id": member}
        for key, name, member in connection.execute(
            speakers.where(among(connection, datasets.c.id, results))
        )
        for token in filed_tokens(name, results[key])
    ]
    if postings:
        connection.execute(upsert(connection, content_postings).on_conflict_do_nothing(), postings)


def drop_content(connection: Connection, member_ids: Sequence[int]) -> None:
    """For members that can no longer be read."""
    earlier = select(contents.c.checksum).where(among(connection, contents.c.member_id, member_ids))
    checksums = list(connection.scalars(earlier))
    if checksums:
        for table in (contents, content_columns, content_postings, entity_matches):
            connection.execute(
                delete(table).where(among(connection, table.c.member_id, member_ids))
            )
        _reindex_originals(connection, set(checksums) - {None})


def _content_row(member: int, content: Content, now: float) -> tuple[Any, ...]:
    words = (" ".join(words) for words in (content.sensitive, content.entities, content.tokens))
    keys = json.dumps(content.composite_keys)
    return (
        member,
        now,
        content.rows,
        content.checksum,
        *words,
        content.row_sketch,
        content.profile,
        keys,
    )


def _keep_history(connection: Connection, fresh: dict[int, Content]) -> None:
    stored, past = contents.c, content_history.c
    earlier = select(stored.member_id, stored.analysed_at, stored.profile).where(
        among(connection, stored.member_id, fresh)
    )
    if not connection.execute(
        insert(content_history).from_select(list(past), earlier).returning(past.member_id)
    ).all():
        return
    # Earlier profiles show the values of a column that only now turns out to be sensitive.
    column = content_columns.c
    was_open = select(column.member_id, column.name).where(
        among(connection, column.member_id, fresh), column.sensitive.is_(None)
    )
    is_hidden: set[tuple[int, str]] = set()
    for member, content in fresh.items():
        is_hidden.update((member, each.name) for each in content.columns if each.sensitive)
    exposed = {
        member for member, name in connection.execute(was_open) if (member, name) in is_hidden
    }
    connection.execute(delete(content_history).where(among(connection, past.member_id, exposed)))
    age = (
        func.row_number()
        .over(partition_by=past.member_id, order_by=past.analysed_at.desc())
        .label("age")
    )
    aged = (
        select(past.member_id, past.analysed_at, age)
        .where(among(connection, past.member_id, fresh))
        .subquery()
    )
    too_old = select(aged.c.member_id, aged.c.analysed_at).where(aged.c.age > HISTORY)
    connection.execute(
        delete(content_history).where(tuple_(past.member_id, past.analysed_at).in_(too_old))
    )


def _reindex_originals(connection: Connection, checksums: set[int]) -> None:
    """A dataset may become a copy, or stop being one, when another changes."""
    affected = set(originals(connection, checksums).values())
    if affected:
        speaking = select(datasets.c.id).where(
            among(connection, datasets.c.sample_member_id, affected)
        )
        enqueue(connection, DATASET_INDEX, list(connection.scalars(speaking)))
