"""The files in `state/team/`: which workspaces have joined, and what the database held at the last sync."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from codemoor.core.config import Config
from codemoor.core.dates import format_time, parse_time
from codemoor.core.errors import StorageError
from codemoor.core.storage import delete_durably, write_durably
from codemoor.core.text import shorten
from codemoor.notes.backup.format import TEAM_FOLDER
from codemoor.notes.model import Note
from codemoor.notes.store.recognition import Workspace
from codemoor.notes.store.store import NoteStore
from codemoor.notes.store.workspaces import team_folder

FORMAT = 1

_NAMED_ROWS = 10


class Membership(NamedTuple):
    """Which workspace of which database a local workspace has joined."""

    folder: Path
    """Holds the ledger. The membership's own file is beside it."""
    database: str
    """Without a password. Empty leaves everything to libpq's variables."""
    workspace: str
    """The name in the database."""
    joined: bool = True
    """Leaving is recorded, so that restoring an older export does not join again."""

    @property
    def ledger_file(self) -> Path:
        return self.folder / "ledger.json"

    @property
    def lock(self) -> Path:
        return self.folder.parent.with_name("locks") / f"team-{self.folder.name}"

    def forgotten(self) -> set[str]:
        """The ids of the notes that were forgotten here, and whose deletion the next sync must send."""
        return {file.stem for file in (self.folder / "forgotten").glob("[!.]*.id")}

    def is_forgotten(self, note_id: str) -> bool:
        return self._forgetting_file(note_id).exists()

    def record_forgetting(self, note_id: str) -> None:
        write_durably(self._forgetting_file(note_id), "")

    def drop_forgetting(self, note_id: str) -> None:
        if self.is_forgotten(note_id):
            delete_durably(self._forgetting_file(note_id))

    def _forgetting_file(self, note_id: str) -> Path:
        return self.folder / "forgotten" / f"{note_id}.id"

    def save(self) -> None:
        file = self.folder.with_suffix(".json")
        _write_state(file, database=self.database, workspace=self.workspace, joined=self.joined)


class Synced(NamedTuple):
    """The version of a note that was last pulled or pushed."""

    change: int
    digest: str
    """For a tombstone, that of the version which it deleted."""
    revision: int
    deleted: bool = False
    lineage: str | None = None
    """What a merge needs to know of this version beyond its file's own lineage. None until the row is read again."""


@dataclass
class Ledger:
    """What the database held at the last sync."""

    file: Path
    cursor: int = 0
    """Every change up to this one has been seen."""
    notes: dict[str, Synced] = field(default_factory=dict)
    sent: dict[str, str] = field(default_factory=dict)
    """The digests of uploads that were not acknowledged, and may have arrived."""
    refused: dict[str, str] = field(default_factory=dict)
    """Why each of these rows was not taken."""
    last_sync: datetime | None = None
    problem: str = ""
    """What kept the last sync from finishing."""

    def warnings(self) -> list[str]:
        rows = [f"The team's {shorten(key, 64)!r} was not taken: {why}." for key, why in self.refused.items()]
        if len(rows) > _NAMED_ROWS:
            rows[_NAMED_ROWS:] = [f"{len(rows) - _NAMED_ROWS:,} more are listed in {self.file}."]
        return [self.problem, *rows] if self.problem else rows

    def save(self) -> None:
        _write_state(
            self.file,
            cursor=self.cursor,
            notes=self.notes,
            sent=self.sent,
            refused=self.refused,
            last_sync=self.last_sync and format_time(self.last_sync),
            problem=self.problem,
        )


def read_membership(folder: Path) -> Membership | None:
    state = _read_state(folder.with_suffix(".json"))
    database, workspace = state.get("database"), state.get("workspace")
    if isinstance(database, str) and isinstance(workspace, str):
        return Membership(folder, database, workspace, state.get("joined") is True)
    return None


def membership_of(workspaces: Iterable[Workspace], config: Config) -> Membership | None:
    return next(iter(_joined(team_folder(workspace, config) for workspace in workspaces)), None)


def membership_of_notes(notes: Iterable[Note], store: NoteStore) -> Membership | None:
    """The team that has copies of any of the notes. A note that is only in the repository is never synced."""
    workspaces = {store.workspace_of(note) for note in notes if store.own_copy(note.id)}
    return membership_of([one for one in workspaces if one and one.id], store.config)


def joined_databases(config: Config) -> list[str]:
    """The connection string of each database that any of the user's workspaces has joined. It never connects."""
    return list(dict.fromkeys(membership.database for membership in _all_joined(config)))


def forgetting_lock(config: Config) -> Path:
    """Held from recording a `forget` until its notes are gone, so that no sync takes the records for spent."""
    return config.state_dir / "locks" / "forget"


def record_forgetting(note_ids: list[str], config: Config) -> None:
    """In every membership: each one's next sync knows which of these notes were its own."""
    for membership in _all_joined(config):
        for note_id in note_ids:
            membership.record_forgetting(note_id)


def read_ledger(file: Path) -> Ledger:
    """A lost ledger loses no note: the next sync compares everything, and merges what differs."""
    state = _read_state(file)
    try:
        return Ledger(
            file,
            int(state["cursor"]),
            {key: _synced(*one) for key, one in state["notes"].items()},
            dict(state["sent"]),
            dict(state["refused"]),
            parse_time(state["last_sync"]) if state["last_sync"] else None,
            str(state["problem"]),
        )
    except (LookupError, TypeError, ValueError, OverflowError, AttributeError):
        return Ledger(file)


def forgotten_in_teams(config: Config) -> set[str]:
    """The notes that some member has forgotten, and that a sync would hand back to all of them."""
    forgotten = set()
    for membership in _all_joined(config):
        waiting, synced = membership.forgotten(), read_ledger(membership.ledger_file).notes
        forgotten |= {key for key, one in synced.items() if one.deleted or key in waiting}
    return forgotten


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _all_joined(config: Config) -> list[Membership]:
    return _joined(file.with_suffix("") for file in sorted((config.state_dir / TEAM_FOLDER).glob("[!.]*.json")))


def _joined(folders: Iterable[Path]) -> list[Membership]:
    return [membership for membership in map(read_membership, folders) if membership and membership.joined]


def _synced(change: int, digest: str, revision: int, deleted: bool, lineage: object = None, *_: object) -> Synced:
    return Synced(int(change), str(digest), int(revision), bool(deleted), lineage if isinstance(lineage, str) else None)


def _read_state(file: Path) -> dict[str, Any]:
    """Empty when the file is missing or damaged."""
    try:
        state = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
        return {}
    except OSError as error:
        raise StorageError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from error
    if not isinstance(state, dict) or not isinstance(version := state.get("format"), int):
        return {}
    if version > FORMAT:
        raise StorageError(f"{file} has format {version}, and this Codemoor reads format {FORMAT}. Upgrade Codemoor.")
    return state


def _write_state(file: Path, **state: object) -> None:
    write_durably(file, json.dumps({"format": FORMAT, **state}) + "\n")
