"""HTTP routes as symbols. A framework is one row here and one module, loaded only for a file that passes its test."""

import importlib
import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from codemoor.syntax.symbols import ParsedFile

_SCRIPT = r"\.(?:[jt]sx?|mjs)"
# In a monorepo a package may be called `app` too.
_APP_ROUTER = re.compile(rf"(?:(?:.*/)?src/|(?:.*?/)??(?<!apps/)(?<!packages/))app/(?P<folders>(?:.*/)?)route{_SCRIPT}")
_PAGES_ROUTER = re.compile(rf"(?:.*?/)??pages(?P<address>/api(?:/.+?)??)(?:/index)?(?<!\.d){_SCRIPT}")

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


class FileRoute(NamedTuple):
    address: str
    exports_methods: bool
    """The app router's way. Under `pages/api` the default export serves every method."""


def routed_by_path(path: str) -> FileRoute | None:
    if "/route." in path and (match := _APP_ROUTER.fullmatch(path)):
        folders = match["folders"].split("/")[:-1]
        if not any(folder.startswith("_") for folder in folders):
            return FileRoute("/" + "/".join(folder for folder in folders if not folder.startswith(("(", "@"))), True)
    if "pages/api" in path and (match := _PAGES_ROUTER.fullmatch(path)):
        return FileRoute(match["address"], False)
    return None


def with_routes(parsed: "ParsedFile", path: str) -> "ParsedFile":
    """The routes come after the other definitions, whose positions stay valid."""
    language = parsed.language.name
    frameworks = {name for name, languages, test in _FRAMEWORKS if language in languages and test.search(parsed.source)}
    if routed_by_path(path):
        frameworks.add("nextjs")
    if not frameworks or parsed.root is None:
        return parsed
    from codemoor.syntax.routes import Code, definitions_of

    code = Code(parsed, parsed.root, path)
    module = importlib.import_module(
        f"codemoor.syntax.languages.{'javascript' if language in _SCRIPTS else language}.routes"
    )
    routes = [route for name in sorted(frameworks) for route in getattr(module, f"{name}_routes")(code)]
    return parsed._replace(definitions=[*parsed.definitions, *definitions_of(routes, parsed.root)])
