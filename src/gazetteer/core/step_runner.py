"""Runs a step on what is due: leases items, computes them in the sandbox, and stores results in batches."""

import queue
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, Select, select
from sqlalchemy.sql import ColumnElement

from gazetteer.core.database import among, put_rows
from gazetteer.core.errors import GazetteerError, InputError, MissingExtraError
from gazetteer.core.home import Home
from gazetteer.core.leases import Leases
from gazetteer.core.progress import Progress, silent
from gazetteer.core.sandbox import explain
from gazetteer.core.steps import Step, count_items, due_items
from gazetteer.core.tables import step_statuses

CLAIM_SIZE = 128
STORE_EVERY_SECONDS = 1
#: Enough quick tasks to keep a worker busy while a batch is stored.
QUEUED_PER_SLOT = 64
FIRST_RETRY_SECONDS = 60


@dataclass
class Tally:
    done: int = 0
    failures: list[tuple[Row[Any], str]] = field(default_factory=list)


def run_step(
    home: Home,
    step: Step[Any, Any],
    *,
    where: ColumnElement[bool] | None = None,
    lane: str = "main",
    progress: Progress = silent,
) -> Tally:
    """Returns when no item is due, after waiting for those that another process has claimed."""
    with Leases(home.database) as leases:
        run = _Run(home, step, where, lane, leases, progress)
        while run.sweep() and not home.stopping.wait(0.1):
            pass
        return run.tally


class _Run:
    def __init__(
        self,
        home: Home,
        step: Step[Any, Any],
        where: ColumnElement[bool] | None,
        lane: str,
        leases: Leases,
        progress: Progress,
    ) -> None:
        self.home, self.step, self.where, self.leases, self.progress = home, step, where, leases, progress
        self.executor = home.executor(lane)
        self.tally = Tally()
        self.finished: queue.SimpleQueue[tuple[Row[Any], Future[Any]]] = queue.SimpleQueue()
        self.running: set[Future[Any]] = set()
        self.last_id: int | None = None
        self.contended = False

    def due(self) -> Select[Any]:
        query = due_items(self.step)
        return query if self.where is None else query.where(self.where)

    def sweep(self) -> bool:
        """One pass in id order. Returns whether someone else held some of the items."""
        with self.home.read() as connection:
            left = count_items(connection, self.due())
        total = self.tally.done + len(self.tally.failures) + left
        self.last_id, self.contended = None, False
        claimed: deque[Row[Any]] = deque()
        results: list[tuple[Row[Any], Future[Any]]] = []
        more, stored_at = left > 0, time.monotonic()
        try:
            while (more or claimed or self.running) and not self.home.stopping.is_set():
                if more and not claimed:
                    more = self.claim(claimed)
                while claimed and len(self.running) < QUEUED_PER_SLOT * self.executor.slots:
                    self.submit(claimed.popleft())
                if self.running and (claimed or not more):
                    results += self.collect()
                if results and time.monotonic() - stored_at > STORE_EVERY_SECONDS:
                    self.store(results, total)
                    results, stored_at = [], time.monotonic()
            self.store(results, total)
        finally:
            for future in self.running:
                future.cancel()
        return self.contended

    def claim(self, claimed: deque[Row[Any]]) -> bool:
        """Lease the next due items. Returns whether there may be more."""
        item_id = self.step.item_id
        query = self.due() if self.last_id is None else self.due().where(item_id > self.last_id)
        with self.home.read() as connection:
            ids = [row.id for row in connection.execute(query.order_by(item_id).limit(CLAIM_SIZE))]
        if not ids:
            return False
        self.last_id = ids[-1]
        with self.home.write() as connection:
            # Asked again, since another process may have finished some in between.
            rows = connection.execute(self.due().where(among(connection, item_id, ids)).order_by(item_id)).all()
            mine = set(self.leases.take(connection, map(self.lease_name, rows)))
        claimed.extend(row for row in rows if self.lease_name(row) in mine)
        self.contended |= len(mine) < len(rows)
        return len(ids) == CLAIM_SIZE

    def lease_name(self, row: Row[Any]) -> str:
        return f"step:{self.step.name}:{row.id}"

    def submit(self, row: Row[Any]) -> None:
        future: Future[Any]
        try:
            prepared = self.step.prepare(self.home, row)
        except GazetteerError as error:
            future = Future()
            future.set_exception(error)
        else:
            near = row._mapping.get("near")
            future = self.executor.submit(self.step.compute, prepared, timeout=self.step.timeout, near=near)
        self.running.add(future)
        future.add_done_callback(lambda done: self.finished.put((row, done)))

    def collect(self) -> list[tuple[Row[Any], Future[Any]]]:
        try:
            row, future = self.finished.get(timeout=0.1)
        except queue.Empty:
            return []
        self.running.discard(future)
        return [(row, future)]

    def store(self, results: list[tuple[Row[Any], Future[Any]]], total: int) -> None:
        if not results:
            return
        step = self.step
        with self.home.write() as connection:
            self.leases.release(connection, [self.lease_name(row) for row, _ in results])
            # An item may have been removed or changed while it was being computed.
            listed = step.items.where(among(connection, step.item_id, [row.id for row, _ in results]))
            current = {(row.id, row.fingerprint) for row in connection.execute(listed)}
            results = [(row, future) for row, future in results if (row.id, row.fingerprint) in current]
            successes = [(row, future.result()) for row, future in results if future.exception() is None]
            failures = [(row, explain(error)) for row, future in results if (error := future.exception())]
            put_rows(connection, step_statuses, self.statuses(connection, results))
            if successes:
                step.store(connection, successes)
            if failures and step.store_failures:
                step.store_failures(connection, failures)
        self.tally.done += len(successes)
        self.tally.failures += failures
        finished = self.tally.done + len(self.tally.failures)
        self.progress(step.name, finished, max(total, finished))

    def statuses(self, connection: Connection, results: list[tuple[Row[Any], Future[Any]]]) -> list[dict[str, Any]]:
        step, status, now = self.step, step_statuses.c, time.time()
        failed_before = select(status.item, status.fingerprint, status.tries).where(
            status.step == step.name,
            status.version == step.version,
            status.outcome != "ok",
            among(connection, status.item, [row.id for row, _ in results]),
        )
        earlier = {(item, fingerprint): tries for item, fingerprint, tries in connection.execute(failed_before)}
        rows = []
        for row, future in results:
            error = future.exception()
            tries = earlier.get((row.id, row.fingerprint), 0) + 1
            outcome = "ok" if error is None else "refused" if isinstance(error, InputError) else "failed"
            retry_at = None
            if isinstance(error, MissingExtraError):
                retry_at = now + 1  # The user may install it at any time.
            elif outcome == "failed" and tries < step.max_tries:
                retry_at = now + FIRST_RETRY_SECONDS * 4 ** (tries - 1)
            rows.append(
                {
                    "step": step.name,
                    "item": row.id,
                    "version": step.version,
                    "fingerprint": row.fingerprint,
                    "finished_at": now,
                    "outcome": outcome,
                    "error": None if error is None else explain(error)[:2000],
                    "tries": tries,
                    "retry_at": retry_at,
                }
            )
        return rows
