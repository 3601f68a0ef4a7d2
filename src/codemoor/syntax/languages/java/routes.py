"""Spring MVC and WebFlux, by their annotations."""

from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages.java.scopes import JavaScopes
from codemoor.syntax.nodes import parts
from codemoor.syntax.routes import Route, RouteFile, RouteSyntax, decorating, joined, known_methods

SYNTAX = RouteSyntax(JavaScopes, lists=("element_value_array_initializer",), pairs=("element_value_pair",))


def spring_routes(code: RouteFile) -> Iterator[Route]:
    mappings = list(_annotations(code, "(?:Request|Get|Post|Put|Patch|Delete)Mapping"))
    shared = {owner.node: elements for _, owner, elements in mappings if owner.kind != "method"}
    # A Feign client has the same annotations, for the requests that it sends.
    clients = {owner.node for _, owner, _ in _annotations(code, "FeignClient")}
    for name, handler, elements in mappings:
        if handler.kind != "method" or handler.symbol.parent < 0:
            continue
        controller = code.parsed.definitions[handler.symbol.parent].node
        if controller not in clients:
            outer = shared.get(controller, {})
            verb = code.text(name).removesuffix("Mapping")
            methods = _methods(code, outer) + (_methods(code, elements) if verb == "Request" else [verb])
            paths = [joined(prefix, path) for prefix in _paths(code, outer) or [""] for path in _paths(code, elements)]
            yield decorating(handler, name, known_methods(methods), paths)


def _annotations(code: RouteFile, pattern: str) -> Iterator[tuple[Node, Definition, dict[str, Node]]]:
    """Each one's name, what it annotates, and its elements."""
    for name in code.names(pattern):
        if name.parent and name.parent.type.endswith("annotation") and (annotated := code.enclosing(name)):
            listed = name.parent.child_by_field_name("arguments")
            if listed and (written := parts(listed)):
                yield name, annotated, code.keywords(listed) or {"value": written[0]}
            else:
                yield name, annotated, {}


def _methods(code: RouteFile, elements: dict[str, Node]) -> list[str]:
    return [code.text(item) for item in code.items(elements["method"])] if "method" in elements else []


def _paths(code: RouteFile, elements: dict[str, Node]) -> list[str]:
    written = elements.get("value") or elements.get("path")
    return code.strings(written) if written else [""]
