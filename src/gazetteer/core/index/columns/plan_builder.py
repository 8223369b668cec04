"""Turns the query tree into a plan. Each word is looked up once, for all fields and segments."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from math import inf

import numpy as np

from gazetteer.core.index.columns.field_layout import FieldLayout
from gazetteer.core.index.columns.integer_arrays import Array, distinct, joined
from gazetteer.core.index.columns.phrase_plans import FollowedBy, InRow
from gazetteer.core.index.columns.query_plan import (
    AllOf,
    HasTerm,
    HasValue,
    MatchPlan,
    NoneOf,
    OneOf,
)
from gazetteer.core.index.columns.term_dictionary import NO_TERM, TermDictionary
from gazetteer.core.index.columns.term_lookup import TermSet
from gazetteer.core.query import tree

_NOTHING = OneOf(())
_INTEGERS = range(-(2**62), 2**62)


class Planner:
    def __init__(self, layout: FieldLayout, dictionary: TermDictionary) -> None:
        self._layout = layout
        self._number, self._starting = dictionary.number, cache(dictionary.starting)
        self._like, self._similar = cache(dictionary.like), cache(dictionary.similar)
        self._known: dict[bytes, TermSet] = {}

    def plan(self, node: tree.Node) -> MatchPlan:
        match node:
            case tree.Everything():
                return AllOf(())
            case tree.And(parts):
                return _all_of(map(self.plan, parts))
            case tree.Or(parts):
                return self._one_of(map(self.plan, parts))
            case tree.Not(part):
                excluded = self.plan(part)
                if isinstance(excluded, HasValue):
                    return replace(excluded, is_negated=not excluded.is_negated)
                return AllOf(()) if excluded is _NOTHING else NoneOf(excluded)
            case tree.Scored(part):
                return self.plan(part)
            case tree.Phrase(field, tokens, prefix):
                last = self._starting(tokens[-1]) if prefix else self._numbers(tokens[-1:])
                slots = [*(self._numbers([token]) for token in tokens[:-1]), last]
                return InRow(field, tuple(map(self._terms, slots)))
            case tree.Row(field, slots_of_row, slop):
                return self._in_row(field, slots_of_row, slop)
            case tree.Near(field, first, second, gap):
                return FollowedBy(self._in_row(field, first), self._in_row(field, second), gap)
            case tree.Range(field, low, high):
                return HasValue(field, -inf if low is None else low, inf if high is None else high)
            case _:
                return self._leaf(node)

    def _leaf(
        self, node: tree.Term | tree.AnyOf | tree.Prefix | tree.Wildcard | tree.Fuzzy
    ) -> MatchPlan:
        match node:
            case tree.Term(field, value):
                return self._leaf(tree.AnyOf(field, (value,)))
            case tree.AnyOf(field, values) if not self._layout.is_text(field):
                possible = [value for value in map(int, values) if value in _INTEGERS]
                return HasValue(field, values=distinct(np.array(possible, np.int64)))
            case tree.AnyOf(_, values):
                found = self._numbers(map(str, values))
            case tree.Prefix(_, start):
                found = self._starting(start)
            case tree.Wildcard(_, patterns):
                found = joined(map(self._like, patterns))
            case tree.Fuzzy(_, token, edits):
                found = self._similar(token, edits)
        terms = self._terms(found)
        if not len(terms.numbers):
            return _NOTHING
        if node.field in self._layout.tokenised:
            return HasTerm(terms, frozenset([node.field]))
        return HasValue(node.field, values=terms.numbers.astype(np.int64))

    def _numbers(self, terms: Iterable[str]) -> Array:
        return np.array([self._number(term) for term in terms], np.int64)

    def _in_row(self, field: str, slots: Iterable[tree.Slot], slop: int = 0) -> InRow:
        return InRow(
            field, tuple(self._terms(joined(map(self._like, slot))) for slot in slots), slop
        )

    def _terms(self, found: Array) -> TermSet:
        """Equal sets are one object, which finds them once in each segment."""
        numbers = found.astype(np.int64, copy=False)
        key = numbers.tobytes()
        if key not in self._known:
            self._known[key] = TermSet(distinct(numbers[numbers != NO_TERM]))
        return self._known[key]

    def _one_of(self, plans: Iterable[MatchPlan]) -> MatchPlan:
        """The same terms in several fields are one look-up, and so are terms in the same fields."""
        parts: list[MatchPlan] = []
        fields_of: dict[TermSet, frozenset[str]] = defaultdict(frozenset)
        for part in _flattened(plans, OneOf):
            if isinstance(part, HasTerm):
                fields_of[part.terms] |= part.fields
            else:
                parts.append(part)
        terms_in = defaultdict(list)
        for terms, fields in fields_of.items():
            terms_in[fields].append(terms.numbers)
        parts += [HasTerm(self._terms(joined(sets)), fields) for fields, sets in terms_in.items()]
        return _NOTHING if not parts else parts[0] if len(parts) == 1 else OneOf(tuple(parts))


def _all_of(plans: Iterable[MatchPlan]) -> MatchPlan:
    parts = list(_flattened(plans, AllOf))
    if _NOTHING in parts:
        return _NOTHING
    return parts[0] if len(parts) == 1 else AllOf(tuple(parts))


def _flattened(plans: Iterable[MatchPlan], kind: type[AllOf] | type[OneOf]) -> Iterator[MatchPlan]:
    for plan in plans:
        if isinstance(plan, kind):
            yield from plan.parts
        else:
            yield plan
