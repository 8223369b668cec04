from typing import TYPE_CHECKING, Annotated

import typer

from gazetteer.cli.groups import data
from gazetteer.cli.output import emit, note, shown_progress
from gazetteer.cli.session import current, open_home
from gazetteer.core.errors import InputError
from gazetteer.core.text import formatting
from gazetteer.core.text.terminal import table
from gazetteer.core.workers.allocators import release_freed_memory

if TYPE_CHECKING:
    from gazetteer.data.scan.dry_run import ScanPlan
    from gazetteer.data.scan.run_scan import Scanned

Excludes = Annotated[
    list[str] | None,
    typer.Option(
        "--exclude",
        metavar="PATTERN",
        help="Leave out a name (*.tmp) or a path (raw/2019). Repeatable.",
    ),
]
Near = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="List and read it only on the Dask workers of this name."),
]
Options = Annotated[
    list[str] | None,
    typer.Option(
        "--option",
        metavar="KEY=VALUE",
        help="For a store or database, such as endpoint_url=URL. Repeatable.",
    ),
]
Limit = Annotated[int, typer.Option(min=0, max=2**31, help="Show at most this many.")]
Offset = Annotated[int, typer.Option(min=0, max=2**31, help="Pass over this many first.")]
_SHOWN_IN_TEXT = 200
_SHOWN_FAILURES = 20


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    if any("=" not in pair for pair in given or ()):
        raise InputError(f"Give {option} as KEY=VALUE.")
    return dict(pair.split("=", 1) for pair in given or ())


@data.command()
def scan(
    locations: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LOCATION]...",
            help="Folders, files, or URLs such as s3://, postgresql:// and snowflake://.",
        ),
    ] = None,
    list_only: Annotated[
        bool, typer.Option("--list-only", help="Open no file. Formats come from suffixes.")
    ] = False,
    excludes: Excludes = None,
    near: Near = None,
    options: Options = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="Try again the files that could not be read.")
    ] = False,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Print a database's statements. Read and store nothing."),
    ] = False,
) -> None:
    """Remember and scan sources; with none given, scan all known ones.

    All is searchable on return.
    """
    if dry_run:
        from gazetteer.data.scan.dry_run import plan_scan

        given = pairs(options, "--option")
        plan = plan_scan(
            open_home(), locations or (), list_only=list_only, near=near, options=given
        )
        emit(plan, lambda: _describe_plan(plan))
        return
    if list_only:
        release_freed_memory()
    home = open_home()
    if locations and not list_only:
        from gazetteer.core.workers.sandbox import warm_up

        warm_up(home.executor(), "gazetteer.data.profiling.profiler")
    from gazetteer.data.scan.run_scan import scan

    with shown_progress() as progress:
        result = scan(
            home,
            locations or (),
            list_only=list_only,
            excludes=excludes or (),
            near=near,
            options=pairs(options, "--option"),
            retry=retry,
            progress=progress,
        )
    emit(result, lambda: _describe_scan(result))
    if current.as_json:
        for warning in _warnings(result):
            note(warning)


def _describe_plan(plan: "ScanPlan") -> str:
    blocks = []
    for source in plan.sources:
        blocks.append(f"-- {source.location}")
        for statement in source.statements:
            if statement.purpose == "sample":
                budget = source.budget_bytes
                within = f", with limits that add up to {formatting.size(budget)}" if budget else ""
                blocks.append(f"-- For each table that is new or has changed{within}:")
            is_comment = statement.sql.splitlines()[-1].startswith("--")
            blocks.append(statement.sql if is_comment else f"{statement.sql};")
    return "\n\n".join(blocks) or "No database is known yet. Give its URL."


def _describe_scan(result: "Scanned") -> str:
    if not result.sources:
        return (
            "No folder, store or database is known yet. Give one, as in: gazetteer data scan ~/data"
        )
    files = formatting.plural(result.files, "file or table", "files and tables")
    lines = [
        f"{formatting.plural(result.datasets, 'dataset')} in {files}: "
        f"{result.analysed:,} read now, {result.failed:,} unreadable, {result.skipped:,} skipped."
    ]
    lines += [f"  {failure.path}: {failure.error}" for failure in result.failures[:_SHOWN_FAILURES]]
    if result.skipped or result.failed > _SHOWN_FAILURES:
        lines.append("`gazetteer data sources show LOCATION` gives each file's reason.")
    return "\n".join(lines + _warnings(result))


def _warnings(result: "Scanned") -> list[str]:
    warnings = []
    if result.postponed:
        warnings.append(
            f"The temporary folder is full, so {formatting.plural(result.postponed, 'file')} "
            "could not be read yet. "
            "Free some space, or name another folder in TMPDIR, and scan again."
        )
    for source in result.sources:
        confirm = f"run: gazetteer data sources confirm {source.id}"
        if source.error:
            warnings.append(f"{source.error} Its datasets are kept.")
            continue
        warnings += [f"{source.location}: {text}" for text in source.notes]
        if source.held:
            gone = f"Most of {source.location} vanished ({formatting.plural(source.held, 'file')})"
            warnings.append(f"{gone}, so its datasets are kept. If that is right, {confirm}")
        if source.excluded:
            kept = formatting.plural(source.excluded, "excluded file is", "excluded files are")
            warnings.append(
                f"{kept} still in the catalog. To remove what is excluded, {confirm} --excluded"
            )
    return warnings


@data.command("list")
def list_(
    limit: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=2**31,
            help=f"Show at most this many. Default: {_SHOWN_IN_TEXT}; in JSON, all.",
        ),
    ] = None,
    offset: Offset = 0,
    source: Annotated[
        str | None, typer.Option(metavar="LOCATION", help="Only those of this source.")
    ] = None,
) -> None:
    """List the datasets: each cluster once, and each file or table outside a cluster."""
    from gazetteer.data.catalog.inventory import list_datasets

    home, source_id = open_home(), None
    if source:
        from gazetteer.data.scan.source_registry import get_source

        source_id = get_source(home, source).id
    if limit is None and not current.as_json:
        limit = _SHOWN_IN_TEXT
    result = list_datasets(home, limit=limit, offset=offset, source_id=source_id)

    def describe() -> str:
        if not result.total:
            return "There are no datasets yet. Find some with: gazetteer data scan FOLDER"
        rows = [
            (
                one.kind,
                one.members,
                "unreadable" if one.error else one.format,
                one.rows,
                formatting.size(one.size),
                one.path,
            )
            for one in result.datasets
        ]
        shown = f"{len(rows):,} of " if len(rows) < result.total else ""
        listed = table(["kind", "members", "format", "rows", "size", "path"], rows)
        return f"{listed}\n\n{shown}{formatting.plural(result.total, 'dataset')}"

    emit(result, describe)


@data.command()
def gc() -> None:
    """Mark the datasets that are gone, and remove those that have been marked for the
    grace period.
    """
    from gazetteer.data.scan.garbage_collection import collect_garbage

    result = collect_garbage(open_home())
    emit(
        result,
        lambda: (
            f"Marked {result.marked:,}, unmarked {result.unmarked:,} and removed "
            f"{result.removed:,}. "
            f"{result.waiting:,} marked and waiting."
        ),
    )
