"""Drift alerts as text."""

import json

from codemoor.drift.records import Drift, DriftAlert
from codemoor.replies.page import Page
from codemoor.text import counted, shorten

_PLACES = 5


def drift_page(result: Drift) -> Page:
    head = "\n".join((verdict(result), *(_coverage(result, axis) for axis in result.checked)))
    tail = [_advice(result.alerts[0])] if result.alerts else []
    return Page(head, list(map(_finding, result.alerts)), tail)


def verdict(result: Drift) -> str:
    """One line, which claims no more than was checked."""
    unchecked = shorten("; ".join(result.unchecked), 400)
    gaps = f" Not checked: {unchecked}." if unchecked else ""
    silenced = f" {result.silenced:,} silenced." if result.silenced else ""
    if result.read_nothing:
        languages = "Python, JavaScript and TypeScript" + (", and Go and Rust for env" * ("env" in result.checked))
        return f"Nothing was checked: drift reads {languages}, and found no such file.{gaps}"
    if result.checked_nothing:
        cause = "every use was skipped" if any(result.skipped.values()) else "no use that drift knows was found"
        return f"Nothing was checked: {cause}.{gaps}"
    if result.alerts:
        return f"{counted(len(result.alerts), 'alert')}.{silenced}{gaps}"
    uses = counted(sum(result.checked.values()), "use")
    if gaps:
        return f"Partly checked, with no alerts in {uses}.{silenced}{gaps}"
    skipped = f" and skipped {sum(result.skipped.values()):,}" if any(result.skipped.values()) else ""
    idle = " or ".join(axis for axis, count in result.checked.items() if not count)
    return f"No alerts.{silenced} Checked {uses}{skipped}" + (f"; found none for {idle}." if idle else ".")


def _advice(alert: DriftAlert) -> str:
    place = "" if alert.other_uses else f":{alert.used.path}"
    silence = json.dumps(f"{alert.axis}:{alert.name}{place}", ensure_ascii=False)
    return f"\nDeclare each name, or correct its use. If one is intended, put silence = [{silence}] in .codemoor.toml."


def _finding(alert: DriftAlert) -> str:
    uses = (alert.used, *alert.other_uses)
    places = ", ".join(f"{use.path}:{use.line}" for use in uses[:_PLACES])
    more = f" and {len(uses) - _PLACES:,} more" if len(uses) > _PLACES else ""
    line = f":{alert.declared.line}" if alert.declared.line else ""
    return (
        f"\n[{alert.axis}] {shorten(alert.message, 300)}\n  used: {places}{more}\n"
        f"  not declared in: {alert.declared.path}{line}"
    )


def _coverage(result: Drift, axis: str) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in result.skip_reasons[axis].items())
    skipped = f", {result.skipped[axis]:,} skipped ({reasons})" if reasons else ""
    return f"{axis}: {result.checked[axis]:,} checked{skipped}"
