"""The headlines of a topic, for a model or a classifier to read."""

from typing import TYPE_CHECKING

from gazetteer.core.errors import InputError
from gazetteer.news.search.all_matches import frames_of
from gazetteer.news.search.selection import Selection

if TYPE_CHECKING:
    import polars as pl

MAX_ARTICLES = 500_000


def check_size(
    topic: Selection, what: str, advice: str = "Narrow the query or the period."
) -> None:
    if topic.total > MAX_ARTICLES:
        raise InputError(
            f"{what} is sought among {MAX_ARTICLES:,} articles at most, and here are "
            f"{topic.total:,}. {advice}"
        )


def headlines_of(topic: Selection) -> "pl.DataFrame":
    """What `headline_frame` gives for the matches, by id."""
    import polars as pl

    from gazetteer.news.index.article_frames import headline_frame

    nothing = pl.DataFrame(schema={"id": pl.Int64, "headline": pl.String})
    return pl.concat([nothing, *frames_of(topic, headline_frame)]).sort("id")
