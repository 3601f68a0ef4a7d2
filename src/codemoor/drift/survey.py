"""What a check may look at, and where it reports."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import TypeVar

from codemoor.code.index import CodeIndex
from codemoor.drift.records import Declaration, DriftAlert, Use
from codemoor.repo.files import ListedFile
from codemoor.syntax.languages import language_name
from codemoor.syntax.modules import FilePackage, Files, Layout, folders_above, join
from codemoor.syntax.semantics import ModuleFinder

SCRIPTS = ("javascript", "svelte", "tsx", "typescript", "vue")

_Facts = TypeVar("_Facts")

COMPUTED = "spread or computed write"
SUGGESTION = " Did you mean "


class Survey:
    """The project at one moment. Declarations may be anywhere in it; uses count only in the `selected` files."""

    def __init__(self, index: CodeIndex, selected: set[str], files: Mapping[str, ListedFile] | None = None) -> None:
        self.index = index
        self.files = index.listing.files if files is None else files
        self.paths = {path for path, file in self.files.items() if not file.skipped}
        """The files that can be read. Secret files are not among them."""
        self.selected = self.paths & selected

    def written_in(self, *languages: str) -> list[str]:
        return sorted(path for language in languages for path in self._by_language.get(language, ()))

    def text(self, path: str) -> str:
        return self.index.listing.read(path).text if path in self.paths else ""

    def facts(self, read: Callable[[str, str], _Facts], paths: Iterable[str]) -> dict[str, _Facts]:
        """`read(path, text)` for each file, cached by content. Of the path, it may use the suffix alone."""
        return self.index.derived("Reading for drift", read).get_many(paths)

    def module(self, importer: str, written: str) -> Files:
        """The project's files that an import in Python or a script names."""
        if self.index.deadline.is_interrupted():  # The checks come by here often.
            raise self.index.deadline.missed(0)
        return self._finder.find(importer, written)

    def package_of(self, path: str, *manifests: str) -> str:
        """The nearest folder above it that holds one of these files, or else the root."""
        folders = (one for one in folders_above(path) for name in manifests if join(one, name) in self.paths)
        return next(folders, "")

    @cached_property
    def layout(self) -> Layout:
        packages = dict.fromkeys(self.written_in("python", *SCRIPTS), FilePackage("", ()))
        return Layout(self.index.checkout.root.name, self.paths, packages, self.text)

    @cached_property
    def _finder(self) -> ModuleFinder:
        return ModuleFinder(self.layout)

    @cached_property
    def _by_language(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path in self.paths:
            groups.setdefault(language_name(path), []).append(path)
        return groups


class Report:
    """One axis's verdicts. Each use gets exactly one: `declared`, `undeclared` or `skip`."""

    def __init__(self, axis: str) -> None:
        self.axis = axis
        self.warnings: list[str] = []
        self.broken_files: list[str] = []
        """Those of the warnings that are about a file which cannot be read."""
        self.alerts: list[DriftAlert] = []
        self.is_unfinished = False
        """A check had no time to read its files."""
        self.checked = 0
        self.skipped: Counter[str] = Counter()

    @property
    def sorted_alerts(self) -> list[DriftAlert]:
        return sorted(set(self.alerts), key=lambda alert: (alert.used.path, alert.used.line, alert.name))

    def warn(self, message: str) -> None:
        """For a check that did not run."""
        self.warnings.append(message)

    def broken_file(self, message: str) -> None:
        """For a manifest, an example or a schema that cannot be read."""
        self.broken_files.append(message)
        self.warn(message)

    def declared(self) -> None:
        self.checked += 1

    def undeclared(self, name: str, used: Use, declared: Declaration, message: str) -> None:
        """`message` is one sentence that names no path, such as "Table users has no column nick"."""
        self.checked += 1
        self.alerts.append(DriftAlert(self.axis, name, used, declared, message))

    def skip(self, reason: str, count: int = 1) -> None:
        """`reason` is one of a few fixed phrases, such as "spread or computed write"."""
        self.skipped[reason] += count


def unknown_column(table: str, name: str, known: Iterable[str]) -> str:
    return f"{table} has no column {name}.{suggestion(name, known)}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append, or nothing. Letter case and underscores are the commonest slips, so they count for none."""
    by_letters = {_letters(one): one for one in sorted(known)}
    close = get_close_matches(_letters(name), by_letters, 1, 0.8)
    return f"{SUGGESTION}{by_letters[close[0]]}?" if close else ""


def _letters(name: str) -> str:
    return name.lower().replace("_", "")
