"""What a framework reports, and how that becomes a symbol."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tree_sitter import Node

from codemoor import limits
from codemoor.masking import mask
from codemoor.syntax.definitions import Definition
from codemoor.syntax.nodes import last_line, line_of
from codemoor.syntax.records import Symbol
from codemoor.syntax.routes import ROUTE
from codemoor.text import shorten

ANY = "ANY"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "HEAD", "TRACE", "CONNECT")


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
