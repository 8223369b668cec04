"""Sources, scans and garbage collection: the API and the pages."""

from typing import Annotated

from fastapi import APIRouter, Form, Path, Query, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, Field

from gazetteer.core.errors import InputError
from gazetteer.data.catalog import inventory
from gazetteer.data.catalog.version_history import VersionHistory, dataset_history
from gazetteer.data.scan import garbage_collection, run_scan, source_registry
from gazetteer.data.scan.dry_run import ScanPlan, plan_scan
from gazetteer.data.scan.source_registry import Source
from gazetteer.data.scan.split_and_merge import list_rules
from gazetteer.web.rendering import Link, render, see
from gazetteer.web.request_context import ADMIN_ONLY, CurrentHome

router = APIRouter(tags=["data"])
NAVIGATION = [Link("Data", "Sources", "/data/sources", 20)]

Id = Annotated[int, Path(ge=1, le=2**53)]
Limit = Annotated[int, Query(ge=0, le=10_000)]
Offset = Annotated[int, Query(ge=0, le=2**31)]
Text = Annotated[str, Form(max_length=100_000)]
_PAGE = 50


class NewSource(BaseModel):
    location: str = Field(max_length=4000)
    excludes: list[str] = []
    near: str | None = Field(None, max_length=200)
    options: dict[str, str] = {}


class SourceChange(BaseModel):
    excludes: list[str] | None = None
    near: str | None = Field(None, max_length=200)


@router.get("/api/data/datasets")
def list_datasets(
    home: CurrentHome,
    limit: Limit = 100,
    offset: Offset = 0,
    source: Annotated[int | None, Query(ge=1, le=2**53)] = None,
) -> inventory.Entries:
    """Each cluster once, and each file or table outside a cluster, in the order of their paths."""
    return inventory.list_datasets(home, limit=limit, offset=offset, source_id=source)


@router.get("/api/data/datasets/{dataset_id}/history")
def history(
    home: CurrentHome, dataset_id: Id, limit: Limit = 100, offset: Offset = 0
) -> VersionHistory:
    """A dataset's size, rows, owner, readers and format at each scan that found it changed, newest
    first.
    """
    return dataset_history(home, dataset_id, limit=limit, offset=offset)


@router.get("/api/data/sources")
def list_sources(
    home: CurrentHome, limit: Limit = 100, offset: Offset = 0
) -> source_registry.Sources:
    """The folders, stores and databases that are scanned, and how their last scans went."""
    return source_registry.list_sources(home, limit, offset)


@router.post("/api/data/sources", dependencies=ADMIN_ONLY)
def add_source(home: CurrentHome, source: NewSource) -> Source:
    """Remember a source.

    The server scans it in the background; credentials last until the server stops.
    """
    return source_registry.add_source(
        home, source.location, excludes=source.excludes, near=source.near, options=source.options
    )


@router.post("/api/data/sources/dry-run", dependencies=ADMIN_ONLY)
def dry_run(home: CurrentHome, source: NewSource) -> ScanPlan:
    """The statements that a scan would send to a database. Nothing is read or stored."""
    return plan_scan(home, [source.location], near=source.near, options=source.options)


@router.get("/api/data/sources/{source_id}")
def source_report(
    home: CurrentHome,
    source_id: Id,
    reason: str | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> source_registry.SourceReport:
    """A source with its unreadable and its skipped files, each with the reason."""
    return source_registry.source_report(home, source_id, reason=reason, limit=limit, offset=offset)


@router.patch("/api/data/sources/{source_id}", dependencies=ADMIN_ONLY)
def change_source(home: CurrentHome, source_id: Id, change: SourceChange) -> Source:
    """Replace a source's exclude patterns, or the workers that it is pinned to."""
    return source_registry.change_source(
        home, source_id, excludes=change.excludes, near=change.near
    )


@router.delete("/api/data/sources/{source_id}", dependencies=ADMIN_ONLY)
def remove_source(home: CurrentHome, source_id: Id) -> Source:
    """Forget a source and its datasets.

    What people wrote is kept, and returns if it is added again.
    """
    return source_registry.remove_source(home, source_id)


@router.post("/api/data/sources/{source_id}/scan")
def request_scan(home: CurrentHome, source_id: Id) -> Source:
    """Have the background work scan a source now."""
    return source_registry.change_source(home, source_id)


@router.post("/api/data/sources/{source_id}/confirm", dependencies=ADMIN_ONLY)
def confirm_listing(home: CurrentHome, source_id: Id, excluded: bool = False) -> Source:
    """Accept that most of a source is gone; or, with `excluded`, let go of what its patterns
    exclude.
    """
    return run_scan.confirm_listing(home, source_id, excluded=excluded)


@router.post("/api/data/gc", dependencies=ADMIN_ONLY)
def collect_garbage(home: CurrentHome) -> garbage_collection.Collected:
    """Mark the datasets that are gone, and remove those that have been marked for the
    grace period.
    """
    return garbage_collection.collect_garbage(home)


@router.get("/data/sources", include_in_schema=False)
def sources_page(request: Request, home: CurrentHome, offset: Offset = 0) -> HTMLResponse:
    found = source_registry.list_sources(home, _PAGE, offset)
    return render(
        request,
        "catalog/sources.html",
        found=found,
        offset=offset,
        limit=_PAGE,
        error=None,
        excludes="",
    )


@router.post("/data/sources", include_in_schema=False, dependencies=ADMIN_ONLY)
def add_source_form(
    request: Request, home: CurrentHome, location: Text = "", excludes: Text = ""
) -> Response:
    try:
        added = source_registry.add_source(home, location.strip(), excludes=excludes.splitlines())
    except InputError as error:
        # The location is not shown again, since it may hold a password.
        again = {
            "found": source_registry.list_sources(home, _PAGE),
            "offset": 0,
            "limit": _PAGE,
            "excludes": excludes,
        }
        return render(request, "catalog/sources.html", status_code=400, error=str(error), **again)
    return scan_form(home, added.id)


@router.get("/data/sources/{source_id}", include_in_schema=False)
def source_page(
    request: Request,
    home: CurrentHome,
    source_id: Id,
    show: str = "",
    reason: str | None = None,
    offset: Offset = 0,
) -> HTMLResponse:
    source = source_registry.get_source(home, source_id)
    paging = {"limit": _PAGE, "offset": offset}
    rules = list_rules(home, source_id, limit=_PAGE, offset=offset if show == "rules" else 0)
    shown: object = rules
    if show == "skipped":
        shown = inventory.skipped_in(home, source_id, reason=reason, **paging)
    elif show == "unreadable":
        shown = inventory.unreadable_members(home, [source_id], **paging)
    elif show != "rules":
        show, shown = "datasets", inventory.list_datasets(home, source_id=source_id, **paging)
    values = {
        "source": source,
        "show": show,
        "shown": shown,
        "rules": rules.total,
        "reason": reason,
    }
    return render(request, "catalog/source.html", status_code=200, **values, **paging)


@router.get(
    "/data/sources/{source_id}/statements", include_in_schema=False, dependencies=ADMIN_ONLY
)
def statements_page(request: Request, home: CurrentHome, source_id: Id) -> HTMLResponse:
    source = source_registry.get_source(home, source_id)
    plan = plan_scan(home, [source.location]).sources[0] if source.kind == "database" else None
    return render(request, "catalog/statements.html", source=source, plan=plan)


@router.post("/data/sources/{source_id}/scan", include_in_schema=False)
def scan_form(home: CurrentHome, source_id: Id) -> Response:
    source_registry.change_source(home, source_id)
    return see(f"/data/sources/{source_id}")


@router.post("/data/sources/{source_id}/settings", include_in_schema=False, dependencies=ADMIN_ONLY)
def settings_form(
    home: CurrentHome,
    source_id: Id,
    excludes: Text = "",
    near: Text = "",
    inventory_url: Text = "",
    queue_url: Text = "",
) -> Response:
    location = source_registry.get_source(home, source_id).location
    if location.startswith("s3://"):
        options = {"inventory": inventory_url.strip(), "queue": queue_url.strip()}
        source_registry.add_source(home, location, options=options)
    source_registry.change_source(home, source_id, excludes=excludes.splitlines(), near=near)
    return see(f"/data/sources/{source_id}")


@router.post("/data/sources/{source_id}/confirm", include_in_schema=False, dependencies=ADMIN_ONLY)
def confirm_form(home: CurrentHome, source_id: Id, excluded: bool = False) -> Response:
    run_scan.confirm_listing(home, source_id, excluded=excluded)
    return see(f"/data/sources/{source_id}")


@router.post("/data/sources/{source_id}/remove", include_in_schema=False, dependencies=ADMIN_ONLY)
def remove_form(home: CurrentHome, source_id: Id) -> Response:
    source_registry.remove_source(home, source_id)
    return see("/data/sources")
