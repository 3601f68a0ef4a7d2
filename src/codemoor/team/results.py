"""What the team command returns."""

from dataclasses import dataclass
from datetime import datetime

ACTIONS = ("init", "add-member", "remove-member", "join", "leave", "sync", "status")


@dataclass(frozen=True)
class Team:
    action: str
    database: str | None
    workspace: str | None
    pending: int
    last_sync: datetime | None
    warnings: list[str]
