"""Python modules that are imported like packages, and that the project builds or puts on the search path."""

import posixpath
import re
from functools import cache

from codemoor.drift.dependencies.common import words
from codemoor.drift.dependencies.distributions import member_of
from codemoor.drift.survey import Survey
from codemoor.syntax.modules import folders_above, join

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
        self._build_text = cache(lambda folder: "\n".join(survey.text(join(folder, name)) for name in _BUILD_FILES))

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
