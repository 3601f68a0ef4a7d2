"""One sync of one workspace: take what is new, then send what waits. Stopping it at any point loses nothing."""

import threading
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TypeVar

from codemoor.errors import CodemoorError, InputError
from codemoor.team import exchange
from codemoor.team.connection import Connection, connect
from codemoor.team.inbox import Inbox
from codemoor.team.ledger import read_ledger
from codemoor.team.memberships import Membership
from codemoor.team.outbox import Outbox
from codemoor.team.records import Stored, TeamRefused, TeamWorkspace, Upload
from codemoor.team.working_copy import WorkingCopy
from codemoor.text import counted

_Item = TypeVar("_Item")

_BATCH = 250
_NAMED_NOTES = 10
_ROUNDS = 3
"""An upload that meets another member's is merged and sent again. What is left waits for the next sync."""


class Sync:
    """Hold the membership's lock from before this is made."""

    def __init__(self, membership: Membership, copy: WorkingCopy, stop: threading.Event) -> None:
        ledger = read_ledger(membership.ledger_file)
        self.sent = 0
        self.outbox = Outbox(membership, copy, ledger)
        self.inbox = Inbox(copy, ledger, self.outbox)
        self._name = membership.workspace
        self._copy = copy
        self._ledger = ledger
        self._stop = stop

    def run(self, database: str, thorough: bool) -> TeamWorkspace:
        """`thorough` compares every row with the ledger, and tries again those that were refused."""
        try:
            with connect(database) as connection:
                workspace = self._exchange(connection, thorough)
        except CodemoorError as error:
            self._ledger.problem = f"The last sync failed. {error}"
            self._ledger.save()
            raise
        for warning in self._ledger.warnings():
            self._copy.notices.warn(warning)
        return workspace

    def _exchange(self, connection: Connection, thorough: bool) -> TeamWorkspace:
        workspace = next((one for one in exchange.workspaces(connection) if one.name == self._name), None)
        if workspace is None:
            raise TeamRefused(
                f"Your role is not a member of {self._name} in the team's database. Your memories stay on this "
                "machine. Ask for `codemoor team add-member`, or run `codemoor team leave`."
            )
        self._copy.scan(self._ledger)
        if self._copy.fold_copies():
            self._copy.scan(self._ledger)
        self._receive(connection, workspace, thorough)
        for _ in range(_ROUNDS if workspace.can_write else 0):
            if not self._send(connection, workspace):
                break
        if not self._stop.is_set():
            self._finish(workspace)
        return workspace

    def _receive(self, connection: Connection, workspace: TeamWorkspace, thorough: bool) -> None:
        ledger, lacking = self._ledger, self.inbox.lacking()
        # The last row that was seen is fetched again. If it is gone, the database may have been restored.
        after = max((one.change for one in ledger.notes.values() if one.change <= ledger.cursor), default=1) - 1
        if thorough or lacking.difference(ledger.refused):
            after = 0
        rows = self._pull(connection, workspace, after)
        unconfirmed = [key for key, one in ledger.notes.items() if one.change > after and not self._has(rows, key)]
        if unconfirmed and after:
            after, rows = 0, self._pull(connection, workspace, 0)
            unconfirmed = [key for key in ledger.notes if not self._has(rows, key)]
        if self._stop.is_set():
            return
        lost = [key for key in unconfirmed if key not in rows or rows[key].change <= ledger.notes[key].change]
        if lost:
            self._copy.notices.warn(
                f"The team's database lacks {counted(len(lost), 'change')} that it once had, as after a restore from "
                "a backup. What this machine has is sent again."
            )
        if not after:
            ledger.refused.clear()
        new = [row for row in rows.values() if row.id in lacking or not self.inbox.is_known(row)]
        for batch in self._batches(new, "Receiving"):
            self.inbox.take(batch, in_order=not lost)
        if not self._stop.is_set():
            ledger.notes = {key: one for key, one in ledger.notes.items() if key in rows or one.change <= after}
            ledger.cursor = max((row.change for row in rows.values()), default=after)
            self.outbox.drop_spent_records()

    def _has(self, rows: dict[str, Stored], note_id: str) -> bool:
        return note_id in rows and self.inbox.is_known(rows[note_id])

    def _pull(self, connection: Connection, workspace: TeamWorkspace, after: int) -> dict[str, Stored]:
        rows: dict[str, Stored] = {}
        while not self._stop.is_set() and (page := exchange.pull(connection, workspace.id, after, 4 * _BATCH)):
            rows |= {row.id: row for row in page}
            after = page[-1].change
        return rows

    def _send(self, connection: Connection, workspace: TeamWorkspace) -> bool:
        """True when an upload met another member's change."""
        ledger, met = self._ledger, False
        for ids in self._batches([key for key in self.outbox.waiting() if key not in ledger.refused], "Sending"):
            prepared = {key: one for key in ids if (one := self.outbox.prepare(key))}
            if not prepared:
                continue
            ledger.sent |= {key: synced.digest for key, (_, synced) in prepared.items() if not synced.deleted}
            ledger.save()
            answers = self._push(connection, workspace, [upload for upload, _ in prepared.values()])
            for key, answer in answers.items():
                ledger.sent.pop(key, None)
                if isinstance(answer, int):
                    ledger.notes[key] = prepared[key][1]._replace(change=answer)
                    self.sent += 1
            if stale := [answer for answer in answers.values() if isinstance(answer, Stored)]:
                self.inbox.take(stale, in_order=True)
                met = True
        return met

    def _push(self, connection: Connection, workspace: TeamWorkspace, uploads: list[Upload]) -> dict[str, int | Stored]:
        """A note that the database cannot store holds up no other."""
        try:
            return exchange.push(connection, workspace.id, uploads)
        except InputError as error:
            if len(uploads) == 1:
                self._copy.notices.warn(f"{uploads[0].id} was not sent. {error}")
                return {}
        half = len(uploads) // 2
        return self._push(connection, workspace, uploads[:half]) | self._push(connection, workspace, uploads[half:])

    def _finish(self, workspace: TeamWorkspace) -> None:
        self._ledger.last_sync, self._ledger.problem = (
            datetime.now(UTC),
            " ".join(list(self.outbox.held.values())[:_NAMED_NOTES]),
        )
        if not workspace.can_write and self.outbox.waiting():
            self._ledger.problem = (
                f"Your role may read {self._name} but not write to it, so your changes stay on this machine. "
                "Ask for `codemoor team add-member` without --read-only."
            )
        self._ledger.save()
        self.outbox.drop_spent_records()

    def _batches(self, items: list[_Item], stage: str) -> Iterator[list[_Item]]:
        for start in range(0, len(items), _BATCH):
            if not self._stop.is_set():
                yield items[start : start + _BATCH]
                self._copy.notices.progress(stage, min(start + _BATCH, len(items)), len(items))
