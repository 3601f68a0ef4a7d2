"""Finds the files and folders that no longer have their signatures, where nothing reports changes.

It runs before every reply, and asking the system about one file takes three microseconds under the interpreter's lock.
So a large project's paths are shared out among worker processes, each of which keeps its share.
"""

from __future__ import annotations

import os
import pickle
import sys
from contextlib import suppress
from typing import IO, TYPE_CHECKING, cast

from codemoor.core.freshness import MISSING, Signature, signature_of
from codemoor.core.workers import start_worker, usable_cores

if TYPE_CHECKING:
    from subprocess import Popen

_WORTH_WORKERS = 10_000
_MOST_WORKERS = 4
# A command sweeps once, and a server that has inotify four times. Neither gains from workers.
_SWEEPS_WITHOUT_WORKERS = 4


class Sweeper:
    """Paths are relative to the root."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._signatures: dict[str, Signature] = {}
        self._workers: list[Popen[bytes]] = []
        self._untold: set[str] = set()
        """The paths whose signatures the workers do not have yet."""
        self._sweeps = 0

    def expect(self, path: str, signature: Signature) -> None:
        self._signatures[path] = signature
        if self._workers:
            self._untold.add(path)

    def forget(self, path: str) -> None:
        self._signatures.pop(path, None)
        if self._workers:
            self._untold.add(path)

    def changed(self) -> list[str]:
        self._sweeps += 1
        if self._sweeps > _SWEEPS_WITHOUT_WORKERS and len(self._signatures) >= _WORTH_WORKERS and usable_cores() > 1:
            try:
                return self._ask_workers()
            except (OSError, EOFError, pickle.PickleError):
                self.close()
        return _changed(self._root, self._signatures)

    def close(self) -> None:
        """Also after an interrupted sweep, whose replies would be taken for those of the next."""
        for worker in self._workers:
            worker.kill()
            worker.communicate()
        self._workers, self._sweeps = [], 0

    def _ask_workers(self) -> list[str]:
        if not self._workers:
            self._untold = set(self._signatures)
            for _ in range(min(usable_cores(), _MOST_WORKERS)):
                self._workers.append(start_worker(__name__))
        shares: list[list[str]] = [[] for _ in self._workers]
        for path in sorted(self._untold):
            shares[hash(path) % len(shares)].append(path)
        self._untold.clear()
        for worker, share in zip(self._workers, shares, strict=True):
            expected = {path: self._signatures[path] for path in share if path in self._signatures}
            _send(cast(IO[bytes], worker.stdin), (self._root, share, expected))
        return [path for worker in self._workers for path in pickle.load(cast(IO[bytes], worker.stdout))]


def serve() -> None:
    """The main loop of a worker. It ends when its input closes."""
    signatures: dict[str, Signature] = {}
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            root, outdated, expected = pickle.load(sys.stdin.buffer)
            for path in outdated:
                signatures.pop(path, None)
            signatures |= expected
            _send(sys.stdout.buffer, _changed(root, signatures))
    os._exit(0)


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream, 5)
    stream.flush()


def _changed(root: str, signatures: dict[str, Signature]) -> list[str]:
    descriptor = None
    with suppress(OSError):
        # A lookup from an open folder is faster than one by the whole path. Windows cannot open a folder.
        descriptor = os.open(root, os.O_RDONLY)
    prefix = os.path.join(root, "") if descriptor is None else ""
    changed = []
    try:
        for path, before in signatures.items():
            try:
                now: Signature = signature_of(os.stat(prefix + path, dir_fd=descriptor))
            except OSError:
                now = MISSING
            if now != before:
                changed.append(path)
    finally:
        if descriptor is not None:
            os.close(descriptor)
    return changed
