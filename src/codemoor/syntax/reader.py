"""Turns a file's scopes, bindings and calls into the facts of the graph. Each language subclasses `Reader`."""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax import scopes
from codemoor.syntax.links import (
    FILE,
    RETURNS,
    VALUE,
    Call,
    Defined,
    Expression,
    Facts,
    Import,
    Item,
    MemberOf,
    Name,
    ScopeFacts,
    ScopeKind,
)
from codemoor.syntax.nodes import first, last, line_of, parts, source_of
from codemoor.syntax.parsing import captures
from codemoor.syntax.symbols import ParsedFile

_MOST_VALUES = 12


@dataclass(slots=True)
class Place:
    """Where a node is, by the keys of the scopes around it."""

    scope: str
    function: str | None = None
    owner: str | None = None
    """The class around it."""


class Reader(scopes.Visitor):
    """The language's binder finds the names. A visitor takes a node and its place, and adds what binds no name."""

    binder: ClassVar[type[scopes.Scopes]]
    uses: ClassVar[str] = ""
    """The file of a query that captures each name and member as `@use`, and as `@skip` code that has no use in it."""
    has_overloads: ClassVar[bool] = False
    item_callbacks: ClassVar[frozenset[str]] = frozenset()
    """The methods of lists that pass each item to a function."""

    def __init__(self, parsed: ParsedFile) -> None:
        self.facts = Facts(scopes={FILE: ScopeFacts("module", None)})
        self._parsed = parsed
        self._symbols = {one.name_node.start_byte: one.symbol.local_id for one in parsed.definitions}
        self._unnamed = Counter[str]()
        self._variables: dict[tuple[str, str], str] = {}
        self._declared: set[tuple[str, str]] = set()
        self._calls: list[tuple[int, Call]] = []
        self._references: list[tuple[int, Call]] = []
        self._passed_items: dict[int, Expression] = {}
        self._depth = 0

    def read(self) -> Facts:
        if self._parsed.root is None:
            return self.facts
        self.scopes = self.binder(self._parsed.root)
        self._places = {self.scopes.module: Place(FILE)}
        for scope in self.scopes.all[1:]:
            self._places[scope] = self._enter(scope, self._places[scope.parent or self.scopes.module])
        for node in self.scopes.nodes(*self.visitors):
            self.visitors[node.type](self, node, self.place_of(node))
        for scope, place in self._places.items():
            for name, bindings in scope.bindings.items():
                for binding in bindings:
                    self._binding(name, binding, place)
        if self.uses:
            self._note_uses(captures(self._parsed.root, self._parsed.language, self.uses))
        self.facts.calls = self._with_callers(self._calls)
        self.facts.references = self._with_callers(self._references)
        return self.facts

    def _note_uses(self, captured: dict[str, list[Node]]) -> None:
        """Each use is a reference, but for what is declared there, called, or local."""
        taken = {*self._symbols, *(start for start, call in self._calls if isinstance(call.callee, Name | MemberOf))}
        for scope in self.scopes.all[1:]:
            taken.update(one.node.start_byte for bindings in scope.bindings.values() for one in bindings)
        skips = sorted((node.byte_range for node in captured.get("skip", ())), reverse=True)
        skipped_until, is_local = 0, cache(self.is_local)
        # A member comes before its last word, which is then no use of its own.
        for node in sorted(captured.get("use", ()), key=lambda node: (node.start_byte, -node.end_byte)):
            while skips and skips[-1][0] <= node.start_byte:
                skipped_until = max(skipped_until, skips.pop()[1])
            word = last(node) or node
            if node.start_byte < skipped_until or word.start_byte in taken:
                continue
            taken.add(word.start_byte)
            scope = self.scopes.around(node)
            place = self._places[scope]
            used = self.value(node, place)
            if not (isinstance(used, Name) and is_local(used.name, scope)):
                self.note_reference(used, word, place)

    def is_local(self, name: str, scope: scopes.Scope) -> bool:
        """True for a parameter or a variable of a function. What it holds was referenced where it was assigned."""
        declaring = self.scopes.declaring(name, scope)
        if not declaring or declaring.kind not in ("block", "function"):
            return False
        return not any(one.kind == "import" or self.symbol_named(one.node) for one in declaring.bindings[name])

    def _binding(self, name: str, binding: scopes.Binding, place: Place) -> None:
        """Binds one name at the place of the scope that declares it."""
        raise NotImplementedError

    def _enter(self, scope: scopes.Scope, outer: Place) -> Place:
        key = self.symbol_named(scope.name) or self._unnamed_key(outer)
        self.facts.scopes[key] = ScopeFacts(scope.kind, outer.scope, not key.startswith("~"))
        function = key if scope.kind in ("function", "property") else outer.function
        return Place(key, function, key if scope.kind in ("class", "interface", "extension") else outer.owner)

    def place_of(self, node: Node) -> Place:
        return self._places[self.scopes.around(node)]

    def inside(self, node: Node) -> Place:
        """The place in the scope that the node opened."""
        return self._places[self.scopes.opened_by(node) or self.scopes.around(node)]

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
        return sys.intern(source_of(node, self._parsed.source)) if node else ""

    def field_text(self, node: Node, field: str) -> str:
        return self.text(node.child_by_field_name(field))

    def symbol_named(self, name: Node | None) -> str | None:
        return self._symbols.get(name.start_byte) if name else None

    def nested(self, place: Place, kind: ScopeKind = "block") -> Place:
        """A scope that has no node of its own."""
        key = self._unnamed_key(place)
        self.facts.scopes[key] = ScopeFacts(kind, place.scope)
        return Place(key, place.function, place.owner)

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
        """Unlike `bind`, it keeps every value."""
        names = self.facts.bindings.setdefault(scope, {})
        if value not in (known := names.get(name, ())):
            names[name] = (*known, value)

    def bind_variable(self, scope: str, name: Node, value: Expression, declared: bool = False) -> None:
        """A variable that is a symbol gets a scope of its own, which holds its values."""
        symbol, written = self.symbol_named(name), self.text(name)
        if symbol and symbol not in self.facts.scopes:
            self.facts.scopes[symbol] = ScopeFacts("variable", scope, True)
            self.add(scope, written, Defined(symbol))
            self._variables[scope, written] = symbol
        self.bind(scope, written, value, declared)

    def scope_binding(self, scope: str | None, name: str) -> str | None:
        """The nearest scope that has bound the name so far."""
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
        if written in self.item_callbacks and isinstance(callee, MemberOf) and (callback := first(arguments)):
            self._passed_items[callback.id] = Item(callee.owner)

    def note_reference(self, used: Expression, name: Node, place: Place) -> None:
        """A use that is no call. `name` is its last word."""
        if used is not None:
            self._references.append((name.start_byte, Call(used, "", line_of(name), place.scope, FILE)))

    def passed_item(self, function: Node) -> Expression:
        """The first argument of a function that is given to a method like `map`."""
        return self._passed_items.get(function.id)

    def name(self, node: Node | None, place: Place) -> Name:
        return Name(place.scope, self.text(node))

    def _with_callers(self, calls: list[tuple[int, Call]]) -> list[Call]:
        """Gives each call the innermost symbol around it as its caller."""
        spans = [
            (one.parts[0].start_byte, one.parts[-1].end_byte, one.symbol.local_id) for one in self._parsed.definitions
        ]
        spans.sort(key=lambda span: (span[0], -span[1]), reverse=True)
        around: list[tuple[int, int, str]] = []
        found = []
        for start, call in sorted(calls, key=lambda call: call[0]):
            while spans and spans[-1][0] <= start:
                around.append(spans.pop())
            while around and around[-1][1] <= start:
                around.pop()
            found.append(call._replace(caller=around[-1][2]) if around else call)
        return found
