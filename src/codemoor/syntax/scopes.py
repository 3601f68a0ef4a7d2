"""The scopes of one file and the names that they bind. The graph, routes and drift all look names up here.

Each language subclasses `Scopes` in `languages/NAME/scopes.py`, with a visitor for each node that opens a scope or
binds a name. A scope is a range of bytes, so any node can be looked up afterwards.
"""

import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.links import ScopeKind
from codemoor.syntax.nodes import unwrapped

BindingKind = Literal["alias", "class", "function", "import", "item", "parameter", "type", "unknown", "variable"]
"""An item is what a loop takes from its value, and an alias what `with`, `except` or `catch` makes of it.
Unknown is a change that leaves no value to read, such as `+=` or `del`."""

Keys = tuple[str | int | None, ...]

_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass(eq=False, slots=True)
class Binding:
    """One place where a name gets a value."""

    node: Node
    """The name as it is written there."""
    kind: BindingKind
    site: Node
    """The declaration, assignment, parameter or import."""
    value: Node | None = None
    keys: Keys = ()
    """The way from the value or the module to what the name holds: `{a: [, name]}` has ("a", 1). None is any step."""
    type: Node | None = None
    module: str = ""
    """Of an import, as it is written."""


@dataclass(eq=False, slots=True)
class Scope:
    kind: ScopeKind
    node: Node
    parent: "Scope | None"
    start: int
    end: int
    name: Node | None = None
    """Of the function or class."""
    bindings: dict[str, list[Binding]] = field(default_factory=dict)


def visits(*node_types: str) -> Callable[[_Method], _Method]:
    """Marks the method of a `Visitor` that reads these nodes."""

    def mark(method: _Method) -> _Method:
        vars(method)["node_types"] = node_types
        return method

    return mark


class Visitor:
    visitors: ClassVar[dict[str, Callable[..., Any]]]

    def __init_subclass__(cls) -> None:
        methods = [method for base in reversed(cls.__mro__) for method in vars(base).values()]
        cls.visitors = {kind: method for method in methods for kind in getattr(method, "node_types", ())}


class Scopes(Visitor):
    """Walks the tree once. A visitor takes a node and the scope around it, and calls `open`, `bind` or `assign`."""

    name_types: ClassVar[tuple[str, ...]] = ("identifier",)
    call_types: ClassVar[tuple[str, ...]] = ("call_expression",)
    member_fields: ClassVar[Mapping[str, tuple[str, str]]] = {}
    """For each type of node like `a.b`, the fields that hold `a` and `b`."""

    def __init__(self, root: Node) -> None:
        self.module = Scope("module", root, None, 0, sys.maxsize)
        self.all = [self.module]
        """In the order of the source."""
        self._starts = [0]
        self._opened: dict[int, Scope] = {}
        self._assigned: list[tuple[Scope, Binding]] = []
        self._nodes: list[Node] = []
        self._positions: defaultdict[str, list[int]] = defaultdict(list)
        self._walk(root)
        for scope, binding in self._assigned:
            if declaring := self.declaring(text_of(binding.node), scope):
                self.bind(declaring, binding)

    def _walk(self, root: Node) -> None:
        # Every node of every file passes through this loop, hence the local names.
        visitors, nodes, positions = self.visitors, self._nodes, self._positions
        waiting = [root]
        while waiting:
            node = waiting.pop()
            if not (child_count := node.child_count):
                continue
            if node.descendant_count > child_count + 1:  # Otherwise its children are single tokens.
                waiting += reversed(node.named_children)
            kind = node.type
            positions[kind].append(len(nodes))
            nodes.append(node)
            if kind in visitors:
                visitors[kind](self, node, self.around(node))

    def open(
        self, kind: ScopeKind, node: Node, parent: Scope, name: Node | None = None, span: tuple[int, int] | None = None
    ) -> Scope:
        """The scope covers the node, or else `span`. What is visible from here on has (node.end_byte, parent.end)."""
        start, end = span or node.byte_range
        scope = Scope(kind, node, parent, start, end, name)
        position = bisect_right(self._starts, start)
        self._starts.insert(position, start)
        self.all.insert(position, scope)
        self._opened.setdefault(node.id, scope)
        return scope

    def bind(self, scope: Scope, binding: Binding, name: str = "") -> None:
        """`name` is for one that is not written out, such as `this`."""
        scope.bindings.setdefault(name or text_of(binding.node), []).append(binding)

    def assign(self, scope: Scope, binding: Binding) -> None:
        """Binds after the walk, in whichever scope turns out to declare the name."""
        self._assigned.append((scope, binding))

    def nodes(self, *node_types: str) -> list[Node]:
        """The file's nodes of these types, in the order of the source. Single tokens are not among them."""
        positions = sorted(position for kind in set(node_types) for position in self._positions.get(kind, ()))
        return [self._nodes[position] for position in positions]

    def opened_by(self, node: Node) -> Scope | None:
        """The first scope that the node opened."""
        return self._opened.get(node.id)

    def around(self, node: Node) -> Scope:
        """The innermost scope that holds the node, other than its own."""
        scope, end = self.all[bisect_right(self._starts, node.start_byte) - 1], node.end_byte
        while scope.parent and (scope.end < end or scope.node == node):
            scope = scope.parent
        return scope

    def declaring(self, name: str, scope: Scope | None) -> Scope | None:
        """The scope whose bindings of the name are visible in the given one."""
        for _ in range(limits.SCOPE_DEPTH):
            if scope is None or name in scope.bindings:
                return scope
            scope = scope.parent
        return None

    def reaching(self, use: Node) -> list[Binding]:
        """The bindings that a use of a name may see. Empty for a name that the file does not bind."""
        if use.type not in self.name_types:
            return []
        name = text_of(use)
        scope = self.declaring(name, self.around(use))
        return scope.bindings[name] if scope else []

    def constant(self, use: Node) -> Binding | None:
        """The one binding that a use sees. None when it may see several that differ."""
        bindings = self.reaching(use)
        if not bindings:
            return None
        first = bindings[0]
        for other in bindings:
            is_same_import = first.module and (other.module, other.keys) == (first.module, first.keys)
            if other is not first and not is_same_import:
                return None
        return first

    def value(self, node: Node) -> Node:
        """The expression that a constant was given. Any other node is its own value."""
        for _ in range(limits.EXPRESSION_DEPTH):
            node = unwrapped(node)
            binding = self.constant(node)
            if not binding or binding.kind != "variable" or binding.keys or not binding.value:
                break
            node = binding.value
        return node

    def string(self, node: Node | None) -> str | None:
        """The text of a plain string, or of a constant that holds one."""
        return string_of(self.value(node)) if node else None

    def dotted(self, node: Node | None) -> str:
        """Such as "os.environ.get" or "environ.Env().bool", through every constant and import. Empty when unknown."""
        tail = ""
        for _ in range(limits.EXPRESSION_DEPTH):
            if node is None:
                break
            node = unwrapped(node)
            if node.type not in self.name_types:
                node, step = self.last_step(node)
                if node is None:
                    return step and step + tail
                tail = step + tail
                continue
            if not self.reaching(node):
                return text_of(node) + tail
            binding = self.constant(node)
            if not binding or binding.kind not in ("import", "variable") or None in binding.keys:
                break
            tail = "".join(f".{key}" for key in binding.keys) + tail
            if binding.kind == "import":
                return binding.module + tail
            node = binding.value
        return ""

    def last_step(self, node: Node) -> tuple[Node | None, str]:
        """Splits `a.b` into `a` and ".b", and `a(b)` into `a` and "()". Without a node, the text starts the path."""
        if fields := self.member_fields.get(node.type):
            owner, name = map(node.child_by_field_name, fields)
            return owner, f".{text_of(name)}" if owner else text_of(name)
        if node.type in self.call_types and (callee := node.child_by_field_name("function")):
            return callee, "()"
        return None, ""


_STRINGS = frozenset(
    {"string", "template_string", "interpreted_string_literal", "raw_string_literal", "string_literal"}
)
_QUOTES = frozenset({"string_start", "string_end"})
_PLAIN = frozenset(
    {"string_content", "string_fragment", "interpreted_string_literal_content", "raw_string_literal_content"}
)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def string_of(node: Node | None) -> str | None:
    """The value of a plain string literal. None for anything else, a string with holes or escapes included."""
    if not node or (node := unwrapped(node)).type not in _STRINGS:
        return None
    parts = [part for part in node.named_children if part.type not in _QUOTES]
    return "".join(map(text_of, parts)) if all(one.type in _PLAIN and not one.child_count for one in parts) else None
