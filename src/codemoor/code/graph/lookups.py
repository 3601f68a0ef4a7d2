"""Looks up facts for one file, and records what it read: no other edit can change that file's edges."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from codemoor.syntax.languages import declared, family_of
from codemoor.syntax.links import SHARED, WILDCARDS, Expression, Facts, ScopeFacts
from codemoor.syntax.modules import Files
from codemoor.syntax.records import node_id
from codemoor.syntax.semantics import ModuleFinder, semantics_of

ModuleKey = tuple[str, str]
"""The importer, and the module as it is written there."""
Key = tuple[str, str]
"""An entry of some file's facts: a scope, and a name in it."""

_MOST_VALUES = 8
_NO_SCOPE = ScopeFacts("block", None)


class Value(NamedTuple):
    """What an expression may stand for."""

    kind: Literal["unknown", "outside", "module", "definition", "instance", "super", "list", "map", "accessor"]
    """An accessor is a method of a list or a map, and `items` is what calling it gives."""
    path: str = ""
    scope: str = ""
    items: tuple["Value", ...] = ()
    files: tuple[str, ...] = ()
    """Of a module."""


Values = tuple[Value, ...]

UNKNOWN = Value("unknown")
OUTSIDE = Value("outside")
"""From the language or a library: known not to be the project's."""


def union(groups: Iterable[Values]) -> Values:
    values = tuple({value: None for group in groups for value in group})
    return values if len(values) <= _MOST_VALUES else (UNKNOWN,)


class ProjectFacts(NamedTuple):
    """All that linking may read of a project."""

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
    def __init__(self, project: ProjectFacts, path: str) -> None:
        self.read: set[Key] = set()
        self.modules: dict[ModuleKey, Files] = {}
        self._project = project
        self._path = path
        self._family = family_of(path)
        self.constructors = declared(self._family).constructors
        self.semantics = semantics_of(self._family)

    def entry(self, path: str, scope: str, name: str) -> tuple[Expression, ...]:
        if path != self._path:
            self.read.add(entry_key(path, scope, name))
        facts = self._project.facts.get(path)
        names = facts.bindings.get(scope) if facts else None
        return names.get(name, ()) if names else ()

    def sharers(self, name: str) -> list[str]:
        self.read.add((SHARED, name))
        return [path for path in self._project.sharers.get(name, ()) if family_of(path) == self._family]

    def module(self, importer: str, written: str) -> Value:
        files = self.modules[importer, written] = self._project.modules.find(importer, written)
        if files is None:
            return OUTSIDE
        return Value("module", files=files) if files else UNKNOWN

    def scope(self, value: Value) -> ScopeFacts:
        if not value.path:
            return _NO_SCOPE
        if value.path != self._path:
            self.read.add(scope_key(value.scope))
        return self._project.facts[value.path].scopes.get(value.scope, _NO_SCOPE)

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
