"""Writes everything that the user stored to one file."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from codemoor.config import Config
from codemoor.errors import InputError
from codemoor.memory.backup.contents import StoredFile, read_stored, stored_paths
from codemoor.memory.backup.deletions import deleted_ids
from codemoor.memory.backup.export_format import is_export, read_export, write_export
from codemoor.memory.backup.stored_notes import id_at
from codemoor.notices import Notices
from codemoor.storage.files import durable_file
from codemoor.storage.locks import locked
from codemoor.text import counted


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
    # A fold that ran meanwhile could move text from a file not yet read into one already written.
    with locked(config.notes_lock):
        paths = stored_paths(config, notices)
        if target.exists():
            _protect_backup(target, paths, config, notices)
        count = write_export(target, read_all(paths, config, notices), complete=True)
    if not count:
        notices.warn(f"Nothing is stored in {config.memories_dir}. If you expected notes, check that folder.")
    return Exported(str(target), count, notices.take())


def read_all(paths: Sequence[str], config: Config, notices: Notices) -> Iterator[StoredFile]:
    for done, path in enumerate(paths, start=1):
        if file := read_stored(path, config):
            yield file
        notices.progress("Exporting", done, len(paths))


def _protect_backup(backup: Path, paths: list[str], config: Config, notices: Notices) -> None:
    """It may be the last place that has the notes which left the store without a `forget`."""
    backed_up = _ids_in_export(backup)
    lacking = backed_up - deleted_ids(config) - {id_at(path, partial(read_stored, config=config)) for path in paths}
    if not lacking:
        return
    cause = f"{backup} holds {counted(len(lacking), 'note')} that {config.memories_dir} lacks and nobody forgot here"
    if 2 * len(lacking) > len(backed_up):
        raise InputError(
            f"{cause}, so that export was left alone. Check CODEMOOR_HOME and the setting memories_dir, "
            "restore that export first, or choose another file name."
        )
    kept = backup.with_stem(f"{backup.stem}.before-{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}")
    with durable_file(kept, mode=0o600) as output, backup.open("rb") as source:
        shutil.copyfileobj(source, output)
    notices.warn(f"{cause}. That export is kept as {kept}: restore it, or delete it.")


def _ids_in_export(export_file: Path) -> set[str]:
    """As far as it can be read."""
    ids: set[str | None] = set()
    with suppress(InputError):
        read_export(export_file, lambda file: ids.add(id_at(file.path, lambda _: file)))
    return set(filter(None, ids))
