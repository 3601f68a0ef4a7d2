"""The version of what is installed: Codemoor's own files, and its grammars."""

import os
import time
import zlib
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec

from codemoor.core.errors import CodemoorError

RESTART = (
    "Codemoor was upgraded while this server was running, so the call was not carried out. Restart the server "
    "(for an agent, restart it or reconnect its MCP server), and send the call again. The command line works meanwhile."
)
VERSION_PREFIX = "build-"
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_RECHECK_SECONDS = 1.0


class Installation:
    """For a process that runs for long. It imports modules as it needs them, so an upgrade would mix two versions."""

    def __init__(self) -> None:
        self._version = cache_version()
        self._checked = time.monotonic()

    def has_changed(self) -> bool:
        return _installed_version() != self._version

    def require_unchanged(self) -> None:
        """It checks at most once a second, since a check takes about two milliseconds."""
        if time.monotonic() - self._checked > _RECHECK_SECONDS:
            if self.has_changed():
                raise CodemoorError(RESTART)
            self._checked = time.monotonic()


@cache
def cache_version() -> str:
    """Part of the name of each cache space that holds what our code derived, so that an upgrade derives it anew."""
    return _installed_version()


def _installed_version() -> str:
    """Changes with any file of the package, and with the version of the parser or a grammar."""
    try:
        facts = sorted((*_package_files(_PACKAGE), *_grammar_versions()))
    except OSError:
        facts = []  # An installer is at work.
    return f"{VERSION_PREFIX}{zlib.crc32(' '.join(facts).encode(errors='replace')):08x}"


def _package_files(folder: str) -> Iterator[str]:
    for entry in list(os.scandir(folder)):
        if entry.name.startswith((".", "__pycache__")):
            continue
        if entry.is_dir():
            yield from _package_files(entry.path)
        else:
            status = entry.stat()
            yield f"{entry.name}:{status.st_size}:{status.st_mtime_ns}"


def _grammar_versions() -> list[str]:
    """The names of their `dist-info` folders. Asking `importlib.metadata` would take a hook's whole budget."""
    parser = find_spec("tree_sitter")
    if not (parser and parser.origin):
        return []
    site = os.path.dirname(os.path.dirname(parser.origin))
    return [name for name in os.listdir(site) if name.startswith("tree_sitter") and name.endswith(".dist-info")]
