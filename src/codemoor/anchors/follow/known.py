"""Remembers where following led, and decides how much following a call waits for."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from codemoor.anchors.follow.trails import Tracker
from codemoor.anchors.follow.versions import Tree, TreeChange, Versions, differences
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.records import Stamp, Trail
from codemoor.core import limits
from codemoor.core.installation import cache_version

_TREE, _KNOWN = "tree", "known"
"""The keys in the cache. Most edits change only the first."""


class _Known(NamedTuple):
    trail: Trail
    blob: str | None
    """Of the file where the trail ends, when the code was last seen there."""
    is_provisional: bool
    """A hurried call found no certain end or put it off, so a call that can wait follows the stamp again."""


class KnownTrails:
    """Keeps trails, also between processes, until a file changes that could alter them.

    A hurried call follows only a few stamps. One that it puts off stays so until a call that can wait, or every search
    would pay for another try.
    """

    def __init__(self, versions: Versions) -> None:
        self.version = 0
        """Goes up when provisional trails are dropped."""
        self._is_hurried = False
        self._versions = versions
        self._cache = versions.index.cache
        self._space = f"trails:{cache_version()}:{versions.index.checkout.root.as_uri()}"
        self._tree: Tree = {}
        self._known: dict[Stamp, _Known] = {}
        self._wanted: set[Stamp] = set()
        """The stamps that this call has had to follow, or will."""
        self._tracker: Tracker | None = None
        self._unsaved: set[str] = set()

    @property
    def tracker(self) -> Tracker:
        self._catch_up()
        self._tracker = self._tracker or Tracker(self._versions)
        return self._tracker

    def start_call(self, is_hurried: bool) -> None:
        self._is_hurried, self._wanted = is_hurried, set()
        self._take_saved(self._cache.news(self._space))
        if not is_hurried and any(known.is_provisional for known in self._known.values()):
            self._take({stamp: known for stamp, known in self._known.items() if not known.is_provisional})
            self._unsaved = {_TREE, _KNOWN}
        if self._known:
            self._catch_up()

    def finish_call(self) -> None:
        unsaved, self._unsaved = self._unsaved, set()
        if not unsaved:
            return
        saved = self._cache.news(self._space)
        if _KNOWN in saved and (self._is_hurried or _KNOWN not in unsaved):
            self._take_saved(saved)  # A `verify` may have ended in the meantime.
        else:
            values = {_TREE: self._tree, _KNOWN: self._known}
            self._cache.put(self._space, {key: values[key] for key in unsaved})
            self._cache.news(self._space)  # Our own entries are no news.

    def prepare(self, stamps: Iterable[Stamp]) -> None:
        """For stamps whose files are gone. When they are too many, a hurried call does not start on them."""
        self._wanted.update(stamp for stamp in stamps if stamp not in self._known)
        if not self._is_hurried:
            self.tracker.prepare(self._wanted)

    def trail(self, stamp: Stamp) -> Trail:
        self._catch_up()
        known = self._known.get(stamp)
        if known and known.blob == self._blob_at_end(known.trail):
            return known.trail
        trail = self.tracker.after_edit(stamp, known.trail) if known else None
        if trail is None:
            trail, self._unsaved = self._follow(stamp), {_TREE, _KNOWN}
        is_provisional = self._is_hurried and not trail.certain
        self._known[stamp] = _Known(trail, self._blob_at_end(trail), is_provisional)
        return trail

    def _follow(self, stamp: Stamp) -> Trail:
        if not self._is_hurried:
            return self.tracker.follow(stamp)
        self._wanted.add(stamp)
        if len(self._wanted) > limits.HURRIED_STAMPS or len({one.path for one in self._wanted}) > limits.HURRIED_FILES:
            return Trail(pending=True)
        return self.tracker.follow_if_cheap(stamp)

    def _blob_at_end(self, trail: Trail) -> str | None:
        return self._tree.get(trail.arrived.path) if trail.arrived else None

    def _take_saved(self, saved: dict[str, Any]) -> None:
        """Each trail holds for the tree that was saved with it or after it."""
        if _KNOWN in saved and _TREE in saved:
            self._tree = saved[_TREE]
            self._take(saved[_KNOWN])

    def _take(self, known: dict[Stamp, _Known]) -> None:
        if any(old.is_provisional and known.get(stamp) != old for stamp, old in self._known.items()):
            self.version += 1
        self._known = known

    def _catch_up(self) -> None:
        now = self._versions.working_tree
        if self._tree is now:
            return
        if self._known:
            change = TreeChange(self._versions, *differences(self._tree, now))
            kept = {stamp: known for stamp, known in self._known.items() if _holds(stamp, known, change)}
            if change.paths:
                self._unsaved |= {_TREE} if len(kept) == len(self._known) else {_TREE, _KNOWN}
            self._take(kept)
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
