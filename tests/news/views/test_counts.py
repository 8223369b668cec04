"""Counts, shares and words equal a brute-force count, for random queries."""

import csv
import io
import random
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import pytest

from gazetteer.core.recent_results import Cache
from gazetteer.news.search import all_matches, count_cache, selection, steady_outlets
from gazetteer.news.search.controls import Search
from gazetteer.news.search.execute import select
from gazetteer.news.views.articles import articles_csv, find_articles
from gazetteer.news.views.compare import compare
from gazetteer.news.views.coverage import coverage
from gazetteer.news.views.heat_map import heat_map
from gazetteer.news.views.places import places
from gazetteer.news.views.top_outlets import top_outlets
from gazetteer.news.views.trend import trend
from gazetteer.news.views.words import frequent_words
from tests.support.newsroom import (
    FIRST_DAY,
    OUTLETS,
    by_period,
    load,
    period_of,
    random_filter,
    random_topic,
    ranked,
)


def random_case(seed, known):
    """A search, its unit, all the articles that its filters let through, and its matches."""
    chance = random.Random(seed)
    topic, is_match = random_topic(chance)
    filters = [random_filter(chance) for _ in range(chance.randrange(3))]
    scope = [article for article in known if all(passes(article) for _, passes in filters)]
    since, until = sorted(FIRST_DAY + timedelta(days=chance.randrange(-10, 160)) for _ in range(2))
    since, until = chance.choice([since, None]), chance.choice([until, None])
    if since or until:
        scope = [
            article
            for article in scope
            if article.day and (since or date.min) <= article.day <= (until or date.max)
        ]
    search = Search(" ".join([topic, *(text for text, _ in filters)]), since=since, until=until)
    return search, chance.choice(["day", "week", "month"]), scope, list(filter(is_match, scope))


@pytest.mark.parametrize("seeds", [range(start, start + 50) for start in (0, 50, 100)])
def test_a_trend_equals_a_brute_force_count(known_articles, seeds):
    home, known = known_articles
    for seed in seeds:
        search, by, scope, matches = random_case(seed, known)
        found = trend(home, search, by=by)
        assert (found.total, found.undated) == (
            len(matches),
            sum(not article.day for article in matches),
        ), search
        counts, totals = by_period(matches, by), by_period(scope, by)
        assert {point.date: point.count for point in found.timeline if point.count} == counts, (
            search
        )
        for point in found.timeline:
            assert (point.coverage, point.share) == (
                totals[point.date],
                counts[point.date] / (totals[point.date] or 1),
            )
        output = Counter(article.outlet for article in scope)
        assert [(outlet.outlet, outlet.count, outlet.share) for outlet in found.outlets] == [
            (name, count, count / output[name])
            for name, count in ranked(Counter(each.outlet for each in matches))
        ], search
        for word in found.words:
            if " " not in word.word:
                having = [each for each in matches if set(each.words) & set(word.forms)]
                assert word.count == len(having), search
        listed = {part for word in found.words for part in " ".join(word.forms).split()}
        assert listed >= {word for article in matches for word in article.words}, search
        assert {each.url for each in find_articles(home, search, limit=1000).articles} == {
            each.url for each in matches
        }


def test_the_other_views_equal_a_brute_force_count(known_articles, monkeypatch):
    monkeypatch.setattr(steady_outlets, "MAX_BUCKETS", 200)
    home, known = known_articles
    for seed in range(200, 220):
        search, by, scope, matches = random_case(seed, known)
        heat = heat_map(home, search, by=by)
        assert {row.outlet for row in heat.outlets} == {
            article.outlet for article in matches if article.day
        }
        for row in heat.outlets:
            for counted, articles in ((row.counts, matches), (row.coverage, scope)):
                own = by_period(
                    (article for article in articles if article.outlet == row.outlet), by
                )
                assert counted == [own[day] for day in heat.dates], search
        for point in coverage(home, search, by=by).timeline:
            assert point.outlets == len(
                {a.outlet for a in scope if a.day and period_of(a.day, by) == point.date}
            )
        here, everywhere = (
            Counter(OUTLETS[a.outlet][0] or "none" for a in group) for group in (matches, scope)
        )
        assert [
            (place.code, place.count, place.coverage) for place in places(home, search).countries
        ] == [(code, count, everywhere[code]) for code, count in ranked(here)]


def test_a_timeline_has_zeros_and_spans_the_dates_asked_for(known_articles):
    home, known = known_articles
    timeline = trend(home, Search("flood", since="2023-10", until="2024"), by="month").timeline
    assert [point.date for point in timeline] == [
        f"{2023 + month // 12}-{month % 12 + 1:02}-01" for month in range(9, 24)
    ]
    assert (timeline[0].count, timeline[0].share) == (0, 0)
    gap = trend(home, Search("", since="2024-01-08", until="2024-01-21"), by="day").timeline
    assert [point.count for point in gap] == [
        by_period(known, "day")[f"2024-01-{day:02}"] for day in range(8, 22)
    ]
    assert gap[0].count and not any(point.count for point in gap[1:11])


def test_a_range_of_dates_says_how_many_undated_matches_it_leaves_out(known_articles):
    home, known = known_articles
    found = trend(home, Search("storm", since="2024"))
    assert (found.undated, found.undated_left_out) == (
        0,
        sum("storm" in a.words and not a.day for a in known),
    )


def test_a_words_count_opens_onto_that_many_articles(known_articles):
    home, _ = known_articles
    words = frequent_words(home, "river").words
    assert {"élection", "Café", "G7"} <= {word.spelling for word in words}
    assert [word.word for word in words if word.in_query] == ["river"]
    for word in words:
        assert find_articles(home, Search("river", within=word.query), limit=0).total == word.count


def test_compared_queries_share_their_periods(known_articles):
    home, known = known_articles
    found = compare(
        home,
        Search("flood date:2023", not_outlet="beta.example"),
        vs=["storm since:2024-03"],
        by="month",
    )
    first, second = ([point.count for point in query.timeline] for query in found.queries)
    storms = by_period(
        (a for a in known if "storm" in a.words and a.outlet != "beta.example"), "month"
    )
    assert second[-2:] == [storms["2024-03-01"], storms["2024-04-01"]]
    assert len(first) == len(second) and not any(first[-4:]) and not any(second[:-2])


def test_outlets_rank_by_the_share_of_their_own_output(known_articles):
    shares = [
        outlet.share for outlet in top_outlets(known_articles[0], "vote", rank="share").outlets
    ]
    assert shares == sorted(shares, reverse=True) and len(shares) == 4


def test_pages_of_articles_follow_each_other_and_end_with_the_undated(known_articles):
    home, known = known_articles
    for order in ("newest", "oldest"):
        pages = [
            find_articles(home, "harbour", order=order, limit=70, offset=at).articles
            for at in range(0, 350, 70)
        ]
        listed = [article for page in pages for article in page]
        assert sorted(article.url for article in listed) == sorted(
            a.url for a in known if "harbour" in a.words
        )
        dated = [article.published for article in listed if article.published]
        assert not any(article.published for article in listed[len(dated) :])
        assert (dated[0] > dated[-1]) == (order == "newest")


def test_the_csv_holds_every_match_once_however_small_the_batches(known_articles, monkeypatch):
    monkeypatch.setattr(all_matches, "_BATCH", 45)
    home, known = known_articles
    rows = list(csv.DictReader(io.StringIO("".join(articles_csv(home, "-strike")))))
    assert sorted(row["url"] for row in rows) == sorted(
        article.url for article in known if "strike" not in article.words
    )
    days = [row["published"][:10] for row in rows if row["published"]]
    assert days == sorted(days)


def test_a_sample_is_fair_and_repeats(known_articles):
    every = select(known_articles[0], "")
    sample = every.sample(200)
    assert len(set(sample)) == 200 and sample == every.sample(200)
    assert 70 < sum(key <= 450 for key in sample) < 130
    assert len(every.sample(5000)) == 900


def test_shares_follow_the_index_as_it_grows(home, monkeypatch):
    monkeypatch.setattr(count_cache, "_WORTH_A_FILE_SECONDS", 0)
    load(home, [("https://a.example/10000001", "2024-05-01", "Flood warning")])
    assert trend(home, "flood").timeline[0].share == 1
    load(home, [("https://a.example/10000002", "2024-05-01", "Budget vote")])
    found = trend(home, "flood")
    assert (found.timeline[0].share, found.outlets[0].share) == (0.5, 0.5)
    # As the next command finds them: on disk only, and only those of the present index.
    monkeypatch.setattr(selection, "_CACHE", Cache(1))
    assert (
        trend(home, "flood") == found and len(list((home.path / "cache" / "totals").iterdir())) == 2
    )


def test_the_switch_keeps_a_growing_crawl_from_passing_for_a_trend(home):
    """One outlet is there throughout; one arrives in July; of the third we hold only strays before
    then.
    """
    rows = [
        (
            f"https://{outlet}/{10_000_000 + 100 * month + number}",
            f"2023-{month:02}-{number % 28 + 1:02}",
            "Flood news",
        )
        for outlet, early, late in (
            ("old.example", 10, 10),
            ("new.example", 0, 30),
            ("thin.example", 1, 60),
        )
        for month in range(1, 13)
        for number in range(early if month < 7 else late)
    ]
    load(home, rows)
    search = Search("flood", steady=True)
    assert [point.count for point in trend(home, search, by="month").timeline] == [10] * 12
    found = coverage(home, replace(search, steady=False), by="month")
    assert (found.steady, found.unsteady) == (["old.example"], ["new.example", "thin.example"])
    assert [point.outlets for point in found.timeline] == [2] * 6 + [3] * 6
    assert trend(home, replace(search, since="2023-07", until="2023-11")).total == 500
    # Dragging narrows the same outlets' articles, so the parts add up to the whole.
    assert trend(home, replace(search, within="date:2023-07..2023-12")).total == 60
    late = compare(home, search, vs=["flood since:2023-07"], by="month").queries[1]
    assert late.total == 60
