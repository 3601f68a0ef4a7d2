"""Modules that are imported like packages, and that the project builds, generates or puts on the search path."""

import posixpath
import re
from functools import cache, cached_property

from codemoor.drift.dependencies.common import words
from codemoor.drift.dependencies.distributions import member_of
from codemoor.drift.survey import Survey
from codemoor.syntax.modules import folders_above, join

_OWN_FOLDERS = words("src generated")
# Packages whose names most ignore files hold for another reason.
_OUTPUT_OF_TOOLS = words("config cypress debug playwright storybook temp tmp")
_SUBMODULE = re.compile(r"^\s*path\s*=\s*(\S+)", re.MULTILINE)
_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_MOCK = re.compile(r"(?:^|/)__mocks__/((?:@[^/]+/)?[^/]+)")
# By the ending of a file's path: where it names a module that scripts can import.
_SCRIPT_NAMES = {
    ".prisma": re.compile(r'output\s*=\s*"[^"\n]*node_modules/([^"\n]+)'),
    "Cargo.toml": re.compile(r'^name\s*=\s*"([^"\n]+)', re.MULTILINE),
    "deno.json": re.compile(r'"name"\s*:\s*"([^"\n]+)'),
}

_BUILD_FILES = words("pyproject.toml setup.py setup.cfg pytest.ini tox.ini conftest.py Makefile justfile")
_PYTHON_NAME = re.compile(
    r"""(?:module-name\s*=\s*|Extension\(\s*(?:name\s*=\s*)?|sys\.modules(?:\[|\.setdefault\())["'](\w+)"""
    r"|(?: -o|--output[\w-]*|--\w+_out|--package-name|packageName)[ =](?:[\w.-]*/)*(\w+)"
)
_PACKAGE_FOLDERS = re.compile(r"package[-_]dir\s*=\s*\{([^}]*)")
_SEARCH_PATH = re.compile(r"(?i:pythonpath)\s*[:?]?=.*|sys\.path\.(?:insert|append).*")


class MadeModules:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._left_out = cache(self._read_left_out)
        self._build_text = cache(lambda folder: "\n".join(survey.text(join(folder, name)) for name in _BUILD_FILES))

    def has_script(self, importer: str, written: str) -> bool:
        parts = _SUFFIX.sub("", written).split("/")
        starts = {"/".join(parts[:length]) for length in range(1, len(parts) + 1)}
        known = [_OWN_FOLDERS, self._script_names, *map(self._left_out, folders_above(importer))]
        return any(not starts.isdisjoint(names) for names in known)

    def has_python(self, importer: str, dotted: str) -> bool:
        top = dotted.partition(".")[0]
        text = "\n".join(map(self._build_text, folders_above(importer)))
        if any(top in names for names in _PYTHON_NAME.findall(text)):
            return True
        if any(top in re.findall(r"""(\w+)["']?\s*[:=]""", listed) for listed in _PACKAGE_FOLDERS.findall(text)):
            return True
        if member := member_of(dotted):
            return bool(self._folders_with(member.module))
        searched = " ".join(_SEARCH_PATH.findall(f"{text}\n{self._survey.text(importer)}"))
        return bool(searched) and not self._folders_with(top).isdisjoint(re.findall(r"[\w-]+", searched))

    def _folders_with(self, module: str) -> set[str]:
        """The names of the folders from which it can be imported."""
        inside = re.compile(rf"(?:^|/){module.replace('.', '/')}(?:/|\.pyi?$)")
        found = filter(None, map(inside.search, self._survey.written_in("python")))
        return {posixpath.basename(one.string[: one.start()]) for one in found}

    def _read_left_out(self, folder: str) -> set[str]:
        """What is not in git, under each name that an import could give it."""
        lines = self._survey.text(join(folder, ".gitignore")).splitlines()
        lines += _SUBMODULE.findall(self._survey.text(join(folder, ".gitmodules")))
        paths = [_SUFFIX.sub("", line.strip().strip("/*")).split("/") for line in lines]
        return {"/".join(parts[start:]) for parts in paths for start in range(len(parts))} - _OUTPUT_OF_TOOLS

    @cached_property
    def _script_names(self) -> set[str]:
        names: set[str] = set()
        for path in self._survey.paths:
            names.update(_SUFFIX.sub("", name) for name in _MOCK.findall(path))
            for ending in filter(path.endswith, _SCRIPT_NAMES):
                names.update(_SCRIPT_NAMES[ending].findall(self._survey.text(path)))
        return names
