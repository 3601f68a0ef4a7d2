"""The `extends` and `implements` edges of a type, and of its methods."""

import itertools
from collections.abc import Callable, Iterable

from codemoor.codemap.graph.links import EdgeType, node_id
from codemoor.codemap.graph.resolver import Resolver
from codemoor.codemap.graph.values import UNKNOWN, Value, Values
from codemoor.syntax.links.records import (
    EXTENDS,
    IMPLEMENTS,
    METHODS,
    SHAPE,
    Expression,
    Facts,
    Name,
    interfaces_with,
    takes,
)

_RELATIONS: dict[str, EdgeType] = {EXTENDS: "extends", IMPLEMENTS: "implements"}
_CONSTRUCTORS = ("__init__", "__new__", "constructor")


class Inheritance:
    def __init__(
        self, resolver: Resolver, facts: Facts, add: Callable[[str, Iterable[str], EdgeType, bool], None]
    ) -> None:
        """`add(source, targets, type, is_certain)` takes the edges."""
        self._resolver = resolver
        self._facts = facts
        self._add = add

    def link(self, definition: Value) -> None:
        resolver = self._resolver
        is_extension = resolver.kind(definition) == "extension"
        sources = resolver.ids(resolver.extended(definition) if is_extension else (definition,))
        bases: list[Value] = []
        for written, relation in _RELATIONS.items():
            for base in resolver.entry(definition.path, definition.scope, written):
                values = resolver.types(definition.path, base)
                bases += [value for value in values if value.path]
                for source in sources:
                    targets = (target for target in resolver.ids(values) if target != source)
                    self._add(source, targets, relation, len(values) == 1)
        if self._facts.dialect != "go":
            self._overrides(definition, bases)
        elif resolver.kind(definition) == "class":
            self._satisfied_interfaces(definition)

    def _overrides(self, definition: Value, bases: list[Value]) -> None:
        resolver = self._resolver
        for name in self._facts.bindings.get(definition.scope, ()) if bases else ():
            own = self._functions(resolver.bound(definition.path, definition.scope, name)) if name[0] != "<" else ()
            if not own or name in _CONSTRUCTORS:
                continue
            for base in bases:
                holders = (one for one in (base, *resolver.ancestors(base)) if one.path and one != definition)
                if holder := next((one for one in holders if resolver.own_member(one, name)), None):
                    overridden = self._functions(resolver.own_member(holder, name))
                    type_: EdgeType = "implements" if resolver.kind(holder) == "interface" else "extends"
                    for source, targets in self._paired(own, overridden):
                        self._add(node_id(source.path, source.scope), resolver.ids(targets), type_, len(targets) == 1)

    def _functions(self, values: Values) -> Values:
        functions = (one for one in values if self._resolver.kind(one) in ("function", "property"))
        return tuple(one for one in functions if self._resolver.scope(one).is_symbol)

    def _paired(self, own: Values, inherited: Values) -> list[tuple[Value, Values]]:
        """Each method with those that it may override. In Java, an overload may share the name and override none."""
        if self._facts.dialect != "java":
            return [(one, inherited) for one in own]
        return [(one, tuple(other for other in inherited if self._takes_the_same(one, other))) for one in own]

    def _takes_the_same(self, method: Value, inherited: Value) -> bool:
        for position in itertools.count():
            own, declared = (self._resolver.bound(one.path, one.scope, takes(position)) for one in (method, inherited))
            # What is declared in the project may be the bound of a type parameter, which an override narrows.
            if own != declared and all(one.kind == "outside" for one in declared):
                return False
            if not own:
                break
        return True

    def _satisfied_interfaces(self, definition: Value) -> None:
        """A Go type implements each interface whose methods it has. Types are compared as written, hence `likely`."""
        resolver = self._resolver
        names = [name for holder in (definition, *resolver.ancestors(definition)) for name in self._methods(holder)]
        for interface in dict.fromkeys(one for name in names for one in resolver.shared(interfaces_with(name))):
            holders = (interface, *resolver.ancestors(interface))
            pairs = [
                (resolver.member(definition, name) or (UNKNOWN,), resolver.own_member(holder, name))
                for holder in holders
                for name in self._methods(holder)
            ]
            if all(self._shapes(own) == self._shapes(needed) for own, needed in pairs):
                self._add(node_id(definition.path, definition.scope), resolver.ids([interface]), "implements", False)
                for own, needed in pairs:
                    for source in resolver.ids(one for one in own if one not in needed):
                        self._add(source, resolver.ids(needed), "implements", False)

    def _methods(self, definition: Value) -> list[str]:
        holders = (definition, *self._resolver.extensions(definition)) if definition.path else ()
        listed = (one for holder in holders for one in self._resolver.entry(holder.path, holder.scope, METHODS))
        return [one.name for one in listed if isinstance(one, Name)]

    def _shapes(self, methods: Values) -> list[tuple[Expression, ...]]:
        return [self._resolver.entry(one.path, one.scope, SHAPE) for one in methods[:1]]
