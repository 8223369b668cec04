"""Entries as the index takes them. The rules are those of `spelling`, on whole columns."""

from collections import defaultdict
from collections.abc import Callable

import polars as pl
from sqlalchemy import Connection
from sqlalchemy.sql import ColumnElement

from gazetteer.core import word_columns
from gazetteer.data.search import labels, places
from gazetteer.data.search.entries import Entry, load_entries
from gazetteer.data.search.signals import weight
from gazetteer.data.search.spelling import DIGIT_CHANGES, PART_SEPARATORS, SUFFIX

_TEXTS = pl.List(pl.String)


def documents(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    entries = load_entries(connection, condition)
    texts, exact = _gather(entries)
    columns = {
        "id": pl.Series([entry.dataset.id for entry in entries], dtype=pl.Int64),
        "weight": pl.Series([weight(entry) for entry in entries], dtype=pl.Float64),
        "modified": pl.Series([entry.dataset.modified_at for entry in entries], dtype=pl.Float64).cast(pl.Int64),
        "parts": _path_parts(pl.Series([entry.dataset.path for entry in entries], dtype=pl.String)),
        places.NAME.whole: _each(texts[places.NAME.field], _run_together, _without_suffix, _last_part),
        places.COLUMNS.whole: _each(texts[places.COLUMNS.field], _run_together),
        **{field: _each(values, _split, _plain) for field, values in texts.items()},
        **exact,
    }
    return pl.DataFrame(columns) if entries else pl.DataFrame(schema={"id": pl.Int64})


def _gather(entries: list[Entry]) -> tuple[dict[str, pl.Series], dict[str, pl.Series]]:
    texts: dict[str, list[list[str]]] = {field: [] for field in ("read_by", "written_by")}
    texts |= {place.field: [] for place in places.PLACES}
    exact = defaultdict(list)
    for entry in entries:
        jobs = {"read_by": list(entry.usage.read_by), "written_by": list(entry.usage.written_by)}
        for field, values in (entry.texts() | jobs).items():
            texts[field].append(values)
        counted = labels.counted_labels(entry)
        for field, values in counted.items():
            exact[field].append(values)
        exact["labels"].append(list(set(labels.filter_labels(entry, counted))))
        exact["audience"].append(labels.audience(entry))
    return (
        {field: _lists(values) for field, values in texts.items()},
        {field: _lists(values) for field, values in exact.items()},
    )


def _lists(lists: list[list[str]]) -> pl.Series:
    """Polars builds a series for each inner list, which is many times slower than splitting."""
    joined = pl.Series(["\0".join(values) for values in lists], dtype=pl.String)
    return joined.str.split("\0").list.filter(pl.element() != "")


def _each(lists: pl.Series, *ways: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """For each list, the distinct results of writing each text in each way."""
    flat = lists.to_frame("text").with_row_index("row").explode("text").drop_nulls()
    distinct = flat["text"].unique()
    written = pl.concat(pl.DataFrame({"text": distinct, "written": way(distinct)}) for way in ways)
    pairs = flat.join(written.filter(pl.col("written") != "").unique(), on="text")
    grouped = pairs.group_by("row").agg(pl.col("written"))
    rows = pl.DataFrame({"row": pl.int_range(len(lists), dtype=pl.UInt32, eager=True)})
    return rows.join(grouped, on="row", how="left", maintain_order="left")["written"].fill_null(pl.lit([], _TEXTS))


def _plain(texts: pl.Series) -> pl.Series:
    return word_columns.spaced_tokens(word_columns.spaced_words(texts))


def _split(texts: pl.Series) -> pl.Series:
    texts = word_columns.open_identifiers(texts)
    for change in DIGIT_CHANGES:
        texts = texts.str.replace_all(change, "${1} ${2}")
    return _plain(texts)


def _run_together(texts: pl.Series) -> pl.Series:
    return word_columns.spaced_words(texts).str.replace_all(" ", "", literal=True)


def _without_suffix(names: pl.Series) -> pl.Series:
    return _run_together(names.str.replace(SUFFIX, ""))


def _last_part(names: pl.Series) -> pl.Series:
    return _run_together(names.str.replace(r"(?s)^.*[#/]", ""))


def _path_parts(paths: pl.Series) -> pl.Series:
    whole_parts = word_columns.fold(paths).str.replace_all(r"\s", "_")
    return whole_parts.str.replace_all(PART_SEPARATORS, " ").str.replace_all(".", " .", literal=True)
