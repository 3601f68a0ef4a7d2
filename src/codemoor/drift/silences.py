"""The findings that a `.codemoor.toml` says to leave alone: `AXIS:NAME`, or `AXIS:NAME:PATH` for some files."""

import posixpath
from collections.abc import Callable
from typing import NamedTuple

from codemoor.drift.records import AXES, DriftAlert
from codemoor.drift.survey import Survey
from codemoor.repo.globs import glob_matcher
from codemoor.repo.ignores import PROJECT_SETTINGS, project_settings
from codemoor.text import shorten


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
