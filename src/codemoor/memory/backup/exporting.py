"""Writes everything that the user stored to one file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from codemoor.config import Config
from codemoor.errors import InputError
from codemoor.memory.backup.contents import MEMORIES, StoredFile, read_stored, stored_paths
from codemoor.memory.backup.export_format import is_export, read_export, write_export
from codemoor.notices import Notices
from codemoor.storage.locks import locked


@dataclass(frozen=True)
class Exported:
    file: str
    files: int
    warnings: list[str]


def export(file: str | os.PathLike[str], config: Config, notices: Notices) -> Exported:
    target = Path(os.path.realpath(os.path.expanduser(file)))
    if any(target.is_relative_to(os.path.realpath(folder)) for folder in (config.memories_dir, config.state_dir)):
        raise InputError(f"{target} is inside the store that it would back up. Choose a place outside it.")
    if not os.path.isdir(target.parent):
        raise InputError(f"The folder {target.parent} does not exist. Create it, or choose another.")
    if os.path.lexists(target) and not (target.is_file() and is_export(target)):
        raise InputError(f"{target} exists and is not an export, so it was left alone. Choose another file name.")
    # A store whose notes were all forgotten still has its folders.
    if not _has_entries(config.memories_dir) and _holds_notes(target):
        raise InputError(
            f"{target} holds notes and {config.memories_dir} holds none, so that export was left alone. "
            "Check CODEMOOR_HOME and the setting memories_dir, or choose another file name."
        )
    # A fold that ran meanwhile could move text from a file not yet read into one already written.
    with locked(config.notes_lock):
        count = write_export(target, read_all(stored_paths(config, notices), config, notices), complete=True)
    if not count:
        notices.warn(f"Nothing is stored in {config.memories_dir}. If you expected notes, check that folder.")
    return Exported(str(target), count, notices.take())


def read_all(paths: Sequence[str], config: Config, notices: Notices) -> Iterator[StoredFile]:
    for done, path in enumerate(paths, start=1):
        if file := read_stored(path, config):
            yield file
        notices.progress("Exporting", done, len(paths))


def _has_entries(folder: Path) -> bool:
    try:
        return bool(os.listdir(folder))
    except OSError:
        return False


def _holds_notes(export_file: Path) -> bool:
    """As far as it can be read."""
    paths: list[str] = []
    with suppress(InputError):
        read_export(export_file, lambda file: paths.append(file.path))
    return any(path.startswith(f"{MEMORIES}/") for path in paths)
