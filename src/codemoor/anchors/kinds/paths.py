"""Anchors on the repository, a folder or a file. Each holds for as long as its path is there, whatever is in it."""

from __future__ import annotations

import os
from collections import Counter
from typing import TYPE_CHECKING

from codemoor.anchors.fingerprints import shared_path, similarity, sketch_of_text
from codemoor.anchors.kinds.base import Kind, Resolution, StampTarget, Step
from codemoor.anchors.records import ALGORITHM, REPOSITORY, UNREAD, AnchorState, Stamp
from codemoor.core import limits
from codemoor.repo.checkout import is_on_disk

if TYPE_CHECKING:
    from codemoor.anchors.follow.versions import Tree, TreeChange, Versions
    from codemoor.anchors.kinds.base import CodeView, Reference
    from codemoor.anchors.records import Trail, Verdict
    from codemoor.code.index import CodeIndex

# The scores of a file that may be the renamed one.
_ENOUGH, _MARGIN, _WORTH_NAMING = 0.5, 0.1, 0.2
_SAME_NAME, _NEAR_PATH, _MAY_BE_OLD = 0.3, 0.2, 0.3
_UNREAD_NAMESAKE = 0.2
_CANDIDATES = 3


class _PathKind(Kind):
    def judge(self, ref: str, stamp: Stamp, view: CodeView) -> AnchorState | None:
        return AnchorState(ref, "active", stamp.path) if view.exists(stamp.path) else None

    def judge_followed(self, ref: str, stamp: Stamp, trail: Trail, view: CodeView) -> AnchorState:
        if trail.arrived and view.exists(trail.arrived.path):
            return AnchorState(ref, "moved", trail.arrived.path, moved_from=stamp.path)
        return AnchorState(ref, "stale", reason=f"the {stamp.kind} is gone", candidates=list(trail.candidates))

    def find(self, stamp: Stamp, blob: str, versions: Versions) -> Step:
        return Step(stamp._replace(blob=blob), certain=True)

    def is_touched(self, verdict: Verdict, stamp: Stamp, change: TreeChange) -> bool:
        if verdict.state.path:
            return verdict.state.path in change.after
        last = (verdict.last_seen or stamp).path
        return any(path == last or path.startswith(f"{last}/") for path in change.before or ())


class FileKind(_PathKind):
    def owns(self, stamp: Stamp) -> bool:
        return not stamp.is_symbol

    def resolve(self, reference: Reference, index: CodeIndex) -> Resolution | None:
        """A line that lies in no symbol stands for its file."""
        path = reference.path
        if path is None or (reference.part is not None and reference.line is None):
            return None
        if path in index.listing.files or (reference.part is None and is_on_disk(index.checkout, path)):
            return Resolution(path, [], path, StampTarget(self, path))
        return None

    def stamp(self, path: str, name: str, versions: Versions) -> Stamp:
        listing = versions.index.listing
        file = listing.files.get(path)
        sketch = sketch_of_text(listing.read(path).text) if file and not file.skipped else ""
        return Stamp(ALGORITHM, "file", path, sketch=sketch)

    def follow(self, stamp: Stamp, change: TreeChange) -> Step:
        path, candidates = _renamed_file(stamp, change)
        if path is None:
            return Step(candidates=candidates)
        blob = change.after[path]
        return Step(stamp._replace(path=path, blob=blob), blob == stamp.blob, candidates)

    def find(self, stamp: Stamp, blob: str, versions: Versions) -> Step:
        sketch = versions.sketches({stamp.path: blob}).get(stamp.path, stamp.sketch)
        return super().find(stamp._replace(sketch=sketch), blob, versions)


class FolderKind(_PathKind):
    has_revisions = False

    def owns(self, stamp: Stamp) -> bool:
        return stamp.kind == "folder"

    def resolve(self, reference: Reference, index: CodeIndex) -> Resolution | None:
        path = reference.path
        if path and reference.part is None and os.path.isdir(index.checkout.root / path):
            return Resolution(path, [], path, StampTarget(self, path))
        return None

    def stamp(self, path: str, name: str, versions: Versions) -> Stamp | None:
        return Stamp(ALGORITHM, "folder", path)

    def follow(self, stamp: Stamp, change: TreeChange) -> Step:
        """It takes all files to tell, not just the changed ones, and single commits would add nothing."""
        versions = change.versions
        folder = _renamed_folder(stamp.path, versions.tree_at(stamp) or {}, versions.working_tree)
        return Step(stamp._replace(path=folder) if folder else None, certain=True)

    def may_redirect(self, stamp: Stamp, trail: Trail, change: TreeChange) -> bool:
        return set(change.before or ()) != set(change.after)


class RepositoryKind(FolderKind):
    """The top folder, which is always there. So its anchor is stored without a stamp."""

    STAMP = Stamp(ALGORITHM, "repository", REPOSITORY)

    def owns(self, stamp: Stamp) -> bool:
        return stamp == self.STAMP

    def resolve(self, reference: Reference, index: CodeIndex) -> Resolution | None:
        return Resolution(REPOSITORY, [], "") if reference.path == "" and reference.part is None else None

    def judge(self, ref: str, stamp: Stamp, view: CodeView) -> AnchorState:
        return AnchorState(ref, "active")


def _renamed_file(stamp: Stamp, change: TreeChange) -> tuple[str | None, tuple[str, ...]]:
    """The file's new path if there is a clear one, and the candidates."""
    if stamp.blob and not stamp.sketch:
        return _moved_with_folder(stamp, change), ()
    scored = []
    for path, content in _likeness(stamp, change).items():
        score = content + _SAME_NAME * _has_same_name(path, stamp.path) + _NEAR_PATH * shared_path(path, stamp.path)
        if change.before is None:
            score -= _MAY_BE_OLD
        if content and score >= _WORTH_NAMING:
            scored.append((score, path))
    if not scored:
        return None, ()
    scored.sort(reverse=True)
    best_score, best = scored[0]
    runner_up = scored[1][0] if len(scored) > 1 else 0
    is_clear = best_score >= _ENOUGH and best_score - runner_up >= _MARGIN and not _is_claimed(best, stamp, change)
    return best if is_clear else None, tuple(path for _, path in scored[:_CANDIDATES])


def _likeness(stamp: Stamp, change: TreeChange) -> dict[str, float]:
    """How much the content of each new file that is worth comparing resembles the stamp's."""
    new = {path: blob for path, blob in change.after.items() if path not in (change.before or ())}
    copies = [path for path, blob in new.items() if blob == stamp.blob and stamp.sketch]
    if change.before is None and not copies:
        suffix = stamp.path.rpartition(".")[2]
        new = {path: blob for path, blob in new.items() if path.rpartition(".")[2] == suffix}
    nearest = sorted(copies or new, key=lambda path: -shared_path(path, stamp.path))[: limits.COMPARED_FILES]
    if copies:
        return dict.fromkeys(nearest, 1.0)
    if not stamp.sketch:
        # Of a file that is never read, such as a picture, only the name is known.
        return {path: _UNREAD_NAMESAKE * _has_same_name(path, stamp.path) for path in nearest}
    sketches = change.versions.sketches({path: new[path] for path in nearest if new[path] != UNREAD})
    return {path: similarity(stamp.sketch, sketches.get(path, "")) for path in nearest}


def _is_claimed(path: str, stamp: Stamp, change: TreeChange) -> bool:
    """True when the candidate is plainly another file that was renamed."""
    removed = {
        old: blob for old, blob in (change.before or {}).items() if old not in change.after and old != stamp.path
    }
    if change.after[path] not in (stamp.blob, UNREAD) and change.after[path] in removed.values():
        return True
    return any(_has_same_name(old, path) and shared_path(old, path) > shared_path(stamp.path, path) for old in removed)


def _moved_with_folder(stamp: Stamp, change: TreeChange) -> str | None:
    """All empty files are alike, so one is followed only when its folder has moved."""
    folder, _, name = stamp.path.rpartition("/")
    others = {path: blob for path, blob in (change.before or {}).items() if path != stamp.path}
    path = f"{_renamed_folder(folder, others, change.after)}/{name}"
    return path if path in change.after else None


def _renamed_folder(folder: str, before: Tree, after: Tree) -> str | None:
    """The new folder that holds most of the old one's files under the same names."""
    inside = {path[len(folder) :] for path in before if path.startswith(f"{folder}/")}
    homes = Counter[str]()
    for path in after.keys() - before.keys():
        homes.update(path[:cut] for cut in range(len(path)) if path[cut] == "/" and path[cut:] in inside)
    (best, count), *others = homes.most_common(2) or [("", 0)]
    is_tied = any(other == count for _, other in others)
    return best if 2 * count > len(inside) and not is_tied else None


def _has_same_name(path: str, other: str) -> bool:
    return path.rpartition("/")[2] == other.rpartition("/")[2]
