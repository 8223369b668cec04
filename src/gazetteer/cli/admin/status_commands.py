from gazetteer.cli.groups import app
from gazetteer.cli.output import emit, shown_progress
from gazetteer.cli.session import open_home
from gazetteer.core.access.viewer import OWNER
from gazetteer.core.text.terminal import table


@app.command()
def status() -> None:
    """Show what the home holds, the backlog and errors of each step, and the index's lag."""
    from gazetteer.app.status import status

    result = status(open_home(), viewer=OWNER)
    sections = [
        f"Gazetteer {result.version}, home {result.home}",
        table(
            ["holds", "count"],
            [(name.replace("_", " "), count) for name, count in result.totals.items()],
        ),
        table(
            ["index", "documents", "waiting"],
            [(i.index, i.documents, i.waiting) for i in result.indexes],
        ),
        table(
            ["step", "done", "backlog", "failed"],
            [(s.step, s.done, s.backlog, s.failed) for s in result.steps],
        ),
    ]
    if result.unreachable:
        sections.append(
            table(
                ["unreachable source", "why"],
                [(one.location, one.error) for one in result.unreachable],
            )
        )
    errors = [
        (step.step, error.label, error.error) for step in result.steps for error in step.errors
    ]
    if errors:
        sections.append(table(["step", "item", "latest errors"], errors))
    emit(result, lambda: "\n\n".join(sections))


@app.command()
def reindex() -> None:
    """Rebuild the search index from the database. Searches go on meanwhile."""
    from gazetteer.app.status import reindex

    with shown_progress() as progress:
        result = reindex(open_home(), progress)
    emit(result, lambda: table(["index", "documents"], result.documents.items()))
