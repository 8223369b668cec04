import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from gazetteer.cli import session
from gazetteer.cli.groups import news
from gazetteer.cli.output import emit, shown_progress
from gazetteer.cli.session import open_home
from gazetteer.core.display import plural
from gazetteer.core.errors import InputError


@news.command("import")
def import_articles(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, JSON Lines or Parquet; gzipped too.")],
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read dates such as 03/04/2024.")
    ] = None,
) -> None:
    """Import articles: a `url`, and any of `published`, `title`, `language`, `outlet` and `text`."""
    from gazetteer.news.importing import import_files
    from gazetteer.wiring.news_datasets import mirror_news

    home = open_home()
    with shown_progress() as progress:
        result = import_files(home, files, day_first=day_first, progress=progress)
    mirror_news(home)
    counts = {
        "improved": result.improved,
        "set aside as no articles": result.set_aside,
        "with no usable URL": result.skipped,
    }
    details = "".join(f", {count:,} {label}" for label, count in counts.items() if count)
    summary = f"Read {plural(result.rows, 'row')}: {plural(result.added, 'new article')}{details}."
    emit(result, lambda: "\n".join([summary, *result.problems]))


@news.command()
def export(
    file: Annotated[
        Path | None, typer.Argument(help="Its ending chooses the format, and .gz packs it. Default: stdout.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="The same as FILE.")] = None,
    query: Annotated[str, typer.Option("--query", "-q", help="Only the articles that match.")] = "",
    format: Annotated[
        Literal["csv", "jsonl", "parquet", "mongo"] | None,
        typer.Option(help="Default: by the file's ending, or csv. `mongo` has the predecessor's fields."),
    ] = None,
) -> None:
    """Export articles as CSV, JSON Lines or Parquet."""
    from gazetteer.news.exporting import export_chunks, export_file

    if (path := output or file) and str(path) != "-":
        with shown_progress() as progress:
            result = export_file(open_home(), path, query, format, progress)
        emit(result, lambda: f"Wrote {plural(result.articles, 'article')} to {result.file}.")
    elif session.current.as_json:
        raise InputError("With --json, name a file to write. For articles as JSON on stdout, use --format jsonl.")
    elif sys.stdout.isatty():
        raise InputError("Name a file to write, such as articles.csv, or send the output to one with >.")
    else:
        sys.stdout.buffer.writelines(export_chunks(open_home(), query, format or "csv"))
        sys.stdout.flush()
