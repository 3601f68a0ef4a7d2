"""Serves the page on loopback until it is interrupted."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from codemoor.core.errors import InputError
from codemoor.core.installation import RESTART, Installation
from codemoor.core.serving import listen, web_server
from codemoor.repo.checkout import find_checkout
from codemoor.repo.git import search_variables
from codemoor.web import actions, drift, inbox, map, memories
from codemoor.web.guard import Guard
from codemoor.web.request import PageProject, Visit

_LOOPBACK, _USUAL_PORT = "127.0.0.1", 7667


def build_app(project: PageProject, form_token: str) -> Starlette:
    sections = (inbox, actions, memories, map, drift)
    app = Starlette(
        routes=[
            *(route for section in sections for route in section.ROUTES),
            Mount("/static", StaticFiles(packages=[("codemoor.web", "static")])),
        ],
        exception_handlers={HTTPException: _refused, Exception: _failed},
    )
    app.state.project, app.state.form_token, app.state.messages = project, form_token, []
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


def serve_page(path: str, port: int | None, opens_browser: bool) -> None:
    with PageProject(find_checkout(path).root, background=True) as project, _listener(port) as listener:
        port, token, form_token = listener.getsockname()[1], secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        web = web_server(Guard(build_app(project, form_token), token, port))
        address = f"http://{_LOOPBACK}:{port}/?token={token}"
        print(address, flush=True)
        print(f"Showing {project.root}. Press Ctrl+C to stop.", file=sys.stderr, flush=True)
        if opens_browser:
            # The standard library starts the browser by a bare name.
            os.environ.update(search_variables())
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        web.run([listener])


def _listener(port: int | None) -> socket.socket:
    if port is None:
        with suppress(InputError):
            return listen(_LOOPBACK, _USUAL_PORT)
    return listen(_LOOPBACK, port or 0)
