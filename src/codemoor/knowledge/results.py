"""What the knowledge tool and the box command return."""

from dataclasses import dataclass

COMMANDS = ("search", "store", "delete", "read", "match", "sync")
BOX_ACTIONS = ("add", "list", "update", "remove")


@dataclass(frozen=True)
class Passage:
    source: str
    text: str
    heading: str | None
    page: int | None
    line: int


@dataclass(frozen=True)
class Box:
    id: str
    origin: str
    documents: int


@dataclass(frozen=True)
class Knowledge:
    command: str
    hits: list[Passage]
    source: str | None
    text: str | None
    boxes: list[Box]
    next_offset: int | None
    warnings: list[str]
