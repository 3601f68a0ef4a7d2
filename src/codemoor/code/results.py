"""What the searches return."""

from dataclasses import dataclass, field
from typing import NamedTuple

WEAK = 0.15
"""A hit with a lower score is unlikely to answer the query."""


@dataclass(frozen=True)
class BoundNote:
    id: str
    title: str
    source: str
    status: str
    shared: bool = False
    checked_by: str = "nothing"
    code_changed: bool = False
    """It is a rule that stays in force, though a change bears on it."""


@dataclass(frozen=True)
class Hit:
    path: str
    start_line: int
    end_line: int
    symbol: str | None
    kind: str | None
    """The symbol's kind, `section` in a document or in settings, `cell` in a notebook, or `commit`."""
    signature: str | None
    """For a section its headings, for a cell its number and name, and for a commit its id, date, author and subject."""
    snippet: str
    snippet_line: int
    score: float = 1.0
    rewrite: str | None = None
    """What a structural search's `rewrite` would put in the match's place."""
    memories: list[str] = field(default_factory=list)
    excerpt: str = ""
    """With `detail_level` partial: the lines that bear most on the query, each after its number in the file."""


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    pending: int
    """How many pieces of code still have no vector."""
    total: int | None
    """How many matches a structural search has in all."""
    next_offset: int | None
    warnings: list[str]
    notes: list[BoundNote] = field(default_factory=list)
    """The notes that `memories` name."""
    unindexed: int = 0
    """How many files the answer had to go without, since they are not indexed yet."""


class LineMatch(NamedTuple):
    """The lines of one file that a structural search found."""

    start_line: int
    end_line: int
    rewrite: str | None = None
