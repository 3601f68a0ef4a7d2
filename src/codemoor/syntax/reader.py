"""The walk and the bookkeeping that the readers of all languages share."""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax import scopes
from codemoor.syntax.links import (
    FILE,
    RETURNS,
    VALUE,
    Call,
    Defined,
    Dialect,
    Expression,
    Facts,
    Import,
    Item,
    Member,
    Name,
    Scope,
    ScopeKind,
)
from codemoor.syntax.nodes import first, line_of, parts, text_of
from codemoor.syntax.symbols import ParsedFile

_Visitor = TypeVar("_Visitor", bound=Callable[..., "Place | None"])
_MOST_VALUES = 12


@dataclass(slots=True)
class Place:
    """Where a node is. Siblings share one, so a declaration can move those after it into a scope of its own."""

    scope: str
    block: str
    """Where what is visible in the whole block is bound."""
    function: str | None = None
    owner: str | None = None
    """The class around it."""


def visits(*node_types: str) -> Callable[[_Visitor], _Visitor]:
    """Marks the method that reads these nodes. It returns the place of their children, when that is another."""

    def mark(method: _Visitor) -> _Visitor:
        vars(method)["node_types"] = node_types
        return method

    return mark


class Reader:
    dialect: ClassVar[Dialect]
    has_overloads: ClassVar[bool] = False
    item_callbacks: ClassVar[frozenset[str]] = frozenset()
    """The methods of lists that pass each item to a function."""
    _visitors: ClassVar[dict[str, Callable[[Any, Node, Place], Place | None]]]

    def __init_subclass__(cls) -> None:
        methods = [method for base in reversed(cls.__mro__) for method in vars(base).values()]
        cls._visitors = {kind: method for method in methods for kind in getattr(method, "node_types", ())}

    def __init__(self, parsed: ParsedFile) -> None:
        self.facts = Facts(self.dialect, scopes={FILE: Scope("module", None)})
        self._parsed = parsed
        self._symbols = {one.name_node.start_byte: one.symbol.local_id for one in parsed.definitions}
        self._keys: dict[int, str] = {}
        self._unnamed = Counter[str]()
        self._variables: dict[tuple[str, str], str] = {}
        self._declared: set[tuple[str, str]] = set()
        self._reassigned: list[tuple[str, str, Expression]] = []
        self._calls: list[tuple[int, Call]] = []
        self._passed_items: dict[int, Expression] = {}
        self._depth = 0

    def read(self) -> Facts:
        waiting = [(self._parsed.root, Place(FILE, FILE))] if self._parsed.root else []
        visitors = self._visitors
        while waiting:
            node, place = waiting.pop()
            if visitor := visitors.get(node.type):
                place = visitor(self, node, place) or place
            waiting += [(child, place) for child in reversed(node.named_children) if child.child_count]
        for scope, name, value in self._reassigned:
            if (declaring := self.scope_binding(scope, name)) is not None:
                self.bind(declaring, name, value)
        self._assign_calls()
        return self.facts

    def value(self, node: Node | None, place: Place) -> Expression:
        return self._bounded(self._value, node, place)

    def typed(self, node: Node | None, place: Place) -> Expression:
        """A value of the type that the node writes."""
        return self._bounded(self._typed, node, place)

    def _value(self, node: Node, place: Place) -> Expression:
        raise NotImplementedError

    def _typed(self, node: Node, place: Place) -> Expression:
        raise NotImplementedError

    def _bounded(self, read: Callable[[Node, Place], Expression], node: Node | None, place: Place) -> Expression:
        if node is None or self._depth >= limits.EXPRESSION_DEPTH:
            return None
        self._depth += 1
        expression = read(node, place)
        self._depth -= 1
        return expression

    def text(self, node: Node | None) -> str:
        return sys.intern(text_of(node, self._parsed.source)) if node else ""

    def field_text(self, node: Node, field: str) -> str:
        return self.text(node.child_by_field_name(field))

    def symbol_named(self, name: Node | None) -> str | None:
        return self._symbols.get(name.start_byte) if name else None

    def key(self, node: Node, place: Place, name: Node | None = None) -> str:
        """The key of the node's scope, which an expression may need before the walk gets there."""
        if symbol := self.symbol_named(name):
            self._keys[node.id] = symbol
        if node.id not in self._keys:
            self._keys[node.id] = self._unnamed_key(place)
        return self._keys[node.id]

    def open(self, node: Node, place: Place, kind: ScopeKind, name: Node | None = None) -> Place:
        key = self.key(node, place, name)
        self.facts.scopes[key] = Scope(kind, place.scope, not key.startswith("~"))
        function = key if kind in ("function", "property") else place.function
        return Place(key, key, function, key if kind in ("class", "interface", "extension") else place.owner)

    def nested(self, place: Place, kind: ScopeKind = "block") -> Place:
        """A scope that has no node of its own."""
        key = self._unnamed_key(place)
        self.facts.scopes[key] = Scope(kind, place.scope)
        return Place(key, key, place.function, place.owner)

    def step(self, place: Place) -> Place:
        """Moves the later siblings into a new scope, and returns the place as it was."""
        before = replace(place)
        place.scope = self.nested(place).scope
        return before

    def _unnamed_key(self, place: Place) -> str:
        # Numbered within the symbol around them, so that an edit renumbers no other symbol's scopes.
        around = place.function or place.owner or FILE
        around = around.split("~")[1] if around.startswith("~") else around
        self._unnamed[around] += 1
        return f"~{around}~{self._unnamed[around]}"

    def bind(self, scope: str, name: str, value: Expression, declared: bool = False) -> None:
        """A declared type outweighs whatever is assigned."""
        if variable := self._variables.get((scope, name)):
            scope, name = variable, VALUE
        names = self.facts.bindings.setdefault(scope, {})
        if declared:
            self._declared.add((scope, name))
            names[name] = (value,)
        elif (scope, name) not in self._declared:
            self.add(scope, name, value if len(names.get(name, ())) < _MOST_VALUES else None)

    def add(self, scope: str, name: str, value: Expression) -> None:
        names = self.facts.bindings.setdefault(scope, {})
        if value not in (known := names.get(name, ())):
            names[name] = (*known, value)

    def bind_variable(self, scope: str, name: Node, value: Expression, declared: bool = False) -> None:
        symbol, written = self.symbol_named(name), self.text(name)
        if symbol and symbol not in self.facts.scopes:
            self.facts.scopes[symbol] = Scope("variable", scope, True)
            self.add(scope, written, Defined(symbol))
            self._variables[scope, written] = symbol
        self.bind(scope, written, value, declared)

    def reassign(self, place: Place, name: str, value: Expression) -> None:
        """Binds in whichever scope turns out to declare the name."""
        self._reassigned.append((place.scope, name, value))

    def scope_binding(self, scope: str | None, name: str) -> str | None:
        for _ in range(limits.SCOPE_DEPTH):
            if scope is None or name in self.facts.bindings.get(scope, ()):
                return scope
            scope = self.facts.scopes[scope].parent
        return None

    def note_return(self, value: Expression, place: Place) -> None:
        if place.function:
            self.bind(place.function, RETURNS, value)

    def note_import(self, imported: Expression, node: Node) -> None:
        self.facts.imports.append(Import(imported, line_of(node)))

    def note_call(self, callee: Expression, name: Node, place: Place, arguments: Node | None = None) -> None:
        """`name` is the last word of what is called."""
        written = self.text(name) if name.type.endswith("identifier") or name.type in ("super", "this") else ""
        values = tuple(self.value(one, place) for one in parts(arguments)) if self.has_overloads else ()
        self._calls.append((name.start_byte, Call(callee, written, line_of(name), place.scope, FILE, values)))
        if written in self.item_callbacks and isinstance(callee, Member) and (callback := first(arguments)):
            self._passed_items[callback.id] = Item(callee.owner)

    def passed_item(self, function: Node) -> Expression:
        """The first argument of a function that is given to a method like `map`."""
        return self._passed_items.get(function.id)

    def name(self, node: Node | None, place: Place) -> Name:
        return Name(place.scope, self.text(node))

    def _assign_calls(self) -> None:
        spans = [
            (one.parts[0].start_byte, one.parts[-1].end_byte, one.symbol.local_id) for one in self._parsed.definitions
        ]
        spans.sort(key=lambda span: (span[0], -span[1]), reverse=True)
        around: list[tuple[int, int, str]] = []
        for start, call in sorted(self._calls, key=lambda call: call[0]):
            while spans and spans[-1][0] <= start:
                around.append(spans.pop())
            while around and around[-1][1] <= start:
                around.pop()
            self.facts.calls.append(call._replace(caller=around[-1][2]) if around else call)


class ScopeReader(Reader):
    """Turns the scopes and bindings that a language's binder found into facts. Its visitors add what binds no name."""

    binder: ClassVar[type[scopes.Scopes]]

    def read(self) -> Facts:
        if self._parsed.root is None:
            return self.facts
        self.scopes = self.binder(self._parsed.root)
        self._places = {self.scopes.module: Place(FILE, FILE)}
        for scope in self.scopes.all[1:]:
            self._places[scope] = self._enter(scope, self._places[scope.parent or self.scopes.module])
        for node in self.scopes.nodes(*self._visitors):
            self._visitors[node.type](self, node, self.place_of(node))
        for scope, place in self._places.items():
            for name, bindings in scope.bindings.items():
                for binding in bindings:
                    self._binding(name, binding, place)
        self._assign_calls()
        return self.facts

    def _binding(self, name: str, binding: scopes.Binding, place: Place) -> None:
        """Binds one name at the place of the scope that declares it."""
        raise NotImplementedError

    def _enter(self, scope: scopes.Scope, outer: Place) -> Place:
        key = self.symbol_named(scope.name) or self._unnamed_key(outer)
        self.facts.scopes[key] = Scope(scope.kind, outer.scope, not key.startswith("~"))
        function = key if scope.kind in ("function", "property") else outer.function
        return Place(key, key, function, key if scope.kind in ("class", "interface", "extension") else outer.owner)

    def place_of(self, node: Node) -> Place:
        return self._places[self.scopes.around(node)]

    def inside(self, node: Node) -> Place:
        """The place in the scope that the node opened."""
        return self._places[self.scopes.opened_by(node) or self.scopes.around(node)]
