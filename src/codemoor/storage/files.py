"""Writes and deletes that have reached the disk when they return."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from codemoor.errors import StorageError


def write_durably(path: Path, text: str) -> None:
    with durable_file(path) as file:
        file.write(text.encode())


@contextmanager
def durable_file(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A reader, or a restart after a crash, sees the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.tmp")
    with _translated("write", path):
        try:
            make_private_folder(path.parent)
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
            _sync_folder(path.parent)
        finally:
            with suppress(OSError):
                draft.unlink()


def delete_durably(path: Path) -> None:
    with _translated("delete", path):
        path.unlink(missing_ok=True)
        _sync_folder(path.parent)


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        if not folder.parent.exists():
            make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    # Windows and some network drives cannot sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _translated(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Could not {action} {path}: {error.strerror}. Check the free space and the folder's permissions, "
            "then try again."
        ) from error
