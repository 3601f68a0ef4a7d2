"""The one way in which a note gets its status, for tools, hooks and the page alike."""

from collections.abc import Callable

from codemoor.anchors.kinds.base import CodeView
from codemoor.anchors.records import Anchor, Verdict, overall_status
from codemoor.evidence.records import Assessment, Claim


def assess(claim: Claim, view: CodeView, judge: Callable[[Anchor], Verdict]) -> Assessment:
    """`judge` judges an anchor in that view, and may remember its verdicts."""
    anchors = [judge(anchor) for anchor in claim.anchors]
    status = overall_status(claim.anchors, [verdict.state for verdict in anchors])
    has_symbol = any(verdict.stamp and verdict.stamp.is_symbol for verdict in anchors)
    return Assessment(status, "anchor" if has_symbol else "nothing", anchors, [], [])
