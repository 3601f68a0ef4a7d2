"""What the module finders know of the project: its paths, its manifests, and the package that each file declares."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from codemoor.core.toml_text import parse_toml

Files = tuple[str, ...] | None
"""The files of a module. None when it lies outside the project; empty when it should be inside, and is not found."""

_MANIFEST = re.compile(r"(?:\.json|(?:^|/)(?:Cargo\.toml|go\.mod))$")
_STRING = r'("(?:\\.|[^"\\\n])*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


class FilePackage(NamedTuple):
    name: str
    submodules: tuple[str, ...]
    """The modules that the file declares as its children."""


class Layout(NamedTuple):
    root_name: str
    paths: Collection[str]
    packages: Mapping[str, FilePackage]
    """For each file whose imports are read."""
    read: Callable[[str], str]

    def package_of(self, path: str) -> str:
        return self.packages[path].name if path in self.packages else ""

    def named(self, name: str) -> list[str]:
        return sorted(path for path in self.paths if path.endswith(name) and posixpath.basename(path) == name)

    def settings(self, path: str) -> dict[str, Any]:
        """A TOML file, or JSON with comments and trailing commas. Empty when it cannot be read."""
        text = self.read(path) if path in self.paths and is_manifest(path) else ""
        with suppress(ValueError, RecursionError):
            if path.endswith(".toml"):
                return parse_toml(text)
            return table(lenient_json(text))
        return {}


def lenient_json(text: str) -> object:
    """With comments and trailing commas. Raises ValueError or RecursionError."""
    return json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.search(path))


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def join(folder: str, *paths: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, *paths))
    return "" if joined == "." else joined


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, the root last."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def nearest(importer: str, candidates: Collection[str]) -> list[str]:
    """The candidates that share the most folders with the importer."""
    for folder in folders_above(importer):
        if found := [path for path in candidates if not folder or f"{path}/".startswith(f"{folder}/")]:
            return sorted(found)
    return []
