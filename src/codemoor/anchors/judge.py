"""Says what has become of anchored code in this working tree. A false alarm costs more than a missed one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from codemoor.anchors.fingerprints import FilePrints, as_stamp
from codemoor.anchors.follow.successors import in_place
from codemoor.anchors.follow.trails import KnownTrails
from codemoor.anchors.follow.versions import UNREAD, Versions, differences
from codemoor.anchors.records import ALGORITHM, REPOSITORY, Anchor, AnchorState, Stamp, Status, local_name, severity
from codemoor.anchors.resolve import resolve_quietly
from codemoor.code.index import CodeIndex
from codemoor.core.errors import InputError
from codemoor.core.text import shorten
from codemoor.repo.checkout import is_on_disk, not_checked_out
from codemoor.syntax.records import Symbol, symbol_id

_CANDIDATES = 8
_FOLLOWED_STAMPS = 3


class Verdict(NamedTuple):
    state: AnchorState
    stamp: Stamp | None = None
    """The one that the state was judged against."""
    last_seen: Stamp | None = None


class Judge:
    """Remembers its verdicts until a file that they rest on changes. The index must be fresh."""

    def __init__(self, index: CodeIndex) -> None:
        self._index = index
        self.versions = Versions(index)
        self.trails = KnownTrails(self.versions)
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
        if verdict := self._in_one_file.get(path, {}).get(anchor) or self._verdicts.get(anchor):
            return verdict
        verdict = self._verdicts[anchor] = self._judge(anchor)
        return verdict

    def finish_call(self) -> None:
        self.trails.save()

    def prepare(self, anchors: Sequence[Anchor]) -> None:
        """Reads, on every core, the files that judging these will need."""
        working = self.versions.working_tree
        stamps = [stamp for anchor in anchors for stamp in anchor.stamps if stamp.is_symbol and stamp.path in working]
        self._index.outlines.get_many({stamp.path for stamp in stamps})
        self.versions.of_tree(
            {stamp.path: working[stamp.path] for stamp in stamps if working[stamp.path] != stamp.blob}
        )

    def _judge(self, anchor: Anchor) -> Verdict:
        if anchor.ref == REPOSITORY:
            return Verdict(AnchorState(anchor.ref, "active"))
        stamps = [stamp for stamp in reversed(anchor.stamps) if stamp.kind != "absent"]
        if not stamps:
            candidates = [located.id for located in resolve_quietly(self._index, anchor.ref).symbols]
            reason = f"not bound yet: {f'{len(candidates)} symbols match' if candidates else 'nothing matches'}"
            return Verdict(AnchorState(anchor.ref, "unknown", reason=reason, candidates=candidates[:_CANDIDATES]))
        # Each confirmation added a stamp, and the note holds for the code of any of them.
        states = {stamp: self._in_place(anchor.ref, stamp) for stamp in stamps}
        verdicts = [Verdict(state, stamp) for stamp, state in states.items() if state and state.status == "active"]
        verdicts = verdicts or [
            Verdict(state, stamp) if state else self._followed(anchor.ref, stamp)
            for stamp, state in list(states.items())[:_FOLLOWED_STAMPS]
        ]
        best = min(verdicts, key=lambda verdict: severity(verdict.state.status))
        if best.state.status == "stale" and len(stamps) < len(anchor.stamps):
            return Verdict(AnchorState(anchor.ref, "active", reason="gone, and the note was confirmed without it"))
        path = anchor.stamps[0].path
        if all(stamp.path == path and state and state.symbol for stamp, state in states.items()):
            self._in_one_file.setdefault(path, {})[anchor] = best
        return best

    def _in_place(self, ref: str, stamp: Stamp) -> AnchorState | None:
        """None when the code has to be looked for."""
        file = self._index.listing.files.get(stamp.path)
        on_disk = self._index.listing.has(stamp.path) or is_on_disk(self._index.checkout, stamp.path)
        if not on_disk and (reason := not_checked_out(self._index.checkout, stamp.path)):
            return AnchorState(ref, "unknown", reason=reason)
        if not stamp.is_symbol:
            return AnchorState(ref, "active", stamp.path) if on_disk else None
        if stamp.algorithm != ALGORITHM:
            return AnchorState(ref, "unknown", reason="stamped by a newer Codemoor; upgrade to check it")
        if file is None or file.skipped:
            why = file.skipped if file else "ignored or unreadable"
            return AnchorState(ref, "unknown", reason=f"{stamp.path} is not indexed ({why})") if on_disk else None
        if file.blob == stamp.blob and (symbol := self._index.symbol(stamp.path, stamp.name)):
            return _at(ref, "active", stamp.path, symbol)
        found, certain = in_place(stamp, self.versions.current(stamp.path))
        if found is None:
            return None
        if found.hash == stamp.hash:
            return _at(ref, "active", stamp.path, found.symbol)
        if found.damaged and not stamp.damaged:
            return _at(ref, "unknown", stamp.path, found.symbol, "it has a syntax error")
        return _changed(ref, stamp, stamp.path, found.symbol) if certain else None

    def _followed(self, ref: str, stamp: Stamp) -> Verdict:
        trail = self.trails.trail(stamp)
        if not stamp.is_symbol:
            if trail.path:
                return Verdict(AnchorState(ref, "moved", trail.path, moved_from=stamp.path), stamp)
            return Verdict(
                AnchorState(ref, "stale", reason=f"the {stamp.kind} is gone", candidates=list(trail.candidates)), stamp
            )
        last_seen = trail.last_seen or stamp
        namesake = in_place(stamp, self.versions.current(stamp.path)).found
        left_intact = trail.path not in (None, last_seen.path) and trail.certain
        if not left_intact and (obstacle := self._obstacle(last_seen if trail.path is None else stamp)):
            return Verdict(AnchorState(ref, "unknown", reason=obstacle), stamp)
        if trail.path and (symbol := self._index.symbol(trail.path, trail.name)):
            if trail.same_code and namesake is None:
                state = _at(ref, "moved", trail.path, symbol)
            elif not stamp.damaged and any(
                one.damaged for one in self.versions.current(trail.path).prints if one.symbol == symbol
            ):
                state = _at(ref, "unknown", trail.path, symbol, "it has a syntax error")
            else:
                state = _changed(ref, stamp, trail.path, symbol)
                state = replace(state, reason="other code has taken its name") if trail.same_code else state
            stayed = (trail.path, symbol.qualified) == (stamp.path, stamp.qualified)
            return Verdict(state if stayed else replace(state, moved_from=stamp.id), stamp, last_seen)
        if namesake:
            return Verdict(_changed(ref, stamp, stamp.path, namesake.symbol), stamp)
        reason = "it is gone" if self._index.listing.has(last_seen.path) else "its file is gone"
        return Verdict(AnchorState(ref, "stale", reason=reason, candidates=list(trail.candidates)), stamp, last_seen)

    def _obstacle(self, stamp: Stamp) -> str | None:
        """What may hide a symbol that is not found in its file."""
        if (file := self._index.listing.files.get(stamp.path)) and file.skipped:
            return f"{stamp.path} is not indexed ({file.skipped})"
        now = self.versions.current(stamp.path)
        # Some files never parse whole, such as C that is thick with macros. In those, the name has to be there.
        if len(now.damage) > stamp.errors or (
            now.damage and _is_named_amid_damage(stamp, now, self._index.lines(stamp.path))
        ):
            return f"a syntax error near {stamp.path}:{now.damage[0][0]} may hide it"
        return None


def _is_named_amid_damage(stamp: Stamp, file: FilePrints, lines: list[str]) -> bool:
    name = re.compile(rf"(?<!\w){re.escape(stamp.bare_name)}(?!\w)")
    ranges = [*file.damage, *((one.symbol.start_line, one.symbol.end_line) for one in file.prints if one.damaged)]
    return any(name.search(line) for start, end in ranges for line in lines[max(start - 2, 0) : end + 1])


def _changed(ref: str, stamp: Stamp, path: str, symbol: Symbol) -> AnchorState:
    old, new = (re.sub(r"[\s,'\"]", "", text) for text in (stamp.signature, symbol.signature))
    alike = new == old or re.sub(rf"{re.escape(symbol.name)}(?!\w)", lambda _: stamp.bare_name, new, count=1) == old
    state = _at(ref, "changed", path, symbol, f"its {'body' if alike else 'signature'} changed")
    return replace(state, old_signature=stamp.signature, new_signature=symbol.signature)


def _at(ref: str, status: Status, path: str, symbol: Symbol, reason: str | None = None) -> AnchorState:
    return AnchorState(ref, status, path, symbol_id(path, symbol), symbol.start_line, symbol.end_line, reason)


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
