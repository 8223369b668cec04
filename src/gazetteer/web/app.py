"""Puts the routes together, and turns errors into pages or JSON."""

import importlib
import pkgutil
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from gazetteer import __version__
from gazetteer.core.errors import GazetteerError
from gazetteer.core.home import Home
from gazetteer.web import routes
from gazetteer.web.headers import SecurityHeaders
from gazetteer.web.pages import render


def create_app(home: Home) -> FastAPI:
    # FastAPI's own documentation pages load scripts from another host.
    app = FastAPI(
        title="Gazetteer", version=__version__, openapi_url="/api/openapi.json", docs_url=None, redoc_url=None
    )
    app.state.home = home
    app.state.navigation = []
    for found in pkgutil.iter_modules(routes.__path__):
        module = importlib.import_module(f"{routes.__name__}.{found.name}")
        app.include_router(module.router)
        app.state.navigation += getattr(module, "NAVIGATION", [])
    app.state.navigation.sort(key=lambda link: link.order)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for kind in (GazetteerError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _answer_error)
    app.add_middleware(SecurityHeaders)
    return app


def _answer_error(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, GazetteerError):
        status, message = error.http_status, str(error)
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    else:
        assert isinstance(error, RequestValidationError)
        problem = error.errors()[0]
        status, message = 400, f"Cannot use '{problem['loc'][-1]}': {problem['msg']}."
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)
    return render(request, "error.html", status_code=status, status=status, message=message)
