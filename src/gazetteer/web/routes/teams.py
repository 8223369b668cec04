"""Teams and their dashboards: the API and the pages."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse, Response

from gazetteer.core.model import Model
from gazetteer.data.teams import dashboard, definitions
from gazetteer.web.context import CurrentHome, CurrentViewer
from gazetteer.web.pages import Link, render, see, templates
from gazetteer.web.routes.data_knowledge import Limit, Offset

router = APIRouter(tags=["teams"])
NAVIGATION = [Link("Data", "Teams", "/data/teams", 40)]
templates.filters["team_page"] = definitions.team_page

_PER_PAGE = 50


class TeamForm(Model):
    """The lists have an item a line."""

    name: str
    description: str = ""
    owners: str = ""
    paths: str = ""
    searches: str = ""
    links: str = ""


@router.get("/api/data/teams")
def list_teams(home: CurrentHome, limit: Limit = 100, offset: Offset = 0) -> dashboard.Teams:
    """The teams that are defined or named on datasets, each with its totals."""
    return dashboard.list_teams(home, limit=limit, offset=offset)


@router.post("/api/data/teams")
def save_team(home: CurrentHome, viewer: CurrentViewer, team: definitions.Definition) -> definitions.Team:
    """Define a team, in place of any with that name. One that an admin defined is for admins to change."""
    return definitions.save_team(home, team, viewer=viewer)


@router.get("/api/data/teams/{name:path}")
def team_dashboard(home: CurrentHome, name: str, limit: Limit = 100, offset: Offset = 0) -> dashboard.Dashboard:
    """A team's datasets, with their freshness, size trends, failing monitors and sources."""
    return dashboard.dashboard(home, name, limit=limit, offset=offset)


@router.delete("/api/data/teams/{name:path}")
def remove_team(home: CurrentHome, viewer: CurrentViewer, name: str) -> definitions.Team:
    """Remove a team's definition."""
    return definitions.remove_team(home, name, viewer=viewer)


@router.get("/data/teams", include_in_schema=False)
def teams_page(request: Request, home: CurrentHome, offset: Offset = 0) -> HTMLResponse:
    found = dashboard.list_teams(home, limit=_PER_PAGE, offset=offset)
    return render(request, "teams/list.html", found=found, offset=offset, limit=_PER_PAGE)


@router.post("/data/teams", include_in_schema=False)
def save_team_form(home: CurrentHome, viewer: CurrentViewer, form: Annotated[TeamForm, Form()]) -> Response:
    lists = {field: getattr(form, field).splitlines() for field in ("owners", "paths", "searches", "links")}
    team = definitions.save_team(home, definitions.Definition(**dict(form) | lists), viewer=viewer)
    return see(definitions.team_page(team.name))


@router.post("/data/team-removals", include_in_schema=False)
def remove_team_form(home: CurrentHome, viewer: CurrentViewer, name: Annotated[str, Form()]) -> Response:
    definitions.remove_team(home, name, viewer=viewer)
    return see("/data/teams")


@router.get("/data/teams/{name:path}", include_in_schema=False)
def dashboard_page(request: Request, home: CurrentHome, name: str, offset: Offset = 0) -> HTMLResponse:
    team = dashboard.dashboard(home, name, limit=_PER_PAGE, offset=offset)
    return render(request, "teams/dashboard.html", team=team, offset=offset, limit=_PER_PAGE)
