"""A reference to code as it is stored, the verdict on it, and what each status means."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from codemoor.syntax.keys.records import KEY_KINDS
from codemoor.syntax.records import without_suffix

REPOSITORY = "."
ALGORITHM = 1
ABSENT = "absent"
"""The kind of the stamp that says that a note was confirmed without this code."""
UNREAD = "-"
"""The blob of a file that is listed but never read."""
NOT_FOLLOWED = "not judged yet: its code has left its place; run verify"

Status = Literal["active", "moved", "changed", "stale", "unknown"]


class StatusMeaning(NamedTuple):
    severity: int
    """An anchor gets the lowest among its stamps, and a note the highest among its anchors."""
    differs: bool = False
    """The code is known to differ from the stamp, so history can explain it."""
    is_alarm: bool = False
    """Somebody should check that the note still holds."""
    label: str = ""
    """How a hook marks the note."""


STATUSES: dict[Status, StatusMeaning] = {
    "active": StatusMeaning(0),
    "moved": StatusMeaning(1, differs=True),
    "unknown": StatusMeaning(2),
    "changed": StatusMeaning(3, differs=True, is_alarm=True, label="code changed since"),
    "stale": StatusMeaning(4, differs=True, is_alarm=True, label="code not found"),
}


class Stamp(NamedTuple):
    """What the code was at one moment. It never holds the code itself."""

    algorithm: int
    kind: str
    """The kind of a symbol, a key or some lines, or `file`, `folder` or `absent`."""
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
    lines: str = ""
    """For a stamp of a key or of some lines, where they were: `12-15`."""
    within: str = ""
    """For a stamp of some lines, the id without the path of the symbol around them."""

    @property
    def is_symbol(self) -> bool:
        """Whether it has a name, as a key has too."""
        return bool(self.name)

    @property
    def is_key(self) -> bool:
        return self.kind in KEY_KINDS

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
    uncommitted: bool = False
    """No commit has the change yet."""


class Trail(NamedTuple):
    """Where following a stamp led."""

    arrived: Stamp | None = None
    """The code in its present place; None when it is gone."""
    same_code: bool = False
    certain: bool = False
    candidates: tuple[str, ...] = ()
    last_seen: Stamp | None = None
    """What the code was before its last step."""
    pending: bool = False
    """The call could not wait for following, so nothing is known yet."""


class Verdict(NamedTuple):
    state: AnchorState
    stamp: Stamp | None = None
    """The one that the state was judged against."""
    trail: Trail | None = None
    """Set when that stamp had to be followed."""

    @property
    def is_pending(self) -> bool:
        return self.trail is not None and self.trail.pending

    @property
    def last_seen(self) -> Stamp | None:
        return self.trail.last_seen if self.trail else None


def local_name(state: AnchorState) -> str:
    """The symbol's id without the path; empty when the state has no symbol."""
    return (state.symbol or "").removeprefix(f"{state.path}::")


def severity(status: Status) -> int:
    return STATUSES[status].severity


def is_alarm(status: Status) -> bool:
    return STATUSES[status].is_alarm


def overall_status(anchors: Sequence[Anchor], states: Sequence[AnchorState]) -> Status:
    """The status of a note. It is stale once all its symbols are gone, or without any, all its files and folders."""
    statuses: list[Status] = []
    of_symbols = []
    for anchor, state in zip(anchors, states, strict=True):
        # Neither the repository nor code that the note was confirmed without can keep it alive.
        if state.path or state.status != "active":
            statuses.append(state.status)
            if anchor.stamps and anchor.stamps[0].is_symbol:
                of_symbols.append(state.status)
    if set(of_symbols or statuses) == {"stale"}:
        return "stale"
    worst: Status = max(statuses, key=severity) if statuses else "active"
    return "changed" if worst == "stale" else worst
