"""Samples, relative dates, digests, feeds, rising within a topic, and methods."""

import csv
import io
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest
import time_machine
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree, html

from gazetteer import Gazetteer
from gazetteer.core.access.viewer import OWNER
from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.core.monitors.targets import add_target
from gazetteer.demo.site_server import Reply
from gazetteer.news.dates.stamps import day_date, day_number
from gazetteer.news.digest.changes import make_digest
from gazetteer.news.digest.digest_schedule import schedule_digest, send_due_digest
from gazetteer.news.saved.freeze import freeze
from gazetteer.news.saved.frozen_files import synchronise_files
from gazetteer.news.saved.frozen_results import frozen_articles, frozen_trend, remove_frozen
from gazetteer.news.saved.saved_queries import save_query
from gazetteer.news.search.controls import Search
from gazetteer.news.search.periods import end_of, fixed_date, start_of
from gazetteer.news.views.rising import rising
from gazetteer.news.views.trend import trend
from tests.support.newsroom import load

FIRST = date(2023, 11, 1)
HOSTILE = "Flood <script>x</script> [a](javascript:b) *c* & @everyone"


def rows(title, days, outlets="ab", start=0):
    return [
        (
            f"https://{outlet}.example/{10**7 + start + day}",
            str(FIRST + timedelta(day)),
            title.format(day),
        )
        for day in days
        for outlet in outlets
    ]


@pytest.fixture
def held(home):
    """Two articles a day, up to 2024-02-28."""
    load(home, rows("Flood item{}x", range(120)))
    return home


def test_a_sample_is_drawn_alike_by_every_interface(held, cli, client):
    def drawn(*options):
        return [
            each["url"]
            for each in cli.json("news", "articles", "flood", "--sample", *options)["articles"]
        ]

    sample = drawn(30, "--seed", 7)
    assert len(set(sample)) == 30 and set(drawn(10, "--seed", 7)) < set(sample) != set(drawn(30))
    printed = cli("news", "articles", "flood", "--sample", 30, "--seed", 7, "--csv").out
    served = client.get("/api/news/articles.csv?q=flood&sample=30&seed=7").content.decode(
        "utf-8-sig"
    )
    for text in (printed, served):
        assert {row["url"] for row in csv.DictReader(io.StringIO(text))} == set(sample)
    assert "30 articles, drawn at random" in client.get("/news/articles?q=flood&sample=30").text
    with Gazetteer(held.path) as library:
        table = library.news.articles("flood", sample=30, seed=7, order="newest").to_polars()
    assert set(table["url"]) == set(sample) and table["date"].is_sorted(descending=True)
    assert Counter(url[8] for url in drawn(4, "--per", "outlet")) == {"a": 4, "b": 4}
    assert len(drawn(59, "--per", "month")) == 3 * 59 + 56
    assert "how many" in cli("news", "articles", "--per", "year").err


@time_machine.travel(datetime(2024, 3, 31, 12, tzinfo=UTC))
def test_dates_count_back_from_today():
    texts = ("7d", "2w", "1m", "1 year ago", "Yesterday", "2024")
    assert list(map(fixed_date, texts)) == [
        "2024-03-24",
        "2024-03-17",
        "2024-02-29",
        "2023-03-31",
        "2024-03-30",
        "2024",
    ]
    with pytest.raises(InputError, match="too long ago"):
        fixed_date("9999y")


def test_a_saved_query_moves_with_the_days_and_a_frozen_one_does_not(held, cli):
    with time_machine.travel(datetime(2024, 2, 28, 12, tzinfo=UTC)):
        cli.json("news", "save", "flood", "--since", "7d", "--name", "week")
        assert cli.json("news", "trend", "--saved", "week")["total"] == 16
        frozen = freeze(held, "kept", Search("flood until:1d", since="1w"), viewer=OWNER)
    with time_machine.travel(datetime(2024, 3, 2, 12, tzinfo=UTC)):
        assert cli.json("news", "trend", "--saved", "week")["total"] == 10
    assert frozen.query == "flood until:2024-02-27 since:2024-02-21"


def test_quarters_and_years(held, client):
    assert trend(held, "flood", by="quarter").sheet()[1] == [
        ["2023-10-01", 122, 1, 122],
        ["2024-01-01", 118, 1, 118],
    ]
    assert [point.date for point in trend(held, "flood", by="year").timeline] == [
        "2023-01-01",
        "2024-01-01",
    ]
    assert trend(held, "date:2024-Q1").total == 118
    for view in ("peaks", "heat-map", "coverage", "copies", "storylines"):
        assert client.get(f"/api/news/{view}?q=flood&by=year").json()["by"] == "year"


@settings(derandomize=True, max_examples=200)
@given(st.dates(), st.sampled_from([("month", 1), ("quarter", 3), ("year", 12)]))
def test_a_period_is_whole_months(day, unit):
    first, last = (day_date(edge(day_number(day), unit[0])) for edge in (start_of, end_of))
    assert first <= day <= last and (first.day, (first.month - 1) % unit[1]) == (1, 0)
    assert last.month - first.month == unit[1] - 1
    assert last == date.max or (last + timedelta(1)).day == 1


def test_a_new_word_rises_within_a_small_topic_at_a_past_date(held):
    load(held, rows("Flood summit COP27", range(61, 64), start=1000))
    assert rising(held, "flood").words == []
    for moment in ("2024-01-03", "2024-01"):
        (word,) = rising(held, "flood", at=moment).words
        assert "COP27" in word.label


def test_a_digest_says_what_arrived_since_the_last(held, cli, client):
    save_query(held, "Floods", "flood", viewer=OWNER)
    (first,) = cli.json("news", "digest")["queries"]
    assert (first["articles"], first["previous_articles"], first["since"]) == (14, 14, None)

    load(
        held,
        rows("Flood bursts Skarvik dam", [120], "abcdefghijklmnopqrst")
        + rows("Flood of old", [3], "a", 1000),
    )
    load(held, rows("Football item{}x", range(121), "z"))
    (second,) = make_digest(held, reader=OWNER.name, peek=True).queries
    assert (second.articles, second.previous_articles, second.older_articles) == (20, 14, 1)
    assert [peak.date for peak in second.peaks] == ["2024-02-29"]
    assert {word.name for word in second.new_words} == {"bursts", "Skarvik", "dam"}
    assert len(second.new_outlets) == 10 and second.stories[0].outlets == 20
    assert "20 new articles" in client.get("/news/digest").text
    assert "20 new articles" in cli("news", "digest", "--format", "html").out
    assert "No new article" in cli("news", "digest").out


def test_headlines_stay_text_in_a_digest_and_a_feed(home, client):
    load(
        home,
        [
            ("https://a.example/12345678/a_(b)", "2024-01-01", HOSTILE),
            ("https://a.example/23456789", None, "Flood"),
        ],
    )
    saved = save_query(home, "*A* <b>", "flood", viewer=OWNER)
    title = client.get("/api/news/articles").json()["articles"][0]["headline"]
    page = html.fromstring(client.get("/api/news/digest?format=html").text)
    assert [(link.text_content(), link.get("href")) for link in page.iter("a")] == [
        (title, "https://a.example/12345678/a_%28b%29")
    ]
    assert page.findtext(".//h2") == "*A* <b>"

    answer = client.get(f"/api/news/saved/{saved.id}/feed.atom")
    entries = etree.fromstring(answer.content).findall("{*}entry")
    assert answer.headers["content-type"].startswith("application/atom+xml")
    assert [entry.findtext("{*}title") for entry in entries] == [title, "Flood"]
    assert [entry.findtext("{*}published") for entry in entries] == [
        "2024-01-01T00:00:00+00:00",
        None,
    ]


def test_a_feed_reader_signs_in_with_a_token_as_its_password(held, cli, client):
    saved = save_query(held, "Floods", "flood", viewer=OWNER)
    cli.json("users", "add", "reader", "--no-password")
    token, feed = (
        cli.json("tokens", "add", "reader")["token"],
        f"/api/news/saved/{saved.id}/feed.atom",
    )
    assert (
        client.get(feed, auth=("reader", "wrong")).headers["www-authenticate"].startswith("Basic")
    )
    assert client.get(feed, auth=("reader", token)).is_success
    assert client.get("/api/news/saved", auth=("reader", token)).status_code == 401


def test_a_scheduled_digest_waits_for_its_target_and_is_sent_once(held, sites):
    save_query(held, "Floods", "flood", viewer=OWNER)
    with pytest.raises(InputError, match="no alert target"):
        schedule_digest(held, "day")
    hook, statuses = sites.add(), iter([500, 200])
    hook.otherwise = lambda hit: Reply(status=next(statuses))
    add_target(held, hook.url.replace("http", "json"))
    schedule_digest(held, "day")
    make_digest(held, reader=OWNER.name)
    for hours, requests in ((0, 1), (1, 2), (2, 2), (25, 2)):
        with time_machine.travel(datetime.now(UTC) + timedelta(hours=hours)):
            send_due_digest(held)
        assert len(hook.paths) == requests


def test_a_frozen_result_says_how_it_was_counted(home):
    load(home, rows("Flood item{}x", range(10)) + rows("Floods and flooding", [12], "a"))
    freeze(home, "kept", "flood OR floodi*", viewer=OWNER)
    methods = frozen_trend(home, "kept").methods
    for part in (
        "dated 2023-11-01 to 2023-11-13 were counted by day with Gazetteer 0.",
        "in 2 outlets (a.example, b.example)",
        "The query “flood OR floodi*” matched 21 articles",
        "The forms counted were: Flood, flooding.",
        "no article was held for the day of 2023-11-11, 2023-11-12",
    ):
        assert part in methods


@pytest.mark.services
def test_another_machine_reads_a_frozen_result_with_no_shared_folder(postgres, tmp_path):
    url = postgres.new_database()
    with (
        Home(tmp_path / "one", database_url=url) as one,
        Home(tmp_path / "two", database_url=url) as two,
    ):
        load(one, rows("Flood item{}x", range(3)))
        freeze(one, "kept", "flood", viewer=OWNER)
        assert frozen_trend(two, "kept") == frozen_trend(one, "kept")
        assert frozen_articles(two, "kept").total == 6
        (stranger := two.path / "frozen" / "of-another-database.parquet").touch()
        remove_frozen(one, "kept")
        synchronise_files(two)
        assert [*one.path.glob("frozen/*"), *two.path.glob("frozen/*")] == [stranger]
