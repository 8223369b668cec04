"""Checks monitors. An alert is due while a stored state differs from what was announced, so a restart loses none."""

import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, bindparam, delete, select, true, update
from sqlalchemy.sql import ColumnElement

from gazetteer.core.database import among, upsert
from gazetteer.core.home import Home
from gazetteer.core.monitors.alerts import raise_alert
from gazetteer.core.monitors.kinds import KINDS, SubjectType
from gazetteer.core.monitors.tables import monitors
from gazetteer.core.monitors.watching import Concerned, Verdict, Watch, Watcher

Watchers: TypeAlias = Mapping[SubjectType, Watcher]

_PER_WRITE = 200
_WATCHED = ("kind", "subject_id", "column", "low", "high", "id", "memory", "fingerprint")
log = logging.getLogger(__name__)


def run_checks(
    home: Home, watchers: Watchers, which: ColumnElement[bool] | None = None, *, accepting: bool = False
) -> None:
    for subject_type, watcher in watchers.items():
        chosen = (monitors.c.subject_type == subject_type) & (true() if which is None else which)
        _keep_in_step(home, subject_type, watcher)
        started = time.time()
        with home.read() as connection:
            rows = connection.execute(select(*monitors.c[*_WATCHED]).where(chosen).order_by("subject_id", "id")).all()
        if not rows:
            continue
        verdicts = watcher.judge(home, [Watch(**row._asdict(), accepting=accepting) for row in rows])
        while batch := {watch.id: verdict for watch, verdict in islice(verdicts, _PER_WRITE)}:
            _store(home, batch, started)
            if home.stopping.is_set():
                return
        with home.write() as connection:
            connection.execute(update(monitors).where(chosen, _is_older(started)).values(checked_at=started))
        _announce(home, watcher, chosen)


def _keep_in_step(home: Home, subject_type: SubjectType, watcher: Watcher) -> None:
    """Adds the automatic monitors of new subjects, follows renamings, and drops the monitors of what is no more."""
    with home.read() as connection:
        if not any(_differences(connection, subject_type, watcher)):
            return
    with home.write() as connection:
        missing, renamed, gone = _differences(connection, subject_type, watcher)
        if missing:
            connection.execute(upsert(connection, monitors).on_conflict_do_nothing(), missing)
        if renamed:
            connection.execute(update(monitors).where(monitors.c.id == bindparam("key")), renamed)
        connection.execute(delete(monitors).where(among(connection, monitors.c.id, gone)))


def _differences(
    connection: Connection, subject_type: SubjectType, watcher: Watcher
) -> tuple[list[dict[str, Any]], list[dict[str, Any]], list[int]]:
    query = select(*monitors.c["id", "subject_id", "subject", "kind"]).filter_by(subject_type=subject_type)
    rows, automatic = connection.execute(query).all(), watcher.automatic(connection)
    names = watcher.names(connection, {*automatic, *(row.subject_id for row in rows)})
    present = {(row.subject_id, row.kind) for row in rows}
    kinds = [name for name, kind in KINDS.items() if kind.automatic and kind.subject_type == subject_type]
    missing = [
        {
            "subject_type": subject_type,
            "subject_id": key,
            "subject": names[key],
            "kind": kind,
            "created_at": time.time(),
        }
        for key in automatic
        for kind in kinds
        if (key, kind) not in present
    ]
    renamed = [
        {"key": row.id, "subject": name}
        for row in rows
        if (name := names.get(row.subject_id, row.subject)) != row.subject
    ]
    return missing, renamed, [row.id for row in rows if row.subject_id not in names]


def _is_older(started: float) -> ColumnElement[bool]:
    """An edit, or a check that began later in another process, knows better."""
    return monitors.c.checked_at.is_(None) | (monitors.c.checked_at <= started)


def _store(home: Home, verdicts: dict[int, Verdict], started: float) -> None:
    alike: dict[bool, list[dict[str, Any]]] = defaultdict(list)
    for key, verdict in verdicts.items():
        row = {name: getattr(verdict, name) for name in ("state", "message", "values", "fingerprint")}
        row |= {"key": key, "series": list(verdict.series), "checked_at": started}
        remembers = verdict.memory is not None
        alike[remembers].append(row | ({"memory": verdict.memory} if remembers else {}))
    with home.write() as connection:
        for rows in alike.values():
            connection.execute(update(monitors).where(monitors.c.id == bindparam("key"), _is_older(started)), rows)


def _announce(home: Home, watcher: Watcher, chosen: ColumnElement[bool]) -> None:
    """Raises an alert for each monitor that began to fail, recovered, or is failing as its mute ends."""
    with home.read() as connection:
        subjects = set(connection.scalars(select(monitors.c.subject_id).where(chosen, _has_news())))
    if not subjects:
        return
    concerned = watcher.concerned(home, subjects)
    with home.write() as connection:
        query = select(monitors).where(chosen, _has_news(), among(connection, monitors.c.subject_id, subjects))
        for monitor in connection.execute(query.order_by(monitors.c.id)).all():
            _raise(connection, monitor, concerned.get(monitor.subject_id, Concerned()))


def is_muted() -> ColumnElement[bool]:
    return monitors.c.muted_until.is_not(None) & (monitors.c.muted_until > time.time())


def _has_news() -> ColumnElement[bool]:
    is_new = monitors.c.failing_since.is_(None) | (~monitors.c.announced & ~is_muted())
    return (monitors.c.state == "failing") & is_new | (monitors.c.state == "ok") & monitors.c.failing_since.is_not(None)


def _raise(connection: Connection, monitor: Row[Any], concerned: Concerned) -> None:
    now, is_failing = time.time(), monitor.state == "failing"
    is_sent = (monitor.muted_until or 0) <= now and (is_failing or monitor.announced)
    raise_alert(connection, monitor, concerned, muted=not is_sent)
    failure = {"failing_since": (monitor.failing_since or now) if is_failing else None}
    connection.execute(update(monitors).filter_by(id=monitor.id).values(**failure, announced=is_failing and is_sent))
    log.info("The monitor %s %s", monitor.id, "is failing" if is_failing else "has recovered")
