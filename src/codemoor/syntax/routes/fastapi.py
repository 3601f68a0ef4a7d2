"""FastAPI."""

from collections.abc import Iterator

from codemoor.syntax.routes.code import Code
from codemoor.syntax.routes.python_routers import decorated, registered
from codemoor.syntax.routes.route import Route


def routes(code: Code) -> Iterator[Route]:
    yield from decorated(code, "get|post|put|patch|delete|options|head|trace", lambda call: call.name)
    yield from decorated(code, "api_route", lambda _call: "GET")
    yield from registered(code, "add_api_route", lambda call: call.argument(1, "endpoint"))
