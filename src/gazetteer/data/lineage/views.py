"""Lineage from the definitions of the views that scans find. A new definition replaces the old."""

from typing import Any

from sqlalchemy import delete, select

from gazetteer.core.database import among
from gazetteer.core.home import Home
from gazetteer.data.lineage.deriving import forget
from gazetteer.data.lineage.evidence import VIEW, Job, Run, Statement
from gazetteer.data.lineage.naming import Name, catalogued_table
from gazetteer.data.lineage.recording import record
from gazetteer.data.lineage.tables import jobs, runs
from gazetteer.data.tables import datasets, readings

_READ_VIEWS = (
    select(datasets.c.id, datasets.c.path, datasets.c.format, readings.c.read_at, readings.c.details)
    .join(readings, readings.c.member_id == datasets.c.sample_member_id)
    .where(datasets.c.storage == "view")
)


def read_views(home: Home) -> None:
    with home.read() as connection:
        views = [(row, name) for row in connection.execute(_READ_VIEWS) if (name := catalogued_table(row.path))]
        known = among(connection, jobs.c.key, [_job(name).key for _, name in views])
        read_at = dict(connection.execute(select(jobs.c.key, jobs.c.last_at).where(known)).all())
    views = [
        (row, name) for row, name in views if row.details.get("view_sql") and read_at.get(_job(name).key) != row.read_at
    ]
    if not views:
        return
    found = _runs(home, views)
    with home.write() as connection:
        theirs = select(jobs.c.id).where(among(connection, jobs.c.key, [_job(name).key for _, name in views]))
        outdated = delete(runs).where(
            runs.c.job_id.in_(theirs), ~among(connection, runs.c.key, [run.key for run in found])
        )
        if connection.execute(outdated).rowcount:
            forget(connection, [row.id for row, _ in views])
        record(connection, found)


def _job(view: Name) -> Job:
    return Job(f"view {view.text}", f"{view.server}/{view.database}".rstrip("/"))


def _runs(home: Home, views: list[tuple[Any, Name]]) -> list[Run]:
    # Imported here, since most scans meet no view and sqlglot is slow to load.
    from gazetteer.data.lineage.sql.dialects import known_dialect
    from gazetteer.data.lineage.sql.parsing import Parser
    from gazetteer.data.lineage.sql.sessions import Sessions

    statements = [
        Statement(
            row.details["view_sql"],
            row.path,
            row.read_at,
            VIEW,
            _job(name),
            session=row.path,
            dialect=known_dialect(row.format),
            server=name.server,
            database=name.database,
            defines=name,
        )
        for row, name in views
    ]
    sessions = Sessions(Parser(home), {})
    found = sessions.play(statements)
    # The job's page then says why the view has no lineage, and the definition is not tried again.
    unparsed = {problem.place for problem in sessions.unparsed}
    found += [Run(None, s.job, VIEW, s.at, s.at, state="not parsed") for s in statements if s.place in unparsed]
    for run in found:
        run.origin = run.job.namespace
    return found
