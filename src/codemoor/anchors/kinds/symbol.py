"""Anchors on a function, class, constant or route. One is changed when any of its tokens is."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from codemoor.anchors.earlier import is_respelled, redefined
from codemoor.anchors.fingerprints import (
    as_stamp,
    has_common_name,
    hash_with_names,
    in_place,
    lookalikes_of,
    similarity,
)
from codemoor.anchors.kinds.base import Kind, Resolution, StampTarget, Step
from codemoor.anchors.records import ALGORITHM, AnchorState, local_name
from codemoor.core.errors import NotIndexedError
from codemoor.core.masking import mask
from codemoor.syntax.records import ROUTE, symbol_id

if TYPE_CHECKING:
    from codemoor.anchors.fingerprints import FilePrints, Fingerprint
    from codemoor.anchors.follow.versions import Tree, TreeChange, Versions
    from codemoor.anchors.kinds.base import CodeView, Reference
    from codemoor.anchors.records import Stamp, Status, Trail, Verdict
    from codemoor.code.index import CodeIndex
    from codemoor.syntax.records import Symbol

_SYNTAX_ERROR = "it has a syntax error"
_MERGE_CONFLICT = "it is inside a merge conflict"
_FAINT_LIKENESS = 0.1


class SymbolKind(Kind):
    def owns(self, stamp: Stamp) -> bool:
        return stamp.is_symbol and not stamp.is_key

    def resolve(self, reference: Reference, index: CodeIndex) -> Resolution | None:
        from codemoor.anchors.names import symbol_at, symbols_called, symbols_in

        path, part = reference.path or "", reference.part
        if reference.line is not None:
            ref, symbols = path, symbol_at(index, path, reference.line)
        elif part is not None:
            ref, symbols = f"{path}::{part}", symbols_in(index, path, part)
        elif reference.name is not None:
            ref, symbols = reference.name, symbols_called(index, reference.name, reference.preferred)
        else:
            return None
        if not symbols:
            return None
        target = StampTarget(self, symbols[0].path, symbols[0].symbol.local_id) if len(symbols) == 1 else None
        return Resolution(ref, symbols, target=target)

    def stamp(self, path: str, name: str, versions: Versions) -> Stamp | None:
        from codemoor.anchors.excerpts import keep_excerpt

        file = versions.current(path)
        found = file.find(name)
        if found is None:
            return None
        try:
            elsewhere = [one for one in versions.index.named(found.symbol.name) if one.path != path]
            lookalikes = lookalikes_of(found, file.prints, elsewhere)
        except NotIndexedError:  # So many files write the name that there is no time to parse them.
            lookalikes = lookalikes_of(found, file.prints, (), is_common=True)
        stamp = as_stamp(path, found)._replace(
            signature=mask(found.symbol.signature),
            lookalikes=lookalikes,
            errors=len(file.damage),
        )
        keep_excerpt(stamp, versions)
        return stamp

    def judge(self, ref: str, stamp: Stamp, view: CodeView) -> AnchorState | None:
        if stamp.algorithm != ALGORITHM:
            return AnchorState(ref, "unknown", reason="stamped by a newer Codemoor; upgrade to check it")
        if view.is_intact(stamp):
            return AnchorState(ref, "active", stamp.path, stamp.id)
        if reason := view.why_unread(stamp.path):
            return AnchorState(ref, "unknown", reason=reason)
        found, certain = in_place(stamp, view.fingerprints(stamp.path, stamp.bare_name))
        if found is None:
            return None
        if _is_in_conflict(found, stamp.path, view):
            return _state(ref, "unknown", stamp.path, found.symbol, _MERGE_CONFLICT)
        if found.redefinitions and (state := redefined(ref, stamp, view)):
            return state
        if found.hash == stamp.hash or (not found.damaged and is_respelled(stamp, stamp.path, found, view)):
            return _state(ref, "active", stamp.path, found.symbol)
        if found.damaged and not stamp.damaged:
            return _state(ref, "unknown", stamp.path, found.symbol, _SYNTAX_ERROR)
        return _changed(ref, stamp, stamp.path, found.symbol) if certain else None

    def judge_followed(self, ref: str, stamp: Stamp, trail: Trail, view: CodeView) -> AnchorState:
        if reason := _why_hidden(stamp, trail, view):
            return AnchorState(ref, "unknown", reason=reason)
        namesake = in_place(stamp, view.fingerprints(stamp.path, stamp.bare_name)).found
        arrived = trail.arrived
        successor = view.fingerprints(arrived.path, arrived.bare_name).find(arrived.name) if arrived else None
        if arrived and successor:
            if _is_in_conflict(successor, arrived.path, view):
                return _state(ref, "unknown", arrived.path, successor.symbol, _MERGE_CONFLICT)
            is_same_code = trail.same_code or is_respelled(stamp, arrived.path, successor, view)
            state = _successor_state(ref, stamp, arrived.path, successor, is_same_code, namesake is not None)
            has_stayed = (arrived.path, successor.symbol.qualified) == (stamp.path, stamp.qualified)
            return state if has_stayed else replace(state, moved_from=stamp.id)
        if namesake:
            return _changed(ref, stamp, stamp.path, namesake.symbol)
        reason = "it is gone" if view.exists((trail.last_seen or stamp).path) else "its file is gone"
        return AnchorState(ref, "stale", reason=reason, candidates=list(trail.candidates))

    def follow(self, stamp: Stamp, change: TreeChange) -> Step:
        from codemoor.anchors.follow.successors import successor

        found, candidates = successor(stamp, change)
        if found is None:
            return Step(candidates=tuple(symbol_id(one.path, one.fingerprint.symbol) for one in candidates))
        arrived = _restamped(stamp, found.path, change.after[found.path], found.fingerprint, change.versions)
        return Step(arrived, found.certain)

    def find(self, stamp: Stamp, blob: str, versions: Versions) -> Step:
        found, certain = in_place(stamp, versions.of_blob(stamp.path, blob))
        return Step(_restamped(stamp, stamp.path, blob, found, versions), certain) if found else Step()

    def is_touched(self, verdict: Verdict, stamp: Stamp, change: TreeChange) -> bool:
        def hash_before(stamp: Stamp) -> str | None:
            blob = (change.before or {}).get(stamp.path)
            return _hash_in(stamp, blob, change.versions) if blob else None

        path = verdict.state.path
        if path is None:
            return any(hash_before(one) is not None for one in (stamp, verdict.last_seen or stamp))
        now = change.versions.current(path).find(local_name(verdict.state)) if path in change.after else None
        return now is not None and hash_before(as_stamp(path, now)) != now.hash

    def likely_files(self, stamp: Stamp, versions: Versions) -> Tree:
        named = [one.path for one in versions.index.named(stamp.bare_name)]
        if has_common_name(stamp):
            named = [path for path in named if path.rpartition("/")[2] == stamp.path.rpartition("/")[2]]
        working = versions.working_tree
        return {path: working[path] for path in (stamp.path, *named) if path in working}

    def clue(self, stamp: Stamp) -> str:
        return "" if stamp.kind == ROUTE else stamp.bare_name

    def has_rare_name(self, stamp: Stamp) -> bool:
        return not has_common_name(stamp)

    def is_same_code(self, stamp: Stamp, arrived: Stamp, versions: Versions) -> bool:
        """It may mention its own new name, or that of its class."""
        if arrived.hash == stamp.hash:
            return True
        names = zip((arrived.bare_name, *arrived.owners[::-1]), (stamp.bare_name, *stamp.owners[::-1]), strict=False)
        renamed = {new: old for new, old in names if new != old}
        if not renamed:
            return False
        text = versions.index.listing.read(arrived.path).text
        return hash_with_names(arrived.path, text, arrived.name, renamed) == stamp.hash

    def may_redirect(self, stamp: Stamp, trail: Trail, change: TreeChange) -> bool:
        return any(_resembles(one, form) for form in {stamp, trail.last_seen or stamp} for one in change.written)


def _why_hidden(stamp: Stamp, trail: Trail, view: CodeView) -> str | None:
    """What may hide a symbol that was not found in its file, so that its trail cannot be trusted."""
    last_seen = trail.last_seen or stamp
    if trail.arrived and trail.certain and trail.arrived.path != last_seen.path:
        return None
    missing = stamp if trail.arrived else last_seen
    if reason := view.why_unread(missing.path):
        return reason
    file = view.fingerprints(missing.path, missing.bare_name)
    if not file.damage:
        return None
    # Some files never parse whole, such as C with many macros. There, the name has to be near an error.
    if len(file.damage) > missing.errors or _is_near_damage(missing.bare_name, file, view.lines(missing.path)):
        return f"a syntax error near {missing.path}:{file.damage[0][0]} may hide it"
    return None


def _is_in_conflict(found: Fingerprint, path: str, view: CodeView) -> bool:
    """Whether it stands between merge markers, where the other side may have changed or removed it."""
    above = view.lines(path)[: found.symbol.start_line] if found.damaged else []
    markers = [line for line in above if line.startswith(("<<<<<<< ", ">>>>>>> "))]
    return bool(markers) and markers[-1].startswith("<")


def _is_near_damage(name: str, file: FilePrints, lines: list[str]) -> bool:
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    ranges = [*file.damage, *((one.symbol.start_line, one.symbol.end_line) for one in file.prints if one.damaged)]
    return any(word.search(line) for start, end in ranges for line in lines[max(start - 2, 0) : end + 1])


def _successor_state(
    ref: str, stamp: Stamp, path: str, successor: Fingerprint, is_same_code: bool, is_name_taken: bool
) -> AnchorState:
    if is_same_code and not is_name_taken:
        return _state(ref, "moved", path, successor.symbol)
    if successor.damaged and not stamp.damaged:
        return _state(ref, "unknown", path, successor.symbol, _SYNTAX_ERROR)
    state = _changed(ref, stamp, path, successor.symbol)
    return replace(state, reason="other code has taken its name") if is_same_code else state


def _changed(ref: str, stamp: Stamp, path: str, symbol: Symbol) -> AnchorState:
    if not stamp.signature:  # It was cited as evidence, which is not kept as text.
        return _state(ref, "changed", path, symbol, "its code changed")
    old, new = (re.sub(r"[\s,'\"]", "", text) for text in (stamp.signature, symbol.signature))
    under_old_name = re.sub(rf"{re.escape(symbol.name)}(?!\w)", lambda _: stamp.bare_name, new, count=1)
    part = "body" if old in (new, under_old_name) else "signature"
    state = _state(ref, "changed", path, symbol, f"its {part} changed")
    return replace(state, old_signature=stamp.signature, new_signature=symbol.signature)


def _state(ref: str, status: Status, path: str, symbol: Symbol, reason: str | None = None) -> AnchorState:
    return AnchorState(ref, status, path, symbol_id(path, symbol), symbol.start_line, symbol.end_line, reason)


def _restamped(stamp: Stamp, path: str, blob: str, found: Fingerprint, versions: Versions) -> Stamp:
    if (path, blob) == (stamp.path, stamp.blob):
        return stamp
    file = versions.of_blob(path, blob)
    marks = lookalikes_of(found, file.prints if file else (), (), has_common_name(stamp))
    return as_stamp(path, found)._replace(
        blob=blob, lookalikes=marks, errors=len(file.damage) if file else 0, commit=stamp.commit, tree=stamp.tree
    )


def _resembles(one: Fingerprint, stamp: Stamp) -> bool:
    is_namesake = one.symbol.name == stamp.bare_name
    return is_namesake or one.hash == stamp.hash or similarity(one.sketch, stamp.sketch) >= _FAINT_LIKENESS


def _hash_in(stamp: Stamp, blob: str, versions: Versions) -> str | None:
    found = in_place(stamp, versions.of_blob(stamp.path, blob)).found
    return found.hash if found else None
