"""A server's end of the channel that `core/channel.py` describes. Its threads sleep until someone asks."""

from __future__ import annotations

import importlib
import json
import logging
import os
import secrets
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from io import BufferedRWPair
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from codemoor.core import channel
from codemoor.core.errors import CodemoorError
from codemoor.core.installation import Installation
from codemoor.core.storage import make_private_folder
from codemoor.core.threads import Pending

if TYPE_CHECKING:
    from codemoor.api.project import Project

_SIGN_OF_LIFE_SECONDS = 0.1
_GREETING_BYTES = 100
_SOCKET_PREFIX = "codemoor-"
_SLOW_MODULES = ("hooks.respond", "hooks.tools", "hooks.watches", "hooks.prompt", "evidence.examine")

_log = logging.getLogger(__name__)


class Listener:
    def __init__(self) -> None:
        self._installation = Installation()
        self._projects: dict[Path, Project] = {}
        self._words = secrets.token_hex(16), secrets.token_hex(16)
        self._file = Path(channel.runtime_folder(), "servers", f"{secrets.token_hex(4)}.json")
        self._held_open: TextIO | None = None
        self._socket: socket.socket | None = None
        self._address: str | int = 0

    def offer(self, project: Project) -> None:
        """Answers for that project from now on. Calling it again mends a file that went with the cache."""
        has_socket = isinstance(self._address, int) or os.path.exists(self._address)
        if project.root in self._projects and self._file.exists() and has_socket:
            return
        if project.root not in self._projects:
            self._projects[project.root] = project
            threading.Thread(target=_warm_up, args=[project], daemon=True).start()
        try:
            self._advertise()
        except OSError as error:
            _log.warning("Hooks cannot ask this server, and will answer without the model: %s", error)

    def close(self) -> None:
        if self._held_open:
            self._held_open.close()
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # This ends the thread that waits in `accept`.
            self._socket.close()
            _remove(str(self._file), self._address)

    def _advertise(self) -> None:
        self.close()
        make_private_folder(self._file.parent)
        self._file.parent.chmod(0o700)
        _remove_dead_servers()
        self._socket, self._address = _listening_socket(str(self._file.with_suffix(".socket")))
        threading.Thread(target=self._accept, args=[self._socket], daemon=True).start()
        server = {"roots": list(map(str, self._projects)), "address": self._address, "words": self._words}
        self._held_open = self._file.open("w", encoding="ascii")
        print(json.dumps(server), file=self._held_open, flush=True)

    def _accept(self, listening: socket.socket) -> None:
        with suppress(OSError):
            while True:
                connection, _ = listening.accept()
                with connection:
                    connection.settimeout(10 * channel.SILENCE_SECONDS)
                    threading.Thread(target=self._converse, args=[connection.makefile("rwb")], daemon=True).start()

    def _converse(self, stream: BufferedRWPair) -> None:
        greeting, response = self._words
        with suppress(OSError, ValueError), stream:
            if not secrets.compare_digest(stream.readline(_GREETING_BYTES).strip(), json.dumps(greeting).encode()):
                return None
            channel.send(stream, response)
            request, progress = json.loads(stream.readline()), list[str]()
            reply = Pending(lambda: self._reply(request, progress.append))
            while True:
                with suppress(TimeoutError):
                    return channel.send(stream, reply.outcome(time.monotonic() + _SIGN_OF_LIFE_SECONDS))
                channel.send(stream, progress.pop(0) if progress else "")

    def _reply(self, request: dict[str, Any], report: Callable[[str], None]) -> dict[str, Any] | None:
        """None leaves it to the asker, who also meets any error itself, and words it as usual."""
        from codemoor.cli.served import answer_command
        from codemoor.hooks.respond import answer_event

        try:
            if request["identity"] != channel.identity():
                return None
            self._installation.require_unchanged()
            if "ping" in request:
                return {"ping": True}
            projects = self._projects.copy()
            if "event" in request:
                return answer_event(request, projects)
            return answer_command(request, projects, report)
        except CodemoorError:
            return None
        except Exception:
            _log.debug("A request over the channel failed", exc_info=True)
            return None


def _warm_up(project: Project) -> None:
    from codemoor.api.lending import warm_up

    with suppress(Exception):  # Whoever asks first meets the same fault, and reports it.
        for name in _SLOW_MODULES:
            importlib.import_module(f"codemoor.{name}")
        warm_up(project)


def _listening_socket(path: str) -> tuple[socket.socket, str | int]:
    if sys.platform == "win32":
        listening = socket.create_server(("127.0.0.1", 0))
        return listening, listening.getsockname()[1]
    try:
        return socket.create_server(path, family=socket.AF_UNIX), path
    except OSError:
        # The path may have only about 100 bytes, and some file systems take no socket. This folder is private too.
        path = os.path.join(tempfile.mkdtemp(prefix=_SOCKET_PREFIX, dir="/tmp"), "socket")
        return socket.create_server(path, family=socket.AF_UNIX), path


def _remove_dead_servers() -> None:
    for file, server in channel.servers().items():
        try:
            channel.connect(server["address"]).close()
        except (ConnectionRefusedError, FileNotFoundError):
            _remove(file, server["address"])
        except OSError:
            continue


def _remove(file: str, address: str | int) -> None:
    with suppress(OSError):
        os.unlink(file)
    if isinstance(address, str):
        with suppress(OSError):
            os.unlink(address)
            if Path(address).parent.name.startswith(_SOCKET_PREFIX):
                Path(address).parent.rmdir()
