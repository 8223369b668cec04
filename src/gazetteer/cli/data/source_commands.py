from typing import TYPE_CHECKING, Annotated

import typer

from gazetteer.cli.data.scan_commands import Excludes, Limit, Near, Offset, Options, pairs
from gazetteer.cli.groups import data
from gazetteer.cli.output import emit
from gazetteer.cli.session import open_home
from gazetteer.core.text import formatting
from gazetteer.core.text.terminal import table

if TYPE_CHECKING:
    from gazetteer.data.scan.source_registry import Source

sources = data.group(
    "sources", "Add, list and remove the folders, stores and databases that are scanned."
)
Wanted = Annotated[str, typer.Argument(metavar="SOURCE", help="Its location or id.")]


def _listed(found: list["Source"]) -> str:
    rows = [
        (
            one.id,
            one.state,
            one.datasets,
            one.files,
            one.skipped,
            one.unreadable,
            formatting.ago(one.listed_at),
            one.location,
        )
        for one in found
    ]
    lines = [
        table(
            ["id", "state", "datasets", "files", "skipped", "unreadable", "listed", "location"],
            rows,
        )
    ]
    for one in found:
        confirming = f"`gazetteer data sources confirm {one.id}"
        notes = [
            (one.error, one.error),
            *((note, note) for note in one.notes),
            (one.watched, "its changes are followed as they happen"),
            (one.excludes, f"excludes {', '.join(one.excludes)}"),
            (one.held, f"{one.held:,} vanished files are kept until {confirming}`"),
            (
                one.excluded,
                f"{one.excluded:,} excluded files are kept until {confirming} --excluded`",
            ),
        ]
        lines += [f"{one.id}: {text}" for applies, text in notes if applies]
    return "\n".join(lines)


@sources.command()
def add(
    location: str, excludes: Excludes = None, near: Near = None, options: Options = None
) -> None:
    """Remember a source without scanning it. A running server scans it at once."""
    from gazetteer.data.scan.source_registry import add_source

    added = add_source(
        open_home(),
        location,
        excludes=excludes or (),
        near=near,
        options=pairs(options, "--option"),
    )
    emit(added, lambda: _listed([added]))


@sources.command("list")
def list_() -> None:
    """List the sources, and how their last scans went."""
    from gazetteer.data.scan.source_registry import list_sources

    result = list_sources(open_home())
    emit(result, lambda: _listed(result.sources) if result.total else "There is no source yet.")


@sources.command()
def show(source: Wanted, limit: Limit = 50, offset: Offset = 0) -> None:
    """Show a source's unreadable and skipped files, each with the reason."""
    from gazetteer.data.scan.source_registry import source_report

    result = source_report(open_home(), source, limit=limit, offset=offset)

    def describe() -> str:
        tables: dict[tuple[str, str], list[tuple[object, str]]] = {
            ("unreadable", "why"): [(one.path, one.error) for one in result.unreadable.unreadable],
            ("count", "skipped because"): [
                (one.count, one.reason) for one in result.skipped.reasons
            ],
            ("skipped", "why"): [(one.path, one.reason) for one in result.skipped.skipped],
        }
        more = max(result.skipped.total, result.unreadable.total) > offset + limit
        sections = [
            _listed([result.source]),
            *(table(header, rows) for header, rows in tables.items() if rows),
        ]
        return "\n\n".join(sections + [f"There are more: add --offset {offset + limit}."] * more)

    emit(result, describe)


@sources.command()
def change(
    source: Wanted,
    excludes: Excludes = None,
    no_excludes: Annotated[
        bool, typer.Option("--no-excludes", help="Drop all its exclude patterns.")
    ] = False,
    near: Near = None,
) -> None:
    """Replace a source's exclude patterns or workers. It takes effect at the next scan."""
    from gazetteer.data.scan.source_registry import change_source

    changed = change_source(
        open_home(), source, excludes=excludes or ([] if no_excludes else None), near=near
    )
    emit(changed, lambda: _listed([changed]))


@sources.command()
def confirm(
    source: Wanted,
    excluded: Annotated[
        bool, typer.Option("--excluded", help="Let go of what its patterns exclude instead.")
    ] = False,
) -> None:
    """Confirm that most of a source is really gone, so that its datasets are marked for removal."""
    from gazetteer.data.scan.run_scan import confirm_listing

    confirmed = confirm_listing(open_home(), source, excluded=excluded)
    emit(confirmed, lambda: _listed([confirmed]))


@sources.command()
def remove(source: Wanted) -> None:
    """Forget a source and its datasets.

    Its files are not touched, and what people wrote is kept.
    """
    from gazetteer.data.scan.source_registry import remove_source

    removed = remove_source(open_home(), source)
    emit(
        removed,
        lambda: (
            f"Removed {removed.location} and its {formatting.plural(removed.datasets, 'dataset')}."
        ),
    )
