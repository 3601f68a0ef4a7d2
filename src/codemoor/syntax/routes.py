"""What the web frameworks share: reading calls and constants, and turning a route into a symbol."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from codemoor.core import limits
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.syntax.definitions import Definition
from codemoor.syntax.nodes import ancestors, last_line, line_of, parts, source_of, unwrapped
from codemoor.syntax.records import FUNCTION_KINDS, ROUTE, Symbol
from codemoor.syntax.scopes import Scopes
from codemoor.syntax.symbols import ParsedFile

ANY = "ANY"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "HEAD", "TRACE", "CONNECT")

_STEPS = 8

_DOTTED = re.compile(r"[^\W\d][\w$]*(?:\.[\w$#]+)*")
_WRAPPER = re.compile(r"(?i:async|catch|wrap)|^with[A-Z_]|^require_|_required|_exempt|_protect|cache_|_cache|_view\b")


class RouteSyntax(NamedTuple):
    """A language's binder, and its types of node. Each `languages/NAME/routes.py` has one, as `SYNTAX`."""

    binder: type[Scopes]
    calls: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    pairs: tuple[str, ...] = ()
    """A name with its value, such as a keyword argument."""
    functions: tuple[str, ...] = ()
    """Those that are written in place."""


class Route(NamedTuple):
    methods: Sequence[str]
    paths: Sequence[str]
    handler: str
    start: Node
    """Where the route is declared."""
    parts: list[Node]
    """The code that the route changes with. It ends where the route does."""


def decorating(handler: Definition, decorator: Node, methods: Sequence[str], paths: Sequence[str]) -> Route:
    return Route(methods, paths, ".".join((*handler.symbol.owners, handler.symbol.name)), decorator, handler.parts)


def joined(prefix: str, path: str) -> str:
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if prefix and path else prefix or path


def pattern_path(regex: str) -> str:
    return regex.removeprefix("^").removesuffix("$").removesuffix("\\Z").replace("\\/", "/")


def known_methods(written: Iterable[str]) -> list[str]:
    """Reads `"post"`, `RequestMethod.POST` and `http.MethodPost` alike. Anything else leaves the method open."""
    methods = [name.strip("\"'`").rpartition(".")[2].upper().removeprefix("METHOD") for name in written]
    return methods if methods and set(methods) <= set(METHODS) else [ANY]


def definitions_of(routes: Iterable[Route], root: Node) -> list[Definition]:
    named = [(name, route) for route in sorted(routes, key=lambda one: one.start.start_byte) for name in _names(route)]
    uses, seen = Counter(name for name, _ in named), Counter[str]()
    definitions = []
    for name, route in named:
        seen[name] += 1
        suffix = f"#{seen[name]}" if uses[name] > 1 else ""
        signature = f"{name} -> {route.handler}" if route.handler else name
        first, last = line_of(route.start), last_line(route.parts[-1])
        # No one node names a route. The root stands in, so that a fingerprint leaves out none of its tokens.
        definition = Definition(route.parts[-1], root, ROUTE, {}, route.parts)
        definition.symbol = Symbol(name, (), suffix, ROUTE, signature, first, last, first, -1, route.handler)
        definitions.append(definition)
    return definitions


def _names(route: Route) -> Iterable[str]:
    names = (f"{method} /{path.removeprefix('/')}" for path in route.paths for method in route.methods)
    return dict.fromkeys(shorten(mask(name), limits.NAME_CHARACTERS) for name in names)


class Invocation(NamedTuple):
    node: Node
    receiver: Node | None
    name: str
    arguments: list[Node]
    """The positional ones."""
    keywords: dict[str, Node]
    own_parts: list[Node]
    """The name and the arguments, without the calls before it in a chain."""

    def argument(self, position: int, keyword: str) -> Node | None:
        return self.arguments[position] if position < len(self.arguments) else self.keywords.get(keyword)


class RouteFile:
    """One file, as a framework's reader sees it."""

    def __init__(self, parsed: ParsedFile, root: Node, path: str, syntax: RouteSyntax) -> None:
        self.syntax = syntax
        self.parsed = parsed
        self.root = root
        self.path = path

    @cached_property
    def scopes(self) -> Scopes:
        return self.syntax.binder(self.root)

    def declared_type(self, use: Node) -> str:
        """The type that a variable is declared with, as it is written."""
        return next((self.text(one.type) for one in self.scopes.reaching(use) if one.type), "")

    def text(self, node: Node) -> str:
        return source_of(node, self.parsed.source)

    def names(self, pattern: str) -> Iterator[Node]:
        """The names that match. What merely looks like one, in a comment or a string, is no node of its own."""
        for match in re.finditer(rf"(?<![\w$])(?:{pattern})(?![\w$])".encode(), self.parsed.source):
            node = self.root.descendant_for_byte_range(*match.span())
            if node and node.byte_range == match.span() and node.type.endswith("identifier"):
                yield node

    def calls(self, pattern: str) -> Iterator[Invocation]:
        """The calls of the functions and methods whose name matches."""
        for name in self.names(rf"(?:{pattern})(?=\s*[(<])"):
            callee = name.parent if name.parent and name.parent.type in self.syntax.members else name
            if (call := self.call(callee.parent)) and call.own_parts[0] == name:
                yield call

    def call(self, node: Node | None) -> Invocation | None:
        node = node and unwrapped(node)
        if node is None or node.type not in self.syntax.calls:
            return None
        listed = node.child_by_field_name("arguments")
        if not listed:
            return None
        callee = parts(node)[0]
        receiver, name = (parts(callee)[0], parts(callee)[-1]) if callee.type in self.syntax.members else (None, callee)
        arguments = [child for child in parts(listed) if child.type not in self.syntax.pairs]
        return Invocation(node, receiver, self.text(name), arguments, self.keywords(listed), [name, listed])

    def keywords(self, node: Node) -> dict[str, Node]:
        """Keyword arguments, an object's properties, or an annotation's elements."""
        pairs = [parts(child) for child in parts(node) if child.type in self.syntax.pairs]
        return {self.text(pair[0]): pair[-1] for pair in pairs}

    def enclosing(self, node: Node) -> Definition | None:
        """The innermost definition around a node, decorators included."""
        start = node.start_byte
        definitions = reversed(self.parsed.definitions)
        return next((one for one in definitions if one.parts[0].start_byte <= start < one.parts[-1].end_byte), None)

    def value(self, node: Node) -> Node:
        """What a constant was given. Any other expression is its own value."""
        return self.scopes.value(node)

    def items(self, node: Node) -> list[Node]:
        """The members of a list. Anything else is a list of one."""
        value = self._literal(node)
        return parts(value.child_by_field_name("body") or value) if value.type in self.syntax.lists else [node]

    def strings(self, node: Node | None) -> list[str]:
        return [text for item in (self.items(node) if node else ()) if (text := self.string(item)) is not None]

    def string(self, node: Node | None, steps: int = _STEPS) -> str | None:
        """None unless the whole text is evident in this file."""
        if node is None or not steps:
            return None
        node = self._literal(node)
        kind, inside = node.type, parts(node)
        if kind in ("string_start", "string_end"):
            return ""
        if kind in ("string_fragment", "escape_sequence") or kind.endswith("_content"):
            return self.text(node)
        operator = node.child_by_field_name("operator")
        is_sum = operator is not None and operator.type == "+"
        if not (is_sum or "string" in kind or kind in ("interpolation", "template_substitution")):
            return None
        pieces = []
        for child in inside:
            if (piece := self.string(child, steps - 1)) is None:
                return None
            pieces.append(piece)
        return "".join(pieces)

    def _literal(self, node: Node) -> Node:
        """Like `value`, but not through an assigned member, which may hold something else before or without that."""
        use = node
        for _ in range(limits.EXPRESSION_DEPTH):
            binding = self.scopes.constant(unwrapped(use))
            if not binding or not binding.value:
                break
            target = binding.site.child_by_field_name("left")
            if target and target.type in self.syntax.members and not self._initialises(binding.site):
                return node
            use = binding.value
        return self.value(node)

    def _initialises(self, assignment: Node) -> bool:
        """True when a constructor always makes this assignment, to its own object."""
        body = next(one for one in ancestors(assignment) if one.type != "expression_statement")
        name = body.parent and body.parent.child_by_field_name("name")
        is_plain = assignment.child_by_field_name("operator") is None
        is_own = self.text(assignment).startswith(("self.", "this."))
        return is_plain and is_own and name is not None and self.text(name) in self.parsed.language.constructors


def registering(code: RouteFile, call: Invocation, handler: Node | None, methods: list[str], paths: list[str]) -> Route:
    return Route(methods, paths, handler_name(code, handler), call.own_parts[0], call.own_parts)


def handler_name(code: RouteFile, node: Node | None) -> str:
    """Looks through wrappers. Any other call makes the handler, so what it calls is the code that serves."""
    while call := code.call(node):
        first = call.arguments[0] if call.arguments else None
        if call.name in ("as_view", "bind"):
            node = call.receiver
        elif first and (_WRAPPER.search(call.name) or _is_function(code, first)):
            node = first
        else:
            node = call.node.named_children[0]
    if node is None or not _DOTTED.fullmatch(name := code.text(unwrapped(node))):
        return ""
    receiver, _, member = name.partition(".")
    if receiver in ("self", "this") and member:
        owners = (one.child_by_field_name("name") for one in ancestors(node) if one.type.startswith("class_de"))
        return f"{code.text(owner)}.{member}" if (owner := next(owners, None)) else name
    return name


def _is_function(code: RouteFile, node: Node) -> bool:
    written = code.text(node)
    defined = (one.symbol.name for one in code.parsed.definitions if one.kind in FUNCTION_KINDS)
    return node.type in code.syntax.functions or ".as_view(" in written or written in defined


class Mounts:
    """Which router is mounted on which."""

    def __init__(self, code: RouteFile) -> None:
        self._code = code
        self._calls: dict[Node | str, Invocation] = {}

    def add(self, router: Node, call: Invocation) -> None:
        """A router that is mounted twice keeps its first place."""
        self._calls.setdefault(self._identity(router), call)

    def upwards(self, router: Node) -> Iterator[tuple[Node, Invocation | None]]:
        """A router and those above it, each with the call that mounts it."""
        seen = set()
        while (identity := self._identity(router)) not in seen:
            seen.add(identity)
            call = self._calls.get(identity)
            yield router, call
            if call is None or call.receiver is None:
                return
            router = call.receiver

    def _identity(self, router: Node) -> Node | str:
        bindings = self._code.scopes.reaching(router)
        return bindings[0].node if bindings else self._code.text(router)
