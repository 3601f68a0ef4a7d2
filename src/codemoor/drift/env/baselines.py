"""Which examples and schemas serve each file."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from codemoor.codemap.graph.modules.layout import folders_above
from codemoor.drift.env.examples import example_names, is_example
from codemoor.drift.env.pydantic_settings import settings_classes, settings_listings
from codemoor.drift.env.records import Facts, Listing
from codemoor.drift.env.workspace import dependencies
from codemoor.drift.survey import SCRIPTS, Report, Survey
from codemoor.syntax.file_kinds import language_name

_MANIFESTS = ("package.json", "deno.json", "pyproject.toml", "setup.py", "requirements.txt", "go.mod", "Cargo.toml")
_SIDE_CODE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|e2e|fixtures|examples?|docs?|docs_src)/|(?:^|/)test_|[._](?:test|spec)\."
)


class Placed(NamedTuple):
    path: str
    listing: Listing
    languages: tuple[str, ...] = ()
    """A schema is no baseline for code in another language."""

    def is_meant_for(self, path: str) -> bool:
        return not self.languages or language_name(path) in self.languages


def _lent(placed: Placed) -> Placed:
    return placed._replace(listing=replace(placed.listing, is_baseline=False))


class Baselines:
    def __init__(self, survey: Survey, report: Report, facts: Mapping[str, Facts]) -> None:
        self._survey = survey
        self._by_folder: dict[str, list[Placed]] = {}
        self._add_examples(report)
        for path, found in facts.items():
            for listing in found.listings:
                self._add_schema(Placed(path, listing, SCRIPTS))
        if any(found.has_settings_class for found in facts.values()):
            for path, listing in settings_listings(survey.facts(settings_classes, survey.written_in("python"))):
                self._add_schema(Placed(path, listing, ("python",)))

    def above(self, path: str) -> list[Placed]:
        """Nearest first, and in one folder the examples before the schemas."""

        def distance(placed: Placed) -> tuple[bool, int, int]:
            shared = len(posixpath.commonpath((placed.path, path)))
            return bool(placed.languages), -shared, placed.path.count("/")

        folders = folders_above(path)
        own = [placed for folder in folders for placed in sorted(self._by_folder.get(folder, ()), key=distance)]
        return own + self._shared.get(self._survey.package_of(path, *_MANIFESTS), [])

    @cached_property
    def _shared(self) -> dict[str, list[Placed]]:
        """A library runs in the process of the application that depends on it, so what one lists the other has."""
        shared: dict[str, list[Placed]] = {}
        for application, libraries in dependencies(self._survey).items():
            # What the root lists serves every package already.
            for library in libraries if application else ():
                shared.setdefault(library, []).extend(map(_lent, self._by_folder.get(application, ())))
            for library in libraries:
                shared.setdefault(application, []).extend(map(_lent, self._by_folder.get(library, ())))
        return shared

    def _add_examples(self, report: Report) -> None:
        files = self._survey.index.listing.files
        paths = sorted(filter(is_example, files), key=lambda path: (len(path), path))
        parsed = self._survey.facts(example_names, paths)
        for path in paths:
            listing = parsed.get(path) or files[path].skipped or "unreadable"
            if isinstance(listing, str):
                report.warn(f"{path} cannot be read ({listing}), so the env check skips what it would list.")
                listing = Listing(doubt="example file that does not parse")
            folder = posixpath.dirname(path)
            self._by_folder.setdefault(folder, []).append(Placed(path, listing))
            if folder not in self._code_folders:
                # One in a folder such as deploy/ can only be meant for the code around it.
                aside = _lent(Placed(path, listing))
                self._by_folder.setdefault(self._survey.package_of(path, *_MANIFESTS), []).append(aside)

    def _add_schema(self, placed: Placed) -> None:
        package = self._survey.package_of(placed.path, *_MANIFESTS)
        if _SIDE_CODE.search(placed.path.removeprefix(package)):
            package = posixpath.dirname(placed.path)
            placed = placed._replace(listing=replace(placed.listing, is_baseline=False, doubt=None))
        self._by_folder.setdefault(package, []).append(placed)

    @cached_property
    def _code_folders(self) -> set[str]:
        code = self._survey.written_in("python", "go", "rust", *SCRIPTS)
        return {folder for path in code for folder in folders_above(path)}
