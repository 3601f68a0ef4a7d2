"""Takes a decision back. What that needs is kept in the page's process alone, so a forgotten note leaves the disk."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from codemoor.errors import StorageError
from codemoor.memory.editing import version_of
from codemoor.memory.forgetting import ForgetRequest
from codemoor.memory.records import Note
from codemoor.memory.store import NoteStore
from codemoor.proposals.store import opened_proposals
from codemoor.storage.files import durable_file
from codemoor.storage.locks import locked
from codemoor.workflows.forgetting import forget_notes
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.stakes import OutdatedError

_CHANGED_SINCE = "The note has changed since that decision, so nothing was undone."


class Undo(NamedTuple):
    verb: str
    title: str
    revert: Callable[[Parts], None]


class Done(NamedTuple):
    messages: list[str]
    undo: Undo | None = None


def undo(parts: Parts, decision: Undo) -> Done:
    decision.revert(parts)
    return Done(["Undone.", *parts.notices.take()])


def files_of(note: Note, store: NoteStore) -> dict[Path, bytes]:
    """The author's own comes first, since a shared file stands in for it."""
    files = [Path(entry.file) for entry in sorted(store.copies(note.id), key=lambda entry: entry.is_shared)]
    try:
        return {file: file.read_bytes() for file in files}
    except OSError as error:
        raise StorageError(f"Cannot read {error.filename}: {error.strerror}. Check that file.") from error


def restore_files(files: dict[Path, bytes], parts: Parts) -> None:
    """A file that is back already, as after a sync or a checkout, may be newer, and stays.

    A team's next sync finds the note here: it sends no deletion, or sends the note again after one.
    """
    with locked(parts.config.notes_lock):
        for path, data in files.items():
            if not os.path.lexists(path):
                with durable_file(path) as file:
                    file.write(data)
    parts.store.refresh()


def restore_bindings(copies: list[Note], after: Note, parts: Parts) -> None:
    """Its text stays. `copies` are what the note's file held, then what its author's own copy did."""
    unchecked = [after]

    def restored(stored: Note) -> Note:
        before = copies[0] if unchecked else copies[-1]
        if unchecked and (stored.anchors, stored.links) != (after.anchors, after.links):
            raise OutdatedError(_CHANGED_SINCE)
        unchecked.clear()
        return stored._replace(anchors=before.anchors, links=before.links, conflict=before.conflict)

    store = parts.shelf.viewer().store
    store.update(store.note(after.id).id, restored)


def reopen_proposals(proposed: list[Note], saved: list[Note], parts: Parts) -> None:
    """`saved` are the notes that they became."""
    store = parts.shelf.viewer().store
    remaining = [note for note in saved if note.id in store.entries]
    if any(store.is_shared(note.id) or version_of(store.note(note.id)) != version_of(note) for note in remaining):
        raise OutdatedError(_CHANGED_SINCE)
    for note in remaining:
        forget_notes(parts, ForgetRequest(note.id, confirm=True))
    with opened_proposals(store) as proposals:
        for note in proposed:
            proposals.reopen(note)
