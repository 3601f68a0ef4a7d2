"""What the team command returns."""

from dataclasses import dataclass, field
from datetime import datetime

ACTIONS = ("init", "add-member", "remove-member", "join", "leave", "sync", "status")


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
