"""Follows a stamp to the working tree: in one leap when that is certain, else commit by commit."""

from functools import lru_cache
from typing import NamedTuple

from codemoor.anchors.fingerprints import (
    Fingerprint,
    as_stamp,
    has_common_name,
    hash_with_names,
    lookalikes_of,
    similarity,
)
from codemoor.anchors.follow.files import renamed_file, renamed_folder, restamped_file
from codemoor.anchors.follow.successors import in_place, successor
from codemoor.anchors.follow.versions import Change, Tree, Versions, differences
from codemoor.anchors.records import Stamp
from codemoor.core import limits
from codemoor.core.installation import cache_version
from codemoor.repo.history import Revision
from codemoor.syntax.records import symbol_id

_PARSED_REVISIONS = 30
_READ_AT_ONCE = 20

_FEW_FILES = 20
_FAINT = 0.1


class Trail(NamedTuple):
    path: str | None = None
    """None when the code is gone."""
    name: str = ""
    same_code: bool = False
    certain: bool = False
    candidates: tuple[str, ...] = ()
    last_seen: Stamp | None = None
    """Of code that is gone, or that moved: what it was before its last step."""


class _Step(NamedTuple):
    arrived: Stamp | None = None
    certain: bool = False
    candidates: tuple[str, ...] = ()


class Tracker:
    """Serves one state of the working tree."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._history = versions.history
        self._changes: dict[tuple[str, str], Change | None] = {}
        self._everything = Change(versions, None, versions.working_tree)
        self._in_commit = lru_cache(maxsize=16)(lambda commit: Change(versions, *self._history.changes(commit)))

    def follow(self, stamp: Stamp) -> Trail:
        if stamp.kind == "folder":
            folder = renamed_folder(stamp.path, self._versions.tree_at(stamp) or {}, self._versions.working_tree)
            return Trail(folder, same_code=True, certain=True)
        since = self._since(stamp)
        step, last_seen = self._step(stamp, since or self._by_name(stamp)), stamp
        if not step.certain:
            if walked := self._through_history(stamp):
                step, last_seen = walked
            elif since is None:
                step = self._step(stamp, self._everything)
        if not step.arrived and self._may_have_gone_back(stamp):
            back = self._step(stamp, self._by_name(stamp))
            step, last_seen = (back, stamp) if back.certain else (step, last_seen)
        if not (arrived := step.arrived):
            return Trail(candidates=step.candidates, last_seen=last_seen)
        same_code = self._is_same_code(stamp, arrived)
        return Trail(arrived.path, arrived.name, same_code, step.certain, last_seen=last_seen)

    def departure(self, stamp: Stamp) -> tuple[Stamp, Revision | None] | None:
        """The code as history last had it in the stamp's place, and the commit that took it from there.

        That commit is None while HEAD still has it. The whole is None when history never had it.
        """
        revisions = self._history.revisions(stamp.path)
        states = (
            [(revisions[0].after, None), *((revision.before, revision) for revision in revisions)] if revisions else []
        )
        states, parsed = [state for state in states if state[0]], 0
        for start in range(0, len(states), _READ_AT_ONCE):
            batch = states[start : start + _READ_AT_ONCE]
            texts = self._history.texts(blob for blob, _ in (batch if stamp.is_symbol else batch[:1]))
            for blob, revision in batch:
                if not stamp.is_symbol:
                    held = restamped_file(stamp, stamp.path, blob, texts.get(blob))
                elif stamp.kind != "route" and stamp.bare_name not in texts.get(blob, ""):
                    continue
                elif found := in_place(stamp, self._versions.of_blob(stamp.path, blob)).found:
                    held = self._restamped(stamp, stamp.path, blob, found)
                elif (parsed := parsed + 1) > _PARSED_REVISIONS:
                    return None
                else:
                    continue
                left_before_the_stamp = revision and self._history.is_ancestor(revision.commit, stamp.commit)
                return None if left_before_the_stamp else (held, revision)
        return None

    def _through_history(self, stamp: Stamp) -> tuple[_Step, Stamp] | None:
        """Each commit is a small change, in which a move that an edit blurs is still plain to see."""
        head = self._history.head.commit
        if not head or stamp.commit == head:
            return None
        for hop in range(limits.FOLLOWED_STEPS):
            if not (departure := self.departure(stamp)):
                return (_Step(), stamp) if hop else None
            stamp, revision = departure
            if revision is None:
                return self._from_head(stamp._replace(commit=head, tree="")), stamp
            step = self._step(stamp, self._in_commit(revision.commit))
            if step.arrived is None:
                return step._replace(candidates=tuple(filter(self._exists, step.candidates))), stamp
            stamp = step.arrived._replace(commit=revision.commit)
        return _Step(), stamp

    def _from_head(self, stamp: Stamp) -> _Step:
        blob = self._versions.working_tree.get(stamp.path)
        if blob and not stamp.is_symbol:
            return _Step(stamp, True)
        here = in_place(stamp, self._versions.current(stamp.path))
        if blob and here.found and here.certain:
            return _Step(self._restamped(stamp, stamp.path, blob, here.found), True)
        return self._step(stamp, self._since(stamp) or self._everything)

    def _step(self, stamp: Stamp, change: Change) -> _Step:
        if not stamp.is_symbol:
            path, paths = renamed_file(stamp, change)
            arrived = restamped_file(stamp, path, change.after[path], None) if path else None
            return _Step(arrived, arrived is not None and arrived.blob == stamp.blob, tuple(paths))
        found, candidates = successor(stamp, change)
        if found is None:
            return _Step(candidates=tuple(symbol_id(one.path, one.fingerprint.symbol) for one in candidates))
        return _Step(self._restamped(stamp, found.path, change.after[found.path], found.fingerprint), found.certain)

    def _since(self, stamp: Stamp) -> Change | None:
        key = stamp.commit, stamp.tree
        if key not in self._changes:
            tree = self._versions.tree_at(stamp)
            self._changes[key] = (
                None if tree is None else Change(self._versions, *differences(tree, self._versions.working_tree))
            )
        change = self._changes[key]
        # A cache that was deleted took with it how the stamp's own file differed from the commit.
        if (
            change
            and change.before is not None
            and stamp.path in self._versions.working_tree
            and stamp.path not in change.after
        ):
            own = {stamp.path: self._versions.working_tree[stamp.path]}
            return Change(self._versions, {**change.before, stamp.path: stamp.blob}, {**change.after, **own})
        return change

    def _may_have_gone_back(self, stamp: Stamp) -> bool:
        """When the cache has lost what was uncommitted, a symbol that is where the commit had it does not look new."""
        return stamp.is_symbol and not has_common_name(stamp) and self._versions.has_lost_tree(stamp)

    def _by_name(self, stamp: Stamp) -> Change:
        """Where to look first when nothing is known of the past."""
        working = self._versions.working_tree
        if not stamp.is_symbol:
            return Change(self._versions, None, {path: blob for path, blob in working.items() if blob == stamp.blob})
        named = [one.path for one in self._versions.index.named(stamp.bare_name)]
        if has_common_name(stamp):
            named = [path for path in named if path.rpartition("/")[2] == stamp.path.rpartition("/")[2]]
        return Change(self._versions, None, {path: working[path] for path in (stamp.path, *named) if path in working})

    def _restamped(self, stamp: Stamp, path: str, blob: str, found: Fingerprint) -> Stamp:
        if (path, blob) == (stamp.path, stamp.blob):
            return stamp
        file = self._versions.of_blob(path, blob)
        marks = lookalikes_of(found, file.prints if file else (), (), has_common_name(stamp))
        return as_stamp(path, found)._replace(
            blob=blob, lookalikes=marks, errors=len(file.damage) if file else 0, commit=stamp.commit, tree=stamp.tree
        )

    def _is_same_code(self, stamp: Stamp, arrived: Stamp) -> bool:
        if arrived.hash == stamp.hash:
            return True
        names = zip((arrived.bare_name, *arrived.owners[::-1]), (stamp.bare_name, *stamp.owners[::-1]), strict=False)
        renamed = {new: old for new, old in names if new != old}
        text = self._versions.index.listing.read(arrived.path).text if renamed else ""
        return bool(renamed) and hash_with_names(arrived.path, text, arrived.name, renamed) == stamp.hash

    def _exists(self, candidate: str) -> bool:
        path, _, name = candidate.partition("::")
        return self._versions.index.symbol(path, name) is not None if name else path in self._versions.working_tree


class KnownTrails:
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
            before, after = differences(self._tree, now)
            changed = before.keys() | after.keys()
            listing_changed = before.keys() != after.keys()
            kept = self._trails.items() if len(changed) <= _FEW_FILES else ()
            self._trails = {
                stamp: trail for stamp, trail in kept if not self._is_upset(stamp, trail, changed, listing_changed)
            }
            self._tree, self._tracker = now, None

    def _is_upset(self, stamp: Stamp, trail: Trail, changed: set[str], listing_changed: bool) -> bool:
        forms = {stamp, trail.last_seen or stamp}
        involved = {trail.path, *(form.path for form in forms), *(one.partition("::")[0] for one in trail.candidates)}
        if not involved.isdisjoint(changed):
            return True
        if not stamp.is_symbol:
            return listing_changed or (trail.path is None and bool(changed))
        names, hashes = {form.bare_name for form in forms}, {form.hash for form in forms}
        prints = [one for path in changed for one in self._versions.current(path).prints]
        return any(one.symbol.name in names or one.hash in hashes for one in prints) or any(
            similarity(one.sketch, sketch) >= _FAINT for sketch in {form.sketch for form in forms} for one in prints
        )
