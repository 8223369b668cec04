import threading
import time
from contextlib import contextmanager

import pytest
from fastapi import APIRouter
from sqlalchemy import text

from gazetteer.core.home import Home
from gazetteer.core.index.indexer import open_index
from gazetteer.core.query.tree import Prefix
from gazetteer.core.time_limit import TimeUpError
from gazetteer.data.search.dataset_index import INDEX
from gazetteer.news.index.article_index import ARTICLES
from gazetteer.web.admin import assets
from gazetteer.web.request_context import NO_TIME_LIMIT, CurrentHome
from tests.support.browser import serving
from tests.support.team import client_for

ENDLESS = (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000000000) SELECT "
    "count(*) FROM n"
)
query_ended, counting_stopped = threading.Event(), threading.Event()
router = APIRouter()


@router.get("/api/endless")
def endless(home: CurrentHome) -> None:
    try:
        with home.read() as connection:
            connection.execute(text(ENDLESS)).all()
    finally:
        query_ended.set()


@router.get("/api/counting")
def counting(home: CurrentHome) -> None:
    deadline = time.monotonic() + 20
    try:
        while time.monotonic() < deadline:
            open_index(home, ARTICLES).count(Prefix("title", "a"))
            open_index(home, INDEX).count(Prefix("labels", "a"))
    except TimeUpError:
        counting_stopped.set()
        raise


@router.get("/api/export", dependencies=NO_TIME_LIMIT)
def export() -> str:
    time.sleep(1.3)
    return "whole"


@router.get("/api/fault")
def fault(q: str) -> None:
    raise RuntimeError("an inner detail")


@contextmanager
def serving_these_too(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(assets, "router", router)
        with serving(home) as url:
            yield url


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    with (
        Home(tmp_path_factory.mktemp("home"), query_seconds=1, max_request_mb=0.01) as home,
        serving_these_too(home) as url,
        client_for(url) as client,
    ):
        yield client


def test_a_slow_query_is_refused_and_stopped(limited):
    answer = limited.get("/api/endless")
    assert (answer.status_code, "longer than 1 s" in answer.json()["error"]) == (503, True)
    assert query_ended.wait(20)
    assert limited.get("/healthz").json() == {"status": "ok"}


def test_work_in_the_index_ends_with_its_request(limited):
    assert limited.get("/api/counting").status_code == 503
    assert counting_stopped.wait(20)


def test_an_export_may_take_its_time(limited):
    assert limited.get("/api/export").json() == "whole"


@pytest.mark.parametrize("body", [b" " * 20_000, [b" " * 5000] * 4], ids=["declared", "chunked"])
def test_a_large_body_is_refused(limited, body):
    content = body if isinstance(body, bytes) else iter(body)
    answer = limited.post(
        "/api/users", content=content, headers={"content-type": "application/json"}
    )
    assert (answer.status_code, "0.01 MB at most" in answer.json()["error"]) == (413, True)


def test_what_no_database_can_hold_is_bad_input(limited):
    assert limited.get("/api/users", params={"offset": 10**30}).status_code == 400
    assert limited.delete("/api/users/a%00b").status_code == 400
    assert limited.get("/api/users", params={"x": "y" * 50_000}).status_code == 414


def test_a_fault_is_logged_and_not_shown(limited, caplog):
    answer = limited.get("/api/fault?q=private")
    assert (answer.status_code, "inner detail" in answer.text) == (500, False)
    assert "default-src 'none'" in answer.headers["content-security-policy"]
    limited.get("/healthz")
    assert "an inner detail" in caplog.text and "private" not in caplog.text
