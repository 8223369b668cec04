"""Candidate keys.

Combinations are tried on the sample, and those that pass are confirmed on every row.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from gazetteer.data.profiling.column_scan.hash_store import HashStore
from gazetteer.data.profiling.column_scan.keyed_hashes import Hashes
from gazetteer.data.profiling.column_scan.scanned_columns import ScannedColumn

_MOST_KEYS = 6
_MOST_PARTS = 4
_CANDIDATE_COLUMNS = 8
_COMBINATIONS_TRIED = 30
_CONFIRMATIONS = 8
#: Most false keys fail in the first rows, which are quick to check.
_QUICK_CHECK_ROWS = 200_000
#: A key with at least this score is taken to identify the rows.
PLAUSIBLE = 0.6


class FoundKey(NamedTuple):
    positions: tuple[int, ...]
    score: float
    reason: str


def find_keys(
    columns: list[ScannedColumn], store: HashStore, declared: tuple[int, ...]
) -> list[FoundKey]:
    """The most plausible come first."""
    keys = [
        _single_key(column)
        for column in columns
        if column.counts.unique and column.plan.kind != "boolean"
    ]
    has_identifier = any(key.score >= 0.85 for key in keys)
    parts = [column for column in columns if _may_be_part(column, has_identifier)]
    parts = sorted(parts, key=_plausibility, reverse=True)[:_CANDIDATE_COLUMNS]
    composite = _composite_keys(
        sorted(parts, key=lambda part: part.position), store, 2 if has_identifier else _MOST_PARTS
    )
    has_plausible = any(key.score >= PLAUSIBLE for key in keys)
    keys += [key for key in composite if key.score >= PLAUSIBLE or not has_plausible]
    if declared and _is_unique(store, declared):
        keys = [key for key in keys if set(key.positions) != set(declared)]
        keys.append(FoundKey(declared, 1.0, "the source declares it"))
    return sorted(keys, key=lambda key: (-key.score, key.positions))[:_MOST_KEYS]


def _single_key(column: ScannedColumn) -> FoundKey:
    score = _plausibility(column)
    if _is_measure(column):
        reason = "it looks like a measure, so that is probably by accident"
    elif column.name.is_identifier:
        reason = "it is named like an identifier"
    elif _counts_up(column):
        reason = "it counts up without a gap"
    else:
        reason = "its name does not suggest an identifier"
    return FoundKey((column.position,), round(score, 2), reason)


def _plausibility(column: ScannedColumn) -> float:
    if _is_measure(column):
        return 0.1
    if column.name.is_identifier:
        score = 0.85
    elif _counts_up(column):
        score = 0.7
    elif column.plan.as_text:
        if column.high <= 12 or column.low == column.high:
            score = 0.55
        else:
            score = 0.5 if column.mean <= 40 else 0.25
    else:
        score = {"date": 0.55, "timestamp": 0.45}.get(column.plan.kind, 0.4)
    # Keys stand on the left, and the more values there are, the less likely is an accident.
    return score + 0.1 / (1 + column.position) + (0.04 if column.counts.distinct >= 100 else 0)


def _is_measure(column: ScannedColumn) -> bool:
    if column.plan.as_text or column.plan.kind not in ("integer", "number"):
        return False
    return not column.whole or column.name.is_measure


def _counts_up(column: ScannedColumn) -> bool:
    return column.is_integral and column.high - column.low + 1 == column.counts.distinct


def _may_be_part(column: ScannedColumn, has_identifier: bool) -> bool:
    if (
        column.nulls
        or column.counts.unique
        or column.counts.distinct < 2
        or _plausibility(column) < 0.4
    ):
        return False
    return not has_identifier or column.name.is_identifier or column.plan.kind == "date"


def _composite_keys(
    parts: list[ScannedColumn], store: HashStore, most_parts: int
) -> list[FoundKey]:
    """The combinations of the fewest columns that work."""
    confirmations = _CONFIRMATIONS
    plausibility = {part.position: _plausibility(part) for part in parts}
    for size in range(2, min(most_parts, len(parts)) + 1):
        possible = []
        for group in combinations(parts, size):
            if prod(part.counts.distinct for part in group) >= store.rows:
                possible.append(group)
        scored = (_composite_key(group, plausibility, store.rows) for group in possible)
        candidates = sorted(scored, key=lambda key: -key.score)[:_COMBINATIONS_TRIED]
        if not candidates:
            continue
        sample = parts[0].sample.hashes
        passed = _all_differ(_combined(sample[np.array([key.positions for key in candidates]).T]))
        found: list[FoundKey] = []
        for key in (key for key, passes in zip(candidates, passed, strict=True) if passes):
            if len(found) == 3 or not confirmations or (found and key.score < PLAUSIBLE):
                break
            if _is_unique(store, key.positions, _QUICK_CHECK_ROWS):
                confirmations -= 1
                if store.rows <= _QUICK_CHECK_ROWS or _is_unique(store, key.positions):
                    found.append(key)
        if found:
            return found
    return []


def _composite_key(
    group: Sequence[ScannedColumn], plausibility: dict[int, float], rows: int
) -> FoundKey:
    positions = tuple(column.position for column in group)
    score = sum(plausibility[position] for position in positions) / len(group) - 0.03 * len(group)
    repeats_by_chance = rows * (rows - 1) / 2 / prod(column.counts.distinct for column in group)
    if repeats_by_chance < 3:
        return FoundKey(
            positions,
            round(0.6 * score, 2),
            "with so many possible combinations, that may be by accident",
        )
    reason = f"unrelated columns would repeat a combination about {repeats_by_chance:,.0f} times"
    return FoundKey(positions, round(min(0.84, score + 0.1), 2), reason)


def _is_unique(store: HashStore, positions: Sequence[int], rows: int | None = None) -> bool:
    """Different hashes prove different values."""
    parts = (store.read(position, rows) for position in positions)
    return _all_differ(_combined(parts)[np.newaxis])[0]


def _combined(parts: Iterable[Hashes]) -> Hashes:
    """Overwrites the first. The factor keeps (a, b) apart from (b, a)."""
    others = iter(parts)
    combined = next(others)
    for part in others:
        combined *= 0x9E3779B97F4A7C15
        combined += part
    return combined


def _all_differ(hashes: Hashes) -> list[bool]:
    hashes.sort(axis=1)
    return [bool(differ) for differ in (hashes[:, 1:] != hashes[:, :-1]).all(axis=1)]
