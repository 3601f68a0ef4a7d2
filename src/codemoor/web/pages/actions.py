"""The forms that decide on a note, a conflict or a proposal. A refusal gives back what was typed."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress

from starlette.responses import Response
from starlette.routing import Route

from codemoor.errors import CodemoorError, InputError
from codemoor.memory.editing import Edit
from codemoor.web.desk import Desk
from codemoor.web.visit import Visit, action
from codemoor.workflows.tending import decisions, proposal_decisions
from codemoor.workflows.tending.evidence import shown_now
from codemoor.workflows.tending.stakes import OutdatedError, Seen
from codemoor.workflows.tending.undoing import Done, undo

Form = Mapping[str, str]


def _seen(form: Form) -> Seen:
    return Seen(form["id"], form["version"], form["code"])


def _other(form: Form) -> Seen:
    return Seen(form["other"], form["other_version"])


def _edited(form: Form) -> tuple[Seen, Edit, bool]:
    """A field that was left alone is not sent on: it may be derived from the text, or be shown masked."""
    title = None if form["title"].split() == form["shown_title"].split() else form["title"]
    content = None if form["content"].splitlines() == form["shown_content"].splitlines() else form["content"]
    return _seen(form), Edit(content, title), bool(form["also"])


_DECISIONS: dict[str, Callable[[Desk, Form], Done]] = {
    "/notes/confirm": lambda desk, form: desk.run(decisions.confirm, _seen(form)),
    "/notes/edit": lambda desk, form: desk.run(decisions.edit, *_edited(form)),
    "/notes/supersede": lambda desk, form: desk.run(
        decisions.supersede, _seen(form), form["content"], bool(form["also"])
    ),
    "/notes/bind": lambda desk, form: desk.run(decisions.bind, _seen(form), form["anchor"], form["symbol"]),
    "/notes/forget": lambda desk, form: desk.run(decisions.forget, _seen(form)),
    "/conflicts/keep": lambda desk, form: desk.run(decisions.keep_one, _seen(form), _other(form)),
    "/conflicts/keep-both": lambda desk, form: desk.run(decisions.keep_both, _seen(form), _other(form)),
    "/proposals/accept": lambda desk, form: desk.run(proposal_decisions.accept, _seen(form)),
    "/proposals/accept-all": lambda desk, form: desk.run(proposal_decisions.accept_all, form["version"]),
    "/proposals/reject": lambda desk, form: desk.run(proposal_decisions.reject, _seen(form)),
    "/proposals/edit": lambda desk, form: desk.run(proposal_decisions.edit, *_edited(form)),
}


def _route(path: str) -> Route:
    def decide(visit: Visit) -> Response:
        form = defaultdict(str, visit.values)
        try:
            done = _DECISIONS[path](visit.desk, form)
        except CodemoorError as error:
            return _refusal(visit, path, error)
        if done.undo:
            visit.request.app.state.undoable[secrets.token_hex(8)] = done.undo, form["back"]
        is_page_gone = path == "/notes/forget" and form["back"].startswith(f"/memories/{form['id']}")
        return visit.redirect("/memories" if is_page_gone else form["back"], *done.messages)

    return action(path, decide)


def _undo(visit: Visit) -> Response:
    undoable, token = visit.request.app.state.undoable, visit.values.get("decision")
    if not (kept := undoable.get(token)):
        return visit.redirect(visit.values.get("back", "/"), "That was undone already.")
    try:
        done = visit.desk.run(undo, kept[0])
    except InputError as error:
        done = Done([str(error)])
    undoable.pop(token, None)
    return visit.redirect(visit.values.get("back", "/"), *done.messages)


def _refusal(visit: Visit, path: str, error: CodemoorError) -> Response:
    status = 409 if isinstance(error, OutdatedError) else 400 if isinstance(error, InputError) else 500
    newer = None
    if status == 409 and (note_id := visit.values.get("id")) and not path.startswith("/conflicts/"):
        with suppress(CodemoorError):
            newer = visit.desk.run(shown_now, note_id, path.startswith("/proposals/"))
    return visit.render("refusal.html", status, path=path, message=str(error), newer=newer)


ROUTES = [*map(_route, _DECISIONS), action("/undo", _undo)]
