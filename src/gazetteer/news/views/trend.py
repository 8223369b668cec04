"""When a topic was covered, by whom, and in which words."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from math import ceil
from typing import Annotated

from pydantic import Field

from gazetteer.core.home import Home
from gazetteer.core.text.formatting import percent
from gazetteer.core.text.terminal import table
from gazetteer.news.results.match_report import (
    MatchReport,
    match_report,
    report_lines,
)
from gazetteer.news.results.outlet_shares import OutletCount, outlet_shares, outlet_table
from gazetteer.news.results.timeline import BY_DAY, Timeline, timeline_of
from gazetteer.news.results.view_declaration import By, Limit, NewsView
from gazetteer.news.results.view_result import check_page
from gazetteer.news.results.word_counts import WordCount
from gazetteer.news.results.word_lists import candidate_counts, sampled_headlines, word_list
from gazetteer.news.search.controls import Search, Unit, as_search
from gazetteer.news.search.execute import select
from gazetteer.news.search.periods import Periods
from gazetteer.news.search.selection import Selection

_SHOWN_OUTLETS, _SHOWN, _BAR_WIDTH = 15, 30, 40


class Trend(MatchReport, Timeline):
    outlets: list[OutletCount]
    words: list[WordCount]


def trend(
    home: Home,
    search: Search | str,
    *,
    by: By = None,
    words: Annotated[Limit, Field(description="How many words to count; 0 is fastest.")] = 200,
) -> Trend:
    """Show when a topic was covered, by whom, and in which words."""
    return trend_of(select(home, search), as_search(search), by, words)


def trend_of(
    selection: Selection,
    search: Search,
    by: Unit | None,
    words: int,
    periods: Periods | None = None,
) -> Trend:
    check_page(words)
    with ThreadPoolExecutor(2) as beside:
        if words and selection.total:
            # These may wait for the disk, while counting the words keeps the cores busy.
            sampling = beside.submit(copy_context().run, sampled_headlines, selection)
            candidate_counts(selection, words)
            sampling.result()
        top = beside.submit(copy_context().run, word_list, selection, words)
        report = beside.submit(copy_context().run, match_report, selection, search)
        counted = selection.searcher.aggregate(
            selection.matches, {"days": BY_DAY, "outlets": selection.by_outlet}
        )
        total = sum(outlet.total for outlet in counted["outlets"])
        periods = periods or selection.periods(by, [day.key for day in counted["days"]])
        return Trend.model_construct(
            **dict(timeline_of(selection, search, total, counted["days"], periods)),
            outlets=outlet_shares(selection, counted["outlets"]),
            **dict(report.result()),
            words=top.result(),
        )


def _describe(found: Trend) -> str:
    if not found.total:
        return "\n".join([found.summary(), *report_lines(found)])
    highest = max((point.count for point in found.timeline), default=0) or 1
    rows = [
        (
            point.date,
            point.count,
            percent(point.share),
            "█" * ceil(_BAR_WIDTH * point.count / highest),
        )
        for point in found.timeline
    ]
    parts = [
        table([found.by, "count", "share", ""], rows),
        outlet_table(found.outlets[:_SHOWN_OUTLETS]),
    ]
    if found.words:
        parts.append(
            "Words: "
            + ", ".join(f"{word.spelling} ({word.count:,})" for word in found.words[:_SHOWN])
        )
    return "\n\n".join([*parts, *report_lines(found), found.summary()])


def _shorten(found: Trend) -> Trend:
    return found.model_copy(
        update={"outlets": found.outlets[:_SHOWN], "words": found.words[:_SHOWN]}
    )


VIEW = NewsView("trend", trend, _describe, shorten=_shorten)
