"""Entries as the index takes them."""

import polars as pl
from sqlalchemy import Connection
from sqlalchemy.sql import ColumnElement

from gazetteer.core.text import word_columns
from gazetteer.data.search import facet_labels, match_fields
from gazetteer.data.search.catalog_batch import read_batch
from gazetteer.data.search.searchable_datasets import SearchableDatasets
from gazetteer.data.search.signals import signals
from gazetteer.data.search.token_columns import Spellings, path_parts
from gazetteer.data.search.value_lists import ValueLists, distinct, from_column, to_column

_FILTERED = (*facet_labels.COUNTED_LABELS, "kind", "is", "read_by", "written_by")
#: The ways in which a name or a column counts as one token.
_WHOLES = {
    match_fields.NAME: (Spellings.run_together, Spellings.without_suffix, Spellings.last_part),
    match_fields.COLUMNS: (Spellings.run_together,),
}
_WITH_NEIGHBOURS = (match_fields.NAME.field, match_fields.PATH.field, match_fields.COLUMNS.field)
_ON_CARDS = (
    *("id", "path", "name", "kind", "storage", "format", "members", "rows", "width", "size"),
    *("modified_at", "owner", "deprecated", "is_copy", "unreadable", "world_readable"),
)


def documents(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    batch = read_batch(connection, condition)
    if batch.rows.is_empty():
        return pl.DataFrame(schema={"id": pl.Int64})
    entries = SearchableDatasets(batch)
    ids, exact, factors = entries.ids, entries.exact_values, signals(entries.facts)
    texts = _columns(ids, entries.texts)
    product = pl.reduce(lambda first, second: first * second, pl.all().fill_null(1))
    fields = _columns(
        ids,
        {name: exact[name] for name in (*facet_labels.COUNTED_LABELS, "dashboards", "audience")}
        | {"labels": distinct(*(_labelled(name, exact[name]) for name in _FILTERED))},
    )
    for field, lists in _searched(entries, texts).items():
        if not lists.is_empty():
            fields |= _worded(ids, field, lists)
    return pl.DataFrame(fields).with_columns(
        id=ids,
        # The engines multiply a score by log2(2 + weight).
        weight=factors.select(2.0 ** (match_fields.SCALE * product) - 2).to_series(),
        modified=entries.facts["modified_at"].cast(pl.Int64),
        parts=path_parts(entries.facts["path"]),
        card=_cards(entries, texts, factors),
    )


def _columns(ids: pl.Series, lists: dict[str, ValueLists]) -> dict[str, pl.Series]:
    """Without those that no dataset has."""
    return {name: to_column(ids, own) for name, own in lists.items() if not own.is_empty()}


def _labelled(qualifier: str, lists: ValueLists) -> ValueLists:
    return lists.with_columns(value=f"{qualifier}:" + word_columns.fold(lists["value"]))


def _searched(entries: SearchableDatasets, texts: dict[str, pl.Series]) -> dict[str, ValueLists]:
    path, content = match_fields.PATH.field, match_fields.CONTENT.field
    searched = entries.texts | {job: entries.exact_values[job] for job in ("read_by", "written_by")}
    # The `{date}` in a cluster's pattern is our word, not one of its path.
    searched[path] = from_column(searched[path], pl.col("value").str.replace_all(r"\{\w+\}", " "))
    if content in texts:
        # Frequent words are one text, since that is much cheaper to index than a list.
        searched[content] = pl.DataFrame(
            {"id": entries.ids, "value": texts[content].list.join(" ")}
        )
    return searched


def _worded(ids: pl.Series, field: str, lists: ValueLists) -> dict[str, pl.Series]:
    """The field's tokens, and those of its field of whole texts if it has one."""
    texts = lists["value"].unique()
    spellings = Spellings(texts)
    place = next((place for place in _WHOLES if place.field == field), None)
    wholes = [way(spellings) for way in _WHOLES[place]] if place else []
    forms = [spellings.plain, spellings.split]
    if field in _WITH_NEIGHBOURS:
        forms.append(spellings.neighbours())
    written = _without_repeats([*wholes, *forms])
    written = lists.join(written.with_columns(value=texts), on="value").drop("value")
    each = [from_column(written, name) for name in written.columns[1:]]
    columns = {field: to_column(ids, pl.concat(each[len(wholes) :]))}
    if place and place.whole:
        columns[place.whole] = to_column(ids, pl.concat(each[: len(wholes)])).list.join(" ")
    return columns


def _without_repeats(forms: list[pl.Series]) -> pl.DataFrame:
    """Null where a form is empty, or the same as one before it."""
    kept = []
    for number, form in enumerate(forms):
        is_new = pl.all_horizontal(form != "", *(form.ne_missing(each) for each in forms[:number]))
        kept.append(pl.when(is_new).then(form).alias(f"form {number}"))
    return pl.select(kept)


def _cards(
    entries: SearchableDatasets, texts: dict[str, pl.Series], factors: pl.DataFrame
) -> pl.Series:
    """What `Card` reads."""
    ids, facts, exact = entries.ids, entries.facts, entries.exact_values
    applying = factors.with_columns(ids).unpivot(index="id", variable_name="reason").drop_nulls()
    cards = facts.select(
        *_ON_CARDS,
        teams=to_column(ids, exact["team"]),
        tags=to_column(ids, exact["tag"]),
        sensitive=to_column(ids, exact["sensitivity"]),
        texts=pl.DataFrame(texts).to_struct(),
        factors=to_column(ids, from_column(applying, pl.struct("reason", "value"))),
    )
    return cards.to_struct().struct.json_encode()
