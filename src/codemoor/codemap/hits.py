"""What both searches return."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from codemoor.codemap.bound_notes import BoundNote
from codemoor.retrieval.words import terms


@dataclass(frozen=True)
class Hit:
    path: str
    start_line: int
    end_line: int
    symbol: str | None
    kind: str | None
    """The symbol's kind, `section` in a document, or `commit`."""
    signature: str | None
    """For a section its headings, and for a commit its id, date, author and subject."""
    snippet: str
    snippet_line: int
    score: float = 1.0
    rewrite: str | None = None
    """What a structural search's `rewrite` would put in the match's place."""
    memories: list[str] = field(default_factory=list)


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


def best_part(lines: Sequence[str], wanted: set[int], length: int) -> int:
    """Where the run of lines starts that has most of the wanted terms. The first run wins unless it lacks some."""
    if len(lines) <= length:
        return 0
    found = [wanted.intersection(terms(line[:300])) for line in lines]
    starts = [0, *(index - 1 for index in range(2, len(lines)) if found[index])]
    start = max(starts, key=lambda start: len(set().union(*found[start : start + length])))
    return max(min(start, len(lines) - length), 0)
