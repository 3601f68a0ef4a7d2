"""Looks up facts for one file, and records what it read: no other edit can change that file's edges."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Protocol

from codemoor.code.graph.edges import OUTSIDE, UNKNOWN, Value, Values, node_id
from codemoor.syntax.languages.javascript.modules import ScriptModules
from codemoor.syntax.languages.python.modules import PythonModules
from codemoor.syntax.languages.rust.modules import RustModules
from codemoor.syntax.links import SHARED, WILDCARDS, Dialect, Expression, Facts, Scope
from codemoor.syntax.modules import Files, Layout, join, nearest

_GO_MODULE = re.compile(r'^[ \t]*+module\s+"?([^\s"]+)', re.MULTILINE)

Key = tuple[str, str]
"""An entry of some file's facts: a scope, and a name in it."""

_NO_SCOPE = Scope("block", None)


class GoPackages:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._folders: dict[str, list[str]] = {}
        for path in sorted(path for path in layout.memberships if path.endswith(".go")):
            self._folders.setdefault(posixpath.dirname(path), []).append(path)
        self._modules: dict[str, list[str]] = {}
        for manifest in layout.named("go.mod"):
            if module := _GO_MODULE.search(layout.read(manifest)):
                self._modules.setdefault(module[1], []).append(posixpath.dirname(manifest))

    def find(self, importer: str, written: str) -> Files:
        """`.` is the importer's own package."""
        if written == ".":
            beside = self._folders.get(posixpath.dirname(importer), ())
            package, in_test = self._layout.package_of(importer), importer.endswith("_test.go")
            own = (path for path in beside if self._layout.package_of(path) == package)
            return tuple(path for path in own if in_test or not path.endswith("_test.go"))
        module = max((name for name in self._modules if f"{written}/".startswith(f"{name}/")), key=len, default=None)
        if module is None:
            return None
        files = self._folders.get(join(nearest(importer, self._modules[module])[0], written[len(module) + 1 :]), ())
        return tuple(
            path for path in files if not path.endswith("_test.go") and self._layout.package_of(path) != "main"
        )


class JavaPackages:
    def __init__(self, layout: Layout) -> None:
        self._packages: dict[str, dict[str, list[str]]] = {}
        for path, membership in layout.memberships.items():
            if path.endswith(".java"):
                self._packages.setdefault(membership.package, {}).setdefault(posixpath.basename(path), []).append(path)
        self._layout = layout

    def find(self, importer: str, written: str) -> Files:
        """`.` is the importer's own package. Of two modules that hold the same class, the nearer one gives it."""
        classes = self._packages.get(self._layout.package_of(importer) if written == "." else written)
        if classes is None:
            return None
        chosen = (paths if len(paths) == 1 else nearest(importer, paths) for paths in classes.values())
        return tuple(sorted(path for paths in chosen for path in paths))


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


class World(NamedTuple):
    facts: Mapping[str, Facts]
    sharers: Mapping[str, list[str]]
    """The files that bind each name of the shared scope."""
    modules: ModuleFinder


def entry_key(path: str, scope: str, name: str) -> Key:
    """Without the path, so that a name that a file gains counts as read. But nearly every lookup reads wildcards."""
    return (path, scope) if name == WILDCARDS else (scope, name)


def scope_key(scope: str) -> Key:
    return scope, ""


class Lookups:
    def __init__(self, world: World, path: str) -> None:
        self.read: set[Key] = set()
        self.modules: dict[ModuleQuery, Files] = {}
        self._world = world
        self._path = path
        self._dialect = world.facts[path].dialect

    def entry(self, path: str, scope: str, name: str) -> tuple[Expression, ...]:
        if path != self._path:
            self.read.add(entry_key(path, scope, name))
        facts = self._world.facts.get(path)
        names = facts.bindings.get(scope) if facts else None
        return names.get(name, ()) if names else ()

    def sharers(self, name: str) -> list[str]:
        self.read.add((SHARED, name))
        return [path for path in self._world.sharers.get(name, ()) if self._world.facts[path].dialect == self._dialect]

    def module(self, importer: str, written: str) -> Value:
        query = ModuleQuery(self._dialect, importer, written)
        files = self.modules[query] = self._world.modules.find(query)
        return OUTSIDE if files is None else Value("module", files=files) if files else UNKNOWN

    def scope(self, value: Value) -> Scope:
        if not value.path:
            return _NO_SCOPE
        if value.path != self._path:
            self.read.add(scope_key(value.scope))
        return self._world.facts[value.path].scopes.get(value.scope, _NO_SCOPE)

    def kind(self, value: Value) -> str:
        """Of a definition, its scope's."""
        return self.scope(value).kind if value.kind == "definition" else value.kind

    def ids(self, values: Iterable[Value]) -> list[str]:
        """Of those that are symbols."""
        return [
            node_id(one.path, one.scope) for one in values if one.kind == "definition" and self.scope(one).is_symbol
        ]

    def without(self, values: Values, *kinds: str) -> Values:
        """A type, a module and a function may share a name. The use tells which is meant."""
        return values if len(values) < 2 else tuple(one for one in values if self.kind(one) not in kinds) or values
