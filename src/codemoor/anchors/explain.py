"""Adds to a verdict what a reader needs to act on it: the diff, the commit, the branch. Each may be missing."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import unified_diff
from itertools import islice
from textwrap import dedent
from typing import Any

from codemoor.anchors.fingerprints import as_stamp
from codemoor.anchors.follow.successors import in_place
from codemoor.anchors.judge import Judge, Verdict
from codemoor.anchors.records import AnchorState, Stamp, local_name
from codemoor.core.installation import cache_version
from codemoor.core.masking import mask, mask_literals, masked_lines
from codemoor.core.text import shorten
from codemoor.repo.history import Revision
from codemoor.retrieval.words import text_key
from codemoor.syntax.records import CONTAINER_KINDS, FUNCTION_KINDS, VALUE_KINDS, Symbol

_DIFF_LINES, _LINE_CHARACTERS = 14, 160
_EXCERPT_LINES = 1_000

_SEARCHED_REVISIONS = 30
_RECIPE = ("masking.py", "anchors/excerpts.py")


def excerpt(text: str, symbols: Sequence[Symbol], local_id: str) -> str | None:
    """With secrets masked. A class shows its members by their signatures."""
    symbol = next((one for one in symbols if one.local_id == local_id), None)
    if symbol is None:
        return None
    # A constant's name may not tell that it holds a secret, and this text is kept in the cache.
    shown = masked_lines(text.split("\n"), symbol.start_line - 1, symbol.end_line, strict=symbol.kind in VALUE_KINDS)
    lines = dict(enumerate(shown, symbol.start_line))
    for member in symbols if symbol.kind in CONTAINER_KINDS else ():
        if (
            member.kind in FUNCTION_KINDS
            and symbol.start_line < member.start_line <= symbol.end_line
            and member.start_line in lines
        ):
            first = lines[member.start_line]
            lines[member.start_line] = first[: len(first) - len(first.lstrip())] + member.signature
            for line in range(member.start_line + 1, member.end_line + 1):
                lines.pop(line, None)
    code = dedent("\n".join(list(lines.values())[:_EXCERPT_LINES]))
    return mask_literals(code) if symbol.kind in VALUE_KINDS else code


def short_diff(old: str, new: str) -> str | None:
    before, after = ([line.rstrip() for line in side.split("\n") if line.strip()] for side in (old, new))
    lines = [
        "…" if line.startswith("@@") else line[:_LINE_CHARACTERS]
        for line in list(unified_diff(before, after, n=1, lineterm=""))[3:]
    ]
    more = [f"… {len(lines) - _DIFF_LINES} more lines"] if len(lines) > _DIFF_LINES else []
    return "\n".join((*lines[:_DIFF_LINES], *more)) or None


def explained(verdict: Verdict, judge: Judge) -> AnchorState:
    state, stamp = verdict.state, verdict.stamp
    if stamp is None or state.status not in ("moved", "changed", "stale"):
        return state
    versions = judge.versions
    branch = _unmerged_branch(stamp, judge)
    now = versions.working_tree.get(state.path or "")
    key = text_key(repr((stamp, state.symbol, now, versions.history.head, branch, cache_version())))
    if (details := versions.index.cache.get("explanations", key)) is None:
        details = _details(verdict, stamp, branch, judge)
        versions.index.cache.put("explanations", {key: details})
    return replace(state, **details)


def branch_of(verdict: Verdict, judge: Judge) -> str | None:
    """The branch that an explanation would name, mostly without the cost of one."""
    if (stamp := verdict.stamp) is None:
        return None
    may_be = _unmerged_branch(stamp, judge) or (verdict.state.status == "stale" and _branch_holding(stamp, judge))
    return explained(verdict, judge).branch if may_be else None


def _unmerged_branch(stamp: Stamp, judge: Judge) -> str | None:
    history = judge.versions.history
    if stamp.branch == (history.head.branch or "") or not stamp.commit:
        return None
    # Work that was uncommitted when it was noted is not merged just because its starting point is.
    is_merged = (
        history.is_ancestor(stamp.commit, history.head.commit)
        and (history.tree(stamp.commit) or {}).get(stamp.path) == stamp.blob
    )
    return None if is_merged else history.branch_with(stamp.commit, stamp.branch)


def _details(verdict: Verdict, stamp: Stamp, branch: str | None, judge: Judge) -> dict[str, Any]:
    state = verdict.state
    departure = judge.trails.tracker.departure(verdict.last_seen or stamp) if stamp.kind != "folder" else None
    if state.status == "stale" and departure is None and (branch := branch or _branch_holding(stamp, judge)):
        return {"branch": branch, "reason": f"it lives on the branch {branch}, which is not merged here"}
    revision = departure[1] if departure else None
    details: dict[str, Any] = {}
    if state.status == "changed" and state.path and state.symbol:
        name = local_name(state)
        revision = _last_change(state.path, name, judge)
        old, new = code_then(stamp, judge), code_now(state.path, name, judge)
        details["diff"] = short_diff(old, new) if old and new else None
        if branch and not (revision and _was(stamp, revision.before, judge)):
            return details | {"branch": branch, "reason": f"{state.reason}; the note is from the branch {branch}"}
        if revision and judge.versions.history.is_ancestor(revision.commit, stamp.commit):
            revision = None
    return details | {"commit": revision and f"{revision.commit[:12]} {shorten(mask(revision.subject), 100)}"}


def _branch_holding(stamp: Stamp, judge: Judge) -> str | None:
    """After a rebase and a rename, the branch is known only by having the code."""
    blobs = judge.versions.history.unmerged_versions(stamp.path)
    holding = (
        name
        for name, blob in blobs.items()
        if not stamp.is_symbol or in_place(stamp, judge.versions.of_blob(stamp.path, blob)).found
    )
    return next(holding, None)


def _was(stamp: Stamp, blob: str, judge: Judge) -> bool:
    found = in_place(stamp, judge.versions.of_blob(stamp.path, blob)).found
    return found is not None and found.hash == stamp.hash


def _last_change(path: str, name: str, judge: Judge) -> Revision | None:
    """The commit that made the symbol what it is now. None when that is not committed, or not in this clone."""
    found = judge.versions.current(path).find(name)
    now = as_stamp(path, found) if found else None
    revisions = judge.versions.history.revisions(path)
    if now is None or not revisions or not _was(now, revisions[0].after, judge):
        return None
    last = next((one for one in islice(revisions, _SEARCHED_REVISIONS) if not _was(now, one.before, judge)), None)
    return None if last and judge.versions.history.is_cut_off(last.commit) else last


def code_now(path: str, name: str, judge: Judge) -> str | None:
    index = judge.versions.index
    return excerpt(index.listing.read(path).text, index.symbols(path), name)


def code_then(stamp: Stamp, judge: Judge) -> str | None:
    versions = judge.versions
    old: str | None = versions.index.cache.get("excerpts", stamp.hash + stamp.id)
    if old is None and (text := versions.texts({stamp.path: stamp.blob}).get(stamp.path)):
        file = versions.of_blob(stamp.path, stamp.blob)
        old = excerpt(text, [one.symbol for one in file.prints] if file else (), stamp.name)
    return old
