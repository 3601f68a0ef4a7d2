"""What is asked about a note, what was answered, and whether that is right."""

from enum import Enum, auto
from typing import NamedTuple


class Fate(Enum):
    TRAVELLED = auto()
    """With its file or class."""
    MOVED_ALONE = auto()
    REMOVED = auto()
    EDITED = auto()
    UNTOUCHED = auto()
    STAYED = auto()
    """It is where it was, and more than one status is defensible."""
    UNLABELLED = auto()


_RIGHT_STATUSES = {
    Fate.TRAVELLED: {"moved", "changed"},
    Fate.MOVED_ALONE: {"moved", "changed"},
    Fate.REMOVED: {"stale"},
    Fate.EDITED: {"changed"},
    Fate.UNTOUCHED: {"active"},
    Fate.STAYED: {"active", "moved", "changed"},
}


class Case(NamedTuple):
    kind: str
    fate: Fate
    old_id: str
    new_id: str | None


class Verdict(NamedTuple):
    status: str
    symbol: str | None

    @classmethod
    def of(cls, status: str, symbol: str | None) -> "Verdict":
        return cls(status, None if status in ("stale", "unknown") else symbol)

    def is_right(self, case: Case) -> bool:
        return self.symbol == case.new_id and self.status in _RIGHT_STATUSES[case.fate]

    def is_follow(self, case: Case) -> bool:
        """Staying on an id that the code has left counts too: the note then sits on other code."""
        return self.symbol is not None and not (self.symbol == case.old_id == case.new_id)


class Outcome(NamedTuple):
    package: str
    setting: str
    case: Case
    codemoor: Verdict
    baseline: Verdict
    old_sources: dict[str, str]
    new_sources: dict[str, str]
