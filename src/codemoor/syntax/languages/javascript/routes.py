"""Routes of Express, NestJS and Next.js."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.frameworks import routed_by_path
from codemoor.syntax.nodes import parts
from codemoor.syntax.routes import (
    METHODS,
    Call,
    Code,
    Mounts,
    Route,
    decorating,
    handler_name,
    joined,
    known_methods,
    pattern_path,
    registering,
)

_VERBS = ("get", "post", "put", "patch", "delete", "options", "head", "all")
_MADE = re.compile(r"""(?:new )?(?:express|require\(["']express["']\)|(?:[\w.()"']+\.)?\w*Router)\(""")
_TYPE = re.compile(r"\b(?:Express|Application|I?Router)\b")
_USUAL_NAME = re.compile(r"(?:\b|_)(?:app|router|routes?|server)$|(?:App|Router|Routes?)$")
_CLIENT = re.compile(r"axios|supertest|request|agent|client|nock|\bky\b|\bgot\b", re.IGNORECASE)
_DATA = ("object", "string", "template_string", "number", "true", "false", "null", "undefined")
_ERROR_HANDLER = re.compile(r"[\w.]*(?:error_?handler|handle_?errors?)", re.IGNORECASE)


def express_routes(code: Code) -> Iterator[Route]:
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


def nestjs_routes(code: Code) -> Iterator[Route]:
    prefixes = {owner.node: _decorator_paths(code, call) or [""] for call, owner in _decorators(code, "Controller")}
    for call, handler in _decorators(code, "Get|Post|Put|Patch|Delete|Options|Head|All"):
        if handler.symbol.parent >= 0:
            controller = code.parsed.definitions[handler.symbol.parent]
            paths = [
                joined(prefix, path)
                for prefix in prefixes.get(controller.node, ())
                for path in _decorator_paths(code, call)
            ]
            # Nest drops a slash at the end.
            yield decorating(handler, call.node, known_methods([call.name]), [path.rstrip("/") for path in paths])


def _decorators(code: Code, names: str) -> Iterator[tuple[Call, Definition]]:
    for call in code.calls(names):
        if call.node.parent and call.node.parent.type == "decorator" and (decorated := code.enclosing(call.node)):
            yield call, decorated


def _decorator_paths(code: Code, call: Call) -> list[str]:
    if not call.arguments:
        return [""]
    return code.strings(code.keywords(call.arguments[0]).get("path", call.arguments[0]))


def nextjs_routes(code: Code) -> Iterator[Route]:
    if not (place := routed_by_path(code.path)):
        return
    served = METHODS if place.exports_methods else ("default",)
    for statement in parts(code.root):
        if statement.type == "export_statement":
            for exported, handler in _exports(code, statement):
                if exported in served:
                    yield Route(known_methods([exported]), [place.address], handler, statement, [statement])


def _exports(code: Code, statement: Node) -> Iterator[tuple[str, str]]:
    """Each exported name, with the name of the code behind it."""
    declaration = statement.child_by_field_name("declaration")
    function = declaration.child_by_field_name("name") if declaration else None
    if any(child.type == "default" for child in statement.children):
        yield "default", handler_name(code, function or statement.child_by_field_name("value"))
    elif function:
        yield code.text(function), code.text(function)
    elif declaration:
        for declarator in parts(declaration):
            yield from _declared(code, declarator)
    else:
        for clause in (child for child in parts(statement) if child.type == "export_clause"):
            for specifier in parts(clause):
                local, _, alias = " ".join(code.text(specifier).split()).partition(" as ")
                yield alias or local, local


def _declared(code: Code, declarator: Node) -> Iterator[tuple[str, str]]:
    if target := declarator.child_by_field_name("name"):
        if target.type == "object_pattern":
            yield from ((code.text(member), "") for member in parts(target))
        else:
            yield code.text(target), handler_name(code, declarator.child_by_field_name("value")) or code.text(target)
