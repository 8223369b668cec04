"""The words that set a topic apart: from the rest of coverage, from another period, or from other
outlets.
"""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from gazetteer.core.base_model import Model
from gazetteer.core.home import Home
from gazetteer.core.text.formatting import percent, plural
from gazetteer.core.text.terminal import table
from gazetteer.news.analysis.log_odds import SIGNIFICANT, log_odds_score
from gazetteer.news.results.view_declaration import Limit, NewsView
from gazetteer.news.results.view_result import Sheet, ViewResult, check_page, sheet_of
from gazetteer.news.results.word_counts import counts_of, unasked_words
from gazetteer.news.results.word_lists import WordGroup, group_counts, grouped, unabsorbed
from gazetteer.news.search.controls import Search, as_search
from gazetteer.news.search.execute import select
from gazetteer.news.search.other_side import other_side
from gazetteer.news.search.query_compiler import both
from gazetteer.news.search.selection import share

Against = Annotated[
    str, Field(description="Such as date:2019 or country:FR. Default: the rest of coverage.")
]
_CANDIDATES = 1000
_SPARE = 50


class DistinctiveWord(Model):
    word: str
    spelling: str
    count: int
    share: float
    other_count: int
    other_share: float
    #: The log-odds ratio in standard deviations. It is negative for a word of the other side.
    score: float
    #: As for a frequent word.
    forms: list[str] = []
    query: str = ""


class DistinctiveWords(ViewResult):
    against: str
    #: What was added to the query, if anything, so that no article is on both sides.
    within: str
    total: int
    other_total: int
    words: list[DistinctiveWord]
    #: Those that set the other side apart. Empty against the rest of coverage.
    other_words: list[DistinctiveWord]

    def sheet(self) -> Sheet:
        columns = "word spelling count share other_count other_share score"
        return sheet_of([*self.words, *self.other_words], columns)


def distinctive_words(
    home: Home, search: Search | str, *, against: Against = "", limit: Limit = 30
) -> DistinctiveWords:
    """List the words that set a topic apart from the rest of coverage, another period or other
    outlets.
    """
    check_page(limit)
    search, within = as_search(search), ""
    theirs = other_side(home, search, against)
    if against.strip() and not theirs.total:
        # The other side lies wholly inside the matches, as one year does in all years: it is taken
        # out of them.
        within = f"-({against})"
        search = replace(search, within=both(search.within, within))
        theirs = other_side(home, search, against)
    ours = select(home, search)
    words = unasked_words(ours, _CANDIDATES)
    other_words = unasked_words(theirs, _CANDIDATES) if against.strip() else {}
    counts = words | counts_of(ours, other_words.keys() - words.keys())
    other_counts = other_words | counts_of(theirs, words.keys() - other_words.keys())
    scores = {
        word: log_odds_score(counts[word], ours.total, other_counts[word], theirs.total)
        for word in other_counts
    }
    ranked = sorted(
        (word for word in scores if abs(scores[word]) >= SIGNIFICANT),
        key=lambda w: (-abs(scores[w]), w),
    )
    described = []
    for side, sign in ((ours, 1), (theirs, -1))[: 1 + bool(other_words)]:
        leading = [word for word in ranked if scores[word] * sign > 0][: 2 * limit + _SPARE]
        groups = grouped(side, sorted(leading, key=lambda word: -counts[word] - other_counts[word]))
        here, there = group_counts(ours, groups, counts), group_counts(theirs, groups, other_counts)
        described += [
            _described(group, here[group], ours.total, there[group], theirs.total)
            for group in unabsorbed(here if side is ours else there)
        ]
    described = [word for word in described if abs(word.score) >= SIGNIFICANT]
    described.sort(key=lambda word: (-abs(word.score), word.word))
    return DistinctiveWords(
        against=against.strip(),
        within=within,
        total=ours.total,
        other_total=theirs.total,
        words=[word for word in described if word.score > 0][:limit],
        other_words=[word for word in described if word.score < 0 and other_words][:limit],
    )


def _described(
    group: WordGroup, count: int, total: int, other_count: int, other_total: int
) -> DistinctiveWord:
    return DistinctiveWord(
        word=group.forms[0],
        spelling=group.spelling,
        count=count,
        share=share(count, total),
        other_count=other_count,
        other_share=share(other_count, other_total),
        score=log_odds_score(count, total, other_count, other_total),
        forms=list(group.forms),
        query=group.query,
    )


def _describe(found: DistinctiveWords) -> str:
    rows = []
    for word in (*found.words, *found.other_words):
        here, there = (
            (word.count, percent(word.share)),
            (word.other_count, percent(word.other_share)),
        )
        rows.append((word.spelling, *here, *there, round(word.score, 1)))
    listed = (
        table(["word", "here", "share", "there", "share", "score"], rows)
        if rows
        else "No word sets them apart."
    )
    other = found.against or "the rest of coverage"
    return f"{listed}\n\n{plural(found.total, 'article')} against {found.other_total:,} ({other})."


VIEW = NewsView("distinctive-words", distinctive_words, _describe)
