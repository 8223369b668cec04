"""Finds the matches that repeat another outlet's headline."""

import threading

import polars as pl

from gazetteer.core.errors import InputError
from gazetteer.core.query.tree import And, Node, Not, Range
from gazetteer.core.workers.sandbox import explain
from gazetteer.news.analysis.near_duplicates import possible_copies
from gazetteer.news.analysis.originals import mark_copies
from gazetteer.news.headlines.holdings import having
from gazetteer.news.search.selection import Selection
from gazetteer.news.search.topic_headlines import MAX_ARTICLES

#: More headlines than this are compared in a worker, one request at a time, so that they cannot
#: exhaust the server.
_MANY = 50_000
_WORKER_SECONDS = 300
_one_at_a_time = threading.Lock()


def find_copies(selection: Selection) -> pl.DataFrame:
    """What `mark_copies` gives for the matches."""
    dated = selection.narrowed(Range("day"))
    if dated.total > MAX_ARTICLES:
        raise InputError(
            f"Copies are sought among {MAX_ARTICLES:,} articles at most, and this matches "
            f"{dated.total:,}. "
            "Narrow the query or the period."
        )
    return selection.remembered("copies", lambda: _members(dated))


def _members(dated: Selection) -> pl.DataFrame:
    titled = _read(dated, having("title"), "wording")
    untitled = _read(dated, Not(having("title")), "words")
    candidates = possible_copies(pl.concat([titled, untitled]))
    if candidates.height <= _MANY:
        return mark_copies(candidates)
    with _one_at_a_time:
        task = dated.home.executor("views").submit(mark_copies, candidates, timeout=_WORKER_SECONDS)
        try:
            return task.result()
        except Exception as error:
            raise InputError(
                f"Copies could not be sought. {explain(error)} Narrow the query or the period."
            ) from error


def _read(selection: Selection, part: Node, wording: str) -> pl.DataFrame:
    frame = selection.searcher.read(
        And((selection.matches, part)), ["outlet", "day", "time", "clock", wording]
    )
    return frame.rename({"outlet": "outlet_id", wording: "wording"})
