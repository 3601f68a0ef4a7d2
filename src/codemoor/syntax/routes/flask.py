"""Flask. Its shortcuts, such as `@app.get`, are spelled like FastAPI's and read there."""

from collections.abc import Iterator

from codemoor.syntax.routes.code import Code
from codemoor.syntax.routes.python_routers import decorated, registered
from codemoor.syntax.routes.route import Route


def routes(code: Code) -> Iterator[Route]:
    yield from decorated(code, "route", lambda _call: "GET")
    yield from registered(code, "add_url_rule", lambda call: call.argument(2, "view_func"))
