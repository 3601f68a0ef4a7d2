"""Express. HTTP clients have methods of the same names, so a route needs a router before it and a handler in it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.routes.code import Call, Code
from codemoor.syntax.routes.handlers import registering
from codemoor.syntax.routes.mounts import Mounts
from codemoor.syntax.routes.route import Route, joined, known_methods, pattern_path

_VERBS = ("get", "post", "put", "patch", "delete", "options", "head", "all")
_MADE = re.compile(r"""(?:new )?(?:express|require\(["']express["']\)|(?:[\w.()"']+\.)?\w*Router)\(""")
_TYPE = re.compile(r"\b(?:Express|Application|I?Router)\b")
_USUAL_NAME = re.compile(r"(?:\b|_)(?:app|router|routes?|server)$|(?:App|Router|Routes?)$")
_CLIENT = re.compile(r"axios|supertest|request|agent|client|nock|\bky\b|\bgot\b", re.IGNORECASE)
_DATA = ("object", "string", "template_string", "number", "true", "false", "null", "undefined")
_ERROR_HANDLER = re.compile(r"[\w.]*(?:error_?handler|handle_?errors?)", re.IGNORECASE)


def routes(code: Code) -> Iterator[Route]:
    mounts = Mounts(code)
    for call in code.calls("use"):
        for argument in call.arguments:
            mounts.add(argument, call)
    for call in code.calls("|".join(_VERBS)):
        router, shared = _chain(code, call)
        if not (
            router and _is_router(code, router) and (handler := _handler(code, call.arguments[0 if shared else 1 :]))
        ):
            continue
        prefix = ""
        for _, mount in mounts.upwards(router):
            prefix = joined(next(iter(_paths(code, mount)), "") if mount else "", prefix)
        paths = [(path == "/" and prefix) or joined(prefix, path) for path in _paths(code, shared or call)]
        yield registering(code, call, handler, known_methods([call.name]), paths)


def _chain(code: Code, call: Call) -> tuple[Node | None, Call | None]:
    """What a chain of registrations starts from, and the `route(path)` in it."""
    receiver = call.receiver
    while (earlier := code.call(receiver)) and earlier.name in (*_VERBS, "use", "route"):
        if earlier.name == "route":
            return earlier.receiver, earlier
        receiver = earlier.receiver
    return receiver, None


def _handler(code: Code, arguments: list[Node]) -> Node | None:
    """Middleware comes before it, and only an error handler after it."""
    functions = [item for argument in arguments for item in code.items(argument)]
    if not functions or code.value(functions[-1]).type in _DATA:
        return None
    *earlier, last = functions
    return earlier[-1] if earlier and _ERROR_HANDLER.fullmatch(code.text(last)) else last


def _is_router(code: Code, node: Node) -> bool:
    value, binding = code.value(node), code.binding(node)
    if _MADE.match(code.text(value)) or (binding and _TYPE.search(binding.type)):
        return True
    is_client = code.call(value) is not None and _CLIENT.search(code.text(value).partition("(")[0])
    return bool(_USUAL_NAME.search(code.text(node))) and not is_client


def _paths(code: Code, call: Call) -> list[str]:
    written = call.argument(0, "path")
    if written and written.type == "regex":
        return [pattern_path(code.text(written.named_children[0]))]
    return [path for path in code.strings(written) if path.startswith(("/", "*"))]
