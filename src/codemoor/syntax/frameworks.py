"""Finds the web frameworks that a file uses. Their readers are loaded only for such a file."""

import importlib
import re
from typing import TYPE_CHECKING

from codemoor.syntax.languages import Language, language_of

if TYPE_CHECKING:
    from codemoor.syntax.symbols import ParsedFile


def with_routes(parsed: "ParsedFile", path: str) -> "ParsedFile":
    """Adds the routes as symbols, after the other definitions, whose positions stay valid."""
    language = parsed.language
    frameworks = set(_frameworks_by_path(language, path))
    for name, signs in language.frameworks.items():
        if any(re.search(sign.encode(), parsed.source) for sign in signs):
            frameworks.add(name)
    if not frameworks or parsed.root is None:
        return parsed
    from codemoor.syntax.routes import RouteFile, definitions_of

    module = importlib.import_module(f"codemoor.syntax.languages.{language.family}.routes")
    code = RouteFile(parsed, parsed.root, path, module.SYNTAX)
    routes = [route for name in sorted(frameworks) for route in getattr(module, f"{name}_routes")(code)]
    return parsed._replace(definitions=[*parsed.definitions, *definitions_of(routes, parsed.root)])


def depends_on_path(path: str) -> bool:
    """Whether the file's routes may come from its path, and not just from its text."""
    language = language_of(path)
    return language is not None and bool(language.frameworks_by_path and _frameworks_by_path(language, path))


def _frameworks_by_path(language: Language, path: str) -> list[str]:
    return [name for name, sign in language.frameworks_by_path.items() if re.search(sign, path)]
