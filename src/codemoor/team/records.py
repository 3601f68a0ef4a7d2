"""What passes between a member and the team's database."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from codemoor.core.errors import StorageError


class TeamUnreachable(StorageError):
    """The database is down, or the connection was lost. Trying again later may work."""


class TeamRefused(StorageError):
    """The database does not let this role log in, or do this."""


class TeamWorkspace(NamedTuple):
    id: int
    name: str
    can_write: bool
    latest: int
    """The number of its latest change. Numbers are given out in the order in which changes commit."""


class Searchable(NamedTuple):
    """What the server may search and filter by, without parsing the file."""

    text: str
    memory_type: str
    tags: tuple[str, ...]
    author: str
    created_at: datetime
    replaces: tuple[str, ...]
    """The ids that it supersedes or consolidates."""


class Upload(NamedTuple):
    id: str
    based_on: int
    """The change that this one follows; 0 for a memory that the server is not known to have."""
    file: str | None
    """The note in the memory format; None deletes it."""
    searchable: Searchable | None


class Stored(NamedTuple):
    id: str
    change: int
    file: str | None
    """None for a tombstone."""
    changed_by: str
    """The database role, as the server saw it."""
    own_note_deleted_at: datetime | None = None
    """Set in the tombstone of a note that this role had created."""


class Member(NamedTuple):
    role: str
    workspace: str
    """A name, or `*` for all."""
    can_write: bool


@dataclass(frozen=True)
class Team:
    action: str
    database: str | None
    """Without a password. Empty when libpq's variables name it."""
    workspace: str | None = None
    """The name in the database of the workspace that this project has joined, would join, or has just left."""
    joined: bool = False
    pending: int = 0
    """How many changes wait to be uploaded."""
    last_sync: datetime | None = None
    sent: int = 0
    received: int = 0
    deleted: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    member: str | None = None
    workspaces: list[str] = field(default_factory=list)
    """Those that `member` was added to or removed from; none when removed from all."""
    password: str | None = None
    """That of a role which `add-member` had to create. It is kept nowhere."""
    warnings: list[str] = field(default_factory=list)
