"""Tells whether the work since a branch point touched an anchor's code."""

from codemoor.anchors.fingerprints import as_stamp
from codemoor.anchors.following.in_place import in_place
from codemoor.anchors.following.versions import UNREAD, differences
from codemoor.anchors.judge import Judge, Verdict
from codemoor.anchors.records import Stamp, local_name
from codemoor.errors import InputError
from codemoor.text import shorten


class BranchWork:
    """The commits since HEAD left a reference, and what is not committed yet."""

    def __init__(self, reference: str, judge: Judge) -> None:
        self._versions = judge.versions
        history = self._versions.history
        if (tree := history.tree(history.fork_point(reference))) is None:
            raise InputError(
                f"since cannot be {shorten(reference, 80)!r}: git finds no commit that it shares with HEAD. "
                "Name a branch, tag or commit; in a shallow clone, fetch more history first."
            )
        self._before, self._after = differences(tree, self._versions.working_tree)

    def touched(self, verdict: Verdict) -> bool:
        state, stamp = verdict.state, verdict.stamp
        if stamp is None:
            return False
        if state.status == "unknown":
            is_unread = self._versions.working_tree.get(stamp.path) == UNREAD
            return is_unread or stamp.path in self._before or stamp.path in self._after
        if state.symbol and state.path:
            now = self._versions.current(state.path).find(local_name(state)) if state.path in self._after else None
            return now is not None and self._hash_before(as_stamp(state.path, now)) != now.hash
        if state.path:
            return state.path in self._after
        last = verdict.last_seen or stamp
        existed = any(self._hash_before(one) is not None for one in (stamp, last))
        return existed or any(
            path == last.path or path.startswith(f"{last.path}/") for path in self._before if not last.is_symbol
        )

    def _hash_before(self, stamp: Stamp) -> str | None:
        blob = self._before.get(stamp.path)
        found = in_place(stamp, self._versions.of_blob(stamp.path, blob)).found if blob and stamp.is_symbol else None
        return found.hash if found else None
