"""Says what has become of anchored code in this working tree. A false alarm costs more than a missed one."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from codemoor.anchors.fingerprints import Fingerprint
from codemoor.anchors.records import ALGORITHM, REPOSITORY, Anchor, AnchorState, Stamp, Status
from codemoor.anchors.resolve import Resolution, resolve
from codemoor.anchors.stamping import fingerprints
from codemoor.codemap.index import CodeIndex
from codemoor.errors import InputError
from codemoor.syntax.records import symbol_id
from codemoor.syntax.routes import ROUTE

_BEST_FIRST: tuple[Status, ...] = ("active", "moved", "unknown", "changed", "stale")
_CANDIDATES = 8


class Judge:
    """Remembers its verdicts until a file changes. The index must be fresh."""

    def __init__(self, index: CodeIndex) -> None:
        self._index = index
        self._verdicts: dict[Anchor, AnchorState] = {}
        self._generation = index.generation

    def judge(self, anchor: Anchor) -> AnchorState:
        if self._generation != self._index.generation:
            self._verdicts, self._generation = {}, self._index.generation
        if anchor not in self._verdicts:
            self._verdicts[anchor] = self._judge(anchor)
        return self._verdicts[anchor]

    def resolve(self, ref: str, preferred: Sequence[str] = ()) -> Resolution:
        with suppress(InputError):
            return resolve(self._index, ref, preferred)
        return Resolution(ref, [])

    def _judge(self, anchor: Anchor) -> AnchorState:
        if anchor.ref == REPOSITORY:
            return AnchorState(anchor.ref, "active")
        stamps = [stamp for stamp in reversed(anchor.stamps) if stamp.kind != "absent"]
        if not stamps:
            candidates = [located.id for located in self.resolve(anchor.ref).symbols]
            reason = (
                f"not bound yet: {len(candidates)} symbols match" if candidates else "not bound yet: nothing matches"
            )
            return AnchorState(anchor.ref, "unknown", reason=reason, candidates=candidates[:_CANDIDATES])
        # Each confirmation added a stamp, and the note holds for the code of any of them.
        state = min(
            (self._against(anchor.ref, stamp) for stamp in stamps), key=lambda one: _BEST_FIRST.index(one.status)
        )
        if state.status == "stale" and len(stamps) < len(anchor.stamps):
            return AnchorState(anchor.ref, "active", reason="gone, and the note was confirmed without it")
        return state

    def _against(self, ref: str, stamp: Stamp) -> AnchorState:
        listing = self._index.listing
        on_disk = listing.has(stamp.path) or _exists(self._index, stamp.path)
        if not stamp.is_symbol:
            return (
                AnchorState(ref, "active", stamp.path)
                if on_disk
                else AnchorState(ref, "stale", reason=f"the {stamp.kind} is gone")
            )
        if stamp.algorithm != ALGORITHM:
            return AnchorState(ref, "unknown", reason="stamped by a newer Codemoor; upgrade to check it")
        file = listing.files.get(stamp.path)
        if on_disk and (file is None or file.skipped):
            return AnchorState(
                ref, "unknown", reason=f"{stamp.path} is not indexed ({file.skipped if file else 'ignored'})"
            )
        namesakes = [one for one in fingerprints(self._index, stamp.path) if one.symbol.qualified == stamp.qualified]
        namesakes.sort(key=lambda one: one.symbol.local_id != stamp.name)
        if same := next((one for one in namesakes if one.hash == stamp.hash), None):
            return _at(ref, "active", stamp.path, same)
        if found := _same_declaration(stamp, namesakes):
            if found.damaged and not stamp.damaged:
                return _at(ref, "unknown", stamp.path, found, "it has a syntax error")
            what = "body" if found.symbol.signature == stamp.signature else "signature"
            return _at(ref, "changed", stamp.path, found, f"its {what} changed")
        if line := self._hidden_at(stamp):
            return AnchorState(ref, "unknown", reason=f"a syntax error near {stamp.path}:{line} hides it")
        candidates = [symbol_id(stamp.path, one.symbol) for one in namesakes]
        return AnchorState(ref, "stale", reason="it is gone" if on_disk else "its file is gone", candidates=candidates)

    def _hidden_at(self, stamp: Stamp) -> int | None:
        """The line of a syntax error, when the symbol's name is still in that file. A route's is never spelled out."""
        outline = self._index.outlines.get(stamp.path)
        if not outline or not outline.damage:
            return None
        name = re.escape(stamp.qualified.rpartition("::")[2])
        return (
            outline.damage[0][0]
            if stamp.kind == ROUTE or re.search(rf"(?<!\w){name}(?!\w)", self._index.listing.read(stamp.path).text)
            else None
        )


def overall_status(anchors: Sequence[Anchor], states: Sequence[AnchorState]) -> Status:
    """The status of a note, from those of its anchors."""
    statuses = [state.status for anchor, state in zip(anchors, states, strict=True) if anchor.ref != REPOSITORY]
    of_symbols = [
        state.status
        for anchor, state in zip(anchors, states, strict=True)
        if anchor.stamps and anchor.stamps[0].is_symbol
    ]
    if set(of_symbols or statuses) == {"stale"}:
        return "stale"
    if "stale" in statuses or "changed" in statuses:
        return "changed"
    return "unknown" if "unknown" in statuses else "moved" if "moved" in statuses else "active"


def _same_declaration(stamp: Stamp, namesakes: list[Fingerprint]) -> Fingerprint | None:
    for matching in (
        [one for one in namesakes if one.symbol.signature == stamp.signature],
        [one for one in namesakes if one.symbol.local_id == stamp.name],
        namesakes if stamp.name == stamp.qualified else [],
    ):
        if len(matching) == 1:
            return matching[0]
    return None


def _exists(index: CodeIndex, path: str) -> bool:
    """A hand-edited stamp must not make Codemoor look outside the project."""
    return (
        not os.path.isabs(path) and ".." not in re.split(r"[\\/]", path) and os.path.lexists(index.checkout.root / path)
    )


def _at(ref: str, status: Status, path: str, found: Fingerprint, reason: str | None = None) -> AnchorState:
    symbol = found.symbol
    return AnchorState(ref, status, path, symbol_id(path, symbol), symbol.start_line, symbol.end_line, reason)
