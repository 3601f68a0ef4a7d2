"""The one way in which a note gets its status, for tools, hooks and the page alike."""

from collections.abc import Callable

from codemoor.anchors.kinds.base import CodeView
from codemoor.anchors.kinds.lines import parse_lines
from codemoor.anchors.records import Anchor, Verdict, is_alarm, overall_status
from codemoor.evidence.records import CITED, Assessment, CheckedBy, Claim, Finding


def assess(claim: Claim, view: CodeView, judge: Callable[[Anchor], Verdict]) -> Assessment:
    """`judge` judges an anchor in that view, and may remember its verdicts."""
    anchors = [judge(anchor) for anchor in claim.anchors]
    status = overall_status(claim.anchors, [verdict.state for verdict in anchors])
    evidence = [judge(anchor) for anchor in claim.evidence]
    findings = []
    for state, stamp, _ in evidence:
        if stamp and is_alarm(state.status):
            after = (state.start_line, state.end_line) if state.start_line and state.end_line else None
            findings.append(Finding("its lines changed", 0.5, stamp, parse_lines(stamp.lines), state.path, after))
    checked_by: CheckedBy = "nothing"
    if evidence:
        checked_by = "cited" if any(one.stamp and one.stamp.kind == CITED for one in evidence) else "inferred"
        if status in ("active", "moved", "changed"):
            status = "changed" if findings else "active"
    elif any(verdict.stamp and verdict.stamp.is_symbol for verdict in anchors):
        checked_by = "anchor"
    return Assessment(
        "active" if claim.is_rule and is_alarm(status) else status, checked_by, anchors, evidence, findings
    )
