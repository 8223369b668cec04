"""Searches by a question: the index proposes datasets, and their cards are then compared."""

import re
from dataclasses import dataclass
from functools import cached_property

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import ByField, Searcher
from gazetteer.core.models.model_files import can_run
from gazetteer.core.query.tree import AnyOf, Everything, Node, all_of, match_tokens
from gazetteer.data.search.dataset_query import QUALIFIERS, understand
from gazetteer.data.search.facets import count_facets
from gazetteer.data.search.highlights import match_of
from gazetteer.data.search.match_fields import MatchField
from gazetteer.data.search.questions.catalog_meaning import QuestionMeaning
from gazetteer.data.search.questions.glossary_synonyms import synonyms_in
from gazetteer.data.search.questions.question_candidates import rarities, roughly_scored
from gazetteer.data.search.questions.question_ranking import Candidate, examined, factors_of, rank
from gazetteer.data.search.questions.question_terms import QuestionTerm, TermFinder, terms_of
from gazetteer.data.search.relevance import Ranking
from gazetteer.data.search.result_cards import Card, best_hits, cards_of
from gazetteer.data.search.search_models import Explanation, Reason, Result, Results
from gazetteer.data.search.word_variants import path_parts

_FILTER = re.compile(rf'(?<!\S)-?(?:{"|".join(QUALIFIERS)}):(?:"[^"]*"|\([^()]*\)|[^\s"()]+)')
_BY_WORDS, _BY_MEANING, _NEIGHBOURS, _GROUPS = 80, 20, 30, 3
#: The model reads at most this many datasets for one question.
_MOST_UNREAD = 20
#: Weaker than this share of the best, a dataset is not listed.
_LEAST_SHARE = 0.35
#: A dataset with none of the words, nor beside one that has any, must be this near in meaning.
_LEAST_NEARNESS = 0.35


@dataclass(frozen=True)
class Question:
    home: Home
    searcher: Searcher
    viewer: Viewer
    query: str

    @cached_property
    def text(self) -> str:
        return " ".join(_FILTER.sub("", self.query).split())

    @cached_property
    def within(self) -> Node:
        """Its qualifiers hold as in any search."""
        filters = " ".join(_FILTER.findall(self.query))
        if not filters:
            return Everything()
        return Ranking(
            understand(self.home, self.searcher, self.viewer, filters), self.viewer
        ).match

    @cached_property
    def weights(self) -> dict[QuestionTerm, float]:
        terms = terms_of(self.text, synonyms_in(self.home, self.text))
        return dict(zip(terms, rarities(self.searcher, self.viewer, terms), strict=True))

    def ranked(self, *, all_words: bool) -> list[Candidate]:
        if not self.weights:
            return []
        found = self._examined(self._by_words())
        if all_words:
            complete = [each for each in found.values() if len(each.evidence) == len(self.weights)]
            return rank(complete, self.weights)
        meaning = self._meaning()
        if meaning:
            near = all_of([self.within, AnyOf("id", tuple(meaning.nearest(_BY_MEANING)))])
            hits = self.searcher.search(near, ByField("id"), _BY_MEANING, stored="card")
            found |= self._examined([card for card in cards_of(hits) if card.id not in found])
            _add_nearness(meaning, rank(list(found.values()), self.weights))
        leading = rank(list(found.values()), self.weights)
        for group in list(dict.fromkeys(each.group for each in leading))[:_GROUPS]:
            found |= self._examined([card for card in self._all_of(group) if card.id not in found])
        if meaning:
            _add_nearness(meaning, list(found.values()))
        return _worth_listing(rank(list(found.values()), self.weights))

    def _by_words(self) -> list[Card]:
        scored = roughly_scored(self.viewer, self.weights, self.within)
        return cards_of(best_hits(self.searcher, scored, _BY_WORDS))

    def _all_of(self, group: str) -> list[Card]:
        """In a small database or folder, a table that links two others may have none of
        the words.
        """
        inside = all_of([self.within, match_tokens("parts", path_parts(group))])
        if self.searcher.count(inside) > _NEIGHBOURS:
            return []
        return cards_of(self.searcher.search(inside, ByField("id"), _NEIGHBOURS, stored="card"))

    def _examined(self, cards: list[Card]) -> dict[int, Candidate]:
        return {card.id: examined(card, self.viewer, self._finder) for card in cards}

    @cached_property
    def _finder(self) -> TermFinder:
        return TermFinder(list(self.weights))

    def _meaning(self) -> QuestionMeaning | None:
        if not can_run(self.home.settings.meaning_model):
            return None
        size = self.searcher.count(Everything())
        return QuestionMeaning(self.home, self.text, size) if size else None


def answer(
    question: Question, *, all_words: bool, limit: int, offset: int, facets: bool, explain: bool
) -> Results:
    """With `all_words`, only datasets that have them all in some form, such as an abbreviation."""
    ranked = question.ranked(all_words=all_words)
    together = None
    if ranked and not offset and not all_words:
        from gazetteer.data.search.questions.combinations import combination_of

        with question.home.read() as connection:
            together = combination_of(connection, question.viewer, ranked, question.weights)
    if together:
        # The tables of the answer stand together at the top.
        combined = {dataset.id for dataset in together.datasets}
        ranked.sort(key=lambda each: each.card.id not in combined)
    listed = AnyOf("id", tuple(each.card.id for each in ranked))
    return Results(
        query=question.query,
        total=len(ranked),
        results=[_result(each, question, explain) for each in ranked[offset : offset + limit]],
        facets=count_facets(question.searcher, listed) if facets else {},
        is_question=bool(ranked),
        combination=together,
    )


def _add_nearness(meaning: QuestionMeaning, candidates: list[Candidate]) -> None:
    waiting = [each for each in candidates if each.nearness is None]
    unread = [each for each in waiting if not meaning.knows(each.card)][:_MOST_UNREAD]
    chosen = [each for each in waiting if meaning.knows(each.card)] + unread
    for each, nearness in zip(
        chosen, meaning.nearness([each.card for each in chosen]), strict=True
    ):
        each.nearness = nearness


def _worth_listing(ranked: list[Candidate]) -> list[Candidate]:
    telling = {
        each.group for each in ranked if each.evidence or (each.nearness or 0) >= _LEAST_NEARNESS
    }
    listed = [each for each in ranked if each.group in telling]
    return [each for each in listed if each.score >= _LEAST_SHARE * listed[0].score]


def _result(found: Candidate, question: Question, explain: bool) -> Result:
    marked: dict[tuple[MatchField, str], list[str]] = {}
    by_place = sorted(found.evidence.values(), key=lambda each: -each.place.points)
    for each in by_place:
        marked.setdefault((each.place, each.text), []).append(each.token)
    words = ", ".join(
        f"{term.text} in the {each.place.label}" for term, each in found.evidence.items()
    )
    is_near = (found.nearness or 0) >= _LEAST_NEARNESS
    fallback = "its meaning is near" if is_near else "it lies beside datasets that match"
    result = Result(
        **vars(found.card),
        score=round(found.score, 3),
        matches=[match_of(place, text, tokens) for (place, text), tokens in marked.items()],
        missing=[
            term.text
            for term in question.weights
            if term not in found.evidence and term.weight == 1
        ],
        why=words or fallback,
    )
    if explain:
        points, factors = (
            [Reason(reason=reason, value=round(value, 4)) for reason, value in pairs]
            for pairs in (found.points.items(), factors_of(found.card))
        )
        result.explanation = Explanation(points=points, factors=factors)
    return result
