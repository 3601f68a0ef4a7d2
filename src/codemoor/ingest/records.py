"""What is found in a thread or a file of notes, and what `ingest` and `proposals` return."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from codemoor.anchors.records import AnchorState
from codemoor.notes.status import Memory


class Passage(NamedTuple):
    text: str
    heading: str
    line: int


class Finding(NamedTuple):
    """Something worth remembering, in its author's own words."""

    content: str
    memory_type: str
    origin: str
    """The address of the comment; or `file:PATH:LINE`."""
    source_key: str
    """The same for all findings of one thread or file, however it was named."""
    title: str | None = None
    author: str = ""
    written_at: datetime | None = None
    files: tuple[str, ...] = ()
    """The files that it is about, the likeliest first. They need not be in this checkout."""
    passages: tuple[Passage, ...] = ()
    """The parts of a section, each of which is proposed only once. Without any, the content is the one part."""
    globs: tuple[str, ...] = ()
    """Of the files that its rule file applies to."""


@dataclass(frozen=True)
class DeadReference:
    """A line that names code which is no longer there."""

    path: str
    line: int
    name: str
    text: str


@dataclass(frozen=True)
class OutdatedSentence:
    """A sentence that the code has contradicted since the commit that wrote it."""

    path: str
    line: int
    text: str
    written_in: str | None
    """None without git."""
    changes: list[AnchorState]


@dataclass(frozen=True)
class LeftOut:
    """Something in the sources that no proposal holds."""

    path: str
    line: int | None
    """None for a whole file."""
    reason: str


@dataclass(frozen=True)
class Ingested:
    proposals: list[Memory]
    """The new ones."""
    known: int
    """Those that were proposed, accepted or rejected before."""
    dead_references: list[DeadReference]
    warnings: list[str]
    outdated: list[OutdatedSentence] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass(frozen=True)
class Proposals:
    proposals: list[Memory]
    """Those that wait; after an edit, the edited one."""
    accepted: list[Memory]
    rejected: list[str]
    warnings: list[str]
    missing_code: dict[str, list[str]] = field(default_factory=dict)
    """For list and edit: by id, the names in a proposal whose code no longer exists."""
