"""Finds the drift that a change introduced, by running the checks on both of its sides."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.records import UNREAD
from codemoor.drift.check import Silences, check_axis, one_for_each_name
from codemoor.drift.records import DriftAlert
from codemoor.drift.requests import AXES
from codemoor.drift.survey import SUGGESTION, Survey
from codemoor.notes.change import Change
from codemoor.notes.context import Context
from codemoor.repo.files import ListedFile

_Facts = TypeVar("_Facts")


class NewDrift(NamedTuple):
    alerts: list[DriftAlert]
    unchecked: list[str]
    """The manifests, examples and schemas that the change made unreadable, and unfinished axes, in words."""


def new_drift(context: Context, change: Change, paths: set[str] | None = None) -> NewDrift:
    """With `paths`, only the alerts whose use or declaration is in those."""
    found = NewDrift([], [])
    if not change.files.paths:
        return found
    # Every use counts, since the change may have taken away the declaration of one that it did not touch.
    now = Survey(context.index, set(context.index.listing.files))
    for axis in AXES:
        report = check_axis(now, axis)
        alerts = report.sorted_alerts
        if paths is not None:
            alerts = [alert for alert in alerts if alert.used.path in paths or alert.declared.path in paths]
        if alerts:
            silences = Silences(now)
            alerts = [alert for alert in alerts if not silences.cover(alert)]
        new = _not_there_before(alerts, context, change) if alerts else []
        found.alerts.extend(one_for_each_name(new or ()))
        if report.is_unfinished or new is None:
            found.unchecked.append(f"drift in {axis} (not indexed yet)")
        edited = tuple(f"{path} " for path in change.files.after if paths is None or path in paths)
        found.unchecked.extend(one.partition(", so ")[0] for one in report.broken_files if one.startswith(edited))
    return found


def _not_there_before(alerts: list[DriftAlert], context: Context, change: Change) -> list[DriftAlert] | None:
    """An alert is old if the same thing was missing from the same declaration, or for a use in the same file.

    So lines may shift, and either the use or the declaration may move to another file. None when the time ran out.
    """
    survey = _EarlierSurvey(context.judge.versions, change, {alert.used.path for alert in alerts} | change.files.paths)
    old, report = set(), check_axis(survey, alerts[0].axis)
    if report.is_unfinished:
        return None
    for alert in report.alerts:
        for path in (alert.used.path, alert.declared.path):
            old.add((_missing(alert), change.files.moved_to(path) or path))
    return [one for one in alerts if old.isdisjoint((_missing(one), place.path) for place in (one.used, one.declared))]


def _missing(alert: DriftAlert) -> tuple[str, str]:
    """Only a column needs its message, which names the table. A suggestion changes with the other names."""
    return alert.name, alert.message.partition(SUGGESTION)[0] if alert.axis == "schema" else ""


class _EarlierSurvey(Survey):
    """The project at the start of a change. Only the files that differ are read from git."""

    def __init__(self, versions: Versions, change: Change, selected: set[str]) -> None:
        before = change.files.before or {}
        self._changed = change.files.paths
        self._blobs = {path: blob for path, blob in before.items() if blob != UNREAD}
        self._texts = versions.history.texts(self._blobs.values())
        files = {path: file for path, file in versions.index.listing.files.items() if path not in self._changed}
        for path, blob in before.items():
            files[path] = ListedFile(None, blob, None if blob in self._texts else "unreadable")
        super().__init__(versions.index, selected, files)

    def text(self, path: str) -> str:
        return self._texts.get(self._blobs.get(path, ""), "") if path in self._changed else super().text(path)

    def facts(self, read: Callable[[str, str], _Facts], paths: Iterable[str]) -> dict[str, _Facts]:
        readable = [path for path in paths if path in self.paths]
        earlier = {path: self._blobs[path] for path in readable if path in self._changed}
        found = super().facts(read, (path for path in readable if path not in earlier))
        found |= self.index.derived("Reading for drift", read).of_blobs(earlier, lambda _blobs: self._texts)
        return {path: found[path] for path in readable if path in found}
