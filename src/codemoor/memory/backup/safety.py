"""The export that is taken before anything is rewritten or deleted in bulk."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

from codemoor import limits
from codemoor.config import Config
from codemoor.errors import StorageError
from codemoor.memory.backup.contents import (
    ONCE_SHARED,
    SAFETY_FOLDER,
    StoredFile,
    folder_of,
    path_of,
    read_as,
    stored_paths,
)
from codemoor.memory.backup.export_format import write_export
from codemoor.memory.backup.exporting import read_all
from codemoor.memory.workspaces import WORKSPACE_FILE
from codemoor.notices import Notices

_KEPT = timedelta(days=limits.SAFETY_EXPORT_DAYS)


@dataclass(frozen=True)
class SafetyExport:
    file: str
    kept_until: datetime

    def __str__(self) -> str:
        return (
            f"A safety export is in {self.file}, and is kept for {_KEPT.days} days. `codemoor restore` takes that file."
        )


def take_safety_export(
    reason: str, config: Config, notices: Notices, only: Iterable[Path] | None = None, shared: Iterable[Path] = ()
) -> SafetyExport:
    """Of the whole store, or `only` those files of the memory folder with their workspaces' files.

    `shared` are notes in a repository, of which git may have no copy.
    Hold the lock on the notes from before this call until the change is made.
    """
    if only is None:
        paths = stored_paths(config, notices)
    else:
        paths = [path_of(file, config) for file in only]
        paths = sorted({*paths, *(f"{folder_of(path)}/{WORKSPACE_FILE}" for path in paths)})
    from_repository = filter(None, (read_as(f"{ONCE_SHARED}/{file.name}", file) for file in shared))
    return write_safety_export(reason, chain(read_all(paths, config, notices), from_repository), only is None, config)


def write_safety_export(reason: str, files: Iterable[StoredFile], complete: bool, config: Config) -> SafetyExport:
    now = datetime.now(UTC)
    target = config.state_dir / SAFETY_FOLDER / f"{now:%Y%m%d-%H%M%S}-{reason}-{os.urandom(3).hex()}.jsonl"
    try:
        write_export(target, files, complete)
    except StorageError as error:
        raise StorageError(f"Nothing was changed, because the safety export failed. {error}") from error
    remove_expired_exports(config)
    return SafetyExport(str(target), now + _KEPT)


def remove_expired_exports(config: Config) -> None:
    for file in (config.state_dir / SAFETY_FOLDER).glob("*.jsonl"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _KEPT.total_seconds():
                file.unlink()
