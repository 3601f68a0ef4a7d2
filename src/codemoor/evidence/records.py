"""What a note claims about the code, and what a check of that claim found."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from codemoor.anchors.records import Anchor, Stamp, Status, Verdict, is_alarm

CITED, INFERRED = "cited", "inferred"
"""The kinds of the stamps in a note's evidence."""

CheckedBy = Literal["cited", "inferred", "anchor", "nothing"]
Lines = tuple[int, int]
"""The first and the last, counted from 1."""


class UsedConstant(NamedTuple):
    """One in another file. Finding it takes the index, so tools leave it for hooks."""

    local_id: str
    then: Stamp
    """Of its file, when the note was stamped."""
    if_stated: bool
    """It counts only when the note states its value."""


class Claim(NamedTuple):
    """All of a note that decides its status."""

    text: str
    anchors: tuple[Anchor, ...]
    evidence: tuple[Anchor, ...] = ()
    """Each stamp is of some lines. Without any, they are inferred from the anchors' stamps."""
    is_rule: bool = False
    """The user laid it down, so no change to the code makes it false."""
    constants: tuple[UsedConstant, ...] = ()


class Finding(NamedTuple):
    """A change that bears on a note."""

    reason: str
    weight: float
    """From 0 to 1: how likely it is that the note is false because of this."""
    stamp: Stamp
    """Gives the path, the blob and the commit of the earlier version."""
    before: Lines | None = None
    """None for code that was added."""
    path: str | None = None
    after: Lines | None = None
    """In `path`, as it is now. None for code that is gone."""
    sign: str = ""
    """Which sign found it. Each counts once for a note."""
    words: int = 0
    """How many of the note's words the changed lines have."""
    within: str = ""
    """The symbol that the earlier lines were in."""


@dataclass
class Dependencies:
    """Collects what an assessment rests on, so that it can be kept until some of that changes."""

    files: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    """It matters when any file comes to define one of these."""
    is_complete: bool = True
    """False when any change may matter, or when an earlier version was missing, which git may have later."""

    def add_files(self, files: Iterable[str] | None) -> None:
        """None stands for any file."""
        self.files.update(files or ())
        self.is_complete &= files is not None

    def are_untouched(self, changed_files: set[str], their_names: set[str]) -> bool:
        return self.is_complete and self.files.isdisjoint(changed_files) and self.names.isdisjoint(their_names)


class Assessment(NamedTuple):
    status: Status
    checked_by: CheckedBy
    anchors: list[Verdict]
    """One for each of the claim's anchors, about the code itself."""
    evidence: list[Verdict]
    """Where the lines that the note rests on are now."""
    findings: list[Finding]
    """The most telling first. A rule may have some, and still be active."""
    constants: tuple[UsedConstant, ...] = ()

    @property
    def doubt(self) -> float:
        return max((finding.weight for finding in self.findings), default=0)

    @property
    def counted_as(self) -> str:
        """Its status, but `unchecked` for a note that is active just because nothing could check it."""
        return "unchecked" if self.status == "active" and self.checked_by == "nothing" else self.status

    @property
    def alarms(self) -> list[Verdict]:
        """Those whose code has changed or gone, whether or not that bears on the note."""
        return [verdict for verdict in (*self.anchors, *self.evidence) if is_alarm(verdict.state.status)]
