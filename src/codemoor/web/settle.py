"""Shows several doubtful notes with their lines, and takes a decision on each of them in one form."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from starlette.responses import Response

from codemoor.api.masking import masked
from codemoor.api.project import call_context
from codemoor.core.errors import CodemoorError
from codemoor.core.text import counted
from codemoor.notes.context import Context
from codemoor.web import actions
from codemoor.web.evidence import note_view
from codemoor.web.inbox import doubtful_items
from codemoor.web.request import Params, Ui, Undo, View, get_route, post_route

_PAGE_SIZE = 20
_DECISIONS = {"confirm": actions.confirm, "bind": actions.bind, "supersede": actions.supersede}
_FIELDS = ("version", "code", "symbol", "anchor", "content", "also")


class Refusal(NamedTuple):
    id: str
    message: str


def _settle_page(context: Context, params: Params, refusals: Sequence[Refusal] = ()) -> View:
    """Notes whose decision was refused come first."""
    context = context.refreshed()
    notes = [item.notes[0] for item in doubtful_items(context)]
    refused = {one.id: one.message for one in refusals}
    notes.sort(key=lambda note: note.id not in refused)
    start = params.number("at") if params.number("at") < len(notes) and not refused else 0
    shown = [note_view(note, context) for note in notes[start : start + _PAGE_SIZE]]
    values = {"notes": shown, "start": start, "total": len(notes), "refused": refused}
    return View("settle.html", values, 409 if refused else 200)


def _settle(ui: Ui, form: Params) -> Response:
    """Each field is named after its note, as in `content.ID`. One refusal does not hold up the other decisions."""
    chosen = {name.removeprefix("decision."): value for name, value in form.items() if name.startswith("decision.")}
    results, refusals = [], []
    with call_context(ui.project) as context:
        for note_id, decision in chosen.items():
            if decide := _DECISIONS.get(decision):
                try:
                    results.append(
                        decide(context, Params({name: form[f"{name}.{note_id}"] for name in _FIELDS}, id=note_id))
                    )
                except CodemoorError as error:
                    refusals.append(Refusal(note_id, str(error)))
        remarks = [message for result in results for message in result.messages[1:]]
        messages = [f"Settled {counted(len(results), 'note')}.", *remarks, *context.notices.take()]
        view = _settle_page(context, form, refusals) if refusals else None
    if reverts := [result.undo.revert for result in results if result.undo]:
        ui.keep(Undo("Confirmed or bound", counted(len(reverts), "note"), partial(_revert_all, reverts)), "/")
    if view is None:
        return ui.redirect("/", messages)
    ui.messages += masked(messages)
    return ui.render(view, form)


def _revert_all(reverts: list[Callable[[Context], None]], context: Context) -> None:
    for revert in reverts:
        try:
            revert(context)
        except actions.OutdatedError:
            context.notices.warn("A note that has changed since that decision stays as it is.")


ROUTES = [get_route("/settle", _settle_page), post_route("/settle", _settle)]
