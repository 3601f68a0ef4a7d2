"""Finds what a file or a folder was renamed to."""

from collections import Counter

from codemoor.anchors.fingerprints import similarity, sketch_of_text
from codemoor.anchors.follow.versions import UNREAD, Change, Tree, shared_path
from codemoor.anchors.records import Stamp
from codemoor.core import limits

_ENOUGH, _MARGIN, _WORTH_NAMING = 0.5, 0.1, 0.2
_SAME_NAME, _NEAR_PATH, _MAY_BE_OLD = 0.3, 0.2, 0.3
_CANDIDATES = 3


def renamed_file(stamp: Stamp, change: Change) -> tuple[str | None, list[str]]:
    """The file's new path if there is a clear one, and the candidates."""
    if stamp.blob and not stamp.sketch:
        return _moved_with_folder(stamp, change), []
    name, suffix = stamp.path.rpartition("/")[2], stamp.path.rpartition(".")[2]
    new = {path: blob for path, blob in change.after.items() if path not in (change.before or ())}
    exact = {path: blob for path, blob in new.items() if blob == stamp.blob and stamp.sketch}
    if change.before is None and not exact:
        new = {path: blob for path, blob in new.items() if path.rpartition(".")[2] == suffix}
    nearest = sorted(exact or new, key=lambda path: -shared_path(path, stamp.path))[: limits.COMPARED_FILES]
    sketches = (
        {}
        if exact or not stamp.sketch
        else change.sketches({path: new[path] for path in nearest if new[path] != UNREAD})
    )
    scores, doubt = [], _MAY_BE_OLD if change.before is None else 0
    for path in nearest:
        same_name = path.rpartition("/")[2] == name
        # Of a picture, nothing is known but its name.
        content = (
            1.0 if exact else similarity(stamp.sketch, sketches.get(path, "")) if stamp.sketch else 0.2 * same_name
        )
        if content:
            scores.append((content + _SAME_NAME * same_name + _NEAR_PATH * shared_path(path, stamp.path) - doubt, path))
    scores = sorted((one for one in scores if one[0] >= _WORTH_NAMING), reverse=True)[:_CANDIDATES]
    candidates = [path for _, path in scores]
    is_clear = scores and scores[0][0] >= _ENOUGH and (len(scores) == 1 or scores[0][0] - scores[1][0] >= _MARGIN)
    return candidates[0] if is_clear and not _is_claimed(candidates[0], stamp, change) else None, candidates


def renamed_folder(folder: str, before: Tree, after: Tree) -> str | None:
    """The new folder that holds most of the old one's files under the same names."""
    inside = {path[len(folder) :] for path in before if path.startswith(f"{folder}/")}
    new = (path for path in after if path not in before)
    homes = Counter(
        path[:index] for path in new for index in range(len(path)) if path[index] == "/" and path[index:] in inside
    )
    (best, count), *others = homes.most_common(2) or [("", 0)]
    return best if 2 * count > len(inside) and not any(other == count for _, other in others) else None


def _moved_with_folder(stamp: Stamp, change: Change) -> str | None:
    """An empty file is like any other, so it is followed only in company."""
    folder, _, name = stamp.path.rpartition("/")
    others = {path: blob for path, blob in (change.before or {}).items() if path != stamp.path}
    path = f"{renamed_folder(folder, others, change.after)}/{name}"
    return path if path in change.after else None


def _is_claimed(path: str, stamp: Stamp, change: Change) -> bool:
    """True when the candidate is plainly another file that was renamed."""
    removed = {
        old: blob for old, blob in (change.before or {}).items() if old not in change.after and old != stamp.path
    }
    name = path.rpartition("/")[2]
    if change.after[path] != stamp.blob and change.after[path] != UNREAD and change.after[path] in removed.values():
        return True
    return any(
        old.rpartition("/")[2] == name and shared_path(old, path) > shared_path(stamp.path, path) for old in removed
    )


def restamped_file(stamp: Stamp, path: str, blob: str, text: str | None) -> Stamp:
    return stamp._replace(path=path, blob=blob, sketch=stamp.sketch if text is None else sketch_of_text(text))
