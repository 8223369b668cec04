"""Writers that overlap, on a real PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from gazetteer.core.db.database import get_fact, take_ids
from gazetteer.core.db.scoped_writes import MOST_SCOPES, claim, scoped_write
from gazetteer.core.home import Home
from tests.support.services import wait_until

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def shared(postgres, tmp_path_factory):
    with Home(tmp_path_factory.mktemp("home"), database_url=postgres.new_database()) as home:
        yield home


def someone_waits(home):
    with home.read() as connection:
        return connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))


def take(home, scopes, count):
    with home.write(scopes) as connection:
        return take_ids(connection, "next", count)


@pytest.mark.parametrize("other", [["b", "a"], None])
def test_other_scopes_overlap_and_the_same_or_all_wait(shared, other):
    def enter(scopes):
        with shared.write(scopes):
            return True

    with ThreadPoolExecutor(1) as pool:
        with shared.write(["a"]):
            assert pool.submit(enter, ["b"]).result(30)
            later = pool.submit(enter, other)
            wait_until(lambda: someone_waits(shared))
            assert not later.done()
        assert later.result(30)


def test_ids_commit_in_order_even_past_a_writer_that_fails(shared):
    has_ids = threading.Event()

    def fail():
        with shared.write(["b"]) as connection:
            take_ids(connection, "next", 5)
            has_ids.set()
            wait_until(lambda: someone_waits(shared))
            raise ZeroDivisionError

    with ThreadPoolExecutor(2) as pool:
        with shared.write(["a"]) as connection:
            assert take_ids(connection, "next", 10) == range(1, 11)
            failing = pool.submit(fail)
            has_ids.wait(30)
            last = pool.submit(take, shared, ["c"], 3)
            assert isinstance(failing.exception(30), ZeroDivisionError)
            assert not last.done()
            assert get_fact(connection, "next") is None
        assert last.result(30) == range(16, 19)
    assert take(shared, None, 1) == range(19, 20)


def test_a_late_claim_that_is_taken_starts_the_write_again(shared):
    tries = []

    def work(connection):
        tries.append(connection)
        claim(connection, ["b"])
        claim(connection, ["a"])
        return scoped_write(connection)

    with ThreadPoolExecutor(1) as pool:
        with shared.write(["a"]):
            later = pool.submit(shared.database.write_claiming, work)
            wait_until(lambda: someone_waits(shared))
        assert later.result(30) is not None
    assert len(tries) == 2


def test_a_write_of_very_many_scopes_runs_alone(shared):
    def work(connection):
        claim(connection, map(str, range(MOST_SCOPES + 1)))
        return scoped_write(connection)

    assert shared.database.write_claiming(work) is None
