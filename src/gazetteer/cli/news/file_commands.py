import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gazetteer.cli import session
from gazetteer.cli.groups import news
from gazetteer.cli.output import emit, shown_progress
from gazetteer.cli.session import open_home
from gazetteer.core.errors import InputError
from gazetteer.core.text.formatting import moment, plural
from gazetteer.core.text.terminal import table
from gazetteer.core.workers.allocators import keep_freed_memory

if TYPE_CHECKING:
    from gazetteer.news.io.importer import Imported


@news.command("import")
def import_articles(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="CSV, JSON or Parquet; gzipped too.")
    ],
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read dates such as 03/04/2024."),
    ] = None,
    whole: Annotated[
        bool | None,
        typer.Option(
            "--whole/--partial",
            help="The files hold all that their outlets ran, or only a search's results.",
        ),
    ] = None,
) -> None:
    """Import articles: a `url`, and any of `published`, `title`, `language`, `outlet`
    and `text`.
    """
    keep_freed_memory()
    from gazetteer.news.io.importer import import_files

    home = open_home()
    with shown_progress() as progress:
        result = import_files(home, files, day_first=day_first, whole=whole, progress=progress)
    emit(result, lambda: _described(result))


def _described(result: "Imported") -> str:
    counts = {
        "improved": result.improved,
        "with their dates corrected": result.corrected,
        "set aside as no articles": result.set_aside,
        "with no usable URL": result.skipped,
    }
    details = "".join(f", {count:,} {label}" for label, count in counts.items() if count)
    lines = [f"Read {plural(result.rows, 'row')}: {plural(result.added, 'new article')}{details}."]
    for each in result.imports:
        effect = (
            "counts in shares of coverage" if each.whole else "has no part in shares of coverage"
        )
        other = (
            "--partial if it holds a search's results"
            if each.whole
            else "--whole if it holds all coverage"
        )
        lines.append(f"Import {each.id} {effect}: {each.reason}. Import it again with {other}.")
    if result.other_dates:
        lines.append(
            f"{plural(result.other_dates, 'row')} gave another day than the stored one, which "
            "stays. "
            "If an earlier import was wrong, `gazetteer news undo-import` takes it back."
        )
    if result.unused_columns:
        lines.append(
            "Columns that were not used: "
            f"{', '.join(name or '(unnamed)' for name in result.unused_columns)}."
        )
    return "\n".join([*lines, *result.problems])


@news.command()
def imports() -> None:
    """List the files that were imported."""
    from gazetteer.news.io.import_history import list_imports

    found = list_imports(open_home())
    rows = [
        (each.id, moment(each.imported_at), each.articles, each.whole, each.file)
        for each in found.imports
    ]
    emit(
        found,
        lambda: (
            table(["id", "when", "added", "whole", "file"], rows)
            if rows
            else "Nothing was imported."
        ),
    )


@news.command("undo-import")
def undo(
    number: Annotated[int, typer.Argument(metavar="ID", min=1, help="As `news imports` lists it.")],
) -> None:
    """Take back an import: its articles, and what it added to others."""
    from gazetteer.news.io.import_history import undo_import

    home = open_home()
    result = undo_import(home, number)
    kept = f" Kept {result.kept:,} that also have another source." if result.kept else ""
    emit(result, lambda: f"Removed {plural(result.removed, 'article')} of {result.file}.{kept}")


@news.command()
def export(
    file: Annotated[
        Path | None,
        typer.Argument(help="Its ending chooses the format, and .gz packs it. Default: stdout."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The same as FILE.")
    ] = None,
    query: Annotated[str, typer.Option("--query", "-q", help="Only the articles that match.")] = "",
    format: Annotated[
        Literal["csv", "jsonl", "parquet", "mongo"] | None,
        typer.Option(
            help="Default: by the file's ending, or csv. `mongo` has the predecessor's fields."
        ),
    ] = None,
) -> None:
    """Export articles as CSV, JSON Lines or Parquet."""
    from gazetteer.news.io.exporter import export_chunks, export_file

    path = output or file
    if path and str(path) != "-":
        with shown_progress() as progress:
            result = export_file(open_home(), path, query, format, progress)
        emit(result, lambda: f"Wrote {plural(result.articles, 'article')} to {result.file}.")
    elif session.current.as_json:
        raise InputError(
            "With --json, name a file to write. For articles as JSON on stdout, use --format jsonl."
        )
    elif sys.stdout.isatty():
        raise InputError(
            "Name a file to write, such as articles.csv, or send the output to one with >."
        )
    else:
        sys.stdout.buffer.writelines(export_chunks(open_home(), query, format or "csv"))
        sys.stdout.flush()
