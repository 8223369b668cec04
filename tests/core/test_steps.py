import subprocess
import sys
import threading
from dataclasses import replace

import psutil
import pytest
from sqlalchemy import delete, select, update

from gazetteer.core.db.core_tables import leases, step_statuses
from gazetteer.core.db.leases import held, hold
from gazetteer.core.errors import StorageError
from gazetteer.core.workers import step_runner
from gazetteer.core.workers.step_runner import run_step
from gazetteer.core.workers.steps import Step, step_state
from tests.core.notes import notes, write_notes
from tests.core.tasks import obey, obey_together
from tests.support.services import wait_until

SERVERS = ["postgres", "dask"]


def shouting(stored, name="shout", **changes):
    return Step(
        name,
        1,
        select(notes.c.id, notes.c.text.label("fingerprint"), notes.c.text.label("label")),
        prepare=lambda home, row: row.fingerprint,
        compute=obey,
        store=lambda connection, results: stored.extend(output for _, output in results),
        **changes,
    )


def write_texts(home, *texts):
    write_notes(home, [{"id": key, "text": text} for key, text in enumerate(texts, 1)])


def test_a_hang_a_crash_and_runaway_memory_each_cost_one_item(home):
    write_texts(home, "a", "hang", "b", "crash", "eat", "refuse", "c")
    stored = []
    step = shouting(stored, timeout=3)
    run_step(home, step)
    with home.read() as connection:
        state = step_state(connection, step)
    errors = {error.label: error for error in state.errors}
    assert sorted(stored) == ["A", "B", "C"]
    assert (state.done, state.failed, state.backlog) == (3, 4, 0)
    assert "longer than 3 s" in errors["hang"].error
    assert "crashed" in errors["crash"].error
    assert "memory" in errors["eat"].error
    assert {label for label, error in errors.items() if not error.will_retry} == {"refuse"}


@pytest.mark.parametrize(
    ("guilty", "reason", "redone"),
    [
        ("hang", "longer than 3 s", "ABC"),
        ("crash", "crashed", "ABC"),
        ("eat", "memory", ""),
        ("refuse", "no note", ""),
    ],
)
def test_quick_items_share_a_task_but_only_the_guilty_one_fails(
    home, monkeypatch, guilty, reason, redone
):
    monkeypatch.setattr(step_runner, "MOST_TOGETHER", 4)
    write_texts(home, "a", guilty, *"bcde", "slow", *"fghijklmn", "slow too")
    stored = []
    step = shouting(stored, compute_together=obey_together, timeout=3)
    step = replace(
        step, items=step.items.add_columns((~notes.c.text.startswith("slow")).label("quick"))
    )
    [(row, error)] = run_step(home, step).failures
    assert (row.label, reason in error) == (guilty, True)
    assert sorted(text.removesuffix(" together") for text in stored) == [
        *"ABCDEFGHIJKLMN",
        "SLOW",
        "SLOW TOO",
    ]
    # N is left over between two full tasks and a slow item.
    assert {text for text in stored if not text.endswith("together")} == {
        *redone,
        "N",
        "SLOW",
        "SLOW TOO",
    }


def test_failures_retry_a_bounded_number_of_times(home, monkeypatch):
    monkeypatch.setattr(step_runner, "FIRST_RETRY_SECONDS", 0)
    write_texts(home, "eat")
    assert [len(run_step(home, shouting([])).failures) for _ in range(5)] == [1, 1, 1, 0, 0]


def test_reruns_follow_input_version_and_needs(home):
    write_texts(home, "a", "b", "refuse")
    first = shouting([])
    second = shouting([], "echo", needs=[first])
    assert run_step(home, second).done == 0
    assert [run_step(home, step).done for step in (first, second, first, second)] == [2, 2, 0, 0]
    write_texts(home, "changed")
    assert [run_step(home, step).done for step in (second, first, second)] == [0, 1, 1]
    newer = replace(first, version=2)
    assert [run_step(home, step).done for step in (newer, replace(second, needs=[newer]))] == [2, 2]


def test_two_runners_share_the_work_and_both_wait_for_all_of_it(home):
    write_texts(home, *map(str, range(600)))
    stored, seen = [], []

    def run():
        run_step(home, shouting(stored))
        seen.append(len(stored))

    runners = [threading.Thread(target=run) for _ in range(2)]
    for runner in runners:
        runner.start()
    for runner in runners:
        runner.join()
    assert sorted(map(int, stored)) == list(range(600))
    assert seen == [600, 600]


def test_an_item_removed_meanwhile_leaves_no_status(home):
    write_texts(home, "a")

    def remove_then_prepare(home, row):
        with home.write() as connection:
            connection.execute(delete(notes))
        return row.fingerprint

    assert run_step(home, replace(shouting([]), prepare=remove_then_prepare)).done == 0
    with home.read() as connection:
        assert connection.execute(select(step_statuses)).all() == []


def test_a_killed_owner_loses_its_lease_and_its_workers_at_once(home, tmp_path):
    url = home.settings.database_url
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import os, time\n"
        "from gazetteer.core.home import Home\n"
        "from gazetteer.core.db.leases import hold\n"
        f"home = Home({str(home.path)!r}, workers=1, "
        f"database_url={url and url.get_secret_value()!r})\n"
        "with hold(home.database, 'host'):\n"
        "    print(home.executor().submit(os.getpid, timeout=30).result(), flush=True)\n"
        "    time.sleep(60)\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as owner:
        worker = psutil.Process(int(owner.stdout.readline()))
        with hold(home.database, "host", wait=False) as taken:
            assert not taken
        owner.kill()
    with hold(home.database, "host", wait=False) as taken:
        assert taken
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 10)


def test_a_lease_that_ends_while_the_record_is_away_is_released_later(home, monkeypatch):
    def fail(*_):
        raise StorageError("The database is away.")

    with hold(home.database, "host"):
        monkeypatch.setattr(home.database, "write", fail)
    monkeypatch.undo()
    with hold(home.database, "host") as taken:
        assert taken


def test_another_machines_lease_holds_until_it_runs_out(home):
    with hold(home.database, "host"), home.write() as connection:
        connection.execute(update(leases).values(machine="elsewhere"))
        assert held(connection, ["host", "other"]) == {"host"}
        connection.execute(update(leases).values(expires_at=1))
        assert held(connection, ["host"]) == set()
