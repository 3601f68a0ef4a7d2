"""One page of drift alerts, with the lines on either side."""

from collections import Counter
from typing import NamedTuple

from codemoor.drift.checking import find_drift
from codemoor.drift.records import Drift, DriftAlert, by_finding
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.source_lines import SourceLines, source_lines

_PAGE = 25


class Finding(NamedTuple):
    alerts: list[DriftAlert]
    used: SourceLines
    declared: SourceLines


class DriftFindings(NamedTuple):
    result: Drift
    counts: Counter[str]
    findings: list[Finding]
    next_offset: int | None


def drift_findings(parts: Parts, axis: str, offset: int) -> DriftFindings:
    result = find_drift(parts.index, (), ())
    groups = by_finding(result.alerts)
    chosen = [alerts for alerts in groups if axis in ("", alerts[0].axis)]
    findings = [_finding(parts, alerts) for alerts in chosen[offset : offset + _PAGE]]
    following = offset + _PAGE if len(chosen) > offset + _PAGE else None
    return DriftFindings(result, Counter(alerts[0].axis for alerts in groups), findings, following)


def _finding(parts: Parts, alerts: list[DriftAlert]) -> Finding:
    used, declared = alerts[0].used, alerts[0].declared
    start = declared.line or _list_start(parts, declared.path)
    return Finding(
        alerts,
        source_lines(parts.index, used.path, used.line - 3, used.line + 3, used.line),
        source_lines(parts.index, declared.path, start, start + 6),
    )


def _list_start(parts: Parts, path: str) -> int:
    lines = enumerate(parts.index.lines(path), 1)
    return next((number for number, line in lines if line.strip(' \t"').startswith("dependencies")), 1)
