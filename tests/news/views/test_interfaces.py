"""The command line and the API give what the library does."""

import csv
import io
import json
import subprocess
import sys

import httpx
import pytest

from gazetteer.news.views.trend import trend
from tests.support.browser import serving
from tests.support.commands import CommandLine
from tests.support.newsroom import load

VIEWS = (
    "articles trend compare top-outlets heat-map places words distinctive-words peaks storylines "
    "copies coverage rising stories leaders"
)


@pytest.fixture(scope="module")
def api(known_articles):
    with (
        serving(known_articles[0]) as url,
        httpx.Client(base_url=url, timeout=60, trust_env=False) as client,
    ):
        yield client


@pytest.fixture
def news(known_articles, capsys):
    return CommandLine(known_articles[0], capsys)


@pytest.mark.parametrize("view", VIEWS.split())
def test_each_view_is_the_same_from_the_command_line_and_the_api(api, news, view):
    asked = {"q": "flood* -strike", "not_outlet": "beta.example", "since": "2023-12"}
    asked |= {"compare": {"vs": "storm"}, "words": {"limit": 50}}.get(view, {})
    options = [
        part
        for name, value in asked.items()
        if name != "q"
        for part in (f"--{name.replace('_', '-')}", value)
    ]
    command = ["news", view, asked["q"], *options]
    assert news.json(*command) == api.get(f"/api/news/{view}", params=asked).json()
    download = api.get(f"/api/news/{view}.csv", params=asked)
    assert (
        download.headers["content-disposition"] == f'attachment; filename="{view}-flood-strike.csv"'
    )
    assert download.content.decode("utf-8-sig") == news(*command, "--csv").out
    described = news(*command)
    assert described.code == 0 and described.out.strip()


@pytest.mark.parametrize("view", VIEWS.split())
def test_each_view_answers_for_an_empty_home(cli, view):
    ran = cli(
        "news",
        view,
        "flood",
        "--steady",
        "--no-copies",
        *(["--vs", "storm"] if view == "compare" else []),
    )
    assert (ran.code, ran.err) == (0, "")


def test_the_json_keeps_its_contract(news):
    found = news.json(
        "news", "trend", "flood", "--since", "2024-01-01", "--until", "2024-01-31", "--by", "week"
    )
    assert found.keys() >= {"total", "undated", "timeline", "outlets", "words"}
    assert [point["date"] for point in found["timeline"]] == [
        f"2024-01-{day:02}" for day in range(1, 30, 7)
    ]
    assert (
        found["outlets"][0].keys() >= {"outlet", "count", "share"}
        and found["words"][0]["word"] == "flood"
    )
    listed = news.json("news", "articles", "--limit", 3)
    assert (listed["total"], len(listed["articles"])) == (900, 3)
    assert listed["articles"][0].keys() >= {
        "url",
        "outlet",
        "title",
        "published",
        "date_source",
        "words",
    }


@pytest.mark.parametrize(
    "words",
    [["-harbour"], ["-harbour river"], ["-harbour", "river"], ["river", "-outlet:beta.example"]],
)
def test_a_query_can_start_with_a_dash(news, known_articles, words):
    assert (
        news.json("news", "trend", *words)["total"]
        == trend(known_articles[0], " ".join(words)).total
        > 0
    )


def test_mistakes_exit_with_2_and_say_where(news, api):
    ran = news("news", "trend", "flood (river")
    assert ran.code == 2 and "flood (river\n        ^" in ran.err
    assert "no option --sinse" in news("news", "trend", "flood", "--sinse", "2024").err
    assert news("news", "trend", "flood", "--since", "01/02/2024").code == 2
    answer = api.get("/api/news/trend", params={"q": "flood (river"})
    assert answer.status_code == 400 and "character 7" in answer.json()["error"]


def test_a_trend_loads_no_heavy_library(known_articles):
    script = (
        "import sys; from gazetteer.cli.main import run;"
        "[run(['--home', sys.argv[1], 'news', view, 'flood country:GB', '--json']) for view in "
        "('trend', 'articles')];"
        "print(sorted({'polars', 'scipy', 'pyarrow', 'fastapi'} & sys.modules.keys()))"
    )
    out = subprocess.run(
        [sys.executable, "-c", script, known_articles[0].path], capture_output=True, text=True
    ).stdout
    first, _, loaded = out.splitlines()
    assert json.loads(first)["total"] and loaded == "[]"


def test_saving_and_freezing_from_the_command_line_and_the_api(home, cli, client):
    load(
        home,
        [
            ("https://a.example/10000001", "2024-05-01", "=SUM(A1) flood"),
            ("https://a.example/10000002", "2023-05-01", "Flood"),
        ],
    )
    saved = cli.json("news", "save", "flood", "--since", "2024", "--name", "New floods")
    assert (
        client.get("/api/news/saved").json()
        == cli.json("news", "saved", "list")
        == {"total": 1, "queries": [saved]}
    )
    assert cli.json("news", "trend", "--saved", "New floods")["total"] == 1
    (row,) = csv.DictReader(
        io.StringIO(cli("news", "articles", "--saved", "New floods", "--csv").out)
    )
    assert row["title"] == "'=SUM(A1) flood"

    frozen = client.post("/api/news/frozen", json={"name": "May", "search": saved["search"]}).json()
    place = f"/api/news/frozen/{frozen['id']}"
    assert client.get(place).json() == cli.json("news", "frozen", "show", "May")
    assert (
        client.get(f"{place}/articles.parquet").content
        == (home.path / "frozen" / frozen["file"]).read_bytes()
    )
    assert client.get(f"{place}/articles").json()["total"] == 1
    assert cli.json("news", "freeze", "flood", "--name", "All")["articles"] == 2
    assert client.delete(place).is_success and client.get(place).status_code == 404
    assert (
        cli("news", "frozen", "remove", "All").code
        == cli("news", "saved", "remove", "New floods").code
        == 0
    )
    assert cli.json("news", "frozen", "list")["total"] == 0
