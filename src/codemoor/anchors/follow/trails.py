"""Follows a stamp to the working tree: in one leap when that is certain, else commit by commit."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from codemoor.anchors.follow.versions import Tree, TreeChange, Versions, differences
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.kinds.base import Step
from codemoor.anchors.records import Stamp, Trail
from codemoor.core import limits
from codemoor.core.installation import cache_version
from codemoor.repo.history import Revision

_PARSED_REVISIONS = 30
_READ_AT_ONCE = 20
_FEW_FILES = 20


class Departure(NamedTuple):
    stamp: Stamp
    """The code as history last had it in its place."""
    revision: Revision | None
    """The commit that took it from there; None while HEAD still has it."""


class Tracker:
    """Serves one state of the working tree. It picks the changes to look at, and the stamp's kind crosses each."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._history = versions.history
        self._changes: dict[tuple[str, str], TreeChange | None] = {}
        self._everything = TreeChange(versions, None, versions.working_tree)
        self._in_commit = lru_cache(maxsize=16)(lambda commit: TreeChange(versions, *self._history.changes(commit)))

    def follow(self, stamp: Stamp) -> Trail:
        kind, since = kind_of(stamp), self._since(stamp)
        step, last_seen = kind.follow(stamp, since or self._likely_files(stamp)), stamp
        if not step.certain:
            if walked := self._through_history(stamp):
                step, last_seen = walked
            elif since is None:
                step = kind.follow(stamp, self._everything)
        # When the cache has lost what was uncommitted, code that went back to where the commit had it is not new.
        if not step.arrived and kind.has_rare_name(stamp) and self._versions.has_lost_tree(stamp):
            back = kind.follow(stamp, self._likely_files(stamp))
            if back.certain:
                step, last_seen = back, stamp
        if step.arrived is None:
            return Trail(candidates=step.candidates, last_seen=last_seen)
        same_code = kind.is_same_code(stamp, step.arrived, self._versions)
        return Trail(step.arrived, same_code, step.certain, last_seen=last_seen)

    def departure(self, stamp: Stamp) -> Departure | None:
        """None when history has not had the code in the stamp's place since the stamp."""
        kind = kind_of(stamp)
        if not kind.has_revisions:
            return None
        for parsed, (blob, revision) in enumerate(self._versions_with(kind.clue(stamp), stamp.path)):
            if held := kind.find(stamp, blob, self._versions).arrived:
                left_before_the_stamp = revision and self._history.is_ancestor(revision.commit, stamp.commit)
                return None if left_before_the_stamp else Departure(held, revision)
            if parsed == _PARSED_REVISIONS:
                break
        return None

    def _versions_with(self, clue: str, path: str) -> Iterator[tuple[str, Revision | None]]:
        """The blobs of a file that hold the text, newest first, each with the commit that replaced it."""
        revisions = self._history.revisions(path)
        if not revisions:
            return
        versions = [(revisions[0].after, None), *((revision.before, revision) for revision in revisions)]
        versions = [(blob, revision) for blob, revision in versions if blob]
        for start in range(0, len(versions), _READ_AT_ONCE):
            batch = versions[start : start + _READ_AT_ONCE]
            texts = self._history.texts(blob for blob, _ in batch) if clue else {}
            yield from ((blob, revision) for blob, revision in batch if clue in texts.get(blob, ""))

    def _through_history(self, stamp: Stamp) -> tuple[Step, Stamp] | None:
        """The last step, and the code before it. A move is easier to see in its own commit than among later edits."""
        head = self._history.head.commit
        if not head or stamp.commit == head:
            return None
        for hop in range(limits.FOLLOWED_STEPS):
            departure = self.departure(stamp)
            if departure is None:
                return (Step(), stamp) if hop else None
            stamp, revision = departure
            if revision is None:
                return self._from_head(stamp._replace(commit=head, tree="")), stamp
            step = kind_of(stamp).follow(stamp, self._in_commit(revision.commit))
            if step.arrived is None:
                return step._replace(candidates=tuple(filter(self._exists, step.candidates))), stamp
            stamp = step.arrived._replace(commit=revision.commit)
        return Step(), stamp

    def _from_head(self, stamp: Stamp) -> Step:
        kind = kind_of(stamp)
        if blob := self._versions.working_tree.get(stamp.path):
            step = kind.find(stamp, blob, self._versions)
            if step.certain:
                return step
        return kind.follow(stamp, self._since(stamp) or self._everything)

    def _since(self, stamp: Stamp) -> TreeChange | None:
        """From the stamp's moment to the working tree. None when that moment is not known."""
        working, moment = self._versions.working_tree, (stamp.commit, stamp.tree)
        if moment not in self._changes:
            tree = self._versions.tree_at(stamp)
            self._changes[moment] = None if tree is None else TreeChange(self._versions, *differences(tree, working))
        change = self._changes[moment]
        if change is None or stamp.path not in working or stamp.path in change.after:
            return change
        # A cache that was deleted took with it how the stamp's own file differed from the commit.
        before = {**(change.before or {}), stamp.path: stamp.blob}
        return TreeChange(self._versions, before, {**change.after, stamp.path: working[stamp.path]})

    def _likely_files(self, stamp: Stamp) -> TreeChange:
        return TreeChange(self._versions, None, kind_of(stamp).likely_files(stamp, self._versions))

    def _exists(self, candidate: str) -> bool:
        path, _, name = candidate.partition("::")
        return self._versions.index.symbol(path, name) is not None if name else path in self._versions.working_tree


class KnownTrails:
    """Keeps trails, also between processes, until a file changes that could alter them."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._space = f"trails:{cache_version()}"
        self._key = versions.index.checkout.root.as_uri()
        self._tree: Tree | None = None
        self._trails: dict[Stamp, Trail] = {}
        self._tracker: Tracker | None = None
        self._unsaved = False

    @property
    def tracker(self) -> Tracker:
        self._catch_up()
        self._tracker = self._tracker or Tracker(self._versions)
        return self._tracker

    def trail(self, stamp: Stamp) -> Trail:
        self._catch_up()
        if stamp not in self._trails:
            self._trails[stamp], self._unsaved = self.tracker.follow(stamp), True
        return self._trails[stamp]

    def save(self) -> None:
        if self._unsaved:
            self._versions.index.cache.put(self._space, {self._key: (self._tree, self._trails)})
        self._unsaved = False

    def _catch_up(self) -> None:
        now = self._versions.working_tree
        if self._tree is None:
            self._tree, self._trails = self._versions.index.cache.get(self._space, self._key) or (now, {})
        if self._tree is not now:
            change = TreeChange(self._versions, *differences(self._tree, now))
            kept = self._trails.items() if len(change.paths) <= _FEW_FILES else ()
            self._trails = {stamp: trail for stamp, trail in kept if not _is_outdated(stamp, trail, change)}
            self._tree, self._tracker = now, None


def _is_outdated(stamp: Stamp, trail: Trail, change: TreeChange) -> bool:
    on_trail = {one.path for one in (stamp, trail.last_seen, trail.arrived) if one}
    on_trail.update(candidate.partition("::")[0] for candidate in trail.candidates)
    return not on_trail.isdisjoint(change.paths) or kind_of(stamp).may_redirect(stamp, trail, change)
