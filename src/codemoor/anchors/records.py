"""A reference to code, as it is stored, and the verdict on it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from codemoor.syntax.records import without_suffix

Status = Literal["active", "moved", "changed", "stale", "unknown"]

REPOSITORY = "."
ALGORITHM = 1


class Stamp(NamedTuple):
    """What the code was at one moment. It never holds the code itself."""

    algorithm: int
    kind: str
    """A symbol's kind, `file`, `folder`, or `absent` when a note was confirmed without this code."""
    path: str
    name: str = ""
    """The symbol's id without the path."""
    signature: str = ""
    hash: str = ""
    sketch: str = ""
    damaged: bool = False
    """The parser could not read all of the symbol even then."""
    lookalikes: str = ""
    errors: int = 0
    """How many syntax errors its file had."""
    tree: str = ""
    """Names, in the local cache, how the working tree differed from the commit."""
    commit: str = ""
    blob: str = ""
    branch: str = ""
    at: datetime | None = None

    @property
    def is_symbol(self) -> bool:
        return bool(self.name)

    @property
    def qualified(self) -> str:
        return without_suffix(self.name)

    @property
    def bare_name(self) -> str:
        return self.qualified if self.kind == "route" else self.qualified.rpartition("::")[2]

    @property
    def owners(self) -> tuple[str, ...]:
        return tuple(self.qualified.split("::")[:-1]) if self.kind != "route" else ()

    @property
    def id(self) -> str:
        return f"{self.path}::{self.name}" if self.name else self.path


class Anchor(NamedTuple):
    ref: str
    stamps: tuple[Stamp, ...] = ()
    """Oldest first. None yet while the reference matches no symbol, or several."""


@dataclass(frozen=True)
class AnchorState:
    ref: str
    status: Status
    path: str | None = None
    symbol: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    reason: str | None = None
    candidates: list[str] = field(default_factory=list)
    moved_from: str | None = None
    old_signature: str | None = None
    new_signature: str | None = None
    diff: str | None = None
    commit: str | None = None
    """The id and subject of the commit that changed, moved or removed the code."""
    branch: str | None = None
    """Where the code is as the note knew it, when that branch is not merged here."""


def local_name(state: AnchorState) -> str:
    """The symbol's id without the path; empty when the state has no symbol."""
    return (state.symbol or "").removeprefix(f"{state.path}::")
