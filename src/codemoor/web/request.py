"""One request, as a page's function sees it."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, Concatenate, ParamSpec, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from codemoor.api.masking import masks_results
from codemoor.api.project import Project
from codemoor.api.render.page import printable
from codemoor.core import limits
from codemoor.core.errors import CodemoorError, InputError
from codemoor.core.text import counted, shorten
from codemoor.notes.context import Context
from codemoor.web.guard import is_same

_UNITS = (("year", 365 * 86_400), ("month", 30 * 86_400), ("day", 86_400), ("hour", 3_600), ("minute", 60))

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_SHOWN_DECISIONS = 50


def address(path: str, **query: object) -> str:
    """Leaves out what is empty."""
    given = urlencode({name: value for name, value in query.items() if value}, errors="replace")
    return f"{path}?{given}" if given else path


def _ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return next((f"{counted(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size), "just now")


TEMPLATES = Environment(
    loader=PackageLoader("codemoor.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(ago=_ago, counted=counted, shorten=shorten)
TEMPLATES.globals.update(address=address)


@masks_results
class PageProject(Project):
    def run(
        self,
        workflow: Callable[Concatenate[Context, _Arguments], _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Calls a function of `workflows/tending/` as a method would, and keeps it out of the public interface."""
        with self._call() as context:
            return workflow(context, *arguments, **keywords)


class Visit:
    def __init__(self, request: Request, form: Mapping[str, str]) -> None:
        self.request = request
        self.project: PageProject = request.app.state.project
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
            "project": self.project.root.name,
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
