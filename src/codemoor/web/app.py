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

from codemoor.api.project import Project
from codemoor.core.errors import InputError
from codemoor.core.installation import RESTART
from codemoor.core.serving import listen, web_server
from codemoor.repo.checkout import find_checkout
from codemoor.repo.git import search_variables
from codemoor.web import actions, drift, inbox, map, memories, note, settle
from codemoor.web.guard import PageGuard
from codemoor.web.request import Params, Ui, failure

_LOOPBACK, _USUAL_PORT = "127.0.0.1", 7667


def serve_page(path: str, port: int | None, opens_browser: bool) -> None:
    with Project(find_checkout(path).root, background=True) as project, _listener(port) as listener:
        port, token, form_token = listener.getsockname()[1], secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        web = web_server(PageGuard(_build_app(project, form_token), token, port))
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


def _build_app(project: Project, form_token: str) -> Starlette:
    sections = (inbox, actions, settle, memories, note, map, drift)
    app = Starlette(
        routes=[
            *(route for section in sections for route in section.ROUTES),
            Mount("/static", StaticFiles(packages=[("codemoor.web", "static")])),
        ],
        exception_handlers={HTTPException: _refused, Exception: _failed},
    )
    app.state.ui = Ui(project, form_token)
    return app


def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = "There is no such page." if error.status_code in (404, 405) else error.detail
    ui: Ui = request.app.state.ui
    # As a fragment, so that a request for a missing icon does not use up the messages of the next page.
    return ui.render(failure(message, error.status_code), Params(fragment=""))


def _failed(request: Request, error: Exception) -> Response:
    message = f"Codemoor failed ({type(error).__name__}). Try again; the terminal has the details."
    ui: Ui = request.app.state.ui
    return ui.render(failure(RESTART if ui.installation.has_changed() else message, 500), Params())
