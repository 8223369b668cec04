"""Which columns of two tables join, and how likely each pair is a foreign key."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from math import log2
from typing import NamedTuple

from gazetteer.core.display import percent, plural
from gazetteer.data.analysers.content import KEY_LIKE
from gazetteer.data.analysers.names import word_set
from gazetteer.data.analysers.related.prints import StoredColumn, StoredTable

_LEAST_CONTAINMENT = 0.6
_STRONG_KEY = 0.8
#: How many of our columns one value or name may lead to. Surveys have thousands with the same answers.
_FAN_OUT = 6
_POINTERS = word_set("to by parent manager owner")


class Join(NamedTuple):
    own: StoredColumn
    other: StoredColumn
    #: The one of the two whose values the other holds.
    pointing: StoredColumn
    to_key: bool
    containment: float | None
    score: float
    evidence: str


class _Way(NamedTuple):
    """One direction of a pair."""

    pointing: StoredColumn
    target: StoredColumn
    #: Of the pointing column's hashes that the sketches let us check, how many the target has.
    shared: int
    examined: int


class JoinFinder:
    """Indexes our columns once, so that each column of another table meets only those it has something of."""

    def __init__(self, own: StoredTable, others: list[StoredTable]) -> None:
        self._own = own
        self._table_words = {
            table.subject[-1] for table in (own, *others) if table.subject and nearness(own, table) == 1
        }
        self._by_hash: dict[int, list[StoredColumn]] = defaultdict(list)
        self._by_word: dict[str, list[StoredColumn]] = defaultdict(list)
        joinable = [column for column in own.columns if column.stored.joinable]
        for column in joinable:
            for value in column.sketch.hashes if column.is_telling else ():
                self._by_hash[value].append(column)
            for word in column.subject[-1:]:
                self._by_word[word].append(column)
        self._hashes = frozenset(self._by_hash)
        self._keys = [column for column in joinable if column.stored.key_score >= _STRONG_KEY][:_FAN_OUT]
        self._orphans = [column for column in joinable if self._is_orphan(column)][: 4 * _FAN_OUT]

    def joins(self, table: StoredTable) -> Iterator[Join]:
        near = nearness(self._own, table)
        declared = {(join.own, join.other): join for join in _declared_joins(self._own, table)}
        yield from declared.values()
        for other in table.columns:
            for own in self._partners(other, near) if other.stored.joinable else ():
                if own is other or (own, other) in declared or not _worth_comparing(own, other, near):
                    continue
                shared, mine, theirs = own.sketch.overlap(other.sketch)
                ways = [_Way(own, other, shared, mine), _Way(other, own, shared, theirs)]
                found = filter(
                    None, (self._join(own, other, way, near) for way in ways[: 1 if table is self._own else 2])
                )
                if best := max(found, key=lambda join: join.score, default=None):
                    yield best

    def _partners(self, other: StoredColumn, near: float) -> list[StoredColumn]:
        partners = [column for word in other.subject[-1:] for column in self._by_word.get(word, [])[:_FAN_OUT]]
        if other.is_telling:
            shared = sorted(self._hashes.intersection(other.sketch.hashes))[:_FAN_OUT]
            partners += [column for value in shared for column in self._by_hash[value][:_FAN_OUT]]
        if near == 1:
            partners += self._orphans if other.stored.key_score >= _STRONG_KEY else self._keys * self._is_orphan(other)
        return list(dict.fromkeys(partners))

    def _is_orphan(self, column: StoredColumn) -> bool:
        """It is named like a reference, but after no table nearby: `SupportRepId`, `reports_to`."""
        points = column.name.is_identifier or not _POINTERS.isdisjoint(column.name.words)
        is_own_key = column.stored.key_score >= _STRONG_KEY and column.stored.position == 0
        return points and not is_own_key and self._table_words.isdisjoint(column.subject[-1:])

    def _join(self, own: StoredColumn, other: StoredColumn, way: _Way, near: float) -> Join | None:
        pointing, target, shared, _ = way
        containment = _containment(way)
        if containment is not None and containment < _LEAST_CONTAINMENT:
            return None
        name, ownership = _name_match(pointing, target), _ownership(target)
        to_key = target.stored.key_score >= KEY_LIKE and ownership >= _ownership(pointing)
        telling = min(1, log2(shared) / 5) if shared and pointing.is_telling and target.is_telling else 0
        if own.table is other.table and not (to_key and ownership >= _STRONG_KEY and not pointing.stored.key_score):
            return None
        by_name = name >= 0.8 and (near == 1 or pointing.name.is_identifier) and (to_key or near == 1)
        by_values = telling >= (0.3 if name or (to_key and near == 1) else 0.6)
        by_place = near == 1 and ownership >= _STRONG_KEY and self._is_orphan(pointing) and _spans(pointing, target)
        if not (by_name or by_values or by_place) or (containment is None and not (by_name and to_key)):
            return None
        coverage = min(1, pointing.stored.distinct_values / max(1, target.stored.distinct_values))
        weight = 0.3 * max(name, 0.7 * telling) + 0.3 * ownership * to_key + 0.2 * near + 0.1 * telling + 0.1 * coverage
        score = round(min(0.99, 1.08 * weight) * (0.6 if containment is None else containment), 3)
        evidence = _evidence(pointing, target, containment, to_key, name, near)
        return Join(own, other, pointing, to_key, containment, score, evidence)


def _declared_joins(own: StoredTable, other: StoredTable) -> Iterator[Join]:
    for source, target in [(own, other)] if own is other else [(own, other), (other, own)]:
        for column, path, other_column in source.declared:
            pointing, key = source.column(column), target.column(other_column) if path == target.row.path else None
            if pointing and key:
                ends = (pointing, key) if source is own else (key, pointing)
                containment = _containment(_Way(pointing, key, *pointing.sketch.overlap(key.sketch)[:2]))
                yield Join(*ends, pointing, True, containment, 1.0, "The source declares this foreign key.")


def nearness(one: StoredTable, other: StoredTable) -> float:
    """1 in the same folder or database, and half as much for each level further up that their paths part."""
    shared = sum(takewhile(bool, map(str.__eq__, one.folders, other.folders)))
    return float(0.5 ** (max(len(one.folders), len(other.folders)) - shared))


def _worth_comparing(one: StoredColumn, other: StoredColumn, near: float) -> bool:
    has_key = max(one.stored.key_score, other.stored.key_score) >= KEY_LIKE
    if not (has_key or near == 1 or (one.is_telling and other.is_telling)):
        return False
    return one.stored.kind == other.stored.kind or not (one.stored.distinct_values and other.stored.distinct_values)


def _name_match(pointing: StoredColumn, target: StoredColumn) -> float:
    mine, theirs = pointing.subject, target.subject
    if not pointing.name.subject and not target.name.subject:
        return 0.8 * (mine == theirs)  # two columns called `id`
    if mine == theirs:
        return 1
    if mine and theirs and (mine[-len(theirs) :] == theirs or theirs[-len(mine) :] == mine):
        return 0.85 if pointing.name.is_identifier and target.name.is_identifier else 0.5
    return 0 if set(mine).isdisjoint(theirs) else 0.3


def _ownership(column: StoredColumn) -> float:
    """How surely its table is where these values are defined: `store.store_id` more than `staff.store_id`."""
    if column.stored.key_score < KEY_LIKE:
        return 0
    if column.subject[-1:] == column.table.subject[-1:] and column.subject:
        return 1 if column.name.is_identifier else 0.9
    return min(0.9, column.stored.key_score) if column.stored.position == 0 else 0.75 * column.stored.key_score


def _containment(way: _Way) -> float | None:
    """The share of one's values that the other holds, or None where the sketches cannot tell."""
    pointing, target, shared, examined = way
    inner, outer = pointing.stored, target.stored
    is_partial = target.table.row.checksum is None
    if inner.low is not None and inner.high is not None and outer.low is not None and outer.high is not None:
        inside = (min(inner.high, outer.high) - max(inner.low, outer.low) + 1) / (inner.high - inner.low + 1)
        is_dense = outer.distinct_values > 0.95 * (outer.high - outer.low)
        if inside <= 0 or (examined < 20 and not target.sketch.is_complete and is_dense):
            return max(0, inside)
    if not examined or (is_partial and shared < _LEAST_CONTAINMENT * examined):
        return None
    return shared / examined


def _spans(pointing: StoredColumn, target: StoredColumn) -> bool:
    """References are spread over their key. 1 to 5 fit inside any."""
    reach, extent = pointing.stored.high, target.stored.high
    return reach is not None and extent is not None and reach >= 0.3 * extent and pointing.stored.distinct_values > 1


def _evidence(
    pointing: StoredColumn, target: StoredColumn, containment: float | None, to_key: bool, name: float, near: float
) -> str:
    inner, outer = (f"{each.stored.name} in {each.table.row.name}" for each in (pointing, target))
    values = f"the {plural(pointing.stored.distinct_values, 'distinct value')} of {inner}"
    if containment is None:
        found = f"The sketches cannot tell whether {values} occur as {outer}"
    else:
        about = "" if pointing.sketch.is_complete and target.sketch.is_complete else "About "
        found = f"{about}{percent(round(containment, 2))} of {values} occur as {outer}"
    facts = [found + (", which is a key" if to_key else ""), "the names agree" if name >= 0.8 else "the names differ"]
    if near == 1:
        facts.append("both are in one table" if pointing.table is target.table else "the datasets lie side by side")
    return "; ".join(facts) + "."
