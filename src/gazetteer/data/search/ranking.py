"""Which datasets match, and the points that each earns. Points are constants, so a rank is the same on any engine."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from gazetteer.core.index.engine import ByField, Searcher
from gazetteer.core.query.tree import And, AnyOf, Node, Or, Phrase, Term, all_of, any_of
from gazetteer.core.viewer import Viewer
from gazetteer.data.search import places
from gazetteer.data.search.language import Asked
from gazetteer.data.search.models import Reason
from gazetteer.data.search.spelling import numbers
from gazetteer.data.search.words import Word, either, worth

#: Far above what words and signals can add up to, so that an exact name is always first.
_EXACT_NAME, _NAME_IN_OTHER_NUMBER = 4000, 1000
_MATCH = 1.0
#: For each word of a run that is a whole name. A whole column stays below a description.
_WHOLE_NAME, _WHOLE_COLUMN, _WHOLE_COLUMN_PER_FURTHER_WORD = 3, 1, 2
_LONGEST_RUN = 5
_WHOLE_NAMES, _WHOLE_COLUMNS = str(places.NAME.whole), str(places.COLUMNS.whole)


class Award(NamedTuple):
    reason: str
    points: float
    condition: Node


#: Awards of which a dataset gets only the first that it qualifies for. The best stands first.
Contest: TypeAlias = list[Award]


def matching(asked: Asked, viewer: Viewer, *, relaxed: bool = False) -> Node:
    """With `relaxed`, one of the keywords may be missing."""
    found = [word.anywhere(viewer) for word in asked.required()]
    if relaxed:
        keywords = any_of(all_of(found[:left_out] + found[left_out + 1 :]) for left_out in range(len(found)))
    elif len(found) > 1:
        keywords = Or((all_of(found), _run_is(_WHOLE_NAMES, asked.keywords())))
    else:
        keywords = all_of(found)
    return all_of([keywords, asked.tree(lambda word: word.anywhere(viewer), asked.besides_keywords())])


def contests(asked: Asked, viewer: Viewer) -> list[Contest]:
    keywords, words = asked.keywords(), asked.meaningful()
    return [
        *_exact_name(keywords),
        *(_best_place(word, viewer) for word in words),
        *(_side_by_side(first, second) for first, second in pairwise(keywords)),
        *(_whole(run) for run in _runs(keywords)),
        *(_whole([word]) for word in words if word not in keywords),
    ]


def scored(match: Node, awards: list[Contest]) -> Node:
    best = (Or(tuple(worth(award.condition, award.points) for award in contest), best_only=True) for contest in awards)
    return And((worth(match, _MATCH),), optional=tuple(best))


def points_of(searcher: Searcher, awards: list[Contest], ids: list[int]) -> dict[int, list[Reason]]:
    """Asks the engine about each award by itself, so the explanation cannot differ from the ranking."""
    earned = {dataset_id: [Reason(reason="it matches", value=_MATCH)] for dataset_id in ids}
    for contest in awards:
        waiting = set(ids)
        for award in contest:
            among = And((AnyOf("id", tuple(waiting)), award.condition))
            for winner in searcher.search(among, ByField("id"), len(waiting)).ids if waiting else ():
                earned[winner].append(Reason(reason=award.reason, value=award.points))
                waiting.remove(winner)
    return earned


def _exact_name(keywords: list[Word]) -> Iterator[Contest]:
    if keywords:
        yield [
            Award("its exact name", _EXACT_NAME, Term(_WHOLE_NAMES, "".join(word.joined for word in keywords))),
            Award("its name, but for the plural", _NAME_IN_OTHER_NUMBER, _run_is(_WHOLE_NAMES, keywords)),
        ]


def _best_place(word: Word, viewer: Viewer) -> Contest:
    return [
        Award(f"'{word.text}' in the {place.label}", place.points, either([word.in_place(place, viewer)]))
        for place in word.places
    ]


def _side_by_side(first: Word, second: Word) -> Contest:
    pairs = [(first.pieces[-1], following) for following in numbers(second.pieces[0])]
    return [
        Award(
            f"'{first.text} {second.text}' side by side in the {place.label}",
            place.points / 2,
            any_of(Phrase(place.field, pair) for pair in pairs),
        )
        for place in places.PLACES
        if place.rewards_pairs
    ]


def _whole(run: list[Word]) -> Contest:
    text = " ".join(word.text for word in run)
    column_points = _WHOLE_COLUMN + _WHOLE_COLUMN_PER_FURTHER_WORD * (len(run) - 1)
    name = Award(f"'{text}' is the whole name", _WHOLE_NAME * len(run), _run_is(_WHOLE_NAMES, run))
    column = Award(f"'{text}' is a whole column name", column_points, _run_is(_WHOLE_COLUMNS, run))
    return [column] if run[0].only == places.COLUMNS else [name] if run[0].only else [name, column]


def _runs(words: list[Word]) -> Iterator[list[Word]]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_RUN, len(words)) + 1):
            yield words[start:end]


def _run_is(field: str, run: list[Word]) -> Node:
    start = "".join(word.joined for word in run[:-1]) + "".join(run[-1].pieces[:-1])
    return any_of(Term(field, start + last) for last in numbers(run[-1].pieces[-1]))
