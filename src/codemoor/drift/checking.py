"""Runs the checks of the axes that were asked for."""

import importlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from codemoor import inputs
from codemoor.codemap.coverage import by_language, programs, unread_files
from codemoor.codemap.index import CodeIndex
from codemoor.codemap.selection import matching_files
from codemoor.drift.records import AXES, Drift, DriftAlert
from codemoor.drift.silences import Silences
from codemoor.drift.survey import SCRIPTS, Report, Survey
from codemoor.syntax.file_kinds import language_name

# Each module has `check(survey, report)`.
_CHECKS = {
    "schema": ("schema.drizzle", "schema.prisma", "schema.python_orms"),
    "env": ("env.checking",),
    "dependencies": ("dependencies.scripts", "dependencies.python"),
}
_LANGUAGES = {
    "schema": ("python", *SCRIPTS),
    "env": ("python", "go", "rust", *SCRIPTS),
    "dependencies": ("python", *SCRIPTS),
}
_ALIASES = {"deps": "dependencies", "dependency": "dependencies", "environment": "env", "schemas": "schema"}


def find_drift(index: CodeIndex, axes: inputs.Strings, paths: inputs.Strings) -> Drift:
    wanted = {inputs.choice("axes", axis, AXES, _ALIASES) for axis in inputs.texts("axes", axes)} or AXES
    index.refresh()
    patterns = inputs.texts("paths", paths)
    matches = matching_files(index, patterns) if patterns else []
    selected = {path for matched in matches for path in matched} if patterns else set(index.listing.files)
    survey = Survey(index, selected)
    reports = [Report(axis, index.notices.warn) for axis in AXES if axis in wanted]
    for report in reports:
        for module in _CHECKS[report.axis]:
            importlib.import_module(f"{__package__}.{module}").check(survey, report)

    languages = {language for axis in wanted for language in _LANGUAGES[axis]}
    readable = {path for path in selected if language_name(path) in languages}
    unchecked = [
        *by_language(programs(survey.selected - readable)),
        *unread_files(index, readable, suspects=readable),
        *(f"{pattern} (no such file)" for pattern, matched in zip(patterns, matches, strict=True) if not matched),
        *_gaps(reports, readable),
    ]

    silences = Silences(survey)
    found = [alert for report in reports for alert in sorted(set(report.alerts), key=_place)]
    return Drift(
        coverage=_coverage(reports, unchecked),
        unchecked=unchecked,
        files_read=len(readable & survey.paths),
        alerts=_one_for_each_name(alert for alert in found if not silences.cover(alert)),
        checked={report.axis: report.checked for report in reports},
        skipped={report.axis: report.skipped.total() for report in reports},
        skip_reasons={report.axis: dict(report.skipped.most_common()) for report in reports},
        silenced=len(_one_for_each_name(filter(silences.cover, found))),
        warnings=index.notices.take(),
    )


def _gaps(reports: list[Report], readable: set[str]) -> Iterator[str]:
    axes_without: dict[str, list[str]] = {}
    for report in reports:
        if report.skipped and not report.checked:
            yield f"{report.axis} ({report.skipped.most_common(1)[0][0]})"
        elif report.is_incomplete:
            yield f"part of {report.axis} (see the note)"
        for files in by_language(path for path in readable if language_name(path) not in _LANGUAGES[report.axis]):
            axes_without.setdefault(files, []).append(report.axis)
    for files, axes in axes_without.items():
        yield f"{' and '.join(axes)} in {files}"


def _coverage(reports: list[Report], unchecked: list[str]) -> Literal["full", "partial", "none"]:
    if not any(report.checked for report in reports):
        return "none"
    return "partial" if unchecked else "full"


def _place(alert: DriftAlert) -> tuple[str, int, str]:
    return alert.used.path, alert.used.line, alert.name


def _one_for_each_name(alerts: Iterable[DriftAlert]) -> list[DriftAlert]:
    """The uses that one declaration would settle go together."""
    groups: dict[tuple[object, ...], list[DriftAlert]] = {}
    for alert in alerts:
        groups.setdefault((alert.axis, alert.name, alert.declared, alert.message), []).append(alert)
    return [replace(first, other_uses=tuple(one.used for one in others)) for first, *others in groups.values()]
