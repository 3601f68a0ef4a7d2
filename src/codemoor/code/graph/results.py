"""What a question to the graph returns."""

from dataclasses import dataclass, field
from typing import Literal

from codemoor.code.results import BoundNote


@dataclass(frozen=True)
class GraphNode:
    id: str
    kind: str
    """A symbol's kind, `file`, or in an overview `folder`."""
    path: str
    start_line: int | None
    end_line: int | None
    signature: str | None
    depth: int | None = None
    """In an impact: how many steps it is from the change."""
    count: int | None = None
    """In an overview: a folder's files, or a symbol's users in other files."""
    memories: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class GraphEdge:
    source: str
    target: str
    type: str
    confidence: str
    lines: list[int]
    """Of the calls or imports, in the source's file."""
    count: int = 1
    """Between folders: how many pairs of files the edge stands for."""


@dataclass(frozen=True)
class UnresolvedCall:
    source: str
    name: str
    line: int


@dataclass(frozen=True)
class PossibleUse:
    source: str
    """The symbol that writes the name, or else the file."""
    name: str
    lines: list[int]
    form: str
    """`name`, `member`, `definition`, `string` or `text`."""


@dataclass(frozen=True)
class GraphResult:
    operation: str
    coverage: Literal["full", "partial", "none"]
    unchecked: list[str]
    """The files whose calls and imports were not read, in words."""
    subjects: list[str]
    """The ids that were asked about. Empty for a search, and when the nodes are an ambiguous name's candidates."""
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    total: int
    """On all pages: the edges for get-relationships and find-path, otherwise the nodes."""
    unresolved: int
    unresolved_calls: list[UnresolvedCall]
    """The first of them: those that may be calls of the subject, then its own."""
    next_offset: int | None
    warnings: list[str]
    possible_uses: list[PossibleUse] = field(default_factory=list)
    """In an impact: where a name of the changed code is written without an edge. They are paged after the nodes."""
    possible_total: int = 0
    notes: list[BoundNote] = field(default_factory=list)
    """The notes that `memories` name; in an impact, all that the change puts at risk."""
    unindexed: int = 0
    """How many files the answer had to go without, since they are not indexed yet."""

    @property
    def checked_nothing(self) -> bool:
        """The question was about calls, in a language whose calls are not resolved."""
        return self.coverage == "none"
