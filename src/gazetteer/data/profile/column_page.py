"""A wide table's columns, a page at a time."""

from typing import NamedTuple

from gazetteer.core.words import words
from gazetteer.data.profile.models import Column, Profile

COLUMNS_PER_PAGE = 60


class ColumnPage(NamedTuple):
    #: Each with its position in the table, which is also its place in the sample rows.
    columns: list[tuple[int, Column]]
    total: int
    offset: int
    sought: str
    limit: int = COLUMNS_PER_PAGE


def column_page(profile: Profile, sought: str = "", offset: int = 0) -> ColumnPage:
    """`sought` keeps the columns whose name, description or kind of sensitive data holds it."""
    columns = list(enumerate(profile.columns))
    if piece := "".join(words(sought)):
        columns = [
            (position, column)
            for position, column in columns
            if piece in "".join(words(f"{column.name} {column.sensitive or ''} {column.description or ''}"))
        ]
    return ColumnPage(columns[offset : offset + COLUMNS_PER_PAGE], len(columns), offset, sought)
