"""How a hook or a command asks a running server. It runs for every hook, so it imports next to nothing.

Each server has a file in a private folder, with its projects, its address and two random words. The asker says the
first word and the server the second, so neither tells anything to another user's program, even at an address that a
dead server left free. Then the asker sends a request, and the server signs of life until it has the reply. Each message
is one line of JSON.
"""

from __future__ import annotations

import json
import os
import sys
import time

import codemoor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from io import BufferedRWPair
    from typing import Any

SILENCE_SECONDS = 1.0
"""A server that says nothing for this long is taken to be stopped."""


class UnansweredError(Exception):
    """There is a server, but it is stopped, busy, out of reach, or not the same as the asker."""


def ask(folders: Iterable[str], request: dict[str, Any], seconds: float = float("inf")) -> Any:
    """The reply of a server whose project holds one of the folders. None when no such server is running."""
    deadline, is_any_running, has_waited = time.monotonic() + seconds, False, False
    for server in _servers_of(folders):
        try:
            if (reply := _exchange(server, {**request, "identity": identity()}, deadline)) is not None:
                return reply
        except (ConnectionRefusedError, FileNotFoundError):
            continue  # It was killed. The next server to start removes its file.
        except TimeoutError:
            if has_waited or time.monotonic() > deadline:
                raise UnansweredError from None
            has_waited = True
        except (OSError, ValueError):
            pass
        is_any_running = True
    if is_any_running:
        raise UnansweredError
    return None


def identity() -> list[str]:
    """Two processes in which this is the same run the same installation, on the same store and file of settings."""
    return [codemoor.__version__, *map(os.path.realpath, (os.path.dirname(codemoor.__file__), *_own_folders()))]


def runtime_folder() -> str:
    """In the cache folder, which is found here without the slow import of platformdirs."""
    return os.path.join(_own_folders()[0], "running")


def servers() -> dict[str, dict[str, Any]]:
    """What each server's file says."""
    folder, found = os.path.join(runtime_folder(), "servers"), {}
    try:
        status = os.stat(folder)
        if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
            return {}
        files = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".json")]
    except OSError:
        return {}
    for file in files:
        try:
            if sys.platform == "win32" and _remove_unless_open(file):
                continue
            with open(file, "rb") as opened:
                server = json.load(opened)
            found[file] = {key: server[key] for key in ("roots", "address", "words")}
        except (OSError, ValueError, TypeError, KeyError):
            continue
    return found


def connect(address: str | int) -> BufferedRWPair:
    """To a Unix socket or, where Python has none, to a port of this machine."""
    import socket

    with socket.socket(socket.AF_INET if isinstance(address, int) else socket.AF_UNIX) as connection:
        connection.settimeout(SILENCE_SECONDS)
        connection.connect(("127.0.0.1", address) if isinstance(address, int) else address)
        return connection.makefile("rwb")


def send(stream: BufferedRWPair, message: object) -> None:
    stream.write(json.dumps(message).encode() + b"\n")
    stream.flush()


def _exchange(server: dict[str, Any], request: dict[str, Any], deadline: float) -> Any:
    """None when the server declines. A sign of life is a text for standard error, and is mostly empty."""
    greeting, response = server["words"]
    with connect(server["address"]) as stream:
        send(stream, greeting)
        if json.loads(stream.readline(2 * len(response))) != response:
            return None
        send(stream, request)
        while isinstance(message := json.loads(stream.readline()), str):
            if time.monotonic() > deadline:
                raise TimeoutError
            print(message, end="", file=sys.stderr, flush=True)
        return message


def _servers_of(folders: Iterable[str]) -> list[dict[str, Any]]:
    """Those of the first folder come first, and of those the one with the nearest root."""
    running = servers()
    roots = sorted(((root, file) for file in running for root in running[file]["roots"]), reverse=True)
    found = {}
    for folder in filter(None, folders if running else ()):
        inside = os.path.join(os.path.realpath(folder), "")
        found.update({file: running[file] for root, file in roots if inside.startswith(os.path.join(root, ""))})
    return list(found.values())


def _own_folders() -> list[str]:
    """The cache folder, and whatever else decides where the data and the settings are."""
    if home := os.environ.get("CODEMOOR_HOME"):
        return [os.path.join(os.path.expanduser(home), "cache")]
    if sys.platform == "win32":
        return [os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~"), "codemoor", "Cache")]
    defaults = {
        "XDG_CACHE_HOME": "~/Library/Caches" if sys.platform == "darwin" else "~/.cache",
        "XDG_DATA_HOME": "~/.local/share",
        "XDG_CONFIG_HOME": "~/.config",
    }
    return [os.path.join(os.environ.get(name) or os.path.expanduser(defaults[name]), "codemoor") for name in defaults]


def _remove_unless_open(file: str) -> bool:
    """Windows is slow to refuse a connection. But it keeps an open file, and a server holds its own open."""
    try:
        os.unlink(file)
    except PermissionError:
        return False
    return True
