"""Adds to a verdict what a reader needs to act on it: the diff, the commit, the branch. Each may be missing."""

from dataclasses import replace
from typing import Any

from codemoor.anchors.blame import LineChange, blame
from codemoor.anchors.diffs import NoteWords, short_diff
from codemoor.anchors.excerpts import code_now, code_then
from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.judge import Judge
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.records import STATUSES, AnchorState, Stamp, Verdict, local_name
from codemoor.core.installation import cache_version
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.repo.history import Revision
from codemoor.retrieval.words import text_key

_SUBJECT_CHARACTERS = 100
_DIFF_LINES = 10


def explained(verdict: Verdict, judge: Judge, text: str = "") -> AnchorState:
    """`text` is the note's. Its words choose among the changed lines, and among their commits."""
    state, stamp, versions = verdict.state, verdict.stamp, judge.versions
    if stamp is None or not STATUSES[state.status].differs:
        return state
    branch = unmerged_branch(stamp, versions)
    now = versions.working_tree.get(state.path or "")
    key = text_key(repr((stamp, text, state.symbol, now, versions.history.head, branch, cache_version())))
    details = versions.index.cache.get("explanations", key)
    if details is None:
        if state.status == "changed":
            details = _of_change(state, stamp, NoteWords(text), branch, versions)
        else:
            details = _of_departure(verdict, stamp, branch, judge)
        versions.index.cache.put("explanations", {key: details})
    return replace(state, **details)


def branch_of(verdict: Verdict, judge: Judge) -> str | None:
    """The branch that an explanation would name, mostly without the cost of one."""
    stamp, versions = verdict.stamp, judge.versions
    if stamp is None:
        return None
    may_be = unmerged_branch(stamp, versions) or (verdict.state.status == "stale" and _branch_holding(stamp, versions))
    return explained(verdict, judge).branch if may_be else None


def _of_change(
    state: AnchorState, stamp: Stamp, words: NoteWords, branch: str | None, versions: Versions
) -> dict[str, Any]:
    then, now = code_then(stamp, versions), code_now(state.path or "", local_name(state), versions)
    old, new = ((code or "").split("\n") for code in (then, now))
    diff = short_diff(old, new, words, _DIFF_LINES) if then and now else None
    revision = blame(LineChange(old, new, words), stamp, state.path, versions)
    if branch and not (revision and _is_as_stamped(stamp, revision.before, versions)):
        return {"diff": diff, "branch": branch, "reason": f"{state.reason}; the note is from the branch {branch}"}
    return {"diff": diff, **attribution(revision, stamp, state.path, versions)}


def _of_departure(verdict: Verdict, stamp: Stamp, branch: str | None, judge: Judge) -> dict[str, Any]:
    """For code that has moved or is gone."""
    if departure := judge.trails.tracker.departure(verdict.last_seen or stamp):
        return attribution(departure.revision, stamp, verdict.state.path, judge.versions)
    if verdict.state.status == "stale" and (branch := branch or _branch_holding(stamp, judge.versions)):
        return {"branch": branch, "reason": f"it lives on the branch {branch}, which is not merged here"}
    return attribution(None, stamp, verdict.state.path, judge.versions)


def attribution(revision: Revision | None, stamp: Stamp, path: str | None, versions: Versions) -> dict[str, Any]:
    """The fields of a state that say where a change comes from. `path` is where the code is now."""
    if revision:
        return {"commit": f"{revision.commit[:12]} {shorten(mask(revision.subject), _SUBJECT_CHARACTERS)}"}
    tree = versions.history.tree(versions.history.head.commit)
    places = {stamp.path, path or stamp.path}
    return {"uncommitted": tree is not None and any(tree.get(one) != versions.working_tree.get(one) for one in places)}


def unmerged_branch(stamp: Stamp, versions: Versions) -> str | None:
    history = versions.history
    if stamp.branch == (history.head.branch or "") or not stamp.commit:
        return None
    # Work that was uncommitted when it was noted is not merged just because its starting point is.
    is_merged = (
        history.is_ancestor(stamp.commit, history.head.commit)
        and (history.tree(stamp.commit) or {}).get(stamp.path) == stamp.blob
    )
    return None if is_merged else history.branch_with(stamp.commit, stamp.branch)


def _branch_holding(stamp: Stamp, versions: Versions) -> str | None:
    """After a rebase and a rename, the branch is known only by having the code."""
    for branch, blob in versions.history.unmerged_versions(stamp.path).items():
        if kind_of(stamp).find(stamp, blob, versions).arrived:
            return branch
    return None


def _is_as_stamped(stamp: Stamp, blob: str, versions: Versions) -> bool:
    found = kind_of(stamp).find(stamp, blob, versions).arrived
    return found is not None and found.hash == stamp.hash
