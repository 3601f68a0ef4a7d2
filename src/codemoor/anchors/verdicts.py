"""The one way in which an anchor is judged, for tools and hooks alike. A false alarm costs more than a missed one."""

from dataclasses import replace

from codemoor.anchors.kinds import kind_of
from codemoor.anchors.kinds.base import CodeView
from codemoor.anchors.kinds.paths import RepositoryKind
from codemoor.anchors.records import (
    ABSENT,
    NOT_FOLLOWED,
    REPOSITORY,
    Anchor,
    AnchorState,
    Stamp,
    Verdict,
    local_name,
    severity,
)

_CANDIDATES = 8
_FOLLOWED_STAMPS = 3


def judge_anchor(anchor: Anchor, view: CodeView) -> Verdict:
    """Each confirmation added a stamp, and the note holds for the code of any of them. So the best verdict counts."""
    ref = anchor.ref
    if ref.rstrip("/") == REPOSITORY:
        return Verdict(RepositoryKind().judge(ref, RepositoryKind.STAMP, view))
    newest_first = [stamp for stamp in reversed(anchor.stamps) if stamp.kind != ABSENT]
    if not newest_first:
        return Verdict(_unbound(ref, view))
    in_place: dict[Stamp, AnchorState | None] = {}
    for stamp in newest_first:
        state = in_place[stamp] = _in_place(ref, stamp, view)
        if state and state.status == "active":
            return Verdict(state, stamp)
    verdicts = [
        Verdict(state, stamp) if state else _followed(ref, stamp, view)
        for stamp, state in list(in_place.items())[:_FOLLOWED_STAMPS]
    ]
    best = min(verdicts, key=lambda verdict: severity(verdict.state.status))
    if best.state.status == "stale" and len(newest_first) < len(anchor.stamps):
        return Verdict(AnchorState(ref, "active", reason="gone, and the note was confirmed without it"))
    return best


def with_lines(state: AnchorState, view: CodeView) -> AnchorState:
    """Judging does not parse a file that is as it was stamped, so the state of a symbol there lacks its lines."""
    if not (state.path and state.symbol) or state.start_line is not None:
        return state
    symbol = view.symbol(state.path, local_name(state))
    return replace(state, start_line=symbol.start_line, end_line=symbol.end_line) if symbol else state


def _unbound(ref: str, view: CodeView) -> AnchorState:
    candidates = view.matches(ref)
    found = f"{len(candidates)} symbols match" if candidates else "nothing matches"
    return AnchorState(ref, "unknown", reason=f"not bound yet: {found}", candidates=candidates[:_CANDIDATES])


def _in_place(ref: str, stamp: Stamp, view: CodeView) -> AnchorState | None:
    if not view.exists(stamp.path) and (reason := view.why_not_checked_out(stamp.path)):
        return AnchorState(ref, "unknown", reason=reason)
    return kind_of(stamp).judge(ref, stamp, view)


def _followed(ref: str, stamp: Stamp, view: CodeView) -> Verdict:
    trail = view.trail(stamp)
    if trail.pending:
        return Verdict(AnchorState(ref, "unknown", reason=NOT_FOLLOWED), stamp, trail)
    return Verdict(kind_of(stamp).judge_followed(ref, stamp, trail, view), stamp, trail)
