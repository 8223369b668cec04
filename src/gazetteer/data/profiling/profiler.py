"""Turns one pass over a table into its profile, keys and fingerprints. It runs in a worker."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from pydantic_core import to_json

from gazetteer.core.workers.stages import Staged
from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.profiling import fingerprints
from gazetteer.data.profiling.column_scan.distinct_counts import count_values
from gazetteer.data.profiling.column_scan.scanned_columns import ScannedColumn, describe_columns
from gazetteer.data.profiling.column_scan.table_scan import Sweep, sweep_table
from gazetteer.data.profiling.frequent_words import frequent_tokens
from gazetteer.data.profiling.keys import FoundKey, find_keys
from gazetteer.data.profiling.meaning.entities import find_entity
from gazetteer.data.profiling.sensitive.column_classifier import as_labels, find_sensitive
from gazetteer.data.profiling.sensitive.context import Judged, judge_together
from gazetteer.data.profiling.sensitive.headers import (
    declared_sensitive,
    mask_table,
    mask_value_labels,
    safe_names,
)
from gazetteer.data.profiling.sensitive.person_names import name_words
from gazetteer.data.profiling.sketches import hash_labels
from gazetteer.data.profiling.statistics import (
    Described,
    describe_hidden,
    describe_numbers,
    describe_text,
)
from gazetteer.data.profiling.worker_values import ColumnPrint, Content, ContentOptions, Guess

_LABELS = 24
#: A combination is joined on only where another table has all its columns, so a doubtful one will
#: do.
_JOINED_KEY = 0.25


def analyse_content(
    table: OpenedTable, options: ContentOptions, known: Mapping[str, str] = {}
) -> Staged[Content]:
    """Also masks sensitive values in the table's schema and descriptions, in place.

    `known` has the kinds of the columns that are sensitive in a part of the table.
    """
    sweep = sweep_table(table, options)
    with closing(sweep.store):
        yield
        sample = sweep.sampler.finish()
        counts = count_values(sweep, sample.hashes)
        yield
        columns = describe_columns(sweep, sample, counts)
        yield
        keys = (
            find_keys(columns, sweep.store, _declared_key(table, columns)) if sweep.rows > 1 else []
        )
    geometry = table.details.geometry
    if geometry:
        # Shapes are nearly always distinct, but nobody joins on them.
        shapes = {column.position for column in columns if column.plan.name == geometry.column}
        keys = [key for key in keys if shapes.isdisjoint(key.positions)]
    yield
    judged = judge_together(
        [_judge(column, table, known.get(column.plan.name)) for column in columns]
    )
    yield
    people: set[str] = set()
    for each in judged:
        if _kind(each.sensitive) == "person_name":
            people.update(name_words(each.labels))
    described = [_describe(each, sweep, people) for each in judged]
    yield
    names = safe_names([(each.column.plan.name, _kind(each.sensitive)) for each in judged])
    mask_value_labels(table, {each.column.plan.name for each in judged if each.sensitive})
    mask_table(
        table,
        {
            plan.name: name
            for plan, name in zip(sweep.plans, names, strict=True)
            if plan.name != name
        },
    )
    texts = zip(described, columns, strict=True)
    tokens = frequent_tokens(
        ((d.texts, c.counts.in_sample[: len(d.texts)].tolist()) for d, c in texts if d.texts),
        people,
    )
    yield
    marked = declared_sensitive(table, None)
    profile = {
        "rows": sweep.rows,
        "sampled": table.sampled,
        "estimated": bool(sweep.store.overflow),
        "examined_rows": sample.hashes.shape[1],
        "columns": [
            _column_profile(*each, sweep.rows)
            for each in zip(judged, names, described, strict=True)
        ],
        "keys": [_key_profile(key, names, sweep, table.sampled) for key in keys],
        "samples": list(zip(*(each.samples for each in described), strict=True)),
        "tokens": tokens[:50],
        "sensitive": marked and marked._asdict(),
    }
    is_whole = sweep.rows and not table.sampled
    return Content(
        rows=sweep.rows,
        checksum=fingerprints.checksum(sweep, names, options.secret) if is_whole else None,
        sensitive=sorted({each.sensitive.kind for each in judged if each.sensitive}),
        entities=sorted({each.entity.kind for each in judged if each.entity}),
        tokens=tokens,
        references=[key.table for key in table.details.foreign_keys],
        row_sketch=fingerprints.row_sketch(sweep),
        profile=to_json(profile).decode(),
        columns=[
            _print(*each, keys, sweep, options.secret)
            for each in zip(judged, names, described, strict=True)
        ],
        composite_keys=[
            list(key.positions)
            for key in keys
            if len(key.positions) > 1 and key.score >= _JOINED_KEY
        ],
    )


def _judge(column: ScannedColumn, table: OpenedTable, known: str | None) -> Judged:
    is_text = column.plan.kind == "text" and column.examined
    labels = as_labels(column.examined) if is_text else []
    entity = find_entity(column, labels)
    sensitive = find_sensitive(column, labels, entity) or declared_sensitive(
        table, column.plan.name
    )
    if known and not sensitive:
        sensitive = Guess(known, 0.7, "It is sensitive in some of the cluster's members.")
    return Judged(column, labels, None if sensitive else entity, sensitive)


def _describe(judged: Judged, sweep: Sweep, people: set[str]) -> Described:
    column = judged.column
    if judged.sensitive or column.plan.kind == "binary":
        return describe_hidden(column, _kind(judged.sensitive) or "binary")
    if column.plan.as_text:
        return describe_text(column, sweep.extremes.get(column.position, ()), judged.entity, people)
    return describe_numbers(column)


def _kind(guess: Guess | None) -> str | None:
    return guess.kind if guess else None


def _declared_key(table: OpenedTable, columns: list[ScannedColumn]) -> tuple[int, ...]:
    declared = table.details.primary_key
    positions = {column.plan.name: column.position for column in columns} if declared else {}
    if not all(name in positions for name in declared):
        return ()
    return tuple(positions[name] for name in declared)


def _column_profile(judged: Judged, name: str, described: Described, rows: int) -> dict[str, Any]:
    column = judged.column
    return {
        "name": name,
        "kind": column.plan.kind,
        "nulls": column.nulls,
        "null_share": column.nulls / rows if rows else 0,
        "distinct": column.counts.distinct,
        "sensitive": judged.sensitive and judged.sensitive._asdict(),
        "entities": [judged.entity._asdict()] if judged.entity else [],
        **described.fields,
    }


def _key_profile(key: FoundKey, names: list[str], sweep: Sweep, sampled: bool) -> dict[str, Any]:
    exact = not sampled and not sweep.store.overflow
    checked = f"all {sweep.rows:,} rows" if exact else f"a sample of {sweep.store.rows:,} rows"
    columns = [names[position] for position in key.positions]
    return {
        "columns": columns,
        "score": key.score,
        "exact": exact,
        "evidence": f"Unique in {checked}; {key.reason}.",
    }


def _print(
    judged: Judged,
    name: str,
    described: Described,
    keys: list[FoundKey],
    sweep: Sweep,
    secret: bytes,
) -> ColumnPrint:
    column = judged.column
    score = next(
        (key.score for key in keys if key.positions == (column.position,)),
        0.1 * column.counts.unique,
    )
    may_be_listed = judged.labels and _kind(judged.sensitive) in (None, "person_name")
    labels = hash_labels(set(judged.labels[:_LABELS]), secret) if may_be_listed else b""
    found = fingerprints.column_print(
        column, name, _kind(judged.sensitive), score, described.has_range, labels
    )
    integers = sweep.integers.get(column.position)
    return fingerprints.as_integers(found, integers) if integers and integers.are_most else found
