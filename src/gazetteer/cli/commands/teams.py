"""Teams and their dashboards."""

from typing import TYPE_CHECKING, Annotated

import typer

from gazetteer.cli.commands.monitors import describe
from gazetteer.cli.groups import app
from gazetteer.cli.output import emit, table
from gazetteer.cli.searching import Limit, Offset
from gazetteer.cli.session import open_home
from gazetteer.core.display import ago, plural, size

if TYPE_CHECKING:
    from gazetteer.data.teams.dashboard import Dashboard

teams = app.group("teams", "Define teams by owners, path patterns and searches, and see how their datasets are doing.")
Name = Annotated[str, typer.Argument(help="The team's name.")]


@teams.command("set")
def set_team(
    name: Name,
    owner: Annotated[list[str] | None, typer.Option(help="An owner whose datasets are the team's. Repeatable.")] = None,
    path: Annotated[list[str] | None, typer.Option(help="A folder, or a pattern with * and **. Repeatable.")] = None,
    search: Annotated[list[str] | None, typer.Option(help="A query of `data search`. Repeatable.")] = None,
    link: Annotated[list[str] | None, typer.Option(help="Another team's name, or 'LABEL URL'. Repeatable.")] = None,
    description: Annotated[str, typer.Option(help="What the team does.")] = "",
) -> None:
    """Define a team, or replace its definition. Its members may see what its owners and paths take in."""
    from gazetteer.data.teams.dashboard import dashboard
    from gazetteer.data.teams.definitions import Definition, save_team

    home, lists = open_home(), {"owners": owner, "paths": path, "searches": search, "links": link}
    team = save_team(
        home, Definition(name=name, description=description, **{key: tuple(v or ()) for key, v in lists.items()})
    )
    emit(team, lambda: f"Saved '{team.name}', with {plural(dashboard(home, team.name, limit=0).total, 'dataset')}.")


@teams.command("list")
def list_teams(limit: Limit = 100, offset: Offset = 0) -> None:
    """List the teams."""
    from gazetteer.data.teams.dashboard import list_teams

    found = list_teams(open_home(), limit=limit, offset=offset)
    rows = [(t.name, t.total, size(t.size), t.failing, sum(not s.reachable for s in t.sources)) for t in found.teams]
    header = ["team", "datasets", "size", "failing monitors", "unreachable sources"]
    emit(found, lambda: table(header, rows) if rows else "Define one with `gazetteer teams set`.")


@teams.command()
def show(name: Name, limit: Limit = 100, offset: Offset = 0) -> None:
    """Show a team's dashboard."""
    from gazetteer.data.teams.dashboard import dashboard

    found = dashboard(open_home(), name, limit=limit, offset=offset)
    emit(found, lambda: _describe(found))


@teams.command()
def remove(name: Name) -> None:
    """Remove a team's definition."""
    from gazetteer.data.teams.definitions import remove_team

    removed = remove_team(open_home(), name)
    emit(removed, lambda: f"Removed '{removed.name}'.")


def _describe(team: "Dashboard") -> str:
    rows = [
        (d.path, "gone" if d.gone else ago(d.modified_at), size(d.size), d.rows, d.monitors, d.failing, d.reachable)
        for d in team.datasets
    ]
    sections = [
        f"{team.name}: {plural(team.total, 'dataset')}, {size(team.size)}, {plural(team.failing, 'failing monitor')}",
        team.description,
        *team.problems,
        *map(describe, team.failures),
        table(["dataset", "changed", "size", "rows", "monitors", "failing", "reachable"], rows) if rows else None,
        "\n".join(f"{link.label}: {link.url}" for link in team.links),
    ]
    return "\n\n".join(filter(None, sections))
