"""Renders templates inside the shared frame."""

from dataclasses import dataclass
from typing import Any, Literal

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from gazetteer.core.access.viewer import OWNER
from gazetteer.core.text import formatting

#: The file whose presence in a home marks it as the demo's.
SAMPLE_MARK = "sample-data"


@dataclass(frozen=True)
class Link:
    """A tab under a section. The section's own link leads to its first tab."""

    section: Literal["Data", "News", "Monitors", "Operations"]
    label: str
    path: str
    order: int
    admin_only: bool = False


def web_link(url: str) -> str:
    """A URL from outside, fit for `href`: any scheme but http and https leads nowhere."""
    return url if url.lower().startswith(("http://", "https://")) else "#"


templates = Environment(
    loader=PackageLoader("gazetteer.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "number": formatting.number,
    "noun": formatting.noun,
    "plural": formatting.plural,
    "percent": formatting.percent,
    "size": formatting.size,
    "growth": formatting.growth,
    "moment": formatting.moment,
    "ago": formatting.ago,
    "web_link": web_link,
}


def render(
    request: Request, template: str, *, status_code: int = 200, **values: Any
) -> HTMLResponse:
    viewer = getattr(request.state, "viewer", OWNER)
    links: list[Link] = [
        link
        for link in request.app.state.navigation
        if viewer.role == "admin" or not link.admin_only
    ]
    here = request.url.path + "/"
    current = max(
        (link for link in links if here.startswith(link.path + "/")),
        key=lambda k: len(k.path),
        default=None,
    )
    first_tabs = []
    for section in ("Data", "News", "Monitors", "Operations"):
        first_tabs += [link for link in links if link.section == section][:1]
    frame = {
        "request": request,
        "viewer": viewer,
        "sections": first_tabs,
        "tabs": [link for link in links if current and link.section == current.section],
        "current_tab": current,
        "is_sample": (request.app.state.home.path / SAMPLE_MARK).exists(),
    }
    return HTMLResponse(templates.get_template(template).render(frame | values), status_code)


def see(path: str) -> RedirectResponse:
    """The answer to a form that was accepted."""
    return RedirectResponse(path, 303)
