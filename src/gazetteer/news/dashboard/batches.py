"""Every match, however many, a batch at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gazetteer.core.database import among
from gazetteer.core.index.counting import Histogram
from gazetteer.core.index.engine import ByField
from gazetteer.core.query.tree import Everything, Node, Range, all_of
from gazetteer.news.dashboard.language import UNDATED
from gazetteer.news.dashboard.selection import Selection
from gazetteer.news.tables import articles

if TYPE_CHECKING:
    import polars as pl

_BATCH = 100_000


def article_frames(selection: Selection) -> Iterator["pl.DataFrame"]:
    """By day and then time. Undated ones come last."""
    from gazetteer.news.article_frames import article_frame

    for ids in _id_batches(selection):
        with selection.home.read() as connection:
            frame = article_frame(connection, among(connection, articles.c.id, ids))
        yield frame.sort("day", "time", "id")


def _id_batches(selection: Selection) -> Iterator[list[int]]:
    for part in (*_runs_of_days(selection), UNDATED):
        rest: Node = Everything()
        while True:
            query = all_of([selection.matches, part, rest])
            hits = selection.searcher.search(query, ByField("id", descending=False), _BATCH)
            if hits.ids:
                yield hits.ids
            if hits.total == len(hits.ids):
                break
            rest = Range("id", hits.ids[-1] + 1)


def _runs_of_days(selection: Selection) -> list[Node]:
    runs: list[Node] = []
    first, size = None, 0
    for day in selection.count_by(Histogram("day")):
        if size and size + day.total > _BATCH:
            runs.append(Range("day", first, day.key - 1))
            first, size = day.key, 0
        size += day.total
    return [*runs, Range("day", first)]
