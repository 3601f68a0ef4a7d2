"""Finds the commit that made a difference in some lines.

The last commit to touch them may only have tidied or moved them. So each commit is weighed by the tokens that came
and went: one that takes a line away and puts it back elsewhere, or in another layout, weighs nothing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from codemoor.anchors.diffs import NoteWords, tokens_of
from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.records import Stamp
from codemoor.core import limits
from codemoor.repo.git import git
from codemoor.repo.history import Revision

_KNOWN_SHARE = 0.6
"""A line of a commit is taken for one of ours when ours have this share of its tokens."""
_LOG = (
    *("-c", "core.quotePath=false", "log", "--follow", "--root", "--ignore-missing", "--format=%x00%H %ct %s"),
    *("--patch", "--unified=3", "--ignore-all-space", "--full-index", "--no-ext-diff", "--no-textconv", "--no-color"),
    f"--max-count={limits.FILE_REVISIONS}",
)


class _Patch(NamedTuple):
    revision: Revision | None
    """None for what is not committed."""
    time: int
    hunks: list[list[str]]


class LineChange:
    """Some lines then and now. `around` are their neighbours, which tell them from like lines elsewhere."""

    def __init__(self, old: Sequence[str], new: Sequence[str], words: NoteWords, around: Sequence[str] = ()) -> None:
        before, after = Counter(map(str.strip, old)), Counter(map(str.strip, new))
        self._lines = {*before, *after, *map(str.strip, around)} - {""}
        # Lines that look the same differ in a masked secret.
        self._differing = set((before - after) + (after - before) or after) - {""}
        self._tokens = set(tokens_of(self._differing))
        self._before, self._after = tokens_of(old), tokens_of(new)
        self._words = words

    def share_of(self, patch: _Patch) -> tuple[int, ...] | None:
        """Higher for a patch that made more of what matters in the change. None for one that had no part in it."""
        net, likeness = Counter[str](), []
        for hunk in patch.hunks:
            added, removed = (self._ours(hunk, sign) for sign in "+-")
            if added or removed:
                net.update(tokens_of(added))
                net.subtract(tokens_of(removed))
                likeness.append(sum(line[1:].strip() in self._lines for line in hunk if line.startswith(" ")))
        made = {token for token, count in net.items() if count * (self._after[token] - self._before[token]) > 0}
        if not likeness:
            return None
        noted = {token for token in made if token in self._words}
        lost_or_new = {token for token in made if not (self._before[token] and self._after[token])}
        numbers = sum(token[0].isdigit() for token in lost_or_new)
        stated = len(lost_or_new & self._words.literal)
        return stated, len(noted & lost_or_new), numbers, len(noted), len(lost_or_new), len(made), max(likeness)

    def _ours(self, hunk: list[str], sign: str) -> list[str]:
        """With the other lines of a hunk that has one of ours, since a later commit may have reworded them."""
        lines = [line[1:] for line in hunk if line.startswith(sign)]
        return lines if any(self._is_ours(line[1:]) for line in hunk if line.startswith(("+", "-"))) else []

    def _is_ours(self, line: str) -> bool:
        if line.strip() in self._differing:
            return True
        words = {token for token in tokens_of([line]) if token[0].isalnum() or token[0] == "_"}
        return bool(words) and len(words & self._tokens) >= _KNOWN_SHARE * len(words)


def blame(change: LineChange, stamp: Stamp, path: str | None, versions: Versions) -> Revision | None:
    """`path` is where the lines are now. None when the change is not committed, or lies behind a shallow clone."""
    path = path or stamp.path
    patches = [_uncommitted(stamp.path, path, versions), *_committed(stamp, path, versions)]
    shares = [(share, patch) for patch in patches if (share := change.share_of(patch))]
    if not shares:
        return None
    _, patch = max(shares, key=lambda pair: pair[0])
    return None if patch.revision and versions.history.is_cut_off(patch.revision.commit) else patch.revision


def _uncommitted(old_path: str, path: str, versions: Versions) -> _Patch:
    tree = versions.history.tree(versions.history.head.commit) or {}
    hunks = []
    for place in dict.fromkeys((path, old_path)):
        committed, now = tree.get(place, ""), versions.working_tree.get(place, "")
        if committed != now:
            old, new = (versions.texts({place: blob}).get(place, "").splitlines() for blob in (committed, now))
            hunks += _hunks("\n".join(unified_diff(old, new, lineterm="")))
    return _Patch(None, 0, hunks)


def _committed(stamp: Stamp, path: str, versions: Versions) -> list[_Patch]:
    """Newest first. Git follows a file that was renamed; code that went to another file has two histories."""
    root, head = versions.index.checkout.root, versions.history.head.commit
    if not head:
        return []
    since = stamp.commit if re.fullmatch("[0-9a-f]+", stamp.commit) else ""
    logs = [_log(root, head, since, path)]
    if path != stamp.path and f"\nrename from {stamp.path}\n" not in logs[0]:
        logs.append(_log(root, head, since, stamp.path))
    by_commit: dict[str, _Patch] = {}
    for log in logs:
        for commit, patch in _patches(log, stamp.blob):
            by_commit.setdefault(commit, patch._replace(hunks=[])).hunks.extend(patch.hunks)
    return sorted(by_commit.values(), key=lambda patch: -patch.time if len(logs) > 1 else 0)


@lru_cache(maxsize=16)
def _log(root: Path, head: str, since: str, path: str) -> str:
    return git(root, *_LOG, head, *([f"^{since}"] if since else []), "--", f":(literal){path}") or ""


def _patches(log: str, stamped: str) -> Iterator[tuple[str, _Patch]]:
    """Down to the one that committed the stamped blob."""
    for entry in log.split("\0")[1:]:
        if head := re.match(r"(\w+) (\d+) (.*)", entry):
            blobs = re.search(r"^index (\w+)\.\.(\w+)", entry, re.MULTILINE)
            before, after = blobs.groups() if blobs else ("", "")
            if stamped and after == stamped:
                return
            yield head[1], _Patch(Revision(head[1], head[3], before, after), int(head[2]), _hunks(entry))


def _hunks(patch: str) -> list[list[str]]:
    return [hunk.split("\n")[1:] for hunk in patch.split("\n@@ ")[1:]]
