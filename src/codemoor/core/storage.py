"""Writes and deletes that have reached the disk when they return, and locks between processes."""

import fnmatch
import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from codemoor.core import limits
from codemoor.core.errors import StorageError

_DRAFT_ENDING = ".codemoor.tmp"
_DRAFT_NAME_LENGTH = 50
# Windows: access denied, sharing violation, lock violation.
_OPEN_ELSEWHERE = (5, 32, 33)
_RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6)


def write_durably(path: Path, text: str) -> None:
    with durable_file(path) as file:
        file.write(text.encode())


@contextmanager
def durable_file(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A reader, or a restart after a crash, sees the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name[:_DRAFT_NAME_LENGTH]}.{os.urandom(4).hex()}{_DRAFT_ENDING}")
    with _as_storage_error("write", path):
        try:
            make_private_folder(path.parent)
            _sweep_once(path.parent)
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _retry_while_open(lambda: draft.replace(path))
            _sync_folder(path.parent)
        finally:
            with suppress(OSError):
                draft.unlink()


def delete_durably(path: Path) -> None:
    with _as_storage_error("delete", path):
        _retry_while_open(lambda: path.unlink(missing_ok=True))
        _sync_folder(path.parent)


def delete_drafts(paths: Collection[Path]) -> None:
    """Removes the temporary files that interrupted writes of these files left. The caller holds their lock."""
    starts = {path.with_name(f".{path.name[:_DRAFT_NAME_LENGTH]}") for path in paths}
    for folder in {path.parent for path in paths}:
        for draft in _matching(folder, f".*{_DRAFT_ENDING}"):
            if folder / draft.name.removesuffix(_DRAFT_ENDING).rpartition(".")[0] in starts:
                delete_durably(draft)


def delete_leftovers(folder: Path, pattern: str, minutes: float = limits.ABANDONED_MINUTES) -> None:
    for file in leftovers(folder, pattern, minutes):
        with suppress(OSError):
            file.unlink()


def leftovers(folder: Path, pattern: str, minutes: float = limits.ABANDONED_MINUTES) -> list[Path]:
    """The temporary files that match and have not changed for that long, so that their writer is gone."""
    found = []
    for path in _matching(folder, pattern):
        with suppress(OSError):
            if not minutes or time.time() - path.lstat().st_mtime > minutes * 60:
                found.append(path)
    return found


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        if not folder.parent.exists():
            make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _sync_folder(folder.parent)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with try_lock(path, limits.LOCK_SECONDS) as held:
        if not held:
            raise StorageError(f"Another Codemoor process has held {path} for {limits.LOCK_SECONDS} s. Try again.")
        yield


@contextmanager
def try_lock(path: Path, seconds: float) -> Iterator[bool]:
    """Gives False when another process kept the lock for that long."""
    from filelock import FileLock, Timeout

    lock, free = FileLock(path), True
    try:
        make_private_folder(path.parent)
        lock.acquire(timeout=seconds, poll_interval=0.01)
    except Timeout:
        free = False
    except OSError:
        # Where no lock file can be made, nobody holds one. The write that follows reports the real fault.
        pass
    try:
        yield free
    finally:
        lock.release()


def _retry_while_open(change: Callable[[], object]) -> None:
    """Windows refuses to replace or delete a file while another process, such as a virus scanner, has it open."""
    for pause in _RETRY_PAUSES:
        try:
            change()
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _OPEN_ELSEWHERE:
                raise
            time.sleep(pause)
    change()


@cache
def _sweep_once(folder: Path) -> None:
    """Deletes abandoned drafts, once in each process: listing a large folder costs more than a write."""
    delete_leftovers(folder, f".*{_DRAFT_ENDING}")


def _matching(folder: Path, pattern: str) -> list[Path]:
    try:
        return [folder / name for name in fnmatch.filter(os.listdir(folder), pattern)]
    except OSError:
        return []


def _sync_folder(folder: Path) -> None:
    # Windows and some network drives cannot sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _as_storage_error(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Could not {action} {path}: {error.strerror}. Check the free space and the folder's permissions, "
            "then try again."
        ) from error
