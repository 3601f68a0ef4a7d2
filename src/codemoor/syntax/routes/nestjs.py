"""NestJS controllers."""

from collections.abc import Iterator

from codemoor.syntax.definitions import Definition
from codemoor.syntax.routes.code import Call, Code
from codemoor.syntax.routes.route import Route, decorating, joined, known_methods


def routes(code: Code) -> Iterator[Route]:
    prefixes = {owner.node: _paths(code, call) or [""] for call, owner in _decorators(code, "Controller")}
    for call, handler in _decorators(code, "Get|Post|Put|Patch|Delete|Options|Head|All"):
        if handler.symbol.parent >= 0:
            controller = code.parsed.definitions[handler.symbol.parent]
            paths = [
                joined(prefix, path) for prefix in prefixes.get(controller.node, ()) for path in _paths(code, call)
            ]
            # Nest drops a slash at the end.
            yield decorating(handler, call.node, known_methods([call.name]), [path.rstrip("/") for path in paths])


def _decorators(code: Code, names: str) -> Iterator[tuple[Call, Definition]]:
    for call in code.calls(names):
        if call.node.parent and call.node.parent.type == "decorator" and (decorated := code.enclosing(call.node)):
            yield call, decorated


def _paths(code: Code, call: Call) -> list[str]:
    if not call.arguments:
        return [""]
    return code.strings(code.keywords(call.arguments[0]).get("path", call.arguments[0]))
