"""Routes of Express, NestJS and Next.js."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages.javascript.scopes import ScriptScopes
from codemoor.syntax.routes import (
    METHODS,
    Invocation,
    Mounts,
    Route,
    RouteFile,
    RouteSyntax,
    decorating,
    handler_name,
    joined,
    known_methods,
    pattern_path,
    registering,
)
from codemoor.syntax.scopes import Binding, text_of

_VERBS = ("get", "post", "put", "patch", "delete", "options", "head", "all")
_MADE = re.compile(r"""(?:new )?(?:express|require\(["']express["']\)|(?:[\w.()"']+\.)?\w*Router)\(""")
_TYPE = re.compile(r"\b(?:Express|Application|I?Router)\b")
_USUAL_NAME = re.compile(r"(?:\b|_)(?:app|router|routes?|server)$|(?:App|Router|Routes?)$")
_CLIENT = re.compile(r"axios|supertest|request|agent|client|nock|\bky\b|\bgot\b", re.IGNORECASE)
_DATA = ("object", "string", "template_string", "number", "true", "false", "null", "undefined")
_ERROR_HANDLER = re.compile(r"[\w.]*(?:error_?handler|handle_?errors?)", re.IGNORECASE)

_SCRIPT = r"\.(?:[jt]sx?|mjs)"
# In a monorepo a package may be called `app` too.
_APP_ROUTER = re.compile(rf"(?:(?:.*/)?src/|(?:.*?/)??(?<!apps/)(?<!packages/))app/(?P<folders>(?:.*/)?)route{_SCRIPT}")
_PAGES_ROUTER = re.compile(rf"(?:.*?/)??pages(?P<address>/api(?:/.+?)??)(?:/index)?(?<!\.d){_SCRIPT}")


class _RouteScopes(ScriptScopes):
    """Routers and paths are often kept in properties, so an access such as `this.router` counts as a name here."""

    def reaching(self, use: Node) -> list[Binding]:
        if use.type != "member_expression":
            return super().reaching(use)
        return self.fields(use) or self.properties.get(text_of(use), [])


SYNTAX = RouteSyntax(
    _RouteScopes,
    calls=("call_expression", "new_expression"),
    members=("member_expression",),
    lists=("array",),
    pairs=("pair",),
    functions=("arrow_function", "function_expression"),
)


def express_routes(code: RouteFile) -> Iterator[Route]:
    mounts = Mounts(code)
    for call in code.calls("use"):
        for argument in call.arguments:
            mounts.add(argument, call)
    for call in code.calls("|".join(_VERBS)):
        router, shared = _chain(code, call)
        if not router or not _is_router(code, router):
            continue
        if not (handler := _handler(code, call.arguments if shared else call.arguments[1:])):
            continue
        prefix = ""
        for _, mount in mounts.upwards(router):
            if mount and (mounted_at := _paths(code, mount)):
                prefix = joined(mounted_at[0], prefix)
        paths = [prefix if prefix and path == "/" else joined(prefix, path) for path in _paths(code, shared or call)]
        yield registering(code, call, handler, known_methods([call.name]), paths)


def _chain(code: RouteFile, call: Invocation) -> tuple[Node | None, Invocation | None]:
    """What a chain of registrations starts from, and the `route(path)` in it."""
    receiver = call.receiver
    while (earlier := code.call(receiver)) and earlier.name in (*_VERBS, "use", "route"):
        if earlier.name == "route":
            return earlier.receiver, earlier
        receiver = earlier.receiver
    return receiver, None


def _handler(code: RouteFile, arguments: list[Node]) -> Node | None:
    """Middleware comes before it, and only an error handler after it."""
    functions = [item for argument in arguments for item in code.items(argument)]
    if not functions or code.value(functions[-1]).type in _DATA:
        return None
    *earlier, last = functions
    return earlier[-1] if earlier and _ERROR_HANDLER.fullmatch(code.text(last)) else last


def _is_router(code: RouteFile, node: Node) -> bool:
    value = code.value(node)
    assigned = [one.value for one in code.scopes.reaching(node) if one.value]
    if any(_MADE.match(code.text(one)) for one in (value, *assigned)) or _TYPE.search(code.declared_type(node)):
        return True
    is_client = any(code.call(one) and _CLIENT.search(code.text(one).partition("(")[0]) for one in (value, *assigned))
    return bool(_USUAL_NAME.search(code.text(node))) and not is_client


def _paths(code: RouteFile, call: Invocation) -> list[str]:
    written = call.argument(0, "path")
    if written and written.type == "regex":
        return [pattern_path(code.text(written.named_children[0]))]
    return [path for path in code.strings(written) if path.startswith(("/", "*"))]


def nestjs_routes(code: RouteFile) -> Iterator[Route]:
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


def _decorators(code: RouteFile, names: str) -> Iterator[tuple[Invocation, Definition]]:
    for call in code.calls(names):
        if call.node.parent and call.node.parent.type == "decorator" and (decorated := code.enclosing(call.node)):
            yield call, decorated


def _decorator_paths(code: RouteFile, call: Invocation) -> list[str]:
    if not call.arguments:
        return [""]
    return code.strings(code.keywords(call.arguments[0]).get("path", call.arguments[0]))


def nextjs_routes(code: RouteFile) -> Iterator[Route]:
    """The app router exports a function for each method. Under `pages/api` the default export serves them all."""
    served: Collection[str]
    if address := _app_router_address(code.path):
        served = METHODS
    elif match := _PAGES_ROUTER.fullmatch(code.path):
        address, served = match["address"], ("default",)
    else:
        return
    scopes = ScriptScopes(code.root)
    for name, export in scopes.exports:
        if name in served and export.site.type == "export_statement":
            handler = _exported_handler(code, scopes, export)
            yield Route(known_methods([name]), [address], handler, export.site, [export.site])


def _app_router_address(path: str) -> str | None:
    if not (match := _APP_ROUTER.fullmatch(path)):
        return None
    folders = match["folders"].split("/")[:-1]
    if any(folder.startswith("_") for folder in folders):
        return None
    return "/" + "/".join(folder for folder in folders if not folder.startswith(("(", "@")))


def _exported_handler(code: RouteFile, scopes: ScriptScopes, export: Binding) -> str:
    """The name of the code behind an export."""
    if export.node.type == "default":
        return handler_name(code, export.value)
    if export.node.type == "shorthand_property_identifier_pattern":
        return ""
    is_declared_here = export.site.child_by_field_name("declaration") is not None
    declared = scopes.constant(export.node) if is_declared_here else None
    return handler_name(code, declared.value if declared else None) or code.text(export.node)
