"""Tells what changed on disk: from inotify where that is reliable, else by comparing signatures."""

import os
import sys
import time
from operator import attrgetter
from typing import Any, NamedTuple

Signature = tuple[int, int, int, int] | None
"""Differs after any write. It is None for a file written so recently that another write might leave it the same."""

MISSING: Signature = (0, 0, 0, 0)
signature_of = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")

# Watching starts after this many refreshes. A command that runs once needs no more, and is faster without watches.
_REFRESHES_BEFORE_WATCHING = 3
_SECOND = 1_000_000_000
_CLOCK_TICK = 30_000_000
# On network and virtual-machine mounts, inotify misses what the other side writes.
_LOCAL_FILESYSTEMS = {"bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}


def signature(path: str) -> Signature:
    try:
        status = os.stat(path)
    except OSError:
        return MISSING
    written = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
    # A time in whole seconds comes from a file system that keeps nothing finer.
    resolution = _CLOCK_TICK if written % _SECOND else 2 * _SECOND
    if abs(time.time_ns() - written) < resolution:
        return None
    return signature_of(status)


def unchanged(path: str, known: Signature) -> bool:
    return known is not None and signature(path) == known


class WatchEvent(NamedTuple):
    folder: str
    name: str
    is_folder: bool
    changes_listing: bool


class Watcher:
    """Drains the kernel's queue when asked, so that an idle process costs nothing and no reply lags behind an edit."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._inotify: Any = None
        self._folders: dict[int, str] = {}
        self._root_inode = 0
        self._asked = 0
        self._usable = sys.platform == "linux"

    def events(self) -> list[WatchEvent] | None:
        """What happened since the last call. On None, compare everything, and `watch` each folder before reading it."""
        self._asked += 1
        if self._inotify and self._root_inode == inode(self._root):
            events = self._drain()
            if events is not None:
                return events
        self.close()
        if self._usable and self._asked > _REFRESHES_BEFORE_WATCHING:
            self._start()
        return None

    def watch(self, folder: str) -> None:
        if self._inotify is None:
            return
        from inotify_simple import flags

        mask = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE | flags.DELETE_SELF
        try:
            watch = self._inotify.add_watch(os.path.join(self._root, folder), mask | flags.MOVED_FROM | flags.MOVED_TO)
            self._folders[watch] = folder
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            pass  # Its parent reports the next change to it.
        except OSError:
            self.close()  # Out of watches.
            self._usable = False

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify = None
        self._folders.clear()

    def _start(self) -> None:
        self._root_inode = inode(self._root)
        if not self._root_inode:
            return
        try:
            from inotify_simple import INotify

            self._inotify = INotify(nonblocking=True) if _filesystem(self._root) in _LOCAL_FILESYSTEMS else None
        except OSError:
            self._inotify = None
        self._usable = self._inotify is not None

    def _drain(self) -> list[WatchEvent] | None:
        from inotify_simple import flags

        events = []
        listing = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        for watch, mask, _cookie, name in self._inotify.read(timeout=0):
            folder = self._folders.get(watch)
            if mask & flags.Q_OVERFLOW or (folder == "" and mask & flags.IGNORED):
                return None
            if mask & flags.IGNORED:
                self._folders.pop(watch, None)
            elif folder is not None and name:
                events.append(WatchEvent(folder, name, bool(mask & flags.ISDIR), bool(mask & listing)))
        return events


def inode(path: str | os.PathLike[str]) -> int:
    """0 for a file that is not there."""
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0


def _filesystem(path: str) -> str:
    inside = os.path.realpath(path) + "/"
    with open("/proc/mounts", errors="surrogateescape") as table:
        mounts = [(fields[1].replace("\\040", " ").rstrip("/") + "/", fields[2]) for fields in map(str.split, table)]
    holding = [mount for mount in reversed(mounts) if inside.startswith(mount[0])]
    return max(holding, key=lambda mount: len(mount[0]), default=("", ""))[1]
