"""Routes of FastAPI, Flask and Django."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from codemoor.syntax.languages.python.scopes import PythonScopes
from codemoor.syntax.nodes import ancestors
from codemoor.syntax.routes import (
    ANY,
    Invocation,
    Mounts,
    Route,
    RouteFile,
    RouteSyntax,
    decorating,
    joined,
    known_methods,
    pattern_path,
    registering,
)

SYNTAX = RouteSyntax(
    PythonScopes,
    calls=("call",),
    members=("attribute",),
    lists=("list", "tuple", "set"),
    pairs=("keyword_argument",),
    functions=("lambda",),
)

_MOCKS = ("mock", "mocker", "responses", "respx", "respx_mock", "pook")

_MOUNTED = re.compile(r"(?:\w+\.)*include\(|[(\[]|.*\.urls$")


def fastapi_routes(code: RouteFile) -> Iterator[Route]:
    yield from _decorated(code, "get|post|put|patch|delete|options|head|trace", lambda call: call.name)
    yield from _decorated(code, "api_route", lambda _call: "GET")
    yield from _registered(code, "add_api_route", lambda call: call.argument(1, "endpoint"))


def flask_routes(code: RouteFile) -> Iterator[Route]:
    yield from _decorated(code, "route", lambda _call: "GET")
    yield from _registered(code, "add_url_rule", lambda call: call.argument(2, "view_func"))


def django_routes(code: RouteFile) -> Iterator[Route]:
    patterns = [call for call in code.calls("path|re_path|url") if _is_pattern(code, call)]
    mounts = {included: call for call in patterns for included in _included(code, call)}
    for call in patterns:
        view = call.argument(1, "view")
        if view and not _MOUNTED.match(code.text(view)) and (path := _path(code, call)) is not None:
            yield registering(code, call, view, [ANY], [_included_prefix(code, call, mounts) + path])


def _decorated(code: RouteFile, names: str, default: Callable[[Invocation], str]) -> Iterator[Route]:
    mounts = _mounts(code)
    for call in code.calls(names):
        decorator = call.node.parent
        if decorator and decorator.type == "decorator" and (handler := code.enclosing(decorator)):
            methods = _methods(code, call, ANY if handler.kind == "class" else default(call))
            yield decorating(handler, decorator, methods, _paths(code, call, mounts))


def _registered(code: RouteFile, name: str, handler_of: Callable[[Invocation], Node | None]) -> Iterator[Route]:
    mounts = _mounts(code)
    for call in code.calls(name):
        if handler := handler_of(call):
            default = ANY if ".as_view(" in code.text(code.value(handler)) else "GET"
            yield registering(code, call, handler, _methods(code, call, default), _paths(code, call, mounts))


def _methods(code: RouteFile, call: Invocation, default: str) -> list[str]:
    listed = call.keywords.get("methods")
    return known_methods(map(code.text, code.items(listed)) if listed else [default])


def _paths(code: RouteFile, call: Invocation, mounts: Mounts) -> list[str]:
    path = code.string(call.argument(0, "path") or call.keywords.get("rule"))
    if call.receiver is None or code.text(call.receiver) in _MOCKS or path is None or path[:1] not in ("", "/"):
        return []
    for router, mount in mounts.upwards(call.receiver):
        made = code.call(code.value(router))
        own, given = _prefix(code, made), _prefix(code, mount)
        # Flask's prefix at registration replaces the blueprint's own; FastAPI's comes before the router's.
        path = joined(given if mount and "url_prefix" in mount.keywords else joined(given, own), path)
    return [path]


def _prefix(code: RouteFile, call: Invocation | None) -> str:
    if call is None:
        return ""
    keyword = call.keywords.get("url_prefix") or call.keywords.get("prefix")
    return code.string(call.argument(0, "path") if call.name == "mount" else keyword) or ""


def _mounts(code: RouteFile) -> Mounts:
    mounts = Mounts(code)
    for call in code.calls("register_blueprint|include_router|mount"):
        if router := call.argument(1, "app") if call.name == "mount" else call.argument(0, "router"):
            mounts.add(router, call)
    return mounts


def _is_pattern(code: RouteFile, call: Invocation) -> bool:
    return call.receiver is None or code.text(call.receiver).endswith("urls")


def _path(code: RouteFile, call: Invocation) -> str | None:
    written = call.argument(0, "route")
    if (translated := code.call(written)) and translated.name in ("_", "gettext_lazy"):
        written = translated.argument(0, "message")
    path = code.string(written)
    return path if path is None or call.name == "path" else pattern_path(path)


def _included(code: RouteFile, call: Invocation) -> list[Node]:
    """The lists behind `include(patterns)` or `include((patterns, "app"))`, with those that `+=` adds."""
    include = code.call(call.argument(1, "view"))
    if not include or include.name != "include" or not include.arguments:
        return []
    patterns = include.arguments[0]
    if code.value(patterns).type == "tuple":
        patterns = next(iter(code.items(patterns)), patterns)
    patterns = code.value(patterns)
    return [binding.value for binding in code.scopes.reaching(patterns) if binding.value] or [patterns]


def _included_prefix(code: RouteFile, call: Invocation, mounts: dict[Node, Invocation]) -> str:
    prefix, seen = "", set()
    while (patterns := next((one for one in ancestors(call.node) if one in mounts), None)) and patterns not in seen:
        seen.add(patterns)
        call = mounts[patterns]
        prefix = (_path(code, call) or "") + prefix
    return prefix
