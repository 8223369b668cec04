"""What a route asks for: the home, and who is asking."""

from typing import Annotated

from fastapi import Depends, Request

from gazetteer.core.errors import ForbiddenError
from gazetteer.core.home import Home
from gazetteer.core.viewer import OWNER, Viewer


async def _home(request: Request) -> Home:
    home: Home = request.app.state.home
    return home


async def _viewer(request: Request) -> Viewer:
    return getattr(request.state, "viewer", OWNER)


CurrentHome = Annotated[Home, Depends(_home)]
CurrentViewer = Annotated[Viewer, Depends(_viewer)]


async def _require_admin(viewer: CurrentViewer) -> None:
    if viewer.role != "admin":
        raise ForbiddenError("Only an admin may do this.")


async def _allow_any_role() -> None:
    """A mark that the access check looks for."""


# Reading takes a viewer and writing an editor, unless a route gives one of these as its `dependencies`.
ADMIN_ONLY = [Depends(_require_admin)]
ANY_ROLE = [Depends(_allow_any_role)]
