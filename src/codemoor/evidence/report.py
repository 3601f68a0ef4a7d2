"""Turns an assessment into what a reader needs to settle it: the lines before and after, and their commit."""

from codemoor.anchors.explain import explained
from codemoor.anchors.judge import Judge
from codemoor.anchors.records import AnchorState
from codemoor.evidence.records import Assessment


def reported_states(
    text: str, assessment: Assessment, judge: Judge | None
) -> tuple[list[AnchorState], list[AnchorState]]:
    """Those of the anchors, and those of the evidence. Without a judge, git is not asked for diffs and commits."""
    anchors = [explained(verdict, judge, text) if judge else verdict.state for verdict in assessment.anchors]
    return anchors, [verdict.state for verdict in assessment.evidence]
