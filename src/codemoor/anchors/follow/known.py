"""Remembers where following led, and decides how much following a call waits for."""

from collections.abc import Iterable
from typing import NamedTuple

from codemoor.anchors.follow.trails import Tracker
from codemoor.anchors.follow.versions import Tree, TreeChange, Versions, differences
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.records import Stamp, Trail
from codemoor.core import limits
from codemoor.core.installation import cache_version

_KEY = "trails"


class _Known(NamedTuple):
    trail: Trail
    blob: str | None
    """Of the file where the trail ends, when the code was last seen there."""
    is_provisional: bool
    """A hurried call found it or put it off, so a call that can wait follows the stamp again."""


class KnownTrails:
    """Keeps trails, also between processes, until a file changes that could alter them.

    A hurried call follows only a few stamps. One that it puts off stays so until a call that can wait, or every search
    would pay for another try.
    """

    def __init__(self, versions: Versions) -> None:
        self.version = 0
        """Goes up when provisional trails are dropped."""
        self.is_hurried = False
        self._versions = versions
        self._cache = versions.index.cache
        self._space = f"trails:{cache_version()}:{versions.index.checkout.root.as_uri()}"
        self._tree: Tree = {}
        self._known: dict[Stamp, _Known] = {}
        self._wanted: set[Stamp] = set()
        """The stamps that this call has had to follow, or will."""
        self._tracker: Tracker | None = None
        self._unsaved = False

    @property
    def tracker(self) -> Tracker:
        self._catch_up()
        self._tracker = self._tracker or Tracker(self._versions)
        return self._tracker

    def start_call(self, is_hurried: bool) -> None:
        self.is_hurried, self._wanted = is_hurried, set()
        if saved := self._cache.news(self._space).get(_KEY):
            self._take(*saved)
        if not is_hurried:
            self._take(self._tree, {stamp: known for stamp, known in self._known.items() if not known.is_provisional})
        if self._known:
            self._catch_up()

    def finish_call(self) -> None:
        if not self._unsaved:
            return
        self._unsaved = False
        saved = self._cache.news(self._space).get(_KEY)
        if saved and self.is_hurried:
            self._take(*saved)  # A `verify` may have ended in the meantime.
        else:
            self._cache.put(self._space, {_KEY: (self._tree, self._known)})
            self._cache.news(self._space)

    def prepare(self, stamps: Iterable[Stamp]) -> None:
        """For stamps whose files are gone. When they are too many, a hurried call does not start on them."""
        self._wanted.update(stamp for stamp in stamps if stamp not in self._known)
        if not self.is_hurried:
            self.tracker.prepare(self._wanted)

    def trail(self, stamp: Stamp) -> Trail:
        self._catch_up()
        known = self._known.get(stamp)
        if known and known.blob == self._blob_at_end(known.trail):
            return known.trail
        if known and (trail := self.tracker.after_edit(stamp, known.trail)):
            is_provisional = known.is_provisional
        else:
            trail, is_provisional = self._follow(stamp), self.is_hurried
        self._known[stamp], self._unsaved = _Known(trail, self._blob_at_end(trail), is_provisional), True
        return trail

    def _follow(self, stamp: Stamp) -> Trail:
        if not self.is_hurried:
            return self.tracker.follow(stamp)
        self._wanted.add(stamp)
        if len(self._wanted) > limits.HURRIED_STAMPS or len({one.path for one in self._wanted}) > limits.HURRIED_FILES:
            return Trail(pending=True)
        return self.tracker.follow_if_cheap(stamp)

    def _blob_at_end(self, trail: Trail) -> str | None:
        return self._tree.get(trail.arrived.path) if trail.arrived else None

    def _take(self, tree: Tree, known: dict[Stamp, _Known]) -> None:
        if any(old.is_provisional and known.get(stamp) != old for stamp, old in self._known.items()):
            self.version += 1
        self._tree, self._known = tree, known

    def _catch_up(self) -> None:
        now = self._versions.working_tree
        if self._tree is now:
            return
        if self._known:
            change = TreeChange(self._versions, *differences(self._tree, now))
            self._known = {stamp: known for stamp, known in self._known.items() if _holds(stamp, known, change)}
            self._unsaved |= bool(change.paths)
        self._tree, self._tracker = now, None


def _holds(stamp: Stamp, known: _Known, change: TreeChange) -> bool:
    trail = known.trail
    if trail.certain and trail.arrived and known.blob:
        return trail.arrived.path in change.versions.working_tree
    if len(change.paths) > limits.HURRIED_CHANGE:
        return False
    if trail.pending:
        return stamp.path not in change.paths
    if any(candidate.partition("::")[0] in change.paths for candidate in trail.candidates):
        return False
    return not (change.paths and kind_of(stamp).may_redirect(stamp, trail, change))
