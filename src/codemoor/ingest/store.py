"""Stores proposals: a note's file for each that waits, and an empty mark for each that was accepted or rejected."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from codemoor.core.errors import StorageError
from codemoor.core.storage import delete_durably, locked, write_durably
from codemoor.notes.model import Note, id_from
from codemoor.notes.store.format import format_note, read_note, rewrite_note, skipped_warning
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.store import NoteStore

_MARKS = (".accepted", ".rejected")
_PARTS = ".parts"


class ProposalStore:
    """One project's proposals. Get it from `opened_proposals`."""

    def __init__(self, notes: NoteStore) -> None:
        self._notes = notes
        self._folders = {one.id: self._folder(one.id) for one in notes.workspaces.readable()}
        files = [file for folder in self._folders.values() for file in _listed(folder)]
        self._decided = {file.stem for file in files if file.suffix in _MARKS}
        self._taken = {file.stem for file in files if file.suffix != _PARTS}
        for file in [file for file in files if file.suffix == _PARTS and file.stem in self._taken]:
            with suppress(OSError):
                self._taken.update(file.read_text("ascii", errors="replace").split())
        self._files: dict[str, list[Path]] = {}
        self.waiting: dict[str, Note] = {}
        self.unreadable: list[str] = []
        for file in (file for file in files if file.suffix == ".md"):
            self._read(file)
        # A crash in the middle of a decision, or the restore of an older export, leaves these.
        for note_id in [one for one in self.waiting if one in self._decided or notes.own_copy(one)]:
            self.mark(note_id, "accepted")

    def knows(self, key: str) -> bool:
        """True when the text with that key was ever proposed here."""
        ids = (_id_of(workspace_id, key) for workspace_id in self._folders)
        return any(one in self._taken or one in self.waiting or self._notes.own_copy(one) for one in ids)

    def add(self, keys: Sequence[str], note: Note) -> Note:
        """The first key gives the id. The others are known for as long as that one is."""
        workspace_id = self._notes.workspaces.for_saving().id
        folder = self._folders.setdefault(workspace_id, self._folder(workspace_id))
        note = note._replace(id=_id_of(workspace_id, keys[0]))
        if others := [_id_of(workspace_id, key) for key in keys[1:]]:
            write_durably(folder / f"{note.id}{_PARTS}", "".join(f"{one}\n" for one in others))
        write_durably(file := folder / f"{note.id}.md", format_note(note))
        self.waiting[note.id], self._files[note.id] = note, [file]
        return note

    def update(self, note_id: str, change: Callable[[Note], Note]) -> Note:
        file = self._files[note_id][0]
        try:
            before, text = read_note(file)
        except Unreadable as problem:
            raise StorageError(skipped_warning(file, problem)) from problem
        if (after := change(before)) != before:
            after = after._replace(revision=before.revision + 1, updated_at=datetime.now(UTC))
            write_durably(file, rewrite_note(text, before, after))
        return after

    def mark(self, note_id: str, decision: Literal["accepted", "rejected"]) -> None:
        """The mark outlives the text, so that the same text is never proposed again."""
        files = self._files.pop(note_id)
        if note_id not in self._decided:
            write_durably(files[0].with_name(f"{note_id}.{decision}"), "")
        for file in files:
            delete_durably(file)
        del self.waiting[note_id]

    def reopen(self, note: Note) -> None:
        """Takes a decision back. The text is written first, so an interrupted run leaves the decision standing."""
        marks = [folder / f"{note.id}{mark}" for folder in self._folders.values() for mark in _MARKS]
        for mark in filter(os.path.lexists, marks):
            write_durably(mark.with_suffix(".md"), format_note(note))
            delete_durably(mark)

    def _read(self, file: Path) -> None:
        try:
            note, _ = read_note(file, guess=True)
        except Unreadable as problem:
            self._notes.notices.warn(skipped_warning(file, problem))
            self.unreadable.append(str(file))
            return
        # A restore may have put a second version beside the first. The higher revision leads.
        leads = note.id not in self.waiting or note.revision > self.waiting[note.id].revision
        files = self._files.setdefault(note.id, [])
        files.insert(0 if leads else len(files), file)
        if leads:
            self.waiting[note.id] = note

    def _folder(self, workspace_id: str) -> Path:
        return self._notes.config.state_dir / "proposals" / "".join(filter(str.isalnum, workspace_id))


@contextmanager
def opened_proposals(notes: NoteStore) -> Iterator[ProposalStore]:
    """Under the lock on the notes, so that neither an export nor another process sees half of a decision."""
    with locked(notes.config.notes_lock):
        notes.refresh()
        yield ProposalStore(notes)


def _id_of(workspace_id: str, key: str) -> str:
    return id_from(hashlib.sha256(f"{workspace_id}\n{key}".encode(errors="replace")).digest())


def _listed(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise StorageError(f"Cannot read {folder}: {error.strerror}. Check that folder.") from error
