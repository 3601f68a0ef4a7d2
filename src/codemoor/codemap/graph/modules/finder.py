"""One door to the module finders."""

import posixpath
from collections.abc import Callable
from typing import NamedTuple, Protocol

from codemoor.codemap.graph.modules.layout import Files, Layout
from codemoor.codemap.graph.modules.packages import GoPackages, JavaPackages
from codemoor.codemap.graph.modules.python import PythonModules
from codemoor.codemap.graph.modules.rust import RustModules
from codemoor.codemap.graph.modules.script import ScriptModules
from codemoor.syntax.links.records import Dialect


class ModuleQuery(NamedTuple):
    dialect: Dialect
    importer: str
    written: str


class _Finder(Protocol):
    def find(self, importer: str, written: str) -> Files: ...


_FINDERS: dict[Dialect, Callable[[Layout], _Finder]] = {
    "go": GoPackages,
    "java": JavaPackages,
    "python": PythonModules,
    "rust": RustModules,
    "script": ScriptModules,
}


class ModuleFinder:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._finders: dict[Dialect, _Finder] = {}
        self._found: dict[tuple[str, str, str], Files] = {}

    def find(self, query: ModuleQuery) -> Files:
        dialect, importer, written = query
        is_by_folder = dialect in ("python", "script")
        key = dialect, posixpath.dirname(importer) if is_by_folder else importer, written
        if key not in self._found:
            if dialect not in self._finders:
                self._finders[dialect] = _FINDERS[dialect](self._layout)
            self._found[key] = self._finders[dialect].find(importer, written) if written else None
        return self._found[key]
