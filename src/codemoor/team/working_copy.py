"""A workspace's note files as a sync sees them, and which of them wait to be uploaded."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from codemoor.core.config import Config
from codemoor.core.errors import Notices, StorageError
from codemoor.core.freshness import Signature, signature
from codemoor.core.storage import locked, try_lock, write_durably
from codemoor.notes.model import CONSOLIDATES, Note
from codemoor.notes.store import headers
from codemoor.notes.store.copies import fold_copies
from codemoor.notes.store.folder import note_files_in
from codemoor.notes.store.format import leading_id, read_note, read_text, rewrite_note, skipped_warning, split_note
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.merge import unrecorded_lineage
from codemoor.notes.store.shared import why_not_sent
from codemoor.notes.store.workspaces import Workspaces
from codemoor.repo.checkout import Checkout
from codemoor.repo.identity import Identity
from codemoor.team.records import Searchable, Upload
from codemoor.team.state import Ledger, Membership, Synced, digest_of, forgetting_lock, membership_of

_RESERVED_NAME = re.compile(r"readme|con|prn|aux|nul|com\d|lpt\d")


class LocalNote(NamedTuple):
    id: str
    file: Path
    digest: str
    revision: int
    parsed: Note | None = None
    """None when the file was recognised by its digest."""


class WorkingCopy:
    def __init__(self, checkout: Checkout, config: Config, notices: Notices) -> None:
        self.config = config
        self.notices = notices
        self.identity = Identity(checkout)
        self.workspaces = Workspaces(self.identity, config, notices)
        self.notes: dict[str, LocalNote] = {}
        """The version that is shown, of each id."""
        self._files: dict[str, tuple[Signature, LocalNote]] = {}

    def membership(self) -> Membership | None:
        self.identity.refresh()
        if self.identity.failure:
            raise StorageError(f"Nothing is synced, since this project cannot be identified. {self.identity.failure}")
        return membership_of(self.workspaces.writable(), self.config)

    def scan(self, ledger: Ledger | None) -> None:
        by_digest = {one.digest: (key, one.revision) for key, one in (ledger.notes if ledger else {}).items()}
        files = {}
        paths = [file for workspace in self.workspaces.writable() for file in note_files_in(workspace.folder)]
        for file in paths:
            now, known = signature(file), self._files.get(file)
            try:
                files[file] = known if known and now and known[0] == now else (now, _identify(Path(file), by_digest))
            except Unreadable as problem:
                self.notices.warn(skipped_warning(file, problem))
        self._files = files
        oldest_first = sorted(files, key=lambda file: (files[file][1].revision, -len(file)))
        self.notes = {files[file][1].id: files[file][1] for file in oldest_first}

    def fold_copies(self) -> bool:
        """Merges conflict copies, so that none is sent without the others' changes. False when there are none."""
        files: dict[str, list[str]] = {}
        for file, (_, note) in self._files.items():
            files.setdefault(note.id, []).append(file)
        notes = []
        for several in (one for one in files.values() if len(one) > 1):
            with suppress(Unreadable):
                notes.append({file: read_note(Path(file))[0] for file in several})
        fold_copies(notes, (), self.config, self.notices)
        return bool(notes)

    def identical_files(self, note: LocalNote) -> list[Path]:
        copies = [one.file for _, one in self._files.values() if one.digest == note.digest]
        return list(dict.fromkeys((note.file, *copies)))

    def ids_elsewhere(self) -> set[str]:
        """Those of the global notes and of other workspaces."""
        own = {workspace.folder for workspace in self.workspaces.writable()}
        folders = [one for one in self.config.memories_dir.iterdir() if one not in own and one.is_dir()]
        return {note_id for folder in folders for note_id in _ids_in(folder)}


class Outbox:
    """The local changes and deletions that wait to be pushed."""

    def __init__(self, membership: Membership, copy: WorkingCopy, ledger: Ledger) -> None:
        self.held: dict[str, str] = {}
        """Why each of these notes stays on this machine."""
        self._membership = membership
        self._copy = copy
        self._ledger = ledger

    def waiting(self) -> list[str]:
        edited = [key for key, note in self._copy.notes.items() if not self.is_synced(note)]
        deleted = self._membership.forgotten() - self._copy.notes.keys()
        return edited + sorted(filter(self._is_live, deleted))

    def is_synced(self, note: LocalNote) -> bool:
        return self._is_live(note.id) and self._ledger.notes[note.id].digest == note.digest

    def drop_spent_records(self) -> None:
        """Removes the records of `forget` whose note the team does not have, or which is here after all."""
        with try_lock(forgetting_lock(self._copy.config), 0) as held:
            if not held:
                return
            for note_id in self._membership.forgotten():
                local = self._copy.notes.get(note_id)
                # It may have been forgotten since the scan.
                if not self._is_live(note_id) or (local and os.path.lexists(local.file)):
                    self._membership.drop_forgetting(note_id)

    def prepare(self, note_id: str) -> tuple[Upload, Synced] | None:
        """The upload, and its ledger entry but for the change number. None when it cannot be sent now."""
        known = self._ledger.notes.get(note_id, Synced(0, "", 0))
        local = self._copy.notes.get(note_id)
        if not local:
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
        if why := why_not_sent(note, text, local.file):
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


def file_name(note: Note) -> str:
    return f"note.{note.id}.md" if _RESERVED_NAME.fullmatch(note.id) else f"{note.id}.md"


def replaced_by(note: Note) -> tuple[str, ...]:
    return tuple(link.target_id for link in note.links if link.relationship_type in ("supersedes", CONSOLIDATES))


def _identify(file: Path, by_digest: dict[str, tuple[str, int]]) -> LocalNote:
    digest = digest_of(read_text(file))
    if known := by_digest.get(digest):
        return LocalNote(known[0], file, digest, known[1])
    note, text = read_note(file)
    return LocalNote(note.id, file, digest_of(text), note.revision, note)


def _ids_in(folder: Path) -> Iterator[str]:
    for file in map(Path, note_files_in(folder)):
        with suppress(Unreadable):
            yield leading_id(read_text(file).encode()) or read_note(file)[0].id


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
