"""Judges anchors against the index, following the code that has left its place."""

from collections.abc import Sequence

from codemoor.anchors.fingerprints import FilePrints
from codemoor.anchors.follow.trails import KnownTrails
from codemoor.anchors.follow.versions import TreeChange, Versions, differences
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.kinds.lines import text_then
from codemoor.anchors.records import UNREAD, Anchor, Stamp, Trail, Verdict
from codemoor.anchors.resolve import resolve_quietly
from codemoor.anchors.verdicts import judge_anchor, with_lines
from codemoor.code.index import CodeIndex
from codemoor.core.errors import InputError
from codemoor.core.text import shorten
from codemoor.repo.checkout import is_on_disk, not_checked_out
from codemoor.syntax.records import Symbol


class Judge:
    """Remembers its verdicts until a file that they rest on changes. The index must be fresh."""

    def __init__(self, index: CodeIndex) -> None:
        self._index = index
        self.versions = Versions(index)
        self.trails = KnownTrails(self.versions)
        self.view = _IndexView(self.versions, self.trails)
        self._verdicts: dict[Anchor, Verdict] = {}
        self._in_one_file: dict[str, dict[Anchor, Verdict]] = {}
        """By path, the verdicts that no other file can alter."""
        self._generation = index.generation

    def judge(self, anchor: Anchor) -> Verdict:
        if self._generation != self._index.generation:
            for path in self._index.changed_since(self._generation):
                self._in_one_file.pop(path, None)
            self._verdicts, self._generation = {}, self._index.generation
        path = anchor.stamps[0].path if anchor.stamps else ""
        if known := self._in_one_file.get(path, {}).get(anchor) or self._verdicts.get(anchor):
            return known
        verdict = judge_anchor(anchor, self.view)
        verdict = self._verdicts[anchor] = verdict._replace(state=with_lines(verdict.state, self.view))
        if _rests_on_one_file(anchor, verdict):
            self._in_one_file.setdefault(path, {})[anchor] = verdict
        return verdict

    def prepare(self, anchors: Sequence[Anchor]) -> None:
        """Reads, on every core, the files that judging these will need."""
        working = self.versions.working_tree
        stamps = [stamp for anchor in anchors for stamp in anchor.stamps if stamp.is_symbol and stamp.path in working]
        self._index.outlines.get_many({stamp.path for stamp in stamps})
        self.versions.of_tree(
            {stamp.path: working[stamp.path] for stamp in stamps if working[stamp.path] != stamp.blob}
        )

    def finish_call(self) -> None:
        self.trails.save()


def _rests_on_one_file(anchor: Anchor, verdict: Verdict) -> bool:
    """Unless a stamp is active, the anchor's other stamps may have been followed to other files."""
    if not verdict.state.symbol or verdict.trail:
        return False
    if verdict.state.status != "active":
        return len(anchor.stamps) == 1
    return all(stamp.path == verdict.state.path for stamp in anchor.stamps)


class _IndexView:
    """The `CodeView` of everything but hooks."""

    def __init__(self, versions: Versions, trails: KnownTrails) -> None:
        self._index = versions.index
        self._versions = versions
        self._trails = trails
        self.cache = versions.index.cache

    def blob(self, path: str) -> str:
        file = self._index.listing.files.get(path)
        return file.blob if file else UNREAD

    def text_then(self, stamp: Stamp) -> str | None:
        return text_then(stamp, self._versions)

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
        return self._versions.current(path)

    def matches(self, ref: str) -> list[str]:
        return resolve_quietly(self._index, ref).ids

    def trail(self, stamp: Stamp) -> Trail:
        return self._trails.trail(stamp)


class BranchWork:
    """The commits since HEAD left a reference, and what is not committed yet."""

    def __init__(self, reference: str, judge: Judge) -> None:
        history = judge.versions.history
        tree = history.tree(history.fork_point(reference))
        if tree is None:
            raise InputError(
                f"since cannot be {shorten(reference, 80)!r}: git finds no commit that it shares with HEAD. "
                "Name a branch, tag or commit; in a shallow clone, fetch more history first."
            )
        self._change = TreeChange(judge.versions, *differences(tree, judge.versions.working_tree))

    def touched(self, verdict: Verdict) -> bool:
        stamp, change = verdict.stamp, self._change
        if stamp is None:
            return False
        if verdict.state.status == "unknown":
            return stamp.path in change.paths or change.versions.working_tree.get(stamp.path) == UNREAD
        return kind_of(stamp).is_touched(verdict, stamp, change)
