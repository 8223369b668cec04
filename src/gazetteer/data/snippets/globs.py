"""Finds one glob for the members of a cluster."""

import glob
import re
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import Connection, Row, select

from gazetteer.core.db.database import begins_with
from gazetteer.data.db_schema.catalog_tables import datasets, skipped_files

_MOST_NEIGHBOURS = 500


def glob_for(connection: Connection, cluster: Row[Any], member: str) -> str | None:
    """None if it would miss this member, or catch a file that is none."""
    fixed = re.split(r"\{[^{}/]*\}", cluster.path)
    pattern = re.sub(r"\*\*+", "*", "*".join(map(glob.escape, fixed)))
    if not fnmatchcase(member, pattern):
        return None
    entries = select(datasets.c.path).where(
        begins_with(datasets.c.path, fixed[0]), datasets.c.id != cluster.id
    )
    skipped = select(skipped_files.c.path).where(
        skipped_files.c.source_id == cluster.source_id, begins_with(skipped_files.c.path, fixed[0])
    )
    for query in (entries.where(datasets.c.state != "removed"), skipped):
        others = connection.scalars(query.limit(_MOST_NEIGHBOURS)).all()
        caught = any(
            other.count("/") == pattern.count("/") and fnmatchcase(other, pattern)
            for other in others
        )
        if caught or len(others) == _MOST_NEIGHBOURS:
            return None
    return pattern
