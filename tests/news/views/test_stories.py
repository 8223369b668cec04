"""Peaks, storylines, copies, distinctive words and rising words."""

import random
from datetime import UTC, date, datetime, timedelta
from itertools import permutations

import polars as pl
import pytest

from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.news.analysis import near_duplicates
from gazetteer.news.analysis.bursts import find_bursts
from gazetteer.news.results.examples import as_phrases
from gazetteer.news.search import copy_filter
from gazetteer.news.search.controls import Search
from gazetteer.news.views import storylines as storylines_module
from gazetteer.news.views.articles import find_articles
from gazetteer.news.views.copies import copies
from gazetteer.news.views.distinctive_words import distinctive_words
from gazetteer.news.views.peaks import peaks
from gazetteer.news.views.rising import rising
from gazetteer.news.views.storylines import storylines
from gazetteer.news.views.trend import trend
from tests.support.newsroom import load
from tests.support.planted import (
    BRANCHING,
    BURSTING,
    COPIED,
    plant,
    score_bursts,
    score_copies,
    score_storylines,
)


@pytest.fixture(scope="module")
def sown(tmp_path_factory):
    with Home(tmp_path_factory.mktemp("planted"), workers=1) as home:
        yield home, plant(home)


def numbered(rows):
    """(outlet, published, title) as rows to load."""
    return [
        (f"https://{outlet}.example/{10_000_000 + n}", str(when), title)
        for n, (outlet, when, title) in enumerate(rows)
    ]


@pytest.mark.parametrize("scorer", [score_bursts, score_storylines, score_copies])
def test_what_was_planted_is_recovered(sown, scorer):
    score = scorer(*sown)
    assert score.precision >= 0.85 and score.recall >= 0.85, score


def test_a_peak_is_labelled_with_its_own_word_and_counts_its_articles(sown):
    home, _ = sown
    found = peaks(home, BURSTING, limit=4).peaks
    for peak in found:
        assert peak.words[0].startswith("river") and peak.words[0] in peak.article.headline
        assert (
            peak.count
            == trend(
                home, Search(BURSTING, since=peak.first_day, until=peak.last_day), words=0
            ).total
        )
    assert peaks(home, Search(BURSTING, within=f"date:{found[1].date}")).peaks == [found[1]]


def test_a_topic_that_ran_on_one_day_only_has_a_peak(home):
    days = [date(2024, 1, 1) + timedelta(days=n) for n in range(60)]
    load(
        home,
        numbered(
            [("a", day, "Council meets") for day in days] + [("a", days[40], "Volcano erupts")] * 12
        ),
    )
    assert [(peak.date, peak.count, peak.words) for peak in peaks(home, "volcano").peaks] == [
        ("2024-02-10", 12, ["erupts"])
    ]


def test_noise_and_a_growing_crawl_make_no_burst():
    chance = random.Random(1)
    totals = [
        round((100 if day < 200 else 500) * (0.4 if day % 7 > 4 else 1)) for day in range(400)
    ]
    counts = [sum(chance.random() < 0.1 for _ in range(total)) for total in totals]
    assert find_bursts(counts, totals, 28) == []


def test_a_burst_ends_where_its_flanks_do():
    counts = [10] * 30 + [30, 100, 400, 250, 60, 30] + [10] * 10
    assert [burst[:3] for burst in find_bursts(counts, [count + 1000 for count in counts], 28)] == [
        (32, 32, 33)
    ]


def test_storylines_from_a_sample_say_so_and_are_still_counted_exactly(sown, monkeypatch):
    monkeypatch.setattr(storylines_module, "SAMPLE_SIZE", 700)
    home, _ = sown
    found = storylines(home, BRANCHING, by="month")
    assert found.is_sampled and found.sample == 700 < found.total and len(found.storylines) >= 3
    for line in found.storylines:
        own = trend(home, Search(BRANCHING, within=line.query), by="month", words=0)
        assert (line.count, line.outlets) == (own.total, own.outlets)
        assert [count for count in line.counts if count] == [
            point.count for point in own.timeline if point.count
        ]


def test_random_words_make_no_storyline(sown):
    assert storylines(sown[0], f"-{BURSTING} -{BRANCHING} -{COPIED}").storylines == []


def test_a_pair_of_words_is_a_storyline_only_with_a_course_of_its_own(home):
    days = [date(2024, 1, 1) + timedelta(days=n) for n in range(120)]
    rows = [
        ("a", day, f"Flood item{n}x" + " talks stall" * (n % 4 == 0)) for n, day in enumerate(days)
    ]
    load(home, numbered(rows + [("a", day, "Flood dam bursts") for day in days[50:60]] * 2))
    assert [(line.label, line.count) for line in storylines(home, "flood").storylines] == [
        ("dam bursts", 20)
    ]


def test_words_that_stand_side_by_side_become_a_phrase():
    headlines = [
        ["fridays", "for", "future", "strike"],
        ["strike", "by", "fridays", "for", "future"],
    ] * 2
    spellings = {"fridays": "Fridays", "for": "for", "future": "Future", "strike": "strike"}
    assert as_phrases(["future", "strike", "for", "fridays"], headlines, spellings) == [
        "Fridays for Future",
        "strike",
    ]


def test_counts_without_copies_agree_across_views(sown):
    home, _ = sown
    found, without = (
        copies(home, COPIED, by="week"),
        trend(home, Search(COPIED, no_copies=True), by="week", words=0),
    )
    assert found.without_copies == without.total == found.total - found.copies < found.total
    assert [point.without_copies for point in found.timeline] == [
        point.count for point in without.timeline
    ]
    spring = Search(COPIED, within="date:2023-03..2023-05", no_copies=True)
    assert copies(home, spring).without_copies == find_articles(home, spring).total


def test_who_was_first_is_only_claimed_when_the_dates_show_it(home):
    ruling, harvest, daily = (
        "Court overturns the harbour dredging ban",
        "Frost ruins a third of the apple harvest",
        "Your daily news briefing",
    )
    rows = [
        ("b", "2024-03-01T10:00:00+00:00", ruling),
        ("a", "2024-03-01T17:00:00+09:00", f"{ruling.upper()}!"),
        ("c", "2024-03-02T08:00:00+00:00", f"Breaking: {ruling}"),
        ("a", "2024-04-01T06:00:00+00:00", harvest),
        ("b", "2024-04-01", harvest),
        *(("a", f"2024-05-0{day}", daily) for day in range(1, 9)),
        ("a", "2024-06-01", "Live updates"),
        ("b", "2024-06-01", "Live updates"),
    ]
    load(home, numbered(rows))
    found = copies(home, "")
    assert [
        (group.outlets, group.first_outlet, group.first_is_certain) for group in found.groups
    ] == [
        (3, "a.example", True),
        (2, "a.example", False),
    ]
    assert (found.total, found.without_copies) == (15, 12)


def test_too_many_articles_for_copies_are_refused(sown, monkeypatch):
    monkeypatch.setattr(copy_filter, "MAX_ARTICLES", 100)
    with pytest.raises(InputError, match="Narrow the query"):
        copies(sown[0], BURSTING)


def test_distinctive_words_against_the_rest_a_period_and_other_outlets(home):
    rows = [
        ("a", "2022-06-01", "Flood minister sandbags"),
        ("b", "2023-06-01", "Flood minister insurers"),
    ] * 40
    load(home, numbered(rows + [("a", "2023-06-01", "Budget minister")] * 100))

    def sides(search, against):
        found = distinctive_words(home, search, against=against)
        return (
            [word.word for word in found.words],
            [word.word for word in found.other_words],
            found.total,
            found.other_total,
        )

    assert sides("flood", "") == (["insurers", "sandbags"], [], 80, 100)
    for search in ("flood", "flood date:2023", Search("flood", since="2023")):
        assert sides(search, "date:2022") == (["insurers"], ["sandbags"], 40, 40)
    assert sides("flood outlet:a.example", "outlet:b.example") == (
        ["sandbags"],
        ["insurers"],
        40,
        40,
    )
    assert sides("outlet:b.example", "")[2:] == (40, 140)


def test_rising_words_are_those_of_a_story_and_not_of_a_new_outlet(home):
    today = datetime.now(UTC).date()
    rows = [
        (outlet, today - timedelta(days=ago), "Council debates budget")
        for outlet in "abcd"
        for ago in range(35)
    ] * 12
    rows += [(outlet, today, "Mount Etna erupts") for outlet in "abc"] * 5
    rows += [("new", today, "Crossword puzzle answers")] * 50 + [
        ("a", today, "Sponsored mattress offers")
    ] * 20
    load(home, numbered(rows))
    found = rising(home)
    assert [(word.label, word.count, word.outlets) for word in found.words] == [
        ("Mount Etna erupts", 15, 3)
    ]
    assert (found.until, found.words[0].counts[-2:]) == (today.isoformat(), [0, 15])


def test_the_sieve_drops_no_headline_that_has_a_copy(monkeypatch):
    monkeypatch.setattr(near_duplicates, "_SIEVED_AT_ONCE", 40)
    chance = random.Random(5)
    rows = [(chance.randrange(90), set(chance.sample(range(14), 6))) for _ in range(400)]
    copied = {
        number
        for (number, (day, words)), (_, (other_day, other)) in permutations(enumerate(rows), 2)
        if abs(day - other_day) <= 3 and len(words & other) / len(words | other) >= 0.7
    }
    rows += [(day, {100 + day, 200 + day, 1, 2}) for day in range(90)]
    headlines = pl.Series(" ".join(f"w{word}" for word in words) for _, words in rows)
    frame = pl.DataFrame({"day": [day for day, _ in rows]}).with_row_index("id")
    wording = near_duplicates.wording_of(headlines)
    left = set(near_duplicates.possible_copies(frame.with_columns(wording=wording))["id"])
    assert copied and copied <= left <= set(range(400))
