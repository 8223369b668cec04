"""A cluster can have too many members to index, so a member's name is looked up when nothing else
matches it.
"""

import re
from dataclasses import replace

from gazetteer.core.home import Home
from gazetteer.data.search.dataset_query import ParsedQuery

_FILE_NAME = re.compile(r".+\.[A-Za-z]\w{1,9}")


def find_members(home: Home, asked: ParsedQuery) -> bool:
    """If a word of `asked` is a member's name or the end of its path, makes it match the member's
    cluster.
    """
    word = next((word for word in asked.required() if _FILE_NAME.fullmatch(word.text)), None)
    if word is None:
        return False
    from gazetteer.data.search.database_filters import clusters_holding

    with home.read() as connection:
        ids = clusters_holding(connection, word.text)
    asked.change(word, replace(word, member_of=ids))
    return bool(ids)
