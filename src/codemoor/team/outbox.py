"""What waits to be uploaded. It is worked out from the files and the ledger, so a save does nothing for it."""

import time
from contextlib import suppress

from codemoor import limits
from codemoor.memory import headers
from codemoor.memory.headers import Unreadable
from codemoor.memory.leaving import held_back
from codemoor.memory.lineage import unrecorded_lineage
from codemoor.memory.note_files import read_note, read_text
from codemoor.memory.note_format import rewrite_note, split_note
from codemoor.memory.records import CONSOLIDATES, Note
from codemoor.storage.files import delete_durably, write_durably
from codemoor.storage.locks import locked
from codemoor.team.ledger import Ledger, Synced, digest_of
from codemoor.team.memberships import Membership
from codemoor.team.records import Searchable, Upload
from codemoor.team.working_copy import LocalNote, WorkingCopy


class Outbox:
    def __init__(self, membership: Membership, copy: WorkingCopy, ledger: Ledger) -> None:
        self.held: dict[str, str] = {}
        """Why each of these notes stays on this machine."""
        self._membership = membership
        self._copy = copy
        self._ledger = ledger

    def forgotten(self) -> set[str]:
        return self._membership.forgotten()

    def is_forgotten(self, note_id: str) -> bool:
        return self._membership.forgetting_file(note_id).exists()

    def forget_again(self, note_id: str) -> None:
        write_durably(self._membership.forgetting_file(note_id), "")

    def drop_forgetting(self, note_id: str) -> None:
        if self.is_forgotten(note_id):
            delete_durably(self._membership.forgetting_file(note_id))

    def waiting(self) -> list[str]:
        edited = [key for key, note in self._copy.notes.items() if not self.is_synced(note)]
        return edited + sorted(key for key in self.forgotten() - self._copy.notes.keys() if self._is_live(key))

    def is_synced(self, note: LocalNote) -> bool:
        return self._is_live(note.id) and self._ledger.notes[note.id].digest == note.digest

    def drop_spent_records(self) -> None:
        """A `forget` may be waiting for the lock between its record and its delete, so a young record stays."""
        for note_id in self.forgotten():
            with suppress(OSError):
                age = time.time() - self._membership.forgetting_file(note_id).stat().st_mtime
                is_spent = age > 2 * limits.LOCK_SECONDS if note_id in self._copy.notes else not self._is_live(note_id)
                if is_spent:
                    self.drop_forgetting(note_id)

    def prepare(self, note_id: str) -> tuple[Upload, Synced] | None:
        """With what the ledger will say, but for the change. None when the file has changed since the scan."""
        known = self._ledger.notes.get(note_id, Synced(0, "", 0))
        if not (local := self._copy.notes.get(note_id)):
            return Upload(note_id, known.change, None, None), known._replace(deleted=True)
        try:
            note, text = (local.parsed, read_text(local.file)) if local.parsed else read_note(local.file)
        except Unreadable:
            return None
        if digest_of(text) != local.digest:
            return None
        current = rewrite_note(text, note, note)
        if _without_marks(current) != _without_marks(text):
            if not self._update(local, current):
                return None
            text = current
        if why := held_back(note, text, local.file):
            self.held[note_id] = why
            return None
        synced = Synced(0, digest_of(text), note.revision, lineage=unrecorded_lineage(note))
        return Upload(note_id, known.change, text, _searchable(note)), synced

    def _update(self, local: LocalNote, text: str) -> bool:
        """After an edit by hand, the header may still have a title or tags from words that were taken out."""
        with locked(self._copy.config.notes_lock), suppress(Unreadable):
            if digest_of(read_text(local.file)) == local.digest:
                write_durably(local.file, text)
                self._copy.notes[local.id] = local._replace(digest=digest_of(text))
                return True
        return False

    def _is_live(self, note_id: str) -> bool:
        return note_id in self._ledger.notes and not self._ledger.notes[note_id].deleted


def replaced_by(note: Note) -> tuple[str, ...]:
    return tuple(link.target_id for link in note.links if link.relationship_type in ("supersedes", CONSOLIDATES))


def _without_marks(text: str) -> headers.Document:
    return headers.load(split_note(text)[0]) | {"derived": ""}


def _searchable(note: Note) -> Searchable:
    return Searchable(
        _storable(note.text),
        _storable(note.memory_type),
        tuple(map(_storable, note.tags)),
        _storable(note.author),
        note.created_at,
        tuple(map(_storable, replaced_by(note))),
    )


def _storable(text: str) -> str:
    """An escape in a header can spell what PostgreSQL cannot hold."""
    return text.encode(errors="replace").decode().replace("\0", " ")
