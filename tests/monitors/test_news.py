import json
import time
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
import time_machine
from sqlalchemy import update

from gazetteer.app.monitors.run_checks import check
from gazetteer.app.news_datasets import mirror_news
from gazetteer.core.access.viewer import OWNER, Viewer
from gazetteer.core.home import Home
from gazetteer.core.monitors.alerts import list_alerts
from gazetteer.data.catalog.inventory import list_datasets
from gazetteer.data.curation.annotate import Edit, annotate
from gazetteer.data.dataset_page.show import show
from gazetteer.data.teams.team_definitions import TeamDefinition, save_team
from gazetteer.demo.site_files import news_sitemap, urlset
from gazetteer.demo.site_server import Reply, SiteServer
from gazetteer.news.db_schema import outlets
from gazetteer.news.io.exporter import export_file
from gazetteer.news.io.importer import import_files
from gazetteer.news.outlets.bulk_add import add
from gazetteer.news.run_crawl import crawl
from gazetteer.news.saved.freeze import freeze
from gazetteer.news.saved.frozen_results import frozen_path
from gazetteer.news.saved.saved_queries import remove_saved, save_query
from gazetteer.news.views.coverage import coverage


@pytest.fixture
def home(new_home_path):
    with Home(new_home_path, workers=1, delay=0) as opened:
        yield opened


def day(days_ago):
    return str(datetime.now(UTC).date() - timedelta(days=days_ago))


def publish(site, ages):
    site.files["/robots.txt"] = f"Sitemap: {site.url}/news.xml\n"
    site.files["/news.xml"] = news_sitemap(
        (f"{site.url}/harbour-story-{age}", f"Story {age}", day(age)) for age in ages
    )


def write_articles(folder, articles):
    rows = [
        {"url": f"https://herald.example/{topic}-story-{number}", "published": day(age)}
        for number, (topic, age) in enumerate(articles)
    ]
    (folder / "articles.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder / "articles.jsonl"


def test_silent_and_blocked_outlets_need_no_setting_up(home):
    def failing():
        crawl(home, refresh=True)
        return {
            (m.kind, m.subject.rpartition(":")[2])
            for m in check(home, viewer=OWNER).monitors
            if m.state == "failing"
        }

    with SiteServer() as server:
        daily, weekly, archive, stopped = sites = [server.add() for _ in range(4)]
        for site, ages in zip(
            sites, (range(30), range(6, 90, 7), range(400, 430), range(10, 40)), strict=True
        ):
            publish(site, ages)
        add(home, [site.url for site in (daily, weekly, archive, stopped)])
        assert check(home, viewer=OWNER).outcome == "unknown"
        assert failing() == {("silent", stopped.url.rpartition(":")[2])}
        freeze(home, "harbour", "harbour", viewer=Viewer("reporter", "editor"))
        publish(stopped, range(40))
        daily.files = {"/robots.txt": Reply("No", 403), "/news.xml": Reply("No", 403)}
        assert failing() == {("blocked", daily.url.rpartition(":")[2])}
        save_team(home, TeamDefinition(name="desk", searches=("tag:news",)), viewer=OWNER)
        assert check(home, team="desk", viewer=OWNER).failing == 1
    assert (
        "reporter"
        in next(
            alert for alert in list_alerts(home).alerts if alert.title == "Blocking"
        ).downstream_owners
    )


def test_a_saved_query_surges(home, lake, tmp_path):
    usual = [(topic, age) for age in range(40) for topic in ["flood"] * 2 + ["council"] * 20]
    import_files(home, [write_articles(tmp_path, usual)])
    save_query(home, "Floods", "flood", viewer=OWNER)
    assert lake.watch("surge", "Floods").state == "ok"
    import_files(home, [write_articles(tmp_path, usual + [("flood", 0)] * 30)])
    assert lake.failing() == {"Surge": f"32 articles since {day(0)}, where about 2 were expected."}
    remove_saved(home, "Floods")
    assert lake.failing() == {}


def test_outlets_and_frozen_results_are_datasets_when_the_commands_return(cli, tmp_path):
    cli.json("news", "import", write_articles(tmp_path, [("flood", 1)] * 3 + [("council", 2)] * 2))
    outlet = cli.json("data", "show", "herald.example")
    assert (outlet["rows"], outlet["modified_at"][:10]) == (5, day(0))
    cli.json("news", "freeze", "flood", "--name", "floods")
    frozen = cli.json("data", "show", "floods")
    assert (frozen["rows"], frozen["format"]) == (3, "parquet")
    upstream = cli.json("data", "lineage", "floods")["upstream"]
    assert [(one["path"], one["hops"]) for one in upstream] == [
        (outlet["path"], 1),
        ("https://herald.example", 2),
    ]
    assert frozen["path"] in [
        one["path"] for one in cli.json("data", "search", "column:headline")["results"]
    ]
    cli.json("news", "frozen", "remove", "floods")
    assert [one["path"] for one in cli.json("data", "list")["datasets"]] == [outlet["path"]]


def test_the_catalogs_schemas_are_those_of_the_files(home, tmp_path):
    import_files(home, [write_articles(tmp_path, [("flood", 1)])])
    files = {
        "floods": frozen_path(home, freeze(home, "floods", "flood", viewer=OWNER)),
        "herald.example": tmp_path / "all.parquet",
    }
    export_file(home, files["herald.example"])
    mirror_news(home)
    for name, file in files.items():
        assert [column.name for column in show(home, name, viewer=OWNER).columns] == list(
            pl.read_parquet_schema(file)
        )


def test_what_people_wrote_follows_a_renamed_outlet(home, tmp_path):
    import_files(home, [write_articles(tmp_path, [("flood", 1)])])
    mirror_news(home)
    annotate(home, "herald.example", Edit(owner="desk"), viewer=OWNER)
    with home.write() as connection:
        connection.execute(update(outlets).values(name="The Herald"))
    mirror_news(home)
    assert [entry.name for entry in list_datasets(home).datasets] == ["The Herald"]
    assert show(home, "The Herald", viewer=OWNER).owner == "desk"


@pytest.mark.parametrize("failure", [Reply(cut_at=-1), Reply(status=503), Reply(status=404)])
def test_an_outlet_whose_news_stops_answering_fails_although_its_archive_was_read(
    crawl_home, sites, failure
):
    home, site = crawl_home(), sites.add()
    publish(site, range(30))
    site.files["/robots.txt"] = "Sitemap: /news.xml\nSitemap: /sitemap-2020-01.xml"
    site.files["/sitemap-2020-01.xml"] = urlset([f"{site.url}/2020/01/05/old-story"])
    add(home, [site.url], name="Herald")
    crawl(home)
    working, site.files = site.files, dict.fromkeys(site.files, failure)
    with time_machine.travel(time.time() + 3600) as clock:
        crawl(home)
        assert coverage(home, "").unreachable == ["Herald"]
        assert {
            m.kind: m.state for m in check(home, viewer=OWNER).monitors if m.subject == "Herald"
        } == {
            "blocked": "failing",
            "silent": "waiting",
        }
        site.files = working
        clock.shift(6 * 3600)
        crawl(home)
        assert coverage(home, "").unreachable == []
