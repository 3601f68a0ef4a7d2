"""Judges anchors against the index, following the code that has left its place."""

from collections.abc import Sequence
from contextlib import suppress

from codemoor.anchors.fingerprints import FilePrints
from codemoor.anchors.follow.known import KnownTrails
from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.kinds.lines import text_then
from codemoor.anchors.records import REPOSITORY, UNREAD, Anchor, Stamp, Trail, Verdict
from codemoor.anchors.resolve import resolve_quietly
from codemoor.anchors.verdicts import judge_anchor, with_lines
from codemoor.code.index import CodeIndex
from codemoor.core.errors import NotIndexedError
from codemoor.repo.checkout import is_on_disk, not_checked_out
from codemoor.syntax.records import Symbol


class Judge:
    """Remembers its verdicts until a file that they rest on changes. The index must be fresh."""

    def __init__(self, index: CodeIndex) -> None:
        self._index = index
        self.versions = Versions(index)
        self.trails = KnownTrails(self.versions)
        self.view = _IndexView(self.versions, self.trails)
        self._verdicts: dict[Anchor, tuple[Verdict, frozenset[str] | None]] = {}
        self._generation = index.generation
        self._trails_version = self.trails.version

    def start_call(self, is_hurried: bool) -> None:
        """A hurried call follows only what is cheap to follow, and leaves the other verdicts pending."""
        self.versions.history.refresh()
        self.trails.start_call(is_hurried)

    def finish_call(self) -> None:
        self.trails.finish_call()

    def judge(self, anchor: Anchor) -> Verdict:
        self._forget_outdated()
        if anchor not in self._verdicts:
            self._index.require_time(stamp.path for stamp in anchor.stamps if stamp.is_symbol or stamp.lines)
            verdict = judge_anchor(anchor, self.view)
            verdict = verdict._replace(state=with_lines(verdict.state, self.view))
            self._verdicts[anchor] = verdict, self.files_behind(anchor, verdict)
        return self._verdicts[anchor][0]

    def files_behind(self, anchor: Anchor, verdict: Verdict) -> frozenset[str] | None:
        """The only files whose change can alter a verdict. None when any may."""
        state, trail = verdict.state, verdict.trail
        stamped = frozenset(stamp.path for stamp in anchor.stamps)
        if verdict.is_pending or anchor.ref == REPOSITORY:
            return stamped
        if state.path is None or state.path not in self._index.listing.files or (trail and not trail.certain):
            return None
        # Its other stamps may have been followed to other files.
        if state.status not in ("active", "moved") and len(anchor.stamps) > 1:
            return None
        return stamped | {state.path}

    def prepare(self, anchors: Sequence[Anchor]) -> None:
        """Reads in bulk, and on every core, the files that judging these will need."""
        working = self.versions.working_tree
        stamps = [stamp for anchor in anchors for stamp in anchor.stamps if stamp.is_symbol and stamp.path in working]
        newest = [anchor.stamps[-1] for anchor in anchors if anchor.stamps]
        with suppress(NotIndexedError):  # Then each is judged, or called unknown, by itself.
            self._index.outlines.get_many({stamp.path for stamp in stamps})
            self.versions.of_tree(
                {stamp.path: working[stamp.path] for stamp in stamps if working[stamp.path] != stamp.blob}
            )
            self.trails.prepare(stamp for stamp in newest if not self.view.exists(stamp.path))

    def _forget_outdated(self) -> None:
        if self._trails_version != self.trails.version:
            self._verdicts, self._trails_version = {}, self.trails.version
        if self._generation != self._index.generation:
            changed = self._index.changed_since(self._generation)
            self._generation = self._index.generation
            self._verdicts = {
                anchor: (verdict, files)
                for anchor, (verdict, files) in self._verdicts.items()
                if files is not None and files.isdisjoint(changed)
            }


class _IndexView:
    """The `CodeView` of everything but hooks."""

    def __init__(self, versions: Versions, trails: KnownTrails) -> None:
        self._index = versions.index
        self.versions = versions
        self._trails = trails
        self.cache = versions.index.cache

    def blob(self, path: str) -> str:
        file = self._index.listing.files.get(path)
        return file.blob if file else UNREAD

    def text_then(self, stamp: Stamp) -> str | None:
        return text_then(stamp, self.versions)

    def exists(self, path: str) -> bool:
        return self._index.listing.has(path) or is_on_disk(self._index.checkout, path)

    def why_not_checked_out(self, path: str) -> str | None:
        return not_checked_out(self._index.checkout, path)

    def why_unread(self, path: str) -> str | None:
        if file := self._index.listing.files.get(path):
            return f"{path} is not indexed ({file.skipped})" if file.skipped else None
        return f"{path} is not indexed (ignored or unreadable)" if self.exists(path) else None

    def is_intact(self, stamp: Stamp) -> bool:
        # A newer grammar may name the symbols of the same file differently.
        file = self._index.listing.files.get(stamp.path)
        return file is not None and file.blob == stamp.blob and self.symbol(stamp.path, stamp.name) is not None

    def lines(self, path: str) -> list[str]:
        return self._index.lines(path)

    def symbol(self, path: str, local_id: str) -> Symbol | None:
        return self._index.symbol(path, local_id)

    def fingerprints(self, path: str, name: str) -> FilePrints:
        return self.versions.current(path)

    def matches(self, ref: str) -> list[str]:
        return resolve_quietly(self._index, ref).ids

    def trail(self, stamp: Stamp) -> Trail:
        return self._trails.trail(stamp)
