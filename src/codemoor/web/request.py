"""Turns a section's functions into routes: reads the request, calls the function, masks its result and renders it."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from codemoor.api.masking import masked
from codemoor.api.project import Project, call_context
from codemoor.api.render.reply import printable
from codemoor.core import limits
from codemoor.core.errors import CodemoorError, InputError
from codemoor.core.installation import Installation
from codemoor.core.text import counted, shorten
from codemoor.notes.context import Context
from codemoor.web.guard import is_same

_UNITS = (("year", 365 * 86_400), ("month", 30 * 86_400), ("day", 86_400), ("hour", 3_600), ("minute", 60))

_SHOWN_DECISIONS = 50

_Item = TypeVar("_Item")


class Params(dict[str, str]):
    """The values of a request's query, form and path. A missing one is empty."""

    def __missing__(self, name: str) -> str:
        return ""

    def number(self, name: str) -> int:
        written = self[name]
        return int(written) if written.isascii() and written.isdigit() and len(written) < 10 else 0


class View(NamedTuple):
    template: str
    values: Mapping[str, Any]
    """`render` masks the secrets in them."""
    status: int = 200
    typed: Mapping[str, Any] = {}
    """More values, which the user typed and gets back unmasked."""


class LongList(Sequence[_Item]):
    """For a view that shows a few of many items. `render` passes over it, and each item is masked when it is read."""

    def __init__(self, items: list[_Item]) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, position: Any) -> Any:
        return masked(self._items[position])


class Undo(NamedTuple):
    verb: str
    title: str
    revert: Callable[[Context], None]


@dataclass
class Ui:
    """What lasts from one request to the next."""

    project: Project
    form_token: str
    installation: Installation = field(default_factory=Installation)
    messages: list[str] = field(default_factory=list)
    """They show once, on the next whole page."""
    undoable: dict[str, tuple[Undo, str]] = field(default_factory=dict)
    """By token, each decision with the address of the page on which it was made."""

    def render(self, view: View, params: Params) -> Response:
        messages: list[str] = []
        if "fragment" not in params:
            messages, self.messages = self.messages, []
        common = {
            "project": self.project.root.name,
            "form_token": self.form_token,
            "messages": messages,
            "undoable": list(self.undoable.items())[::-1][:_SHOWN_DECISIONS],
            "warnings": (),
            "values": dict(params),
            "number": params.number,
        }
        text = _TEMPLATES.get_template(view.template).render({**common, **masked(dict(view.values)), **view.typed})
        return HTMLResponse(printable(text), view.status)

    def keep(self, undo: Undo, back: str) -> None:
        self.undoable[secrets.token_hex(8)] = masked(undo), back

    def redirect(self, address: str, messages: list[str]) -> Response:
        """To a page of this site, whatever a form asked for."""
        self.messages += masked(messages)
        is_local = address.isprintable() and "\\" not in address and address[:1] == "/" and address[:2] != "//"
        return RedirectResponse(address if is_local and not urlsplit(address).netloc else "/", 303)


def get_route(path: str, build: Callable[[Context, Params], View]) -> Route:
    """For a page, which changes nothing. It shows the call's warnings, after any that the view has."""

    def respond(ui: Ui, params: Params) -> Response:
        with call_context(ui.project) as context:
            view = build(context, params)
            warnings = [*view.values.get("warnings", ()), *context.notices.take()]
        return ui.render(view._replace(values={**view.values, "warnings": warnings}), params)

    return _route(path, "GET", respond)


def post_route(path: str, respond: Callable[[Ui, Params], Response]) -> Route:
    """Its form must hold the macro `csrf`."""
    return _route(path, "POST", respond)


def failure(message: str, status: int) -> View:
    return View("failure.html", {"message": message}, status)


def http_status(error: CodemoorError) -> int:
    return 400 if isinstance(error, InputError) else 500


def address(path: str, **query: object) -> str:
    """Leaves out what is empty."""
    given = urlencode({name: value for name, value in query.items() if value}, errors="replace")
    return f"{path}?{given}" if given else path


def _route(path: str, method: str, respond: Callable[[Ui, Params], Response]) -> Route:
    def answer(ui: Ui, params: Params) -> Response:
        try:
            ui.installation.require_unchanged()
            return respond(ui, params)
        except CodemoorError as error:
            return ui.render(failure(str(error), http_status(error)), params)

    async def endpoint(request: Request) -> Response:
        form = await _form(request) if method == "POST" else {}
        params = Params({**request.query_params, **form, **request.path_params})
        return await run_in_threadpool(answer, request.app.state.ui, params)

    return Route(path, endpoint, methods=[method])


async def _form(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.HTTP_BODY_BYTES:
            raise HTTPException(413, "That form is too large. Shorten the text.")
    form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    if not is_same(form.pop("csrf", ""), request.app.state.ui.form_token):
        raise HTTPException(403, "This form is from another page, or an earlier run. Go back, reload, and try again.")
    return form


def _ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return next((f"{counted(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size), "just now")


_TEMPLATES = Environment(
    loader=PackageLoader("codemoor.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(ago=_ago, counted=counted, shorten=shorten)
_TEMPLATES.globals.update(address=address)
