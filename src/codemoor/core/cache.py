"""The disposable cache: values by space and key in one SQLite file, shared by many processes.

Any read may miss and any write may be dropped, so no fault of the cache ever fails a call. Values are pickled; that is
safe because the folder is private to the user and nothing from outside is ever copied into it.

A space that holds what our code derived has `cache_version()` in its name. The spaces of one other version are kept, so
that two installations can share the file, and older ones are deleted.
"""

import os
import pickle
import re
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from codemoor.core import limits
from codemoor.core.errors import Notices
from codemoor.core.freshness import inode
from codemoor.core.installation import VERSION_PREFIX, cache_version
from codemoor.core.storage import delete_leftovers, make_private_folder, try_lock

_Rows = list[tuple[Any, ...]]

POOLED = "pooled:"
"""Starts the name of a space whose values each hold something of several notes."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, space TEXT NOT NULL, key NOT NULL, written INTEGER NOT NULL,
    checksum INTEGER NOT NULL, value BLOB NOT NULL, UNIQUE (space, key)
);
CREATE INDEX IF NOT EXISTS entries_in_order ON entries (space, serial);
"""
_KEYS_PER_QUERY = 500
_ROWS_PER_PAGE = 2_000
# The statements are fixed, so a plain error or a broken constraint means that the file is not as it was written.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
_CONTENTION = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_UNUSED_SECONDS = 30 * 86_400
_VERSION = re.compile(f"{VERSION_PREFIX}[0-9a-f]{{8}}")


class Cache:
    def __init__(self, path: Path, notices: Notices) -> None:
        self.path = path
        self._notices = notices
        self._guard = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._log_inodes: list[int] = []
        self._mapped_bytes = 0
        self._seen: dict[str, int] = {}

    def get(self, space: str, key: str | int) -> Any:
        return self.get_many(space, [key]).get(key)

    def get_many(self, space: str, keys: Iterable[Any]) -> dict[Any, Any]:
        wanted, found = list(keys), {}
        for start in range(0, len(wanted), _KEYS_PER_QUERY):
            batch = wanted[start : start + _KEYS_PER_QUERY]
            query = f"SELECT key, checksum, value FROM entries WHERE space = ? AND key IN (?{',?' * (len(batch) - 1)})"
            found.update(_unpack(space, self._read(query, [space, *batch])))
        return found

    def news(self, space: str) -> dict[Any, Any]:
        """What any process has put into the space since this was last asked; at first, everything."""
        return {key: value for page in self.pages_of_news(space) for key, value in page.items()}

    def pages_of_news(self, space: str) -> Iterator[dict[Any, Any]]:
        query = (
            "SELECT key, checksum, value, serial FROM entries WHERE space = ? AND serial > ? ORDER BY serial LIMIT ?"
        )
        while rows := self._run(
            lambda connection: connection.execute(query, [space, self._seen.get(space, 0), _ROWS_PER_PAGE]).fetchall()
        ):
            self._seen[space] = rows[-1][3]
            yield _unpack(space, rows)
            if len(rows) < _ROWS_PER_PAGE:
                return

    def pooled_pages_of_news(self, space: str) -> Iterator[dict[Any, Any]]:
        """The same, for many small values that are never deleted for privacy. One that was deleted may come back.

        The first reader also stores each full page as one value, which later processes read five times as fast.
        """
        if space in self._seen:
            yield from self.pages_of_news(space)
            return
        start = 0
        while pooled := self.get(POOLED + space, start):
            start, page = pooled
            self._seen[space] = start
            yield page
        for page in self.pages_of_news(space):
            end = self._seen.get(space, 0)
            if len(page) == _ROWS_PER_PAGE and end > start:
                self.put(POOLED + space, {start: (end, page)})
            start = end
            yield page

    def put(self, space: str, values: Mapping[Any, Any]) -> None:
        now = int(time.time())
        packed = ((key, pickle.dumps(value, 5)) for key, value in values.items())
        rows = [(space, key, now, _checksum(space, key, value), value) for key, value in packed]
        is_new_space = rows and not self._read("SELECT 1 FROM entries WHERE space = ? LIMIT 1", [space])
        self._write("INSERT OR REPLACE INTO entries (space, key, written, checksum, value) VALUES (?,?,?,?,?)", rows)
        if is_new_space and _VERSION.search(space):
            self._delete_other_versions(keep=1)

    def delete(self, space: str, keys: Iterable[Any]) -> None:
        self._write("DELETE FROM entries WHERE space = ? AND key = ?", [(space, key) for key in keys])

    def prune(self, in_use: Collection[Any]) -> None:
        """Drops the entries that are over a month old, except the newest for each key that is in use."""
        rows = self._read("SELECT key, serial, CAST(IFNULL(written, 0) AS INTEGER) FROM entries ORDER BY serial", [])
        newest = {key: serial for key, serial, _ in rows if key in in_use}
        limit = time.time() - _UNUSED_SECONDS
        unused = [(serial,) for key, serial, written in rows if written < limit and newest.get(key) != serial]
        self._write("DELETE FROM entries WHERE serial = ?", unused)

    def erase(self, keys: Sequence[Any]) -> None:
        """Removes the keys from every space, and their values from the disk, write-ahead log included.

        Pooled spaces are emptied, since no key tells which of their values to remove.
        """
        self._delete_other_versions(keep=0)  # They may hold the same text under a key that it no longer has.
        spaces = self._read("SELECT DISTINCT space FROM entries", [])
        self._write(
            "DELETE FROM entries WHERE space = ? AND key = ?", [(*space, key) for space in spaces for key in keys]
        )
        self._write("DELETE FROM entries WHERE space = ?", [one for one in spaces if str(one[0]).startswith(POOLED)])
        self._read("PRAGMA wal_checkpoint(TRUNCATE)", [])
        self._delete_set_aside()

    def close(self) -> None:
        with self._guard:
            self._disconnect()

    def _delete_other_versions(self, keep: int) -> None:
        """Keeps the spaces of that many versions besides ours: those that wrote last."""
        spaces: dict[str, list[tuple[str]]] = {}
        for (space,) in self._read("SELECT space FROM entries GROUP BY space ORDER BY MAX(serial) DESC", []):
            version = _VERSION.search(str(space))
            if version and version[0] != cache_version():
                spaces.setdefault(version[0], []).append((space,))
        for outdated in list(spaces.values())[keep:]:
            self._write("DELETE FROM entries WHERE space = ?", outdated)

    def _read(self, query: str, parameters: list[Any]) -> _Rows:
        return self._run(lambda connection: connection.execute(query, parameters).fetchall())

    def _write(self, statement: str, rows: _Rows) -> None:
        def transaction(connection: sqlite3.Connection) -> _Rows:
            with connection:
                connection.executemany(statement, rows)
            return []

        if rows:
            self._run(transaction)

    def _run(self, action: Callable[[sqlite3.Connection], _Rows]) -> _Rows:
        with self._guard:
            for _attempt in range(2):
                try:
                    rows = action(self._connect())
                    self._mapped_bytes = max(self._mapped_bytes, _size(f"{self.path}-shm"))
                    return rows
                except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
                    self._disconnect()
                    fault = error
                if _error_code(fault) in _CONTENTION:
                    break
                if _is_damage(fault):
                    self._set_aside()
            self._notices.warn(f"The cache {self.path} cannot be used ({fault}). Calls are slower; no note is lost.")
            return []

    def _connect(self) -> sqlite3.Connection:
        if self._connection and self._repair_shared_memory():
            self._set_aside()
        elif self._connection and (self._inode, self._log_inodes) == (inode(self.path), self._find_log_inodes()):
            return self._connection
        self._disconnect()
        make_private_folder(self.path.parent)
        self._inode = inode(self.path)
        if self._inode and _size(f"{self.path}-shm") and not _size(str(self.path)):
            # It was emptied while other processes had it open. Reusing it would wait for their locks on every call.
            self._set_aside()
        self._connection = sqlite3.connect(
            self.path, timeout=limits.LOCK_SECONDS, isolation_level="IMMEDIATE", check_same_thread=False
        )
        self._inode = inode(self.path)
        deadline = time.monotonic() + limits.LOCK_SECONDS
        while True:
            try:
                self._connection.executescript(
                    f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; {_SCHEMA}"
                )
                self._log_inodes = self._find_log_inodes()
                return self._connection
            except sqlite3.OperationalError as error:
                # SQLite does not wait by itself when two processes switch a new file to WAL at once.
                if _error_code(error) not in _CONTENTION or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _find_log_inodes(self) -> list[int]:
        """If these were deleted we must reconnect, or two processes would overwrite each other's pages."""
        return [inode(f"{self.path}-wal"), inode(f"{self.path}-shm")]

    def _repair_shared_memory(self) -> bool:
        """Extends a -shm file that was cut short, and then returns True. Reading past its mapped end would crash."""
        file = f"{self.path}-shm"
        with suppress(OSError):
            status = os.stat(file)
            if status.st_size < self._mapped_bytes and status.st_ino in self._log_inodes:
                os.truncate(file, self._mapped_bytes)
                return True
        return False

    def _disconnect(self) -> None:
        if self._connection:
            self._repair_shared_memory()
            self._connection.close()
        self._connection, self._mapped_bytes = None, 0
        self._seen.clear()

    def _set_aside(self) -> None:
        """Renames a damaged file, so that the next connection starts a new one."""
        with try_lock(self.path.with_suffix(".lock"), limits.LOCK_SECONDS), suppress(OSError):
            if inode(self.path) != self._inode:
                return  # Another process has already replaced it.
            self._delete_set_aside()
            aside = f"{self.path}.damaged-{time.time_ns()}"
            for suffix in ("-wal", "-shm", ""):
                with suppress(FileNotFoundError):
                    os.rename(f"{self.path}{suffix}", aside + suffix)
            self._notices.warn(f"A damaged cache was set aside as {aside} and is being rebuilt. No note is lost.")

    def _delete_set_aside(self) -> None:
        delete_leftovers(self.path.parent, f"{self.path.name}.damaged-*", minutes=0)


def _checksum(space: str, key: object, value: bytes) -> int:
    """Covers the key too, since a damaged index can lead from one key to another's value."""
    return zlib.crc32(value, zlib.crc32(f"{space} {key}".encode()))


def _unpack(space: str, rows: _Rows) -> dict[Any, Any]:
    values = {}
    for key, checksum, packed, *_ in rows:
        if isinstance(packed, bytes) and _checksum(space, key, packed) == checksum:
            try:
                values[key] = pickle.loads(packed)
            except (ImportError, AttributeError, TypeError):
                continue  # Another version stored a class that has changed.
    return values


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def _is_damage(error: Exception) -> bool:
    """Text that cannot be decoded, in a row or in SQLite's own message, comes with no code."""
    is_garbled = isinstance(error, UnicodeDecodeError | sqlite3.OperationalError) and not _error_code(error)
    is_cut_short = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_SHORT_READ
    return is_garbled or is_cut_short or _error_code(error) in _DAMAGE


def _error_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
