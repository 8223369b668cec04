"""Searches the catalog."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import partial

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.errors import InputError, QueryError
from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import ByField, Hits
from gazetteer.core.query.query_parser import MAX_LENGTH
from gazetteer.data.search.dataset_index import open_datasets
from gazetteer.data.search.dataset_query import understand
from gazetteer.data.search.facets import Facets, count_facets
from gazetteer.data.search.member_names import find_members
from gazetteer.data.search.questions.question_terms import is_a_question
from gazetteer.data.search.relevance import Ranking
from gazetteer.data.search.result_cards import best_hits, results_of
from gazetteer.data.search.search_models import Results
from gazetteer.data.search.typos import complete_all, correct

MAX_DEPTH = 10_000
#: With fewer words, leaving one out asks another question; with more, it costs too much.
_RELAXABLE = range(3, 9)
# The engines release the GIL, so facets are counted while the results are ranked and marked.
_COUNTERS = ThreadPoolExecutor(thread_name_prefix="facets")


def search_datasets(
    home: Home,
    query: str = "",
    *,
    viewer: Viewer,
    limit: int = 20,
    offset: int = 0,
    facets: bool = True,
    explain: bool = False,
    forgive: bool = True,
) -> Results:
    """The best matches first.

    If there are none, `forgive` completes and corrects words, then lets one be missing, and then
    reads the query as a question.
    """
    if limit < 0 or offset < 0 or limit + offset > MAX_DEPTH:
        raise InputError(
            f"A search reaches results 1 to {MAX_DEPTH:,} only. "
            "Narrow the query, or use `data list`."
        )
    searcher = open_datasets(home)
    is_question = forgive and is_a_question(query)
    page = {"limit": limit, "offset": offset}

    def as_question(*, all_words: bool = False) -> Results:
        from gazetteer.data.search.questions.answer_question import Question, answer

        question = Question(home, searcher, viewer, query)
        return answer(question, all_words=all_words, facets=facets, explain=explain, **page)

    try:
        asked = understand(home, searcher, viewer, query)
    except QueryError:
        # A question's brackets and quotes need not pair up.
        if not is_question or len(query) > MAX_LENGTH:
            raise
        return as_question()
    if is_question and not searcher.count(Ranking(asked, viewer).match):
        return as_question()

    is_plain = asked.is_plain()

    def attempt(*, relaxed: bool = False) -> tuple[Ranking, Hits, Future[Facets] | None]:
        ranking = Ranking(asked, viewer, relaxed=relaxed)
        count = partial(copy_context().run, count_facets, searcher, ranking.match)
        counting = _COUNTERS.submit(count) if facets else None
        return ranking, best_hits(searcher, ranking.scored(), limit, offset), counting

    ranking, hits, counting = attempt()
    if not hits.total and find_members(home, asked):
        ranking, hits, counting = attempt()
    corrections = correct(searcher, viewer, asked) if forgive and not hits.total else {}
    if corrections:
        ranking, hits, counting = attempt()
    if forgive and not hits.total and len(asked.required()) > 1:
        shortened = replace(asked)
        completions = complete_all(shortened)
        if completions and searcher.count(Ranking(shortened, viewer).match):
            asked, corrections = shortened, completions | corrections
            ranking, hits, counting = attempt()
    relaxed = forgive and not hits.total and len(set(asked.required())) in _RELAXABLE
    if relaxed:
        ranking, hits, counting = attempt(relaxed=True)
    if forgive and not hits.total and is_plain:
        return as_question(all_words=len(asked.required()) < min(_RELAXABLE))
    points = ranking.points_of(searcher, hits.ids) if explain else None
    return Results(
        query=query,
        total=hits.total,
        results=results_of(viewer, asked, hits, relaxed=relaxed, points=points),
        facets=counting.result() if counting else {},
        corrections=corrections if hits.total else {},
        relaxed=relaxed and hits.total > 0,
    )


def matching_ids(home: Home, query: str, *, viewer: Viewer, limit: int = MAX_DEPTH) -> list[int]:
    """Exactly what a saved search selects: nothing is corrected or let go."""
    searcher = open_datasets(home)
    asked = understand(home, searcher, viewer, query)
    return searcher.search(Ranking(asked, viewer).match, ByField("weight"), limit).ids
