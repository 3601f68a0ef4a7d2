"""Keeps trails, across edits and across processes, for as long as no changed file could lead one elsewhere."""

from codemoor.anchors.following.trails import Tracker, Trail
from codemoor.anchors.following.versions import Tree, Versions, differences
from codemoor.anchors.records import Stamp
from codemoor.anchors.sketches import similarity
from codemoor.installation import cache_version

_FEW_FILES = 20
_FAINT = 0.1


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
