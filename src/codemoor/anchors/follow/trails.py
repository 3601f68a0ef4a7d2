"""Follows a stamp to the working tree: in one leap when that is certain, else commit by commit."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from codemoor.anchors.follow.versions import TreeChange, Versions, differences
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.kinds.base import Step
from codemoor.anchors.records import Stamp, Trail
from codemoor.core import limits
from codemoor.repo.history import Revision

_PARSED_REVISIONS = 30
_READ_AT_ONCE = 20


class Departure(NamedTuple):
    stamp: Stamp
    """The code as history last had it in its place."""
    revision: Revision | None
    """The commit that took it from there; None while HEAD still has it."""


class _LargeChangeError(Exception):
    """A hurried call would have to compare too many files."""


class Tracker:
    """Serves one state of the working tree. It picks the changes to look at, and the stamp's kind crosses each."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._history = versions.history
        self._changes: dict[tuple[str, str], TreeChange | None] = {}
        self._everything = TreeChange(versions, None, versions.working_tree)
        self._in_commit = lru_cache(maxsize=16)(lambda commit: TreeChange(versions, *self._history.changes(commit)))

    def prepare(self, stamps: Collection[Stamp]) -> None:
        """Reads the stamps' files as they were in one go, and parses them on every core where they are now."""
        self._history.read_ahead(stamp.blob for stamp in stamps)
        working = self._versions.working_tree
        moves = (since.moved_to(stamp.path) for stamp in stamps if stamp.is_symbol and (since := self._since(stamp)))
        self._versions.of_tree({path: working[path] for path in moves if path})

    def follow(self, stamp: Stamp, is_hurried: bool = False) -> Trail:
        since = self._since(stamp)
        step, last_seen = _cross(stamp, since or self._likely_files(stamp), is_hurried), stamp
        if not step.certain:
            if walked := self._through_history(stamp, is_hurried):
                step, last_seen = walked
            elif since is None:
                step = _cross(stamp, self._everything, is_hurried)
        # When the cache has lost what was uncommitted, code that went back to where the commit had it is not new.
        if not step.arrived and kind_of(stamp).has_rare_name(stamp) and self._versions.has_lost_tree(stamp):
            back = _cross(stamp, self._likely_files(stamp), is_hurried)
            if back.certain:
                step, last_seen = back, stamp
        return self._trail(stamp, step, last_seen)

    def follow_if_cheap(self, stamp: Stamp) -> Trail:
        """Much may have changed since an old stamp, while the commit that moved its code is small."""
        with suppress(_LargeChangeError):
            return self.follow(stamp, is_hurried=True)
        with suppress(_LargeChangeError):
            if walked := self._through_history(stamp, is_hurried=True):
                return self._trail(stamp, *walked)
        return Trail(pending=True)

    def after_edit(self, stamp: Stamp, trail: Trail) -> Trail | None:
        """For a trail that ends in a file which has changed since. None unless the code is plainly still there."""
        working = self._versions.working_tree
        if not (trail.certain and trail.arrived and trail.arrived.path in working):
            return None
        step = kind_of(stamp).find(trail.arrived, working[trail.arrived.path], self._versions)
        return self._trail(stamp, step, trail.last_seen or stamp) if step.certain else None

    def departure(self, stamp: Stamp) -> Departure | None:
        """None when history has not had the code in the stamp's place since the stamp."""
        kind = kind_of(stamp)
        if not kind.has_revisions:
            return None
        for blob, revision in islice(self._versions_with(kind.clue(stamp), stamp), _PARSED_REVISIONS):
            held = stamp if blob == stamp.blob else kind.find(stamp, blob, self._versions).arrived
            if held:
                return Departure(held, revision)
        return None

    def _trail(self, stamp: Stamp, step: Step, last_seen: Stamp) -> Trail:
        if step.arrived is None:
            return Trail(candidates=step.candidates, last_seen=last_seen)
        same_code = kind_of(stamp).is_same_code(stamp, step.arrived, self._versions)
        return Trail(step.arrived, same_code, step.certain, last_seen=last_seen)

    def _versions_with(self, clue: str, stamp: Stamp) -> Iterator[tuple[str, Revision | None]]:
        """The file's blobs since the stamp that hold the text, newest first, each with the commit that replaced it."""
        at_head = (self._history.tree(self._history.head.commit) or {}).get(stamp.path)
        revisions = self._history.revisions(stamp.path, since=stamp.commit)
        sides = [(at_head, None), *((revision.before, revision) for revision in revisions)]
        versions = [(blob, revision) for blob, revision in sides if blob]
        for start in range(0, len(versions), _READ_AT_ONCE):
            batch = versions[start : start + _READ_AT_ONCE]
            texts = self._history.texts(blob for blob, _ in batch) if clue else {}
            yield from ((blob, revision) for blob, revision in batch if clue in texts.get(blob, ""))

    def _through_history(self, stamp: Stamp, is_hurried: bool) -> tuple[Step, Stamp] | None:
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
                return self._from_head(stamp._replace(commit=head, tree=""), is_hurried), stamp
            step = _cross(stamp, self._in_commit(revision.commit), is_hurried)
            if step.arrived is None:
                return step._replace(candidates=tuple(filter(self._exists, step.candidates))), stamp
            stamp = step.arrived._replace(commit=revision.commit)
        return Step(), stamp

    def _from_head(self, stamp: Stamp, is_hurried: bool) -> Step:
        if blob := self._versions.working_tree.get(stamp.path):
            step = kind_of(stamp).find(stamp, blob, self._versions)
            if step.certain:
                return step
        return _cross(stamp, self._since(stamp) or self._everything, is_hurried)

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


def _cross(stamp: Stamp, change: TreeChange, is_hurried: bool) -> Step:
    """Most code travels with its file, and then no other file has to be compared."""
    kind = kind_of(stamp)
    if path := change.moved_to(stamp.path):
        step = kind.find(stamp._replace(path=path), change.after[path], change.versions)
        if step.certain:
            return step
    if is_hurried and kind.has_revisions and len(change.after) > limits.HURRIED_CHANGE:
        raise _LargeChangeError
    return kind.follow(stamp, change)
