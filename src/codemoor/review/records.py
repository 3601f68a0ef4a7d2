"""What a review finds."""

from dataclasses import dataclass, field
from typing import Literal

from codemoor.code.graph.results import GraphNode
from codemoor.drift.records import DriftAlert
from codemoor.notes.status import Memory


@dataclass(frozen=True)
class ChangedSymbol:
    symbol: str
    """Its id now, or the one that it had if it was removed."""
    change: Literal["added", "changed", "moved", "removed"]
    kind: str
    path: str
    start_line: int
    """For a removed symbol, in the earlier version of the file."""
    end_line: int
    moved_from: str | None = None
    """The id that it had before it was moved or renamed."""
    old_signature: str | None = None
    """This and the next are set when they differ."""
    new_signature: str | None = None


@dataclass(frozen=True)
class LeftBehind:
    """A use that still expects a symbol as it was."""

    symbol: str
    """The id that the symbol had."""
    caller: str
    """The symbol or file with the use."""
    path: str
    line: int
    reason: str
    """What became of the symbol, such as "was removed"."""


@dataclass(frozen=True)
class SuggestedTest:
    path: str
    symbol: str | None = None
    """The file's nearest test; None when the file as a whole is the suggestion."""


@dataclass(frozen=True)
class Review:
    base: str
    """What the working tree was compared with, in words."""
    files: list[str]
    """Those that were added, edited or removed."""
    symbols: list[ChangedSymbol] = field(default_factory=list)
    left_behind: list[LeftBehind] = field(default_factory=list)
    affected: list[GraphNode] = field(default_factory=list)
    """The routes and then the other code that the change reaches, each nearest first, without tests."""
    total_affected: int = 0
    """`affected` has only the first of a great many."""
    tests: list[SuggestedTest] = field(default_factory=list)
    """One for each test file, nearest first."""
    memories: list[Memory] = field(default_factory=list)
    """The notes that the change made doubtful, and then the rules and warnings on the code that it touches."""
    doubtful: list[str] = field(default_factory=list)
    """The ids of the former."""
    alerts: list[DriftAlert] = field(default_factory=list)
    """The drift that was not there before."""
    unchecked: list[str] = field(default_factory=list)
    """What could not be checked, in words."""
    warnings: list[str] = field(default_factory=list)
    unindexed: int = 0
    """How many files the answer had to go without, since they are not indexed yet."""
