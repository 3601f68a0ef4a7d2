"""What the database held when this machine last heard from it."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from codemoor.config import Config
from codemoor.dates import format_time, parse_time
from codemoor.memory.backup.contents import TEAM_FOLDER
from codemoor.team.memberships import read_membership
from codemoor.team.state_files import read_state, write_state
from codemoor.text import shorten

_NAMED_ROWS = 10


class Synced(NamedTuple):
    change: int
    digest: str
    """For a tombstone, that of the version which it deleted."""
    revision: int
    deleted: bool = False
    lineage: str | None = None
    """What a merge needs to know of this version beyond its file's own lineage. None until the row is read again."""


@dataclass
class Ledger:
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
        write_state(
            self.file,
            cursor=self.cursor,
            notes=self.notes,
            sent=self.sent,
            refused=self.refused,
            last_sync=self.last_sync and format_time(self.last_sync),
            problem=self.problem,
        )


def read_ledger(file: Path) -> Ledger:
    """A lost ledger loses no note: the next sync compares everything, and merges what differs."""
    state = read_state(file)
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
    for file in (config.state_dir / TEAM_FOLDER).glob("*/ledger.json"):
        membership = read_membership(file.parent)
        if membership and membership.joined:
            waiting = membership.forgotten()
            forgotten |= {key for key, one in read_ledger(file).notes.items() if one.deleted or key in waiting}
    return forgotten


def _synced(change: int, digest: str, revision: int, deleted: bool, lineage: object = None, *_: object) -> Synced:
    return Synced(int(change), str(digest), int(revision), bool(deleted), lineage if isinstance(lineage, str) else None)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
