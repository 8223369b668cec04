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

#: Fewer conditions are quicker one by one.
_WORTH_A_BATCH = 6


def count_parts(matches: Sequence[Matched], parts: Sequence[MatchPlan]) -> list[int]:
    counts = np.zeros(len(parts), np.int64)
    alike: dict[frozenset[str], dict[int, Array]] = defaultdict(dict)
    for place, part in enumerate(parts):
        if isinstance(part, HasTerm):
            alike[part.fields][place] = part.terms.numbers
    single = set(range(len(parts)))
    for fields, terms_at in alike.items():
        if len(terms_at) >= _WORTH_A_BATCH:
            counts[list(terms_at)] = _count_together(matches, list(terms_at.values()), fields)
            single -= terms_at.keys()
    for segment, rows in matches:
        check_time()
        for place in single:
            counts[place] += len(parts[place].rows(segment, rows))
    return list(counts.tolist())


def _count_together(
    matches: Sequence[Matched], term_sets: list[Array], fields: frozenset[str]
) -> Array:
    """How many rows have a term of each set."""
    uses = np.sort(paired(joined(term_sets), owners(np.array(list(map(len, term_sets))))))
    numbers, firsts, sizes = np.unique(uses >> HALF, return_index=True, return_counts=True)
    terms, counts = TermSet(numbers), np.zeros(len(term_sets), np.int64)
    for segment, among in matches:
        check_time()
        places, rows = terms.pairs(segment, fields, among)
        sets = uses[spans(firsts[places], sizes[places])] & LOW_HALF
        pairs = distinct(paired(sets, np.repeat(rows, sizes[places])))
        counts += np.bincount(pairs >> HALF, minlength=len(counts))
    return counts
