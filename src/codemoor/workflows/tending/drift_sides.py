"""One page of drift alerts, with the lines on either side."""

from collections import Counter
from typing import NamedTuple

from codemoor import inputs
from codemoor.drift.checking import find_drift
from codemoor.drift.records import AXES, Drift, DriftAlert
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.drift_declarations import Declarations, declarations
from codemoor.workflows.tending.source_lines import SourceLines, source_lines

PAGE = 25


class Finding(NamedTuple):
    alert: DriftAlert
    used: SourceLines
    declared: Declarations


class DriftFindings(NamedTuple):
    result: Drift
    counts: Counter[str]
    findings: list[Finding]
    axis: str
    offset: int


def drift_findings(parts: Parts, axis: str, offset: int) -> DriftFindings:
    """An offset past the end, as after mending the last page, gives the last page that is left."""
    axis = axis and inputs.choice("axis", axis, AXES)
    result = find_drift(parts.index, (), ())
    chosen = [alert for alert in result.alerts if axis in ("", alert.axis)]
    offset = min(offset, max(len(chosen) - 1, 0) // PAGE * PAGE)
    findings = [_finding(parts, alert) for alert in chosen[offset : offset + PAGE]]
    return DriftFindings(result, Counter(alert.axis for alert in result.alerts), findings, axis, offset)


def _finding(parts: Parts, alert: DriftAlert) -> Finding:
    used = alert.used
    around = source_lines(parts.index, used.path, used.line - 3, used.line + 3, used.line)
    return Finding(alert, around, declarations(parts.index, alert))
