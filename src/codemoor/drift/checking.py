"""Runs the checks of the axes that were asked for."""

import importlib

from codemoor import inputs
from codemoor.codemap.index import CodeIndex
from codemoor.codemap.selection import narrowed
from codemoor.drift.records import AXES, Drift
from codemoor.drift.silences import Silences
from codemoor.drift.survey import Report, Survey

# Each module has `check(survey, report)`.
_CHECKS = {
    "schema": ("schema.drizzle", "schema.prisma", "schema.python_orms"),
    "env": ("env.checking",),
    "dependencies": ("dependencies.scripts", "dependencies.python"),
}
_ALIASES = {"deps": "dependencies", "dependency": "dependencies", "environment": "env", "schemas": "schema"}


def find_drift(index: CodeIndex, axes: inputs.Strings, paths: inputs.Strings) -> Drift:
    wanted = {inputs.choice("axes", axis, AXES, _ALIASES) for axis in inputs.texts("axes", axes)} or AXES
    index.refresh()
    survey = Survey(index, narrowed(index, paths, None))
    reports = [Report(axis, index.notices.warn) for axis in AXES if axis in wanted]
    for report in reports:
        for module in _CHECKS[report.axis]:
            importlib.import_module(f"{__package__}.{module}").check(survey, report)
    silences = Silences(survey)
    found = [
        alert
        for report in reports
        for alert in sorted(set(report.alerts), key=lambda one: (one.used.path, one.used.line, one.name))
    ]
    alerts = [alert for alert in found if not silences.cover(alert)]
    return Drift(
        alerts=alerts,
        checked={report.axis: report.checked for report in reports},
        skipped={report.axis: report.skipped.total() for report in reports},
        skip_reasons={report.axis: dict(report.skipped.most_common()) for report in reports},
        silenced=len(found) - len(alerts),
        warnings=index.notices.take(),
    )
