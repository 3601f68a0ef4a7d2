"""Writes everything that the user stored to one file, on request or before a change in bulk."""

import os
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.errors import InputError, Notices, StorageError
from codemoor.core.storage import durable_file, locked, write_durably
from codemoor.core.text import counted
from codemoor.notes.backup.format import (
    MEMORIES,
    ONCE_SHARED,
    SAFETY_FOLDER,
    StoredFile,
    folder_of,
    is_export,
    path_of,
    read_as,
    read_export,
    read_stored,
    stored_paths,
    write_export,
)
from codemoor.notes.model import may_be_generated
from codemoor.notes.store.format import leading_id, parse_note, text_of
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.merge import NoteText, conflicting_versions, merge_notes
from codemoor.notes.store.workspaces import WORKSPACE_FILE

# Hidden, so that no export holds it and no restore changes it.
_DELETIONS_FILE = ".forgotten"

_NOTE_PATH = re.compile(rf"{MEMORIES}/[^/]+/.+\.(?i:md)")

_KEPT = timedelta(days=limits.SAFETY_EXPORT_DAYS)


@dataclass(frozen=True)
class Exported:
    file: str
    files: int
    warnings: list[str]


@dataclass(frozen=True)
class SafetyExport:
    file: str
    kept_until: datetime

    def __str__(self) -> str:
        return (
            f"A safety export is in {self.file}, and is kept for {_KEPT.days} days. `codemoor restore` takes that file."
        )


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
        count = write_export(target, _read_all(paths, config, notices), complete=True)
    if not count:
        notices.warn(f"Nothing is stored in {config.memories_dir}. If you expected notes, check that folder.")
    return Exported(str(target), count, notices.take())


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
    return write_safety_export(reason, chain(_read_all(paths, config, notices), from_repository), only is None, config)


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


def record_deletions(note_ids: Iterable[str], config: Config) -> None:
    """Lets an export tell forgotten notes from lost ones. It may fail, since a full disk must not stop a forget."""
    with suppress(OSError), (config.state_dir / _DELETIONS_FILE).open("a", encoding="utf-8") as file:
        file.writelines(f"{note_id}\n" for note_id in note_ids)


def drop_deletions(note_ids: Iterable[str], config: Config) -> None:
    """Takes restored notes off that record."""
    deleted = _deleted_ids(config)
    left = deleted.difference(note_ids)
    if left != deleted:
        write_durably(config.state_dir / _DELETIONS_FILE, "".join(f"{note_id}\n" for note_id in left))


def is_note_path(path: str) -> bool:
    return bool(_NOTE_PATH.fullmatch(path))


def id_at(path: str, read: Callable[[str], StoredFile | None]) -> str | None:
    """None for a file that is no note. Only a damaged one is known by its name."""
    if not is_note_path(path):
        return None
    file = read(path)
    if file and (note_id := leading_id(file.data)):
        return note_id
    if parsed := note_in(file):
        return parsed.note.id
    name = PurePosixPath(path).stem
    return name if may_be_generated(name) else None


def note_in(file: StoredFile | None) -> NoteText | None:
    with suppress(Unreadable):
        if file:
            text = text_of(file.data)
            return NoteText(parse_note(text, datetime.fromtimestamp(file.modified_ns / 1e9, UTC)), text)
    return None


def _deleted_ids(config: Config) -> set[str]:
    try:
        return set((config.state_dir / _DELETIONS_FILE).read_text("utf-8", errors="replace").split())
    except OSError:
        return set()


def _read_all(paths: Sequence[str], config: Config, notices: Notices) -> Iterator[StoredFile]:
    for done, path in enumerate(paths, start=1):
        if file := read_stored(path, config):
            yield file
        notices.progress("Exporting", done, len(paths))


def _protect_backup(backup: Path, paths: list[str], config: Config, notices: Notices) -> None:
    """An export that would be overwritten may be the last copy of notes that were lost, damaged or set back."""
    backed_up, differing = _notes_in_export(backup, config)
    read, places = partial(read_stored, config=config), defaultdict(list)
    for path in paths:
        places[id_at(path, read)].append(path)
    lacking = backed_up - _deleted_ids(config) - set(places)
    ahead = {
        theirs.note.id
        for theirs in differing
        if theirs.note.id in places and all(_is_ahead(theirs, note_in(read(path))) for path in places[theirs.note.id])
    }
    if not (lacking or ahead):
        return
    store, held = config.memories_dir, []
    if lacking:
        held.append(f"{counted(len(lacking), 'note')} that {store} lacks and nobody forgot here")
    if ahead:
        held.append(f"{counted(len(ahead), 'note')} whose file in {store} is damaged or lacks an edit")
    cause = f"{backup} holds {', and '.join(held)}"
    if 2 * len(lacking) > len(backed_up):
        raise InputError(
            f"{cause}, so that export was left alone. Check CODEMOOR_HOME and the setting memories_dir, "
            "restore that export first, or choose another file name."
        )
    kept = backup.with_stem(f"{backup.stem}.before-{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}")
    with durable_file(kept, mode=0o600) as output, backup.open("rb") as source:
        shutil.copyfileobj(source, output)
    notices.warn(f"{cause}. That export is kept as {kept}: restore it, or delete it.")


def _notes_in_export(export_file: Path, config: Config) -> tuple[set[str], list[NoteText]]:
    """Its ids, and the notes whose files the store does not have byte for byte. As far as it can be read."""
    ids: set[str] = set()
    differing: list[NoteText] = []

    def take(file: StoredFile) -> None:
        if note_id := id_at(file.path, lambda _: file):
            ids.add(note_id)
            stored = read_stored(file.path, config)
            if not (stored and stored.data == file.data) and (note := note_in(file)):
                differing.append(note)

    with suppress(InputError):
        read_export(export_file, take)
    return ids, differing


def _is_ahead(theirs: NoteText, ours: NoteText | None) -> bool:
    """Whether the export's version has something that ours never had."""
    if ours is None or theirs.note.revision > ours.note.revision:
        return True
    if theirs.note.revision == 1 or theirs.note.updated_at == ours.note.updated_at:
        return False  # Only a hand can have changed it, and a text that is typed over twice looks like a conflict.
    try:
        merged = merge_notes(ours, theirs, is_backup=True).note
    except Unreadable:
        return True
    return merged.content != ours.note.content or conflicting_versions(merged) != conflicting_versions(ours.note)
