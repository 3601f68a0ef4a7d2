"""The routes of gin."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.languages.go.scopes import GoScopes
from codemoor.syntax.routes import METHODS, Route, RouteFile, RouteSyntax, joined, known_methods, registering

SYNTAX = RouteSyntax(
    GoScopes,
    calls=("call_expression",),
    members=("selector_expression",),
    lists=("composite_literal",),
    functions=("func_literal",),
)
_ROUTER = re.compile(r"\bgin\.(?:Default|New|Engine|RouterGroup|IRoute)")


def gin_routes(code: RouteFile) -> Iterator[Route]:
    for call in code.calls("|".join((*METHODS, "Any", "Handle", "Match"))):
        methods, arguments = [call.name], call.arguments
        if call.name in ("Handle", "Match") and arguments:
            methods, arguments = [code.text(item) for item in code.items(arguments[0])], arguments[1:]
        if call.receiver is None or len(arguments) < 2 or (path := code.string(arguments[0])) is None:
            continue
        prefix = _prefix(code, call.receiver)
        # Loggers have an `Any("key", value)` too.
        if prefix is not None or path.startswith("/"):
            yield registering(code, call, arguments[-1], known_methods(methods), [joined(prefix or "", path)])


def _prefix(code: RouteFile, router: Node) -> str | None:
    """None when nothing shows that this is a router."""
    prefix, seen = None, set()
    while (call := code.call(code.value(router))) and call.receiver and call.node not in seen:
        seen.add(call.node)
        if call.name == "Group":
            prefix = joined(code.string(call.argument(0, "path")) or "", prefix or "")
        elif call.name not in (*METHODS, "Any", "Use"):
            break
        router = call.receiver
    is_router = _ROUTER.match(code.text(code.value(router))) or _ROUTER.search(code.declared_type(router))
    return (prefix or "") if is_router else prefix
