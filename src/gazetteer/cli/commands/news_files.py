from pathlib import Path
from typing import Annotated

import typer

from gazetteer.cli.groups import news
from gazetteer.cli.output import emit, shown_progress
from gazetteer.cli.session import open_home
from gazetteer.core.display import plural


@news.command("import")
def import_articles(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, JSON Lines or Parquet; gzipped too.")],
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read dates such as 03/04/2024.")
    ] = None,
) -> None:
    """Import articles: a `url`, and any of `published`, `title`, `language`, `outlet` and `text`."""
    from gazetteer.news.importing import import_files

    with shown_progress() as progress:
        result = import_files(open_home(), files, day_first=day_first, progress=progress)
    counts = {"improved": result.improved, "set aside as no articles": result.set_aside, "with no usable URL": result.skipped}
    details = "".join(f", {count:,} {label}" for label, count in counts.items() if count)
    summary = f"Read {plural(result.rows, 'row')}: {plural(result.added, 'new article')}{details}."
    emit(result, lambda: "\n".join([summary, *result.problems]))
