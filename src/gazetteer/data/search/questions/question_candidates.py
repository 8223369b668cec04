"""Asks the index for the datasets that have some of a question's words, and for
their neighbours.
"""

from math import log

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.index.engine_protocol import Searcher
from gazetteer.core.query.tree import AnyOf, Everything, Node, Or, Prefix, all_of, any_of
from gazetteer.data.search import match_fields
from gazetteer.data.search.match_fields import MatchField
from gazetteer.data.search.query_words import permitted, worth
from gazetteer.data.search.questions.question_terms import QuestionTerm

#: What a word counts for in each place.
PLACES = {
    match_fields.NAME: 1.0,
    match_fields.TAGS: 0.7,
    match_fields.DESCRIPTION: 0.65,
    match_fields.COLUMNS: 0.6,
    match_fields.NOTES: 0.5,
    match_fields.CONTENT: 0.5,
    match_fields.MEMBERS: 0.4,
    match_fields.ENTITIES: 0.35,
    match_fields.QUERIES: 0.35,
    match_fields.PATH: 0.3,
}
_IDENTIFIERS = (match_fields.NAME, match_fields.COLUMNS)
_SHORTEST_PREFIX = 5
_SURE = 0.65


def rarities(searcher: Searcher, viewer: Viewer, terms: list[QuestionTerm]) -> list[float]:
    """Each term's weight, by how few datasets have it where this viewer may look."""
    anywhere = [
        Or(tuple(_found(term, place, viewer, sure=True) for place in PLACES)) for term in terms
    ]
    total, *counts = searcher.count_each(Everything(), [Everything(), *anywhere])
    return [
        term.weight * log(1 + (total + 10) / (count + 1))
        for term, count in zip(terms, counts, strict=True)
    ]


def roughly_scored(viewer: Viewer, weights: dict[QuestionTerm, float], within: Node) -> Node:
    by_term = []
    for term, weight in weights.items():
        places = [
            worth(_found(term, place, viewer, sure=True), weight * share)
            for place, share in PLACES.items()
        ]
        loosely = [_found(term, place, viewer, sure=False) for place in _IDENTIFIERS]
        if term.weight == 1 and len(term.stem) >= _SHORTEST_PREFIX:
            # An engine takes long over a prefix, so it is sought only where words run together.
            for place in _IDENTIFIERS:
                loosely += [Prefix(field, term.stem) for field in place.token_fields]
        places.append(worth(Or(tuple(loosely)), 0.4 * weight))
        by_term.append(Or(tuple(places), best_only=True))
    return all_of([Or(tuple(by_term)), *([] if within == Everything() else [worth(within, 0)])])


def _found(term: QuestionTerm, place: MatchField, viewer: Viewer, *, sure: bool) -> Node:
    forms = tuple(form for form, strength in term.forms.items() if (strength >= _SURE) == sure)
    return permitted(any_of(AnyOf(field, forms) for field in place.token_fields), place, viewer)
