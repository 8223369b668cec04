"""Writes what workers found into the record."""

from collections.abc import Sequence
from time import time

from sqlalchemy import Connection, delete, insert

from gazetteer.core.database import among
from gazetteer.data.analysers.content import Content
from gazetteer.data.analysers.tables import content_columns, content_postings, contents, entity_matches


def store_content(connection: Connection, results: Sequence[tuple[int, Content]]) -> None:
    """Takes (member id, content)."""
    if not results:
        return
    drop_content(connection, [member for member, _ in results])
    now = time()
    rows = [
        {
            "member_id": member,
            "analysed_at": now,
            "rows": content.rows,
            "checksum": content.checksum,
            "sensitive": " ".join(content.sensitive),
            "entities": " ".join(content.entities),
            "tokens": " ".join(content.tokens),
            "row_sketch": content.row_sketch,
            "profile": content.profile,
        }
        for member, content in results
    ]
    connection.execute(insert(contents), rows)


def drop_content(connection: Connection, member_ids: Sequence[int]) -> None:
    """For members that can no longer be read."""
    for table in (contents, content_columns, content_postings, entity_matches):
        connection.execute(delete(table).where(among(connection, table.c.member_id, member_ids)))
