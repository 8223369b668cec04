"""A column's profile, and the values of it that may be kept."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazetteer.data.analysers.content import Guess, Value
from gazetteer.data.analysers.reading.columns import EXAMINED, Column, decoded
from gazetteer.data.analysers.sensitive.hints import read_hint
from gazetteer.data.analysers.sensitive.person_names import mask_names
from gazetteer.data.analysers.sensitive.values import BREAK, is_card, joined, mask

_FREQUENT = 10
_BINS = 20
_INNER_EDGES = np.arange(1.0, _BINS)
_SHOWN_LENGTH = 120
#: A column of short words gives this many of its values to the tokens, so that a search finds a rare one.
_CATEGORIES = 300
_QUANTILE_NAMES = ("p05", "p25", "p50", "p75", "p95")
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(slots=True)
class Described:
    """Nothing in it is sensitive."""

    #: Fields of a `ColumnProfile`.
    fields: dict[str, Any]
    samples: list[Value]
    #: Masked text for the tokens, in the order of the column's counts.
    texts: list[str] = field(default_factory=list)
    #: Whether the range is free of sensitive values.
    has_range: bool = False


def describe_hidden(column: Column, kind: str, sample_rows: NDArray[np.intp]) -> Described:
    hashes = column.sample.hashes[column.position, sample_rows].tolist()
    return Described({}, [f"[{kind}]" if present else None for present in hashes])


def describe_numbers(column: Column, sample_rows: NDArray[np.intp]) -> Described:
    counts, ordered = _frequent_counts(column), column.ordered
    picked = column.sample.numbers[column.position, np.concatenate([sample_rows, column.counts.rows[: len(counts)]])]
    quantiles = [ordered.item(int(share * (len(ordered) - 1) + 0.5)) for share in _QUANTILES] if len(ordered) else []
    values = column.presented([column.low, column.high, *picked.tolist(), *quantiles])
    has_cards = column.is_integral and column.high >= 1e12 and _mask_cards(values)
    samples, rest = values[2 : 2 + len(sample_rows)], values[2 + len(sample_rows) :]
    fields: dict[str, Any] = {"minimum": values[0], "maximum": values[1], "frequent": _frequent(rest, counts)}
    if has_cards:
        return Described(fields | {"masked": ["card"]}, samples)
    if quantiles and column.kind != "boolean":
        fields["quantiles"] = dict(zip(_QUANTILE_NAMES, rest[len(counts) :], strict=True))
        fields["histogram"] = {"of": "values", "low": values[0], "high": values[1], "counts": _histogram(column)}
    if column.kind in ("integer", "number") and math.isfinite(column.mean):
        fields["mean"] = column.mean
    return Described(fields, samples, has_range=True)


def describe_text(
    column: Column, sample_rows: NDArray[np.intp], extremes: Collection[Any], entity: Guess | None, names: set[str]
) -> Described:
    """`names` are the words of people's names in the table's other columns."""
    is_categorical = (
        column.mean <= 40 and len(column.examined) == EXAMINED and not any(map(str.isdigit, column.examined[0]))
    )
    more = column.counts.rows[EXAMINED:_CATEGORIES] if is_categorical else sample_rows[:0]
    fetched = column.values_at(np.concatenate([sample_rows, more]))
    samples = fetched[: len(sample_rows)]
    ends = [decoded(end) if isinstance(end, bytes) else str(end) for end in extremes]
    shown = [*(value or "" for value in samples), *ends]
    text, kinds = mask(joined([*shown, *column.examined, *fetched[len(sample_rows) :]]))
    # Teams, streets and songs are often called after people.
    strict = entity is None and not read_hint(column.plan.name).names_thing
    if " " in text and (unnamed := mask_names(text, names, any_name=strict)) != text:
        text, kinds = unnamed, kinds | {"person_name"}
    values = text.split(BREAK)
    shown, texts = [_shown(column, value) for value in values[: len(shown)]], values[len(shown) :]
    counts = _frequent_counts(column)
    fields: dict[str, Any] = {"frequent": _frequent([_shown(column, text) for text in texts[: len(counts)]], counts)}
    if ends:
        fields["minimum"], fields["maximum"] = shown[-2:]
    if column.kind == "text" and len(column.ordered):
        low, high = int(column.low), int(column.high)
        fields["histogram"] = {"of": "lengths", "low": low, "high": high, "counts": _histogram(column)}
    if kinds:
        fields["masked"] = sorted(kinds)
    return Described(
        fields, [None if raw is None else value for raw, value in zip(samples, shown, strict=False)], texts
    )


def _frequent_counts(column: Column) -> list[int]:
    counts = column.counts.in_table
    return counts if counts and (max(counts) > 1 or column.counts.distinct == 1) else []


def _frequent(values: list[Any], counts: list[int]) -> list[dict[str, Any]]:
    """A value that occurs once is listed only where the list is complete."""
    least = 1 if len(counts) <= _FREQUENT else 2
    order = sorted(range(len(counts)), key=counts.__getitem__, reverse=True)[:_FREQUENT]
    return [{"value": values[n], "count": counts[n]} for n in order if counts[n] >= least and values[n] is not None]


def _histogram(column: Column) -> list[int]:
    bins = int(min(_BINS, column.high - column.low + 1)) if column.whole else _BINS if column.high > column.low else 1
    step = column.high / bins - column.low / bins
    edges = column.ordered.searchsorted(_INNER_EDGES[: bins - 1] * step + column.low).tolist()
    return [end - start for start, end in zip([0, *edges], [*edges, len(column.ordered)], strict=True)]


def _mask_cards(values: list[Value]) -> bool:
    places = [n for n, value in enumerate(values) if isinstance(value, int | float) and is_card(str(int(value)))]
    for place in places:
        values[place] = "[card]"
    return bool(places)


def _shown(column: Column, text: str) -> Value:
    if column.kind == "integer" and text[-1:].isdigit():
        return int(text)
    return text if len(text) <= _SHOWN_LENGTH else text[: _SHOWN_LENGTH - 1] + "…"
