"""What passes between a member and the team's database."""

from datetime import datetime
from typing import NamedTuple

from codemoor.errors import StorageError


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


class Member(NamedTuple):
    role: str
    workspace: str
    """A name, or `*` for all."""
    can_write: bool
