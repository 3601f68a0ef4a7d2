"""Serves the page on loopback until it is interrupted."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

from codemoor.errors import InputError
from codemoor.repo.checkout import find_checkout
from codemoor.repo.programs import search_variables
from codemoor.serving import listen, web_server
from codemoor.web.app import build_app
from codemoor.web.desk import Desk
from codemoor.web.guard import Guard

_LOOPBACK, _USUAL_PORT = "127.0.0.1", 7667


def serve_page(path: str, port: int | None, opens_browser: bool) -> None:
    with Desk(find_checkout(path).root, background=True) as desk, _listener(port) as listener:
        port, token, form_token = listener.getsockname()[1], secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        web = web_server(Guard(build_app(desk, form_token), token, port))
        address = f"http://{_LOOPBACK}:{port}/?token={token}"
        print(address, flush=True)
        print(f"Showing {desk.root}. Press Ctrl+C to stop.", file=sys.stderr, flush=True)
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
