"""One request, as a page's function sees it."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from codemoor import limits
from codemoor.errors import CodemoorError, InputError
from codemoor.replies.page import printable
from codemoor.web.desk import Desk
from codemoor.web.guard import is_same
from codemoor.web.templating import TEMPLATES

_SHOWN_DECISIONS = 50


class Visit:
    def __init__(self, request: Request, form: Mapping[str, str]) -> None:
        self.request = request
        self.desk: Desk = request.app.state.desk
        self.values: Mapping[str, str] = {**request.query_params, **form, **request.path_params}
        """Of the query, the form and the path."""

    def number(self, name: str, default: int = 0) -> int:
        written = self.values.get(name, "")
        return int(written) if written.isascii() and written.isdigit() and len(written) < 10 else default

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        """A template may be given `warnings`. What `redirect` was told shows once, on the next whole page."""
        state = self.request.app.state
        messages: list[str] = []
        if "fragment" not in self.values:
            messages, state.messages = state.messages, []
        common = {
            "project": self.desk.root.name,
            "form_token": state.form_token,
            "messages": messages,
            "undoable": list(state.undoable.items())[::-1][:_SHOWN_DECISIONS],
        }
        text = TEMPLATES.get_template(template).render({"warnings": (), "values": self.values, **common, **values})
        return HTMLResponse(printable(text), status)

    def redirect(self, address: str, *messages: str) -> Response:
        """To a page of this site, whatever a form asked for."""
        self.request.app.state.messages += messages
        is_local = address.isprintable() and "\\" not in address and address[:1] == "/" and address[:2] != "//"
        return RedirectResponse(address if is_local and not urlsplit(address).netloc else "/", 303)

    def failure(self, message: str, status: int) -> Response:
        return self.render("failure.html", status, message=message)


def page(path: str, function: Callable[[Visit], Response]) -> Route:
    """It changes nothing."""
    return _route(path, function, "GET")


def action(path: str, function: Callable[[Visit], Response]) -> Route:
    """Its form must hold the macro `csrf`."""
    return _route(path, function, "POST")


def _route(path: str, function: Callable[[Visit], Response], method: str) -> Route:
    def answer(visit: Visit) -> Response:
        try:
            visit.request.app.state.installation.require_unchanged()
            return function(visit)
        except CodemoorError as error:
            return visit.failure(str(error), 400 if isinstance(error, InputError) else 500)

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, Visit(request, await _form(request) if method == "POST" else {}))

    return Route(path, endpoint, methods=[method])


async def _form(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.HTTP_BODY_BYTES:
            raise HTTPException(413, "That form is too large. Shorten the text.")
    form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    if not is_same(form.pop("csrf", ""), request.app.state.form_token):
        raise HTTPException(403, "This form is from another page, or an earlier run. Go back, reload, and try again.")
    return form
