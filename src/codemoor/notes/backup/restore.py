"""Brings an export back into the store, while other processes go on using it."""

import hashlib
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from codemoor.core.config import Config
from codemoor.core.errors import InputError, Notices, StorageError
from codemoor.core.storage import delete_durably, durable_file, locked
from codemoor.core.text import counted, shorten
from codemoor.notes.backup.export import (
    SafetyExport,
    drop_deletions,
    id_at,
    is_note_path,
    note_in,
    take_safety_export,
    write_safety_export,
)
from codemoor.notes.backup.format import (
    MEMORIES,
    ONCE_SHARED,
    STATE,
    TEAM_FOLDER,
    CheckedExport,
    StoredFile,
    checked_export,
    folder_of,
    location,
    may_be_linked,
    read_stored,
    stored_paths,
)
from codemoor.notes.store.copy_names import are_copies
from codemoor.notes.store.format import text_of
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.merge import NoteText, conflict_warning, conflicting_versions, merge_notes
from codemoor.notes.store.workspaces import WORKSPACE_FILE, merge_workspaces, workspace_id
from codemoor.repo.checkout import SHARED_FOLDER

_WORKSPACE_PATH = re.compile(rf"{MEMORIES}/[^/]+/{re.escape(WORKSPACE_FILE)}")


@dataclass(frozen=True)
class Restored:
    """The lists hold paths in the store, as an export spells them."""

    added: list[str]
    changed: list[str]
    deleted: list[str]
    unchanged: int
    dry_run: bool
    safety_export: SafetyExport | None
    warnings: list[str]


@dataclass
class _RestorePlan:
    """Its keys are paths in the store. A value that is text is the path in the export that goes there."""

    added: dict[str, str] = field(default_factory=dict)
    changed: dict[str, str | bytes] = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)
    unchanged: int = 0
    forgotten: list[str] = field(default_factory=list)
    """The paths in the export of the notes that are left out."""


def restore(
    file: str | os.PathLike[str],
    replace: bool,
    dry_run: bool,
    config: Config,
    notices: Notices,
    forgotten: Set[str] = frozenset(),
) -> Restored:
    """A merge leaves out the notes whose ids are `forgotten`."""
    source = Path(os.path.expanduser(file))
    with checked_export(source) as export:
        if replace and not export.complete:
            raise InputError(
                f"{source} holds only part of a store, so replacing would delete all the rest. Restore it by merging."
            )
        if dry_run:
            plan, safety = _RestorePlanner(export, replace, forgotten, config, notices).plan(), None
        else:
            plan, safety = _carry_out(export, replace, forgotten, config, notices)
        if plan.forgotten:
            notices.warn(_left_out(plan.forgotten, export, dry_run, config))
    if any(path.startswith(f"{ONCE_SHARED}/") for path in plan.added):
        notices.warn(
            f"Notes from a repository go to {location(ONCE_SHARED, config)}, and are not recalled from there. "
            f"Move them into that repository's {SHARED_FOLDER}/."
        )
    return Restored(list(plan.added), list(plan.changed), plan.deleted, plan.unchanged, dry_run, safety, notices.take())


class _RestorePlanner:
    def __init__(
        self, export: CheckedExport, replace: bool, forgotten: Set[str], config: Config, notices: Notices
    ) -> None:
        self._export = export
        self._replace = replace
        # A partial export is a safety export. Whoever restores one wants its notes back, even forgotten ones.
        self._forgotten = forgotten if export.complete else set()
        self._config = config
        self._notices = notices
        self._here = set(stored_paths(config, notices))
        self._targets = self._find_targets()
        self._plan = _RestorePlan()

    def plan(self) -> _RestorePlan:
        different = {
            target: path for target, path in self._targets.items() if not self._holds(target, self._export.file(path))
        }
        self._plan.unchanged = len(self._targets) - len(different)
        if self._replace:
            for target, path in different.items():
                if target in self._here:
                    self._plan.changed[target] = path
                else:
                    self._plan.added[target] = path
            self._plan.deleted = sorted(self._here - self._targets.keys())
        elif different:
            notes = self._notes_by_id(self._here - (self._targets.keys() - different.keys()))
            for target, path in different.items():
                self._merge(target, self._export.file(path), notes)
        self._check_room()
        return self._plan

    def _find_targets(self) -> dict[str, str]:
        """A workspace goes to the folder that has its id, whatever that is called now."""
        ours = _workspace_ids(self._here, partial(read_stored, config=self._config))
        theirs = _workspace_ids(self._export.paths, self._export.file)
        folders = {folder: folder for folder in theirs if ours.get(folder) == theirs[folder]}
        unclaimed = {ours[folder]: folder for folder in sorted(ours) if folder not in folders}
        for folder in sorted(theirs.keys() - folders.keys()):
            if theirs[folder] in unclaimed:
                folders[folder] = unclaimed.pop(theirs[folder])
        for folder in sorted(theirs.keys() - folders.keys()):
            if folder in folders.values() or (folder in ours and not self._replace):
                folders[folder] = f"{folder[:60]}-{hashlib.sha256(theirs[folder].encode()).hexdigest()[:8]}"
        targets: dict[str, str] = {}
        for path in self._export.paths:
            folder = folder_of(path)
            target = folders.get(folder, folder) + path.removeprefix(folder)
            targets[_path_beside(target, path.encode(errors="replace")) if target in targets else target] = path
        return targets

    def _notes_by_id(self, paths: Iterable[str]) -> dict[str, dict[str, list[str]]]:
        """By workspace folder and then by id, the paths of the notes."""
        found: dict[str, dict[str, list[str]]] = {}
        for path in sorted(paths):
            if note_id := id_at(path, self._current):
                found.setdefault(folder_of(path), {}).setdefault(note_id, []).append(path)
        return found

    def _merge(self, target: str, file: StoredFile, notes: dict[str, dict[str, list[str]]]) -> None:
        with suppress(Unreadable):
            if self._merge_workspace(target, file) or self._merge_note(target, file, notes.get(folder_of(target))):
                return
        if self._forgotten and id_at(file.path, self._export.file) in self._forgotten:
            self._plan.forgotten.append(file.path)
        elif target not in self._here:
            self._plan.added[target] = file.path
        elif target.startswith(f"{STATE}/{TEAM_FOLDER}/"):
            self._plan.unchanged += 1  # This machine's own record of its team is the one that fits its files.
        elif (beside := _path_beside(target, file.data)) in self._here:
            self._plan.unchanged += 1
        else:
            self._plan.added[beside] = file.path
            self._notices.warn(
                f"{location(target, self._config)} differs from the export's and cannot be merged with it. "
                f"The export's goes beside it, as {posixpath.basename(beside)}: keep the one you want."
            )

    def _merge_workspace(self, target: str, file: StoredFile) -> bool:
        """False unless the store has a workspace's file there."""
        current = self._current(target) if _is_workspace_file(target) else None
        if not current:
            return False
        ours = text_of(current.data)
        self._rewrite(target, ours, merge_workspaces(ours, text_of(file.data)))
        return True

    def _merge_note(self, target: str, file: StoredFile, paths_by_id: dict[str, list[str]] | None) -> bool:
        """False unless the workspace has another version of that note."""
        if not paths_by_id or not is_note_path(target):
            return False
        theirs = note_in(file)
        if not theirs:
            return False
        for path in (target, *paths_by_id.get(theirs.note.id, ())):
            ours = note_in(self._current(path))
            if ours and self._is_same_note(path, ours, target, theirs):
                merged = merge_notes(ours, theirs, is_backup=True)
                if conflicting_versions(merged.note) and merged != ours:
                    self._notices.warn(conflict_warning(merged.note))
                self._rewrite(path, ours.text, merged.text)
                return True
        return False

    def _is_same_note(self, path: str, ours: NoteText, target: str, theirs: NoteText) -> bool:
        renamed = path not in self._targets and ours.note.created_at == theirs.note.created_at
        return ours.note.id == theirs.note.id and (renamed or are_copies(path, ours.note, target, theirs.note))

    def _rewrite(self, path: str, before: str, after: str) -> None:
        if after == before:
            self._plan.unchanged += 1
        else:
            self._plan.changed[path] = after.encode()

    def _holds(self, path: str, file: StoredFile) -> bool:
        return (current := self._current(path)) is not None and current.data == file.data

    def _current(self, path: str) -> StoredFile | None:
        """The file as the plan so far leaves it."""
        file = read_stored(path, self._config) if path in self._here else None
        planned = self._plan.changed.get(path)
        return file._replace(data=planned) if file and isinstance(planned, bytes) else file

    def _check_room(self) -> None:
        folders = set()
        for path in self._plan.added:
            if os.path.isdir(location(path, self._config)):
                raise self._in_the_way(path)
            while "/" in (path := posixpath.dirname(path)):
                folders.add(path)
        for folder in sorted(folders.difference(self._plan.deleted)):
            place = location(folder, self._config)
            if os.path.lexists(place) and (not place.is_dir() or (place.is_symlink() and not may_be_linked(folder))):
                raise self._in_the_way(folder)

    def _in_the_way(self, path: str) -> InputError:
        return InputError(f"Nothing was restored: {location(path, self._config)} is in the way. Move it elsewhere.")


def _carry_out(
    export: CheckedExport, replace: bool, forgotten: Set[str], config: Config, notices: Notices
) -> tuple[_RestorePlan, SafetyExport | None]:
    safety = None
    with locked(config.state_dir / "locks" / "restore"):
        with locked(config.notes_lock), locked(config.workspaces_lock):
            plan = _RestorePlanner(export, replace, forgotten, config, notices).plan()
            if plan.changed or plan.deleted:
                safety = take_safety_export("restore", config, notices)
            drop_deletions(filter(None, (id_at(path, export.file) for path in plan.added.values())), config)
            try:
                _change_existing(plan, export, config)
                # Under the lock, so that no server makes a second workspace for a project that is about to get its own.
                _add([path for path in plan.added if _is_workspace_file(path)], plan, export, config, notices)
            except StorageError as error:
                raise _unfinished(error, safety) from error
        # New files need no lock, as in any save, so a long restore keeps no server waiting.
        try:
            _add([path for path in plan.added if not _is_workspace_file(path)], plan, export, config, notices)
        except StorageError as error:
            raise _unfinished(error, safety) from error
    return plan, safety


def _change_existing(plan: _RestorePlan, export: CheckedExport, config: Config) -> None:
    for path, content in plan.changed.items():
        if isinstance(content, bytes):
            with durable_file(location(path, config)) as output:
                output.write(content)
        else:
            _write(location(path, config), export.file(content))
    for path in sorted(plan.deleted, key=_is_workspace_file):
        file = location(path, config)
        if _is_workspace_file(path) and any(file.parent.rglob("[!.]*.md")):
            plan.deleted.remove(path)  # A server saved a note there meanwhile, which would be lost without it.
            continue
        delete_durably(file)
        if path.count("/") > 1:
            with suppress(OSError):
                file.parent.rmdir()


def _add(paths: list[str], plan: _RestorePlan, export: CheckedExport, config: Config, notices: Notices) -> None:
    for done, path in enumerate(paths, start=1):
        file = export.file(plan.added[path])
        # Something that no export can hold may be there, or a name that differs only in case.
        taken = os.path.lexists(location(path, config))
        _write(location(_path_beside(path, file.data) if taken else path, config), file)
        notices.progress("Restoring", done, len(paths))


def _write(target: Path, file: StoredFile) -> None:
    with durable_file(target) as output:
        output.write(file.data)
    with suppress(OSError, OverflowError):
        os.utime(target, ns=(file.modified_ns, file.modified_ns))


def _left_out(paths: list[str], export: CheckedExport, dry_run: bool, config: Config) -> str:
    names = shorten(", ".join(Path(path).stem for path in paths), 200)
    told = f"Left out {counted(len(paths), 'note')} that you or a colleague forgot for the team: {names}."
    if dry_run:
        return told
    workspaces = {f"{folder_of(path)}/{WORKSPACE_FILE}" for path in paths} & export.paths
    safety = write_safety_export("left-out", map(export.file, (*paths, *workspaces)), False, config)
    return f"{told} To give them back to every member, run `codemoor restore` on {safety.file}."


def _unfinished(error: StorageError, safety: SafetyExport | None) -> StorageError:
    return StorageError(f"The restore stopped part of the way; running it again finishes it. {error} {safety or ''}")


def _is_workspace_file(path: str) -> bool:
    return bool(_WORKSPACE_PATH.fullmatch(path))


def _path_beside(path: str, data: bytes) -> str:
    """Named by its content, so that a second restore finds it there."""
    folder, name = posixpath.split(path)
    stem, extension = posixpath.splitext(name)
    return f"{folder}/{stem[:50]} (restored {hashlib.sha256(data).hexdigest()[:8]}){extension[:8]}"


def _workspace_ids(paths: Iterable[str], read: Callable[[str], StoredFile | None]) -> dict[str, str]:
    ids = {}
    for file in filter(None, map(read, filter(_is_workspace_file, paths))):
        with suppress(Unreadable):
            ids[posixpath.dirname(file.path)] = workspace_id(text_of(file.data))
    return ids
