"""What every kind of anchor does, and the view of the code that it is judged by.

Hooks import the kinds, and only judge. So a kind imports what its other methods need inside them.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple, Protocol

from codemoor.anchors.records import AnchorState, Stamp, Trail

if TYPE_CHECKING:
    from codemoor.anchors.fingerprints import FilePrints
    from codemoor.anchors.follow.versions import Tree, TreeChange, Versions
    from codemoor.anchors.records import Verdict
    from codemoor.code.index import CodeIndex, Located
    from codemoor.core.cache import Cache
    from codemoor.syntax.records import Symbol


class Kind(ABC):
    has_revisions = True
    """Its code lies in one file, whose commits show when it left."""

    @abstractmethod
    def owns(self, stamp: Stamp) -> bool:
        """Whether the stamp was made by this kind."""

    @abstractmethod
    def resolve(self, reference: Reference, index: CodeIndex) -> Resolution | None:
        """What a written reference means. None leaves it to the next kind."""

    @abstractmethod
    def stamp(self, path: str, name: str, versions: Versions) -> Stamp | None:
        """The code as it is now. The caller adds the time, the commit and the blob."""

    @abstractmethod
    def judge(self, ref: str, stamp: Stamp, view: CodeView) -> AnchorState | None:
        """The state of the code in the stamp's own place. None when it has to be followed."""

    @abstractmethod
    def judge_followed(self, ref: str, stamp: Stamp, trail: Trail, view: CodeView) -> AnchorState:
        """The state of code that has left its place, given where its trail ends."""

    @abstractmethod
    def follow(self, stamp: Stamp, change: TreeChange) -> Step:
        """Where the code went in one change. `Tracker` chooses the changes."""

    @abstractmethod
    def find(self, stamp: Stamp, blob: str, versions: Versions) -> Step:
        """The code in another version of its own file."""

    @abstractmethod
    def is_touched(self, verdict: Verdict, stamp: Stamp, change: TreeChange) -> bool:
        """Whether a change that ends in the working tree altered, moved or removed the code."""

    # The rest lets a kind make following faster or surer.

    def likely_files(self, stamp: Stamp, versions: Versions) -> Tree:
        """Where to look first when nothing is known of the past."""
        return {path: blob for path, blob in versions.working_tree.items() if blob == stamp.blob}

    def clue(self, stamp: Stamp) -> str:
        """Text that any file with the code holds."""
        return ""

    def has_rare_name(self, stamp: Stamp) -> bool:
        """Whether the code can be recognised by its name, with no history to say that it is new."""
        return False

    def is_same_code(self, stamp: Stamp, arrived: Stamp, versions: Versions) -> bool:
        return arrived.hash == stamp.hash

    def may_redirect(self, stamp: Stamp, trail: Trail, change: TreeChange) -> bool:
        """Whether a small change calls for following a trail again that has no certain end."""
        return self.follow(trail.last_seen or stamp, change).arrived is not None


class CodeView(Protocol):
    """All that judging asks about the working tree. The index gives one, and a hook gives one from single files."""

    @property
    def cache(self) -> Cache: ...

    @property
    def versions(self) -> Versions | None:
        """All the other files, now and before. A hook has none."""

    def exists(self, path: str) -> bool: ...

    def blob(self, path: str) -> str:
        """Of a file that exists. This parses nothing."""

    def text_then(self, stamp: Stamp) -> str | None:
        """The stamp's file as it was. None when neither git nor the cache has that version."""

    def why_not_checked_out(self, path: str) -> str | None:
        """For a path that does not exist."""

    def why_unread(self, path: str) -> str | None:
        """For a file that exists, but whose code cannot be had."""

    def is_intact(self, stamp: Stamp) -> bool:
        """Whether the stamp's whole file is as it was. This parses nothing."""

    def lines(self, path: str) -> list[str]: ...

    def symbol(self, path: str, local_id: str) -> Symbol | None: ...

    def fingerprints(self, path: str, name: str) -> FilePrints:
        """At least those of the symbols with that name, and of those that a syntax error touches."""

    def matches(self, ref: str) -> list[str]:
        """The ids that a reference without a stamp could mean."""

    def trail(self, stamp: Stamp) -> Trail:
        """Where code went that is not in its place."""


class Reference(NamedTuple):
    """A written reference, taken apart. A bare word may be a path or a name, and then has both."""

    path: str | None = None
    part: str | None = None
    """What follows the path, such as a name or a line."""
    name: str | None = None
    preferred: frozenset[str] = frozenset()
    """The files in which a name is looked for first."""

    @property
    def lines(self) -> tuple[int, int] | None:
        """The first and the last. A number after a second colon is a column."""
        match = re.fullmatch(r"L?(\d{1,9})(?:-L?(\d{1,9})|:L?\d+)?", self.part or "")
        return (int(match[1]), max(int(match[1]), int(match[2] or 0))) if match else None

    @property
    def line(self) -> int | None:
        return self.lines[0] if self.lines else None


class StampTarget(NamedTuple):
    kind: Kind
    path: str
    name: str = ""


class Resolution(NamedTuple):
    ref: str
    """The reference as it is stored: with the path normalised, and without a line number."""
    symbols: list[Located]
    path: str | None = None
    """Set when the reference is to a file or folder that is there."""
    target: StampTarget | None = None
    """Set when the reference means exactly one thing."""
    keys: tuple[str, ...] = ()
    """The ids of those that it can mean."""

    @property
    def ids(self) -> list[str]:
        return [*(located.id for located in self.symbols), *self.keys]


class Step(NamedTuple):
    arrived: Stamp | None = None
    """The code in its new place."""
    certain: bool = False
    candidates: tuple[str, ...] = ()
