"""Drift alerts as text."""

import json

from codemoor.drift.records import Drift, DriftAlert, by_finding
from codemoor.replies.page import Page
from codemoor.text import counted, shorten

_PLACES = 5


def drift_page(result: Drift) -> Page:
    silenced = f" {result.silenced:,} silenced." if result.silenced else ""
    count = f"{counted(len(result.alerts), 'alert')}." if result.alerts else "No alerts."
    head = "\n".join((count + silenced, *(_coverage(result, axis) for axis in result.checked)))
    tail = [_advice(result.alerts[0])] if result.alerts else []
    return Page(head, [_finding(alerts) for alerts in by_finding(result.alerts)], tail)


def _advice(alert: DriftAlert) -> str:
    silence = json.dumps(f"{alert.axis}:{alert.name}:{alert.used.path}", ensure_ascii=False)
    return f"\nDeclare each name, or correct its use. If one is intended, put silence = [{silence}] in .codemoor.toml."


def _finding(alerts: list[DriftAlert]) -> str:
    first = alerts[0]
    places = ", ".join(f"{alert.used.path}:{alert.used.line}" for alert in alerts[:_PLACES])
    more = f" and {len(alerts) - _PLACES:,} more" if len(alerts) > _PLACES else ""
    line = f":{first.declared.line}" if first.declared.line else ""
    return (
        f"\n[{first.axis}] {shorten(first.message, 300)}\n  used: {places}{more}\n"
        f"  not declared in: {first.declared.path}{line}"
    )


def _coverage(result: Drift, axis: str) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in result.skip_reasons[axis].items())
    skipped = f", {result.skipped[axis]:,} skipped ({reasons})" if reasons else ""
    return f"{axis}: {result.checked[axis]:,} checked{skipped}"
