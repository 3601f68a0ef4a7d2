"""Which examples and schemas serve each file."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from codemoor.drift.dependencies.javascript_facts import read_package
from codemoor.drift.env.python import settings_classes, settings_listings
from codemoor.drift.env.records import EnvFacts, Listing
from codemoor.drift.survey import SCRIPTS, Report, Survey
from codemoor.repo.files import EXAMPLE_NAME
from codemoor.syntax.languages import language_name
from codemoor.syntax.languages.javascript.modules import split_package
from codemoor.syntax.modules import folders_above, strings

_ENV_NAME = re.compile(r"(?:^|[._-])(?:(?:dot)?env(?:rc)?|dev\.vars)(?:$|[._-])")
_NAME = r"(?:(?:export|set)[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*"
_ENTRY = re.compile(rf"{_NAME}(?:(?:\??=|:)[ \t]*(.*)|#.*)?")
_COMMENTED = re.compile(rf"(?:#|//|;)[#\s]*{_NAME}(?:[=:].*)?")
_MERGE_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")
_CLOSING = {quote: re.compile(rf"(?:\\.|[^\\{quote}])*+{quote}(.*)|.*{quote}()") for quote in "\"'`"}

_WORD = re.compile(r"[\w./-]+")
_NAMES = {
    "pyproject.toml": re.compile(r"""^name\s*=\s*["']([^"'\n]+)""", re.MULTILINE),
    "Cargo.toml": re.compile(r"""^name\s*=\s*["']([^"'\n]+)""", re.MULTILINE),
    "go.mod": re.compile(r"^module\s+(\S+)", re.MULTILINE),
}

_MANIFESTS = ("package.json", "deno.json", "pyproject.toml", "setup.py", "requirements.txt", "go.mod", "Cargo.toml")
_SIDE_CODE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|e2e|fixtures|examples?|docs?|docs_src)/|(?:^|/)test_|[._](?:test|spec)\."
)
_SETTINGS_OF_A_MODE = re.compile(r"(?:^|/)\.env\.(?:test|testing|e2e|ci|dev|development)$")
_TEST_CODE = re.compile(
    r"(?:^|/)(?:(?:tests?|__tests__|e2e|cypress)/|test_|conftest\.py$|(?:playwright|vitest|jest|cypress)[.-][^/]*$)"
    r"|[._](?:test|spec)\."
)


class Placed(NamedTuple):
    """A listing with the file that holds it."""

    path: str
    listing: Listing
    languages: tuple[str, ...] = ()
    """A schema is no baseline for code in another language."""
    is_for_tests: bool = False

    def is_meant_for(self, path: str) -> bool:
        if self.is_for_tests:
            return bool(_TEST_CODE.search(path))
        return not self.languages or language_name(path) in self.languages


def _lent(placed: Placed) -> Placed:
    """A copy that still declares its names, but is not expected to list them all."""
    return placed._replace(listing=replace(placed.listing, is_baseline=False))


class Baselines:
    """The examples and schemas of the project, by the folder whose code they serve."""

    def __init__(self, survey: Survey, report: Report, facts: Mapping[str, EnvFacts]) -> None:
        self._survey = survey
        self._by_folder: dict[str, list[Placed]] = {}
        self._add_examples(report)
        # A file such as `.env.test` may hold secrets, so it is never opened. It may set whatever the tests read.
        for path in filter(_SETTINGS_OF_A_MODE.search, survey.files):
            unread = Listing(is_baseline=False, doubt="may be set by an env file that is not opened")
            self._by_folder.setdefault(posixpath.dirname(path), []).append(Placed(path, unread, is_for_tests=True))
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
        for application, libraries in _dependencies(self._survey).items():
            # What the root lists serves every package already.
            for library in libraries if application else ():
                shared.setdefault(library, []).extend(map(_lent, self._by_folder.get(application, ())))
            for library in libraries:
                shared.setdefault(application, []).extend(map(_lent, self._by_folder.get(library, ())))
        return shared

    def _add_examples(self, report: Report) -> None:
        files = self._survey.files
        paths = sorted(filter(is_example, files), key=lambda path: (len(path), path))
        parsed = self._survey.facts(example_names, paths)
        for path in paths:
            listing = parsed.get(path) or files[path].skipped or "unreadable"
            if isinstance(listing, str):
                report.broken_file(f"{path} cannot be read ({listing}), so the env check skips what it would list.")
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


def is_example(path: str) -> bool:
    name = path[path.rfind("/") + 1 :].lower()
    if "env" not in name and "vars" not in name:
        return False
    return bool(_ENV_NAME.search(name) and EXAMPLE_NAME.search(name)) and language_name(name) in ("text", "bash")


def example_names(_path: str, text: str) -> Listing | str:
    """What the file lists, or why it does not parse."""
    listing, quote, opened = Listing(), "", 0
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if _MERGE_MARKER.match(line):
            return f"line {number} is a merge marker"
        if quote:
            if closed := _CLOSING[quote].match(line):
                # Text after it shows that this quote opens another value.
                if (closed[1] or "").strip()[:1] not in ("", "#"):
                    break
                quote = ""
        elif commented := _COMMENTED.fullmatch(line):
            listing.names.add(commented[1])
        elif entry := _ENTRY.fullmatch(line):
            listing.names.add(entry[1])
            value = entry[2] or ""
            if value[:1] in _CLOSING and not _CLOSING[value[0]].match(value, 1):
                quote, opened = value[0], number
    return f"the quote on line {opened} is not closed" if quote else listing


def _dependencies(survey: Survey) -> dict[str, set[str]]:
    """For each package's folder, the folders of those that it depends on, directly or not."""
    folders: dict[tuple[str, str], str] = {}
    wanted: dict[str, set[tuple[str, str]]] = {}
    for kind in ("package.json", *_NAMES):
        for path in survey.layout.named(kind):
            name, listed = _read(survey, kind, path)
            folders[kind, name] = folder = posixpath.dirname(path)
            wanted.setdefault(folder, set()).update((kind, one) for one in listed)
    direct = {folder: {folders[one] for one in names & folders.keys()} for folder, names in wanted.items()}
    return {folder: _reached(folder, direct) for folder in direct}


def _read(survey: Survey, kind: str, path: str) -> tuple[str, set[str]]:
    if kind == "package.json":
        manifest = read_package(survey, path)
        # A shared tsconfig brings its declarations of the environment.
        bases = strings(survey.layout.settings(path.removesuffix(kind) + "tsconfig.json").get("extends"))
        used = {split_package(base)[0] for base in bases}
        return (manifest.name, manifest.packages | used) if manifest else ("", set())
    text = survey.text(path).lower().replace("_", "-")
    name = _NAMES[kind].search(text)
    return name[1] if name else "", {word.removesuffix(".workspace") for word in _WORD.findall(text)}


def _reached(start: str, direct: dict[str, set[str]]) -> set[str]:
    found = [start]
    for folder in found:
        found += direct[folder].difference(found)
    return set(found[1:])
