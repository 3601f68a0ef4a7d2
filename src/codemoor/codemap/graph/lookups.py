"""Looks up facts for one file, and records what it read: no other edit can change that file's edges."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from codemoor.codemap.graph.links import node_id
from codemoor.codemap.graph.modules.finder import ModuleFinder, ModuleQuery
from codemoor.codemap.graph.modules.layout import Files
from codemoor.codemap.graph.values import OUTSIDE, UNKNOWN, Value, Values
from codemoor.syntax.links.records import (
    SHARED,
    WILDCARDS,
    Expression,
    Facts,
    Scope,
)

Key = tuple[str, str]
"""An entry of some file's facts: a scope, and a name in it."""

_NO_SCOPE = Scope("block", None)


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
