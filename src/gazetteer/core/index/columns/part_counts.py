"""Counts many conditions among the same matches."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gazetteer.core.index.columns.integer_arrays import (
    HALF,
    LOW_HALF,
    Array,
    distinct,
    joined,
    owners,
    paired,
    spans,
)
from gazetteer.core.index.columns.query_plan import HasTerm, MatchPlan
from gazetteer.core.index.columns.segment import Matched
from gazetteer.core.index.columns.term_lookup import TermSet
from gazetteer.core.time_limit import check_time

#: Conditions are counted together if they are this many, and each has about this few matches.
_FEWEST_TOGETHER, _MOST_MATCHES = 6, 2000


def count_parts(matches: Sequence[Matched], parts: Sequence[MatchPlan]) -> list[int]:
    alike: dict[frozenset[str], dict[int, Array]] = defaultdict(dict)
    for place, part in enumerate(parts):
        if isinstance(part, HasTerm):
            alike[part.fields][place] = part.terms.numbers
    batches = [_TermBatch(*each) for each in alike.items() if len(each[1]) >= _FEWEST_TOGETHER]
    counts = np.zeros(len(parts), np.int64)
    for matched in matches:
        check_time()
        single = set(range(len(parts)))
        for batch in batches:
            if batch.is_quicker(matched):
                counts[batch.places] += batch.counts(matched)
                single.difference_update(batch.places)
        for place in single:
            counts[place] += len(parts[place].rows(*matched))
    return list(counts.tolist())


class _TermBatch:
    """Conditions that each ask for any of some terms, in the same fields."""

    def __init__(self, fields: frozenset[str], terms_at: dict[int, Array]) -> None:
        self.places, self._fields = list(terms_at), fields
        askers = owners(np.array([len(terms) for terms in terms_at.values()]))
        uses = np.sort(paired(joined(terms_at.values()), askers))
        numbers, self._firsts, self._sizes = np.unique(
            uses >> HALF, return_index=True, return_counts=True
        )
        self._terms, self._askers = TermSet(numbers), uses & LOW_HALF

    def is_quicker(self, matched: Matched) -> bool:
        segment, rows = matched
        expected = self._terms.extents(segment).total * len(rows) / segment.size
        return expected <= _MOST_MATCHES * len(self.places)

    def counts(self, matched: Matched) -> Array:
        terms, rows = self._terms.pairs(matched.segment, self._fields, matched.rows)
        askers = self._askers[spans(self._firsts[terms], self._sizes[terms])]
        pairs = distinct(paired(askers, rows.repeat(self._sizes[terms])))
        return np.bincount(pairs >> HALF, minlength=len(self.places))
