"""A cluster can have too many members to index, so a member's name is looked up when nothing else
matches it.
"""

import re
from dataclasses import replace

from sqlalchemy import select

from gazetteer.core.home import Home
from gazetteer.data.catalog.path_endings import member_ends_with
from gazetteer.data.catalog.stored_paths import storable
from gazetteer.data.db_schema.catalog_tables import datasets, members
from gazetteer.data.search.dataset_query import ParsedQuery

_FILE_NAME = re.compile(r".+\.[A-Za-z]\w{1,9}")
_MOST_CLUSTERS = 100


def find_members(home: Home, asked: ParsedQuery) -> bool:
    """If a word of `asked` is a member's name or the end of its path, makes it match the member's
    cluster.
    """
    word = next((word for word in asked.required() if _FILE_NAME.fullmatch(word.text)), None)
    if word is None:
        return False
    text = storable(word.text)
    is_whole = text.startswith("/") or "://" in text
    with home.read() as connection:
        named = members.c.path == text if is_whole else member_ends_with(connection, f"/{text}")
        holders = (
            select(datasets.c.id)
            .join_from(members, datasets)
            .where(named, datasets.c.kind == "cluster")
        )
        ids = tuple(connection.scalars(holders.distinct().limit(_MOST_CLUSTERS)))
    asked.change(word, replace(word, member_of=ids))
    return bool(ids)
