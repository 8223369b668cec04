from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazetteer.cli.groups import data
from gazetteer.cli.output import emit, shown_progress, table
from gazetteer.cli.session import open_home
from gazetteer.core.display import moment, plural

if TYPE_CHECKING:
    from gazetteer.data.lineage.intake import Imported
    from gazetteer.data.lineage.overview import FollowedLogs
    from gazetteer.data.lineage.view import Lineage

DatasetPath = Annotated[str, typer.Argument(metavar="PATH", help="A dataset's path, or any unambiguous ending of it.")]
Limit = Annotated[int, typer.Option(min=0, max=2**31, help="Show at most this many.")]
Offset = Annotated[int, typer.Option(min=0, max=2**31, help="Pass over this many first.")]
_SHOWN_PROBLEMS = 20


@data.command("import-lineage")
def import_lineage(
    locations: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, globs or s3:// URLs.")],
    dialect: Annotated[str | None, typer.Option(metavar="NAME", help="The SQL dialect. Default: a guess.")] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Remember them, and read on as they grow.")] = False,
) -> None:
    """Learn lineage from OpenLineage events, dbt artifacts, SQL, database logs, query history and access logs."""
    from gazetteer.data.lineage import following, importing

    read = following.follow_logs if follow else importing.import_lineage
    with shown_progress() as progress:
        result = read(open_home(), locations, dialect, progress)
    emit(result, lambda: _imported(result))


def _imported(result: "Imported") -> str:
    counts = [(result.events, "event"), (result.statements, "statement"), (result.accesses, "access", "accesses")]
    found = ", ".join(plural(*count) for count in counts if count[0]) or "no lineage"  # type: ignore[arg-type]
    edges = f"{plural(result.new_edges, 'new edge')}, {result.edges:,} in all"
    lines = [f"Read {plural(result.files, 'file')}: {found}. {edges}."]
    lost = [(result.failed, "file"), (result.unparsed, "statement"), (result.skipped, "record")]
    if left_out := ", ".join(plural(*count) for count in lost if count[0]):
        lines.append(f"Left out: {left_out}.")
    if shown := [(problem.file, problem.place or None, problem.reason) for problem in result.problems]:
        lines += ["", table(["file", "place", "reason"], shown[:_SHOWN_PROBLEMS])]
    return "\n".join(lines)


@data.command()
def lineage(
    path: DatasetPath,
    hops: Annotated[int | None, typer.Option(min=1, max=2**31, help="Go no further than this. Default: all.")] = None,
    limit: Limit = 10_000,
    offset: Offset = 0,
) -> None:
    """Show what a dataset comes from, what it feeds, and the sources of its columns."""
    from gazetteer.data.lineage.view import lineage

    result = lineage(open_home(), path, hops, limit, offset)
    emit(result, lambda: _lineage(result))


def _lineage(result: "Lineage") -> str:
    sections = [result.path]
    for way, found, total in (
        ("upstream", result.upstream, result.upstream_total),
        ("downstream", result.downstream, result.downstream_total),
    ):
        rows = [(entry.hops, entry.path + ("" if entry.state == "live" else " (gone)")) for entry in found]
        more = f"\nand {total - len(found):,} more" if total > len(found) else ""
        sections.append(table(["hops", way], rows) + more if total else f"Nothing is known {way}.")
    if result.columns:
        sources = [", ".join(f"{one.name}.{one.column}" for one in column.sources) or None for column in result.columns]
        sections.append(table(["column", "comes from"], zip([c.column for c in result.columns], sources, strict=True)))
    if result.jobs:
        uses = [(use.job, "writes" if use.writes else "reads", use.user, moment(use.last_at)) for use in result.jobs]
        sections.append(table(["job", "does", "user", "last"], uses))
    return "\n\n".join(sections)


@data.command()
def impact(
    path: DatasetPath,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="Follow only this column.")] = None,
    limit: Limit = 1000,
    offset: Offset = 0,
) -> None:
    """Show what breaks if a dataset or a column does, and who owns it."""
    from gazetteer.data.lineage.impact import impact

    result = impact(open_home(), path, column, limit, offset)
    rows = [
        (one.hops, one.path, one.owner, ", ".join(one.columns) if one.certain else "unknown") for one in result.datasets
    ]
    sections = [
        f"{result.path} feeds {plural(result.total, 'dataset')} and {plural(result.jobs_total, 'job')}.",
        rows
        and table(
            ["hops", "dataset", "owner", "columns"][: 4 if column else 3], [r[: 4 if column else 3] for r in rows]
        ),
        result.jobs and table(["job", "owner", "last"], [(j.name, j.owner, moment(j.last_at)) for j in result.jobs]),
        result.owners and table(["owner", "datasets", "jobs"], [(o.owner, o.datasets, o.jobs) for o in result.owners]),
    ]
    emit(result, lambda: "\n\n".join(str(section) for section in sections if section))


@data.command("sensitive-flows")
def sensitive_flows(
    path: Annotated[str | None, typer.Argument(metavar="[PATH]", help="Only this dataset's columns.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> None:
    """Trace sensitive columns downstream."""
    from gazetteer.data.lineage.sensitive import sensitive_flows

    result = sensitive_flows(open_home(), path, limit, offset)
    rows = [
        (f"{flow.name}.{flow.column}", flow.sensitive, to.path, ", ".join(to.columns) or "unknown", to.world_readable)
        for flow in result.flows
        for to in flow.destinations
    ]
    header = ["column", "kind", "reaches", "as", "readable by all"]
    emit(result, lambda: table(header, rows) if rows else "No sensitive column is known to reach another dataset.")


@data.command()
def jobs(
    containing: Annotated[str, typer.Argument(metavar="[TEXT]", help="Only jobs with this in their name.")] = "",
    limit: Limit = 50,
    offset: Offset = 0,
) -> None:
    """List the jobs that the logs name, the most recently active first."""
    from gazetteer.data.lineage.jobs import list_jobs

    result = list_jobs(open_home(), containing, limit, offset)
    rows = [(job.name, job.namespace or None, job.reads, job.writes, moment(job.last_at)) for job in result.jobs]
    listed = f"{table(['job', 'namespace', 'reads', 'writes', 'last'], rows)}\n{len(rows):,} of {result.total:,}"
    emit(result, lambda: listed if result.total else "No jobs. `gazetteer data import-lineage` finds them in logs.")


@data.command()
def job(name: Annotated[str, typer.Argument(help="Its name, namespace/name, or id.")], limit: Limit = 100) -> None:
    """Show what a job reads and writes, and its latest runs."""
    from gazetteer.data.lineage.jobs import job_detail

    result = job_detail(open_home(), name, limit)
    touched = [("reads", one) for one in result.inputs] + [("writes", one) for one in result.outputs]
    runs = [(moment(run.last_at), run.state, run.user or None, run.evidence) for run in result.runs]
    sections = [
        "\n".join(
            filter(None, [result.name, result.description, result.owner and f"Owner: {result.owner}", result.code])
        ),
        touched
        and table(["does", "dataset", "last"], [(does, one.path, moment(one.last_at)) for does, one in touched]),
        runs and table(["run", "state", "user", "evidence"], runs),
        *(f"{statement.sql};" for statement in result.statements),
    ]
    emit(result, lambda: "\n\n".join(str(section) for section in sections if section))


@data.command()
def logs(
    unfollow: Annotated[
        str | None, typer.Option(metavar="LOCATION", help="Stop following it. Its lineage stays.")
    ] = None,
) -> None:
    """List the logs that are followed. `serve` and `data scan` read what is new in them."""
    from gazetteer.data.lineage import overview

    result = overview.unfollow(open_home(), unfollow) if unfollow else overview.followed_logs(open_home())
    emit(result, lambda: _logs(result))


def _logs(result: "FollowedLogs") -> str:
    if not result.total:
        return "No log is followed. Add one with `gazetteer data import-lineage --follow LOCATION`."
    rows = [(log.location, log.files, moment(log.checked_at), log.error) for log in result.logs]
    failures = [f"{path}: {reason}" for log in result.logs for path, reason in log.failures.items()]
    return "\n".join([table(["location", "files", "checked", "problem"], rows), *failures])


@data.command()
def export(
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="FILE.nt, FILE.graphml, TABLE.parquet or a folder.")],
) -> None:
    """Write the catalog and its graph as N-Triples, GraphML, or Parquet tables."""
    from gazetteer.data.lineage.exports import export_catalog

    result = export_catalog(open_home(), target)
    emit(result, lambda: "\n".join(f"Wrote {file}" for file in result.files))
