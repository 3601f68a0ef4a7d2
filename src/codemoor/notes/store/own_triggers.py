"""Knows which triggers the user gave themselves, since only those may stop a call.

A note's file cannot prove that: a team sync writes colleagues' notes and edits into the user's own folder, and an
accepted proposal has the globs of a file in the repository. So each trigger that is given here leaves a receipt in
`state/`. It is an empty file, whose name is a hash of the user's name, the note and the trigger.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from codemoor.core.config import Config
from codemoor.core.masking import mask
from codemoor.core.storage import delete_durably, write_durably
from codemoor.notes.backup.format import TEAM_FOLDER
from codemoor.notes.model import Note, Trigger
from codemoor.repo.identity import Identity

RECEIPTS_FOLDER = "triggers"


class OwnTriggers:
    def __init__(self, identity: Identity, config: Config) -> None:
        self._folder = config.state_dir / RECEIPTS_FOLDER
        self._identity = identity
        self._config = config

    def of(self, note: Note, is_global: bool) -> list[Trigger]:
        """The note is from a private file. Where nobody else can have written that, a trigger may be added by hand."""
        if not note.triggers:
            return []
        is_private = is_global or (note.author in ("", self._user) and not self._has_had_team)
        if is_private and note.origin in ("", "memorize"):
            return list(note.triggers)
        return [trigger for trigger in note.triggers if self._receipt(note, trigger).exists()]

    def record(self, note: Note, triggers: Iterable[Trigger]) -> None:
        for trigger in triggers:
            write_durably(self._receipt(note, trigger), "")

    def carry_over(self, before: Note, after: Note) -> None:
        """For a change that is made on this machine."""
        for trigger in before.triggers:
            old, new = self._receipt(before, trigger), self._receipt(after, trigger)
            if old.exists() and (old != new or trigger not in after.triggers):
                self.record(after, {trigger}.intersection(after.triggers))
                delete_durably(old)

    @property
    def _user(self) -> str:
        return mask(self._config.author or self._identity.user_name or "").strip()

    @property
    def _has_had_team(self) -> bool:
        return any((self._config.state_dir / TEAM_FOLDER).glob("*.json"))

    def _receipt(self, note: Note, trigger: Trigger) -> Path:
        parts = self._user, note.id, note.source, note.text, *trigger
        return self._folder / hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
