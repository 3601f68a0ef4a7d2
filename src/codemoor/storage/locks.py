"""Locks between processes. The system releases them when their process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from codemoor import limits
from codemoor.errors import StorageError
from codemoor.storage.files import make_private_folder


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


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with try_lock(path, limits.LOCK_SECONDS) as held:
        if not held:
            raise StorageError(f"Another Codemoor process has held {path} for {limits.LOCK_SECONDS} s. Try again.")
        yield
