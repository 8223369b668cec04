"""A dataset's columns: what was read, declared and written of each, and a page of them at a time."""

from typing import Any, NamedTuple

from sqlalchemy import Row

from gazetteer.core.words import fold
from gazetteer.data.analysers.models import ContentProfile
from gazetteer.data.knowledge.store import Annotation
from gazetteer.data.lineage.facts import Declared
from gazetteer.data.profile.models import Column, Profile, first_given

COLUMNS_PER_PAGE = 60
_SEPARATORS = str.maketrans("", "", " _-.")


def columns_of(
    said: Annotation, stated: Declared, read: Row[Any] | None, content: ContentProfile | None
) -> list[Column]:
    schema = read.columns if read else [column.model_dump() for column in stated.columns]
    schema = schema or [{"name": name, "type": None} for name in said.columns]
    by_pipeline = {column.name.lower(): column.description for column in stated.columns}
    by_source = read.details.get("nested_descriptions", {}) if read else {}
    statistics = {column.name: column for column in content.columns} if content else {}

    def column(name: str, type_name: str | None, note: str | None) -> Column:
        text, origin = first_given(
            (said.columns.get(name), "person"), (by_pipeline.get(name.lower()) or note, "declared")
        )
        counted = statistics.pop(name, None)
        kind = counted.sensitive.kind if counted and counted.sensitive else None
        return Column(
            name=name, type=type_name, sensitive=kind, description=text, description_origin=origin, statistics=counted
        )

    columns = [column(each["name"], each["type"], each.get("description")) for each in schema]
    for parent in columns:
        if statistics and parent.statistics is None:
            inner = [counted for name, counted in statistics.items() if name.startswith(f"{parent.name}.")]
            parent.fields = [column(each.name, each.kind, by_source.get(each.name)) for each in inner]
            parent.sensitive = next((field.sensitive for field in parent.fields if field.sensitive), None)
    return columns


class ColumnPage(NamedTuple):
    #: Each with a number that no other column of the dataset has.
    columns: list[tuple[int, Column]]
    #: Those that the sample rows hold, each with its place in a row.
    sampled: list[tuple[int, Column]]
    total: int
    offset: int
    sought: str
    limit: int = COLUMNS_PER_PAGE


def column_page(profile: Profile, sought: str = "", offset: int = 0) -> ColumnPage:
    """Each struct is followed by its fields. `sought` keeps columns by name, description or kind of sensitive data."""
    columns = list(enumerate(each for column in profile.columns for each in (column, *column.fields)))
    if piece := _squeezed(sought):
        columns = [
            (number, column)
            for number, column in columns
            if piece in _squeezed(f"{column.name}\n{column.sensitive or ''}\n{column.description or ''}")
        ]
    shown = columns[offset : offset + COLUMNS_PER_PAGE]
    places = {name: place for place, name in enumerate(profile.sample_columns)}
    sampled = [(places[column.name], column) for _, column in shown if column.name in places]
    return ColumnPage(shown, sampled, len(columns), offset, sought)


def _squeezed(text: str) -> str:
    return fold(text).translate(_SEPARATORS)
