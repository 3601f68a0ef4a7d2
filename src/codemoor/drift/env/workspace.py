"""Which of a repository's packages run in one process, since one depends on the other."""

import posixpath
import re

from codemoor.codemap.graph.modules.layout import strings
from codemoor.codemap.graph.modules.script import split_package
from codemoor.drift.dependencies.script_manifests import read_package
from codemoor.drift.survey import Survey

_WORD = re.compile(r"[\w./-]+")
_NAMES = {
    "pyproject.toml": re.compile(r"""^name\s*=\s*["']([^"'\n]+)""", re.MULTILINE),
    "Cargo.toml": re.compile(r"""^name\s*=\s*["']([^"'\n]+)""", re.MULTILINE),
    "go.mod": re.compile(r"^module\s+(\S+)", re.MULTILINE),
}


def dependencies(survey: Survey) -> dict[str, set[str]]:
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
