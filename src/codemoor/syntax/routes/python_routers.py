"""What Flask and FastAPI share: routers with prefixes, and routes as decorators or as calls."""

from collections.abc import Callable, Iterator

from tree_sitter import Node

from codemoor.syntax.routes.code import Call, Code
from codemoor.syntax.routes.handlers import registering
from codemoor.syntax.routes.mounts import Mounts
from codemoor.syntax.routes.route import ANY, Route, decorating, joined, known_methods

_MOCKS = ("mock", "mocker", "responses", "respx", "respx_mock", "pook")


def decorated(code: Code, names: str, default: Callable[[Call], str]) -> Iterator[Route]:
    mounts = _mounts(code)
    for call in code.calls(names):
        decorator = call.node.parent
        if decorator and decorator.type == "decorator" and (handler := code.enclosing(decorator)):
            methods = _methods(code, call, ANY if handler.kind == "class" else default(call))
            yield decorating(handler, decorator, methods, _paths(code, call, mounts))


def registered(code: Code, name: str, handler_of: Callable[[Call], Node | None]) -> Iterator[Route]:
    mounts = _mounts(code)
    for call in code.calls(name):
        if handler := handler_of(call):
            default = ANY if ".as_view(" in code.text(code.value(handler)) else "GET"
            yield registering(code, call, handler, _methods(code, call, default), _paths(code, call, mounts))


def _methods(code: Code, call: Call, default: str) -> list[str]:
    listed = call.keywords.get("methods")
    return known_methods(map(code.text, code.items(listed)) if listed else [default])


def _paths(code: Code, call: Call, mounts: Mounts) -> list[str]:
    path = code.string(call.argument(0, "path") or call.keywords.get("rule"))
    if call.receiver is None or code.text(call.receiver) in _MOCKS or path is None or path[:1] not in ("", "/"):
        return []
    for router, mount in mounts.upwards(call.receiver):
        made = code.call(code.value(router))
        own, given = _prefix(code, made), _prefix(code, mount)
        # Flask's prefix at registration replaces the blueprint's own; FastAPI's comes before the router's.
        path = joined(given if mount and "url_prefix" in mount.keywords else joined(given, own), path)
    return [path]


def _prefix(code: Code, call: Call | None) -> str:
    if call is None:
        return ""
    keyword = call.keywords.get("url_prefix") or call.keywords.get("prefix")
    return code.string(call.argument(0, "path") if call.name == "mount" else keyword) or ""


def _mounts(code: Code) -> Mounts:
    mounts = Mounts(code)
    for call in code.calls("register_blueprint|include_router|mount"):
        if router := call.argument(1, "app") if call.name == "mount" else call.argument(0, "router"):
            mounts.add(router, call)
    return mounts
