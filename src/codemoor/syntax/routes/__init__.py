"""HTTP routes as symbols. A framework is one row here and one module, loaded only for a file that passes its test."""

import importlib
import re
from typing import TYPE_CHECKING

from codemoor.syntax.routes.file_routing import routed_by_path

if TYPE_CHECKING:
    from codemoor.syntax.symbols import ParsedFile

ROUTE = "route"

_SCRIPTS = ("javascript", "typescript", "tsx")
# Each pattern starts with a literal, which lets the search skip through a file.
_FRAMEWORKS = (
    ("django", ("python",), re.compile(rb"django\.(?:conf\.)?urls")),
    ("express", _SCRIPTS, re.compile(rb"""\.(?:get|post|put|patch|delete|options|head|all|route)\([\s\[]*["'`][/*]""")),
    ("express", _SCRIPTS, re.compile(rb"""express["']""")),
    ("fastapi", ("python",), re.compile(rb"@[\w.]+\.(?:get|post|put|patch|delete|options|head|trace)\(")),
    ("fastapi", ("python",), re.compile(rb"api_route\(")),
    ("flask", ("python",), re.compile(rb"\.(?:route|add_url_rule)\(")),
    ("gin", ("go",), re.compile(rb"gin-gonic/gin")),
    ("nestjs", _SCRIPTS, re.compile(rb"@Controller\(")),
    ("spring", ("java",), re.compile(rb"@(?:Request|Get|Post|Put|Patch|Delete)Mapping\b")),
)


def with_routes(parsed: "ParsedFile", path: str) -> "ParsedFile":
    """The routes come after the other definitions, whose positions stay valid."""
    language = parsed.language.name
    frameworks = {name for name, languages, test in _FRAMEWORKS if language in languages and test.search(parsed.source)}
    if routed_by_path(path):
        frameworks.add("nextjs")
    if not frameworks or parsed.root is None:
        return parsed
    from codemoor.syntax.routes.code import Code
    from codemoor.syntax.routes.route import definitions_of

    code = Code(parsed, parsed.root, path)
    routes = [
        route for name in sorted(frameworks) for route in importlib.import_module(f"{__name__}.{name}").routes(code)
    ]
    return parsed._replace(definitions=[*parsed.definitions, *definitions_of(routes, parsed.root)])
