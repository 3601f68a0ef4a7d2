"""One sync of one workspace: connect, pull, merge, push. Stopping it at any point loses nothing."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple, TypeVar

from codemoor.core import limits
from codemoor.core.cache import Cache
from codemoor.core.errors import CodemoorError, InputError
from codemoor.core.storage import delete_durably, locked, write_durably
from codemoor.core.text import counted, decode, shorten
from codemoor.notes.backup.export import record_deletions, take_safety_export
from codemoor.notes.model import Note, may_be_generated
from codemoor.notes.store.format import parse_note, read_note
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.merge import NoteText, conflict_warning, conflicting_versions, merge_notes, unrecorded_lineage
from codemoor.retrieval.words import text_key
from codemoor.team import exchange
from codemoor.team.database import Connection, connect
from codemoor.team.records import Stored, TeamRefused, TeamWorkspace, Upload
from codemoor.team.state import Ledger, Membership, Synced, digest_of, read_ledger
from codemoor.team.working_copy import LocalNote, Outbox, WorkingCopy, file_name, replaced_by

_SAFE_NAME = re.compile(r"[a-z0-9_-]{1,64}")

_Item = TypeVar("_Item")

_BATCH = 250
_NAMED_NOTES = 10
_PUSH_ROUNDS = 3


class _Pulled(NamedTuple):
    after: int
    rows: dict[str, Stored]
    """All that changed after that change."""
    new: list[Stored]
    """Those of them that must be merged."""
    lost: int
    """How many changes the ledger has seen that the database no longer has."""


class Sync:
    """Hold the membership's lock from before this is made."""

    def __init__(self, membership: Membership, copy: WorkingCopy, stop: threading.Event) -> None:
        ledger = read_ledger(membership.ledger_file)
        self.sent = 0
        self._outbox = Outbox(membership, copy, ledger)
        self.inbox = Inbox(membership, copy, ledger, self._outbox)
        self._name = membership.workspace
        self._copy = copy
        self._ledger = ledger
        self._stop = stop

    def run(self, database: str, thorough: bool) -> TeamWorkspace:
        """`thorough` compares every row with the ledger, and tries again those that were refused."""
        try:
            with connect(database) as connection:
                workspace = self._find_workspace(connection)
                self._scan()
                self._merge(self._pull(connection, workspace, thorough))
                self._push(connection, workspace)
                if not self._stop.is_set():
                    self._finish(workspace)
        except CodemoorError as error:
            self._ledger.problem = f"The last sync failed. {error}"
            self._ledger.save()
            raise
        for warning in self._ledger.warnings():
            self._copy.notices.warn(warning)
        return workspace

    def _find_workspace(self, connection: Connection) -> TeamWorkspace:
        for workspace in exchange.workspaces(connection):
            if workspace.name == self._name:
                return workspace
        raise TeamRefused(
            f"Your role is not a member of {self._name} in the team's database. Your memories stay on this "
            "machine. Ask for `codemoor team add-member`, or run `codemoor team leave`."
        )

    def _scan(self) -> None:
        self._copy.scan(self._ledger)
        if self._copy.fold_copies():
            self._copy.scan(self._ledger)

    def _pull(self, connection: Connection, workspace: TeamWorkspace, thorough: bool) -> _Pulled:
        ledger, to_read_again = self._ledger, self.inbox.to_read_again()
        # The last row that was seen is fetched again. If it is gone, the database may have been restored.
        after = max((one.change for one in ledger.notes.values() if one.change <= ledger.cursor), default=1) - 1
        if thorough or to_read_again.difference(ledger.refused):
            after = 0
        rows = self._rows_after(connection, workspace, after)
        unconfirmed = [key for key, one in ledger.notes.items() if one.change > after and not self._has(rows, key)]
        if unconfirmed and after:
            after, rows = 0, self._rows_after(connection, workspace, 0)
            unconfirmed = [key for key in ledger.notes if not self._has(rows, key)]
        lost = [key for key in unconfirmed if key not in rows or rows[key].change <= ledger.notes[key].change]
        new = [row for row in rows.values() if row.id in to_read_again or not self.inbox.is_known(row)]
        return _Pulled(after, rows, new, len(lost))

    def _merge(self, pulled: _Pulled) -> None:
        if self._stop.is_set():
            return
        ledger, after, rows = self._ledger, pulled.after, pulled.rows
        if pulled.lost:
            self._copy.notices.warn(
                f"The team's database lacks {counted(pulled.lost, 'change')} that it once had, as after a restore from "
                "a backup. What this machine has is sent again."
            )
        if not after:
            ledger.refused.clear()
        for batch in self._batches(pulled.new, "Receiving"):
            self.inbox.take(batch, in_order=not pulled.lost)
        if not self._stop.is_set():
            ledger.notes = {key: one for key, one in ledger.notes.items() if key in rows or one.change <= after}
            ledger.cursor = max((row.change for row in rows.values()), default=after)
            self._outbox.drop_spent_records()

    def _push(self, connection: Connection, workspace: TeamWorkspace) -> None:
        """An upload that meets another member's is merged and sent again. What is left waits for the next sync."""
        if not workspace.can_write:
            return
        for _ in range(_PUSH_ROUNDS):
            if not self._send(connection, workspace):
                return

    def _has(self, rows: dict[str, Stored], note_id: str) -> bool:
        return note_id in rows and self.inbox.is_known(rows[note_id])

    def _rows_after(self, connection: Connection, workspace: TeamWorkspace, after: int) -> dict[str, Stored]:
        rows: dict[str, Stored] = {}
        while not self._stop.is_set() and (page := exchange.pull(connection, workspace.id, after, 4 * _BATCH)):
            rows |= {row.id: row for row in page}
            after = page[-1].change
        return rows

    def _send(self, connection: Connection, workspace: TeamWorkspace) -> bool:
        """Uploads what waits. True when another member had changed one of those notes, which is then merged."""
        ledger, met_change = self._ledger, False
        for ids in self._batches([key for key in self._outbox.waiting() if key not in ledger.refused], "Sending"):
            prepared = {key: one for key in ids if (one := self._outbox.prepare(key))}
            if not prepared:
                continue
            ledger.sent |= {key: synced.digest for key, (_, synced) in prepared.items() if not synced.deleted}
            ledger.save()
            answers = self._upload(connection, workspace, [upload for upload, _ in prepared.values()])
            for key, answer in answers.items():
                ledger.sent.pop(key, None)
                if isinstance(answer, int):
                    ledger.notes[key] = prepared[key][1]._replace(change=answer)
                    self.sent += 1
            if stale := [answer for answer in answers.values() if isinstance(answer, Stored)]:
                self.inbox.take(stale, in_order=True)
                met_change = True
        return met_change

    def _upload(
        self, connection: Connection, workspace: TeamWorkspace, uploads: list[Upload]
    ) -> dict[str, int | Stored]:
        """A batch that the database refuses is halved, so that one bad note does not stop the others."""
        try:
            return exchange.push(connection, workspace.id, uploads)
        except InputError as error:
            if len(uploads) == 1:
                self._copy.notices.warn(f"{uploads[0].id} was not sent. {error}")
                return {}
        half = len(uploads) // 2
        return self._upload(connection, workspace, uploads[:half]) | self._upload(connection, workspace, uploads[half:])

    def _finish(self, workspace: TeamWorkspace) -> None:
        self._ledger.last_sync = datetime.now(UTC)
        self._ledger.problem = " ".join(list(self._outbox.held.values())[:_NAMED_NOTES])
        if not workspace.can_write and self._outbox.waiting():
            self._ledger.problem = (
                f"Your role may read {self._name} but not write to it, so your changes stay on this machine. "
                "Ask for `codemoor team add-member` without --read-only."
            )
        self._ledger.save()
        self._outbox.drop_spent_records()

    def _batches(self, items: list[_Item], stage: str) -> Iterator[list[_Item]]:
        for start in range(0, len(items), _BATCH):
            if not self._stop.is_set():
                yield items[start : start + _BATCH]
                self._copy.notices.progress(stage, min(start + _BATCH, len(items)), len(items))


class Inbox:
    """Merges the rows that were pulled into the local files."""

    def __init__(self, membership: Membership, copy: WorkingCopy, ledger: Ledger, outbox: Outbox) -> None:
        self.received = 0
        self.deleted: list[str] = []
        self.conflicts: list[str] = []
        self._copy = copy
        self._ledger = ledger
        self._membership = membership
        self._outbox = outbox
        self._folder = copy.workspaces.writable()[0].folder

    def is_known(self, row: Stored) -> bool:
        known = self._ledger.notes.get(row.id)
        if not known or known.change != row.change or known.deleted != (row.file is None):
            return False
        return known.deleted or known.digest == _digest(row)

    def to_read_again(self) -> set[str]:
        """The ids whose file has gone without a `forget`, is an older copy, or has no base for a merge."""
        local, forgotten = self._copy.notes, self._membership.forgotten()
        live = {key: known for key, known in self._ledger.notes.items() if not known.deleted}
        missing = live.keys() - local.keys() - forgotten
        older = {key for key in live.keys() & local.keys() if local[key].revision < live[key].revision}
        return missing | older | {key for key, known in live.items() if known.lineage is None}

    def take(self, rows: list[Stored], in_order: bool) -> None:
        """Unless `in_order`, a row may be older than the ledger's, so it is merged and never simply replaces a file."""
        with locked(self._copy.config.notes_lock):
            to_delete: list[tuple[Stored, NoteText]] = []
            for row in rows:
                try:
                    if not _SAFE_NAME.fullmatch(row.id):
                        raise Unreadable("its id is not valid")
                    ours = self._current(row.id)
                    if row.file is not None:
                        self._take_note(row, ours, in_order)
                    elif ours and in_order and self._may_go(ours.note, row):
                        to_delete.append((row, ours))
                    else:
                        self._skip_deletion(row, ours)
                    self._ledger.refused.pop(row.id, None)
                except Unreadable as problem:
                    self._ledger.refused[row.id] = shorten(str(problem), 200)
            if to_delete:
                self._delete(to_delete)
            self._ledger.save()

    def _may_go(self, note: Note, tombstone: Stored) -> bool:
        """Whether the tombstone deletes the local file. One that was never synced may have come from a backup."""
        if note.id in self._ledger.notes:
            return self._outbox.is_synced(self._copy.notes[note.id])
        if note.origin and may_be_generated(note.id):
            return True
        # An id that was chosen by hand may also be that of a colleague's note, or have been used again.
        return tombstone.own_note_deleted_at is not None and note.updated_at < tombstone.own_note_deleted_at

    def _current(self, note_id: str) -> NoteText | None:
        """The file may have changed since the scan, which held no lock."""
        local = self._copy.notes.get(note_id)
        if not local:
            return None
        if not os.path.lexists(local.file):
            del self._copy.notes[note_id]
            return None
        note, text = read_note(local.file)
        if note.id != note_id:
            raise Unreadable(f"{local.file} has just been given another id")
        self._copy.notes[note_id] = LocalNote(note_id, local.file, digest_of(text), note.revision, note)
        return NoteText(note, text)

    def _take_note(self, row: Stored, ours: NoteText | None, in_order: bool) -> None:
        theirs = self._checked(row, ours)
        digest, known = digest_of(theirs.text), self._ledger.notes.get(row.id)
        is_own_upload = self._ledger.sent.get(row.id) == digest
        was_seen = is_own_upload or bool(known and known.digest == digest)
        if ours is None:
            if was_seen and known and known.deleted and not in_order:
                self._membership.record_forgetting(row.id)
            if not (was_seen and self._membership.is_forgotten(row.id)):
                self._add(row, theirs)
        elif in_order and self._outbox.is_synced(self._copy.notes[row.id]) and _may_descend_from(theirs, ours):
            self._replace(row, ours, theirs)
        elif ours.text != theirs.text and not (was_seen and _may_descend_from(ours, theirs)):
            # A version that is older than the last one synced does not descend from it.
            follows = known and in_order and min(ours.note.revision, theirs.note.revision) >= known.revision
            self._replace(row, ours, merge_notes(theirs, ours, known.lineage if known and follows else None))
        self._ledger.notes[row.id] = Synced(
            row.change, digest, theirs.note.revision, False, unrecorded_lineage(theirs.note)
        )
        self._ledger.sent.pop(row.id, None)

    def _checked(self, row: Stored, ours: NoteText | None) -> NoteText:
        text = _text(row)
        if text is None:
            raise Unreadable(f"it is not text of at most {limits.NOTE_FILE_BYTES // 1_000_000} MB")
        note = parse_note(text, ours.note.created_at if ours else datetime.now(UTC))
        if note.id != row.id:
            raise Unreadable("its file has another id")
        claimed = {note.id, *replaced_by(note)} - ({note.id, *replaced_by(ours.note)} if ours else set())
        if claimed and (claimed & self._ids_elsewhere).difference(self._copy.notes):
            raise Unreadable("it would take the place of a global note, or of one in another workspace")
        return NoteText(note, text)

    @cached_property
    def _ids_elsewhere(self) -> set[str]:
        return self._copy.ids_elsewhere()

    def _add(self, row: Stored, theirs: NoteText) -> None:
        file = self._folder / file_name(theirs.note)
        if os.path.lexists(file):
            raise Unreadable(f"{file} is in the way; fix or rename that file")
        if not self._folder.is_dir():
            raise Unreadable(f"{self._folder} is not there")
        if self._membership.is_forgotten(row.id):
            self._membership.drop_forgetting(row.id)
            self._report_conflict(
                row, "was forgotten here and edited by {}, so it is back. Forget it again if it is still wrong"
            )
        write_durably(file, theirs.text)
        self._copy.notes[row.id] = LocalNote(row.id, file, digest_of(theirs.text), theirs.note.revision)
        self.received += 1

    def _replace(self, row: Stored, ours: NoteText, new: NoteText) -> None:
        if new.text != ours.text:
            file = self._copy.notes[new.note.id].file
            write_durably(file, new.text)
            self._copy.notes[new.note.id] = LocalNote(new.note.id, file, digest_of(new.text), new.note.revision)
            self.received += 1
        if set(conflicting_versions(new.note)) - set(conflicting_versions(ours.note)):
            self.conflicts.append(row.id)
            who = f"{row.id} was edited here and by {row.changed_by}. " if new.text != row.file else ""
            self._copy.notices.warn(who + conflict_warning(new.note))

    def _skip_deletion(self, tombstone: Stored, ours: NoteText | None) -> None:
        """Records a deletion without carrying it out: the note has changed here, or is not here at all."""
        file = self._folder / f"{tombstone.id}.md"
        if ours:
            self._report_conflict(tombstone, "was forgotten by {}, but has changed here, so it is kept")
        elif os.path.lexists(file):
            raise Unreadable(f"{file} cannot be read as that memory; fix or delete that file")
        self._record_deletion(tombstone)

    def _delete(self, to_delete: list[tuple[Stored, NoteText]]) -> None:
        copy = self._copy
        files = [file for row, _ in to_delete for file in copy.identical_files(copy.notes[row.id])]
        safety = take_safety_export("team", copy.config, copy.notices, files)
        for file in files:
            delete_durably(file)
        for row, _ in to_delete:
            del copy.notes[row.id]
            self._record_deletion(row)
        ids = [row.id for row, _ in to_delete]
        record_deletions(ids, copy.config)
        with closing(Cache(copy.config.notes_cache, copy.notices)) as cache:
            cache.erase([*map(str, files), *ids, *(text_key(ours.note.text) for _, ours in to_delete)])
        self.deleted += ids
        roles = ", ".join(sorted({row.changed_by for row, _ in to_delete}))
        copy.notices.warn(f"Deleted {counted(len(ids), 'memory', 'memories')} that {roles} forgot. {safety}")

    def _record_deletion(self, tombstone: Stored) -> None:
        known = self._ledger.notes.get(tombstone.id, Synced(0, "", 0))
        self._ledger.notes[tombstone.id] = known._replace(change=tombstone.change, deleted=True)

    def _report_conflict(self, row: Stored, what: str) -> None:
        self.conflicts.append(row.id)
        self._copy.notices.warn(f"{row.id} {what.format(row.changed_by)}.")


def _may_descend_from(later: NoteText, earlier: NoteText) -> bool:
    """An edit by hand leaves the revision as it was."""
    return later.note.revision >= earlier.note.revision


def _text(row: Stored) -> str | None:
    """The row's text as it would be read back from a file; None if it is too large, or not text."""
    data = (row.file or "").encode()
    return decode(data) if len(data) <= limits.NOTE_FILE_BYTES else None


def _digest(row: Stored) -> str:
    return digest_of(_text(row) or "")
