"""Puts the sections together."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from codemoor.installation import RESTART, Installation
from codemoor.web.desk import Desk
from codemoor.web.pages import actions, code_map, drift, inbox, memories
from codemoor.web.visit import Visit


def build_app(desk: Desk, form_token: str) -> Starlette:
    sections = (inbox, actions, memories, code_map, drift)
    app = Starlette(
        routes=[
            *(route for section in sections for route in section.ROUTES),
            Mount("/static", StaticFiles(packages=[("codemoor.web", "static")])),
        ],
        exception_handlers={HTTPException: _refused, Exception: _failed},
    )
    app.state.desk, app.state.form_token, app.state.messages = desk, form_token, []
    app.state.undoable = {}
    app.state.installation = Installation()
    return app


def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = "There is no such page." if error.status_code in (404, 405) else error.detail
    return Visit(request, {"fragment": ""}).failure(message, error.status_code)


def _failed(request: Request, error: Exception) -> Response:
    message = f"Codemoor failed ({type(error).__name__}). Try again; the terminal has the details."
    return Visit(request, {}).failure(RESTART if request.app.state.installation.has_changed() else message, 500)
