"""Works out what a restore would do. It writes nothing."""

import hashlib
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from codemoor.config import Config
from codemoor.errors import InputError
from codemoor.memory.backup.checked_export import CheckedExport
from codemoor.memory.backup.contents import (
    MEMORIES,
    STATE,
    TEAM_FOLDER,
    StoredFile,
    folder_of,
    location,
    may_be_linked,
    read_stored,
    stored_paths,
)
from codemoor.memory.backup.stored_notes import id_at, is_note_path, note_in, text_in
from codemoor.memory.copy_names import are_copies
from codemoor.memory.edit_conflicts import conflict_warning, rivals
from codemoor.memory.headers import Unreadable
from codemoor.memory.merging import NoteText, merge_notes
from codemoor.memory.workspaces import WORKSPACE_FILE, merge_workspaces, workspace_id
from codemoor.notices import Notices

_WORKSPACE_PATH = re.compile(rf"{MEMORIES}/[^/]+/{re.escape(WORKSPACE_FILE)}")


@dataclass
class Plan:
    """Its keys are paths in the store. A value that is text is the path in the export that goes there."""

    added: dict[str, str] = field(default_factory=dict)
    changed: dict[str, str | bytes] = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)
    unchanged: int = 0
    forgotten: list[str] = field(default_factory=list)
    """The paths in the export of the notes that are left out."""


def is_workspace_file(path: str) -> bool:
    return bool(_WORKSPACE_PATH.fullmatch(path))


def path_beside(path: str, data: bytes) -> str:
    """Named by its content, so that a second restore finds it there."""
    folder, name = posixpath.split(path)
    stem, extension = posixpath.splitext(name)
    return f"{folder}/{stem[:50]} (restored {hashlib.sha256(data).hexdigest()[:8]}){extension[:8]}"


class Planner:
    def __init__(
        self, export: CheckedExport, replace: bool, forgotten: Set[str], config: Config, notices: Notices
    ) -> None:
        self._export = export
        self._replace = replace
        # Part of a store is a safety export, and restoring one asks for just those notes.
        self._forgotten = forgotten if export.complete else set()
        self._config = config
        self._notices = notices
        self._here = set(stored_paths(config, notices))
        self._targets = self._find_targets()
        self._plan = Plan()

    def plan(self) -> Plan:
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
            targets[path_beside(target, path.encode(errors="replace")) if target in targets else target] = path
        return targets

    def _notes_by_id(self, paths: Iterable[str]) -> dict[str, dict[str, list[str]]]:
        """By workspace."""
        found: dict[str, dict[str, list[str]]] = {}
        for path in sorted(paths):
            if note_id := id_at(path, self._current):
                found.setdefault(folder_of(path), {}).setdefault(note_id, []).append(path)
        return found

    def _merge(self, target: str, file: StoredFile, notes: dict[str, dict[str, list[str]]]) -> None:
        with suppress(Unreadable):
            if is_workspace_file(target) and (current := self._current(target)):
                return self._rewrite(target, text_in(current), merge_workspaces(text_in(current), text_in(file)))
            neighbors = notes.get(folder_of(target))
            if neighbors and is_note_path(target) and (theirs := note_in(file)):
                for path in (target, *neighbors.get(theirs.note.id, ())):
                    if (ours := note_in(self._current(path))) and self._is_same_note(path, ours, target, theirs):
                        return self._merge_note(path, ours, theirs)
        if self._forgotten and id_at(file.path, self._export.file) in self._forgotten:
            self._plan.forgotten.append(file.path)
        elif target not in self._here:
            self._plan.added[target] = file.path
        elif target.startswith(f"{STATE}/{TEAM_FOLDER}/"):
            self._plan.unchanged += 1  # This machine's own record of its team is the one that fits its files.
        elif (beside := path_beside(target, file.data)) in self._here:
            self._plan.unchanged += 1
        else:
            self._plan.added[beside] = file.path
            self._notices.warn(
                f"{location(target, self._config)} differs from the export's and cannot be merged with it. "
                f"The export's goes beside it, as {posixpath.basename(beside)}: keep the one you want."
            )
        return None

    def _merge_note(self, path: str, ours: NoteText, theirs: NoteText) -> None:
        merged = merge_notes(ours, theirs, is_backup=True)
        if rivals(merged.note) and merged != ours:
            self._notices.warn(conflict_warning(merged.note))
        self._rewrite(path, ours.text, merged.text)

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


def _workspace_ids(paths: Iterable[str], read: Callable[[str], StoredFile | None]) -> dict[str, str]:
    ids = {}
    for file in filter(None, map(read, filter(is_workspace_file, paths))):
        with suppress(Unreadable):
            ids[posixpath.dirname(file.path)] = workspace_id(text_in(file))
    return ids
