"""Django's URL patterns. A view decides on methods itself, so each is `ANY`."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.nodes import ancestors
from codemoor.syntax.routes.code import Call, Code
from codemoor.syntax.routes.handlers import registering
from codemoor.syntax.routes.route import ANY, Route, pattern_path

_MOUNTED = re.compile(r"(?:\w+\.)*include\(|[(\[]|.*\.urls$")


def routes(code: Code) -> Iterator[Route]:
    patterns = [call for call in code.calls("path|re_path|url") if _is_pattern(code, call)]
    mounts = {included: call for call in patterns if (included := _included(code, call))}
    for call in patterns:
        view = call.argument(1, "view")
        if view and not _MOUNTED.match(code.text(view)) and (path := _path(code, call)) is not None:
            yield registering(code, call, view, [ANY], [_prefix(code, call, mounts) + path])


def _is_pattern(code: Code, call: Call) -> bool:
    return call.receiver is None or code.text(call.receiver).endswith("urls")


def _path(code: Code, call: Call) -> str | None:
    written = call.argument(0, "route")
    if (translated := code.call(written)) and translated.name in ("_", "gettext_lazy"):
        written = translated.argument(0, "message")
    path = code.string(written)
    return path if path is None or call.name == "path" else pattern_path(path)


def _included(code: Code, call: Call) -> Node | None:
    """The list behind `include(patterns)` or `include((patterns, "app"))`."""
    include = code.call(call.argument(1, "view"))
    if not include or include.name != "include" or not include.arguments:
        return None
    value = code.value(include.arguments[0])
    return code.value(members[0]) if value.type == "tuple" and (members := code.items(value)) else value


def _prefix(code: Code, call: Call, mounts: dict[Node, Call]) -> str:
    prefix, seen = "", set()
    while (patterns := next((one for one in ancestors(call.node) if one in mounts), None)) and patterns not in seen:
        seen.add(patterns)
        call = mounts[patterns]
        prefix = (_path(code, call) or "") + prefix
    return prefix
