"""Runs the checks of the axes that were asked for."""

import importlib
import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from codemoor.code.index import CodeIndex, by_language, matching_files, unread_files, unread_programs
from codemoor.core.errors import NotIndexedError
from codemoor.core.text import shorten
from codemoor.drift.records import Drift, DriftAlert
from codemoor.drift.requests import AXES, DriftRequest
from codemoor.drift.survey import SCRIPTS, Report, Survey
from codemoor.repo.ignores import PROJECT_SETTINGS, project_settings
from codemoor.repo.paths import glob_matcher
from codemoor.syntax.languages import language_name

# Each module has `check(survey, report)`.
_CHECKS = {
    "schema": ("schema.drizzle", "schema.prisma", "schema.python_orms"),
    "env": ("env.check",),
    "dependencies": ("dependencies.javascript", "dependencies.python"),
}
_LANGUAGES = {
    "schema": ("python", *SCRIPTS),
    "env": ("python", "go", "rust", *SCRIPTS),
    "dependencies": ("python", *SCRIPTS),
}


def find_drift(index: CodeIndex, request: DriftRequest) -> Drift:
    wanted = request.axes or AXES
    index.refresh()
    patterns = request.paths
    matches = matching_files(index, patterns) if patterns else []
    selected = {path for matched in matches for path in matched} if patterns else set(index.listing.files)
    survey = Survey(index, selected)
    reports = [check_axis(survey, axis) for axis in AXES if axis in wanted]
    for report in reports:
        for warning in report.warnings:
            index.notices.warn(warning)

    languages = {language for axis in wanted for language in _LANGUAGES[axis]}
    readable = {path for path in selected if language_name(path) in languages}
    unread = unread_files(index, readable, suspects=readable)
    unchecked = [
        *unread_programs(index, survey.selected - readable),
        *unread,
        *(f"{pattern} (no such file)" for pattern, matched in zip(patterns, matches, strict=True) if not matched),
        *_gaps(reports, readable),
    ]

    silences = Silences(survey)
    found = [alert for report in reports for alert in report.sorted_alerts]
    return Drift(
        coverage=_coverage(reports, unchecked),
        unchecked=unchecked,
        files_read=len(readable & survey.paths),
        alerts=one_for_each_name(alert for alert in found if not silences.cover(alert)),
        checked={report.axis: report.checked for report in reports},
        skipped={report.axis: report.skipped.total() for report in reports},
        skip_reasons={report.axis: dict(report.skipped.most_common()) for report in reports},
        silenced=len(one_for_each_name(filter(silences.cover, found))),
        warnings=index.notices.take(),
        met_broken_file=bool(unread) or any(report.broken_files for report in reports),
    )


def check_axis(survey: Survey, axis: str) -> Report:
    report = Report(axis)
    for module in _CHECKS[axis]:
        try:
            importlib.import_module(f"{__package__}.{module}").check(survey, report)
        except NotIndexedError:
            # It is no use to go on with some of the files: a declaration in one of the others would raise an alarm.
            report.is_unfinished = True
    return report


class _Silence(NamedTuple):
    axis: str
    name: str
    folder: str
    """Of the settings file, with its slash."""
    matches: Callable[[str], bool]


class Silences:
    def __init__(self, survey: Survey) -> None:
        self._silences: list[_Silence] = []
        index = survey.index
        for file in survey.layout.named(PROJECT_SETTINGS):
            for written in project_settings(index.checkout.root / file, index.notices).get("silence", ()):
                axis, name, path, *_ = (*map(str.strip, written.split(":", 2)), "", "")
                if axis.lower() in AXES and name:
                    folder = file.removesuffix(PROJECT_SETTINGS)
                    self._silences.append(_Silence(axis.lower(), name, folder, _matcher(path)))
                else:
                    index.notices.warn(
                        f"{file}: ignored the silence {shorten(written, 80)!r}. "
                        f"Write AXIS:NAME or AXIS:NAME:PATH, where AXIS is one of: {', '.join(AXES)}."
                    )

    def cover(self, alert: DriftAlert) -> bool:
        path = alert.used.path
        return any(
            (axis, name) == (alert.axis, alert.name) and path.startswith(folder) and matches(path[len(folder) :])
            for axis, name, folder, matches in self._silences
        )


def _matcher(written: str) -> Callable[[str], bool]:
    """A file, a folder or a glob. A path such as `app/[id]/page.tsx` is first of all itself."""
    given = posixpath.normpath(written.replace("\\", "/")).strip("/")
    as_glob = glob_matcher(given)
    return lambda path: given in (".", "") or f"{path}/".startswith(f"{given}/") or as_glob(path)


def _gaps(reports: list[Report], readable: set[str]) -> Iterator[str]:
    axes_without: dict[str, list[str]] = {}
    for report in reports:
        if report.is_unfinished:
            yield f"{'part of ' if report.checked else ''}{report.axis} (not indexed yet)"
        elif report.skipped and not report.checked:
            yield f"{report.axis} ({report.skipped.most_common(1)[0][0]})"
        elif report.warnings:
            yield f"part of {report.axis} (see the note)"
        for files in by_language(path for path in readable if language_name(path) not in _LANGUAGES[report.axis]):
            axes_without.setdefault(files, []).append(report.axis)
    for files, axes in axes_without.items():
        yield f"{' and '.join(axes)} in {files}"


def _coverage(reports: list[Report], unchecked: list[str]) -> Literal["full", "partial", "none"]:
    if not any(report.checked for report in reports):
        return "none"
    return "partial" if unchecked else "full"


def one_for_each_name(alerts: Iterable[DriftAlert]) -> list[DriftAlert]:
    """The uses that one declaration would settle go together."""
    groups: dict[tuple[object, ...], list[DriftAlert]] = {}
    for alert in alerts:
        groups.setdefault((alert.axis, alert.name, alert.declared, alert.message), []).append(alert)
    return [replace(first, other_uses=tuple(one.used for one in others)) for first, *others in groups.values()]
