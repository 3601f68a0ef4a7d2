"""The forms that decide on a note, a conflict or a proposal. A refusal gives back what was typed."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

from starlette.responses import Response
from starlette.routing import Route

from codemoor.anchors.mentions import mentioned_names
from codemoor.anchors.records import REPOSITORY, Anchor, is_alarm
from codemoor.anchors.resolve import resolve
from codemoor.api.project import call_context
from codemoor.core import inputs
from codemoor.core.errors import CodemoorError, InputError, StorageError
from codemoor.core.masking import mask
from codemoor.core.storage import durable_file, locked
from codemoor.core.text import counted
from codemoor.ingest import proposals as deciding
from codemoor.ingest.store import ProposalStore, opened_proposals
from codemoor.notes.citations import with_inferred
from codemoor.notes.confirm import confirmation
from codemoor.notes.context import Context
from codemoor.notes.derived import cited_evidence, derived_tags, with_inferred_evidence, with_tags
from codemoor.notes.edit import editor, record_former_anchors, require_bound, version_of
from codemoor.notes.model import CONFIRMED, MEMORY_TYPES, Link, Note
from codemoor.notes.requests import EditRequest, ForgetRequest, MemorizeRequest
from codemoor.notes.save import prepare
from codemoor.notes.share import share
from codemoor.notes.status import assess_note, is_in_conflict, judge_note, status_of
from codemoor.notes.store.store import NoteStore
from codemoor.team.commands import forget_notes
from codemoor.web.evidence import NoteView, code_version, note_view
from codemoor.web.inbox import version_of_all
from codemoor.web.request import Params, Ui, Undo, View, http_status, post_route

_CHANGED_SINCE = "The note has changed since that decision, so nothing was undone."


class OutdatedError(InputError):
    """The note or its code is no longer what the page showed."""


class ActionResult(NamedTuple):
    messages: list[str]
    undo: Undo | None = None


def _route(path: str, decide: Callable[[Context, Params], ActionResult]) -> Route:
    def respond(ui: Ui, form: Params) -> Response:
        try:
            with call_context(ui.project) as context:
                done = decide(context, form)
                messages = [*done.messages, *context.notices.take()]
        except CodemoorError as error:
            return ui.render(_refusal(ui, path, form, error), form)
        if done.undo:
            ui.keep(done.undo, form["back"])
        is_page_gone = decide is _forget and form["back"].startswith(f"/memories/{form['id']}")
        return ui.redirect("/memories" if is_page_gone else form["back"], messages)

    return post_route(path, respond)


def _refusal(ui: Ui, path: str, form: Params, error: CodemoorError) -> View:
    """If the note has changed meanwhile, the page shows what it says now."""
    is_outdated, newer = isinstance(error, OutdatedError), None
    if is_outdated and form["id"] and not path.startswith("/conflicts/"):
        with suppress(CodemoorError), call_context(ui.project) as context:
            newer = _current_view(context, form["id"], is_proposal=path.startswith("/proposals/"))
    status = 409 if is_outdated else http_status(error)
    return View("refusal.html", {"path": path, "message": str(error), "newer": newer}, status)


def _current_view(context: Context, note_id: str, is_proposal: bool) -> NoteView | None:
    if is_proposal:
        with opened_proposals(context.refreshed().store) as proposals:
            note = proposals.waiting.get(note_id)
    else:
        context = context.holding(note_id)
        entry = context.store.entries.get(note_id)
        note = entry.note if entry else None
    return note_view(note, context) if note else None


# Notes


def confirm(context: Context, form: Params) -> ActionResult:
    context = context.refreshed()
    note = _current_note(form["id"], form["version"], context)
    revert = _update(note, _confirmation(note, form, context), context)
    return ActionResult(["Confirmed."], Undo("Confirmed", note.title, revert))


def _edit(context: Context, form: Params) -> ActionResult:
    context = context.holding(form["id"])
    note = _current_note(form["id"], form["version"], context)
    change, confirms = _typed_edit(form), bool(form["also"])
    steps = [_confirmation(note, form, context)] if confirms else []
    if change.changes:
        steps.append(editor(note, change, context))
    _update(note, lambda stored: reduce(lambda changed, step: step(changed), steps, stored), context)
    return ActionResult(["Saved and confirmed." if confirms else "Saved."])


def supersede(context: Context, form: Params) -> ActionResult:
    context = context.refreshed()
    store, old = context.store, _current_note(form["id"], form["version"], context)
    _require_same_code(old, form, context)
    states = [verdict.state for verdict in judge_note(context, old)]
    request = MemorizeRequest(
        form["content"],
        memory_type=old.memory_type if old.memory_type in MEMORY_TYPES else None,
        source=CONFIRMED,
        tags=[tag for tag in old.tags if tag not in derived_tags(old)],
        related_files=[
            path for path in old.related_files if context.index_problem() or context.index.listing.has(path)
        ],
        anchors=[
            one.symbol or one.path or one.ref
            for one in states
            if one.path or one.status == "unknown" or one.ref == REPOSITORY
        ],
        supersedes=[old.id],
        global_=store.is_global(old),
    )
    new = with_tags(prepare(request, context))
    with locked(store.config.notes_lock):
        _current_note(form["id"], form["version"], context.refreshed())
        store.add(new, request.global_)
    messages = ["Superseded by your new note."]
    if form["also"] and store.is_shared(old.id):
        try:
            shared = share([new.id], context)
            messages += [f"Shared it too. Commit {shared.files[0]}, so that your colleagues get it.", *shared.warnings]
        except CodemoorError as error:
            messages.append(str(error))
    return ActionResult([*messages, *_unseen_by_colleagues(old, new, context)])


def bind(context: Context, form: Params) -> ActionResult:
    """Binds the note to the typed symbol, file or lines. They replace the anchor that the form names, if any."""
    context = context.refreshed()
    note = _current_note(form["id"], form["version"], context)
    ref = form["anchor"]
    written = mask(inputs.text("The symbol", form["symbol"])).strip("` ")
    if not written or ref not in ("", *(anchor.ref for anchor in note.anchors)):
        raise InputError("Choose a candidate, or type a symbol, a file or lines.")
    if context.store.is_global(note):
        raise InputError("A global note cannot be bound to code. Save it in this project instead.")
    if obstacle := context.index_problem():
        raise InputError(obstacle)
    cited = [one for one in assess_note(context, note).evidence if one.state.ref in dict(cited_evidence(note))]
    intact = [state for state, *_ in cited if state.path and not is_alarm(state.status)]
    change = EditRequest(note.id, evidence=[written])
    if change.citations[0].lines:
        kept = [f"{one.path}:{one.start_line}-{one.end_line}" for one in intact if not ref]
        revert = _update(note, editor(note, EditRequest(note.id, evidence=[*kept, written]), context), context)
        return ActionResult([f"Bound to {written}."], Undo("Bound", note.title, revert))
    # This refuses a path outside the project, which `bind` would merely leave out.
    found = resolve(context.index, written)
    if not found.symbols and found.path is None:
        written = next(iter(mentioned_names(f"`{written}`")), written)
    new = context.stamper.bind([written], note.related_files)[0]
    require_bound([new], context)

    def rebound(stored: Note) -> Note:
        held = tuple(one for one in stored.evidence if one.ref in [state.ref for state in intact])
        stored = with_inferred_evidence(stored, ())._replace(evidence=held)
        return with_inferred(_with_anchor(ref, new, stored), context)

    revert = _update(note, rebound, context)
    return ActionResult([f"Bound to {new.ref}."], Undo("Bound", note.title, revert))


def _forget(context: Context, form: Params) -> ActionResult:
    store = context.holding(form["id"]).store
    note = store.note(form["id"])
    _require_version(note, form["version"])
    undo = Undo("Forgot", note.title, partial(_restore_files, _files_of(note, store)))
    return ActionResult(["Forgotten.", *forget_notes(context, ForgetRequest(note.id, confirm=True)).warnings], undo)


def _update(note: Note, change: Callable[[Note], Note], context: Context) -> Callable[[Context], None]:
    """Changes the note unless its file differs by now. Returns the function that puts its anchors and links back."""
    store = context.store
    copies: list[Note] = []

    def checked(stored: Note) -> Note:
        if not copies:  # An author's own copy comes second, and may differ.
            _require_version(stored, version_of(note))
        copies.append(stored)
        return change(stored)

    note_id = store.update(note.id, checked).id
    record_former_anchors(copies[0], store.note(note_id), store)
    return partial(_restore_bindings, copies, store.note(note_id))


def _confirmation(note: Note, form: Params, context: Context) -> Callable[[Note], Note]:
    _require_same_code(note, form, context)
    if status_of(context, note) == "stale":
        raise InputError("Its code is gone, so it cannot be confirmed. Bind it to other code, or supersede it.")
    return confirmation(note, context)


def _with_anchor(ref: str, new: Anchor, stored: Note) -> Note:
    anchors = [new if anchor.ref == ref else anchor for anchor in stored.anchors]
    held = next((anchor for anchor in stored.anchors if anchor.ref == new.ref and anchor.stamps), None)
    # Code that is bound already keeps its stamps, as after a confirmation.
    if held:
        new = Anchor(new.ref, (*held.stamps, *new.stamps))
    return stored._replace(anchors=tuple({anchor.ref: anchor for anchor in (*anchors, new)}.values()))


# Conflicts


def _keep_one(context: Context, form: Params) -> ActionResult:
    context = context.refreshed()
    kept, other = _conflicting_notes(form, context)
    if context.store.is_shared(kept.id) and not context.store.is_shared(other.id):
        raise InputError("A note from the repository cannot supersede one of your own. Open yours, and forget it.")
    revert = _update(kept, partial(_relinked, other.id, "supersedes"), context)
    messages = ["Kept. The other note is superseded.", *_unseen_by_colleagues(other, kept, context)]
    return ActionResult(messages, Undo("Superseded", other.title, revert))


def _keep_both(context: Context, form: Params) -> ActionResult:
    context = context.refreshed()
    note, other = _conflicting_notes(form, context)
    # A file in the repository is changed only if both are there.
    holder, target = min(
        [(note, other), (other, note)],
        key=lambda pair: (context.store.is_shared(pair[0].id), Link(pair[1].id, "conflicts") not in pair[0].links),
    )
    revert = _update(holder, partial(_relinked, target.id, "related_to"), context)
    return ActionResult(["Both stay."], Undo("Kept both sides of", note.title, revert))


def _unseen_by_colleagues(old: Note, new: Note, context: Context) -> list[str]:
    if context.store.is_shared(old.id) and not context.store.is_shared(new.id):
        return [f"{old.id} is shared: colleagues see it as current until `codemoor share {new.id}`."]
    return []


def _conflicting_notes(form: Params, context: Context) -> tuple[Note, Note]:
    note = _current_note(form["id"], form["version"], context)
    other = _current_note(form["other"], form["other_version"], context)
    if not is_in_conflict(note, other, context.store):
        raise InputError("These two notes are no longer in conflict, so nothing was done.")
    return note, other


def _relinked(target_id: str, relationship: str, stored: Note) -> Note:
    links = (*(link for link in stored.links if link != Link(target_id, "conflicts")), Link(target_id, relationship))
    return stored._replace(links=tuple(dict.fromkeys(links)))


# Proposals


def _accept(context: Context, form: Params) -> ActionResult:
    context = _indexed(context)
    with opened_proposals(context.store) as proposals:
        undo = _save_proposals([_waiting(form, proposals)], proposals, context)
    return ActionResult(["Accepted."], undo)


def _accept_all(context: Context, form: Params) -> ActionResult:
    context = _indexed(context)
    with opened_proposals(context.store) as proposals:
        waiting = deciding.in_order(proposals)
        if version_of_all(waiting) != form["version"]:
            raise OutdatedError("The proposals changed after the page showed them, so none was accepted.")
        undo = _save_proposals(waiting, proposals, context)
    return ActionResult([f"Accepted {counted(len(waiting), 'proposal')}."], undo)


def _reject(context: Context, form: Params) -> ActionResult:
    with opened_proposals(context.store) as proposals:
        note = _waiting(form, proposals)
        proposals.mark(note.id, "rejected")
    undo = Undo("Rejected", note.title, partial(_reopen_proposals, [note], []))
    return ActionResult(["Rejected. It will not be proposed again."], undo)


def _edit_proposal(context: Context, form: Params) -> ActionResult:
    context = _indexed(context)
    change, accepts = _typed_edit(form), bool(form["also"])
    with opened_proposals(context.store) as proposals:
        note = _waiting(form, proposals)
        if change.changes:
            note = deciding.edit(note, change, proposals, context)
        undo = _save_proposals([note], proposals, context) if accepts else None
    return ActionResult(["Saved and accepted." if accepts else "Saved."], undo)


def _indexed(context: Context) -> Context:
    """Reads the notes and indexes the code now, since that takes too long to do under the proposals' lock."""
    context = context.refreshed()
    context.index_problem()
    return context


def _save_proposals(chosen: list[Note], proposals: ProposalStore, context: Context) -> Undo:
    deciding.accept(chosen, proposals, context)
    saved = [context.store.note(note.id) for note in chosen if context.store.own_copy(note.id)]
    title = chosen[0].title if len(chosen) == 1 else counted(len(chosen), "proposal")
    return Undo("Accepted", title, partial(_reopen_proposals, chosen, saved))


def _waiting(form: Params, proposals: ProposalStore) -> Note:
    (note,) = deciding.named(proposals, [form["id"]])
    _require_version(note, form["version"])
    return note


# Reading a form


def _typed_edit(form: Params) -> EditRequest:
    """A field that was left alone is not sent on: it may be derived from the text, or be shown masked."""
    title = None if form["title"].split() == form["shown_title"].split() else form["title"]
    content = None if form["content"].splitlines() == form["shown_content"].splitlines() else form["content"]
    return EditRequest(form["id"], content=content, title=title)


def _current_note(note_id: str, version: str, context: Context) -> Note:
    note = context.store.note(note_id)
    if context.store.is_history(note):
        raise OutdatedError("A newer note has replaced this one, so nothing was done.")
    _require_version(note, version)
    return note


def _require_version(note: Note, version: str) -> None:
    if version_of(note) != version:
        raise OutdatedError("This note was changed after the page showed it, so nothing was done.")


def _require_same_code(note: Note, form: Params, context: Context) -> None:
    if code_version(note, context) != form["code"]:
        raise OutdatedError("The code changed again after the page showed it, so nothing was done.")


# Undoing


def _undo(ui: Ui, form: Params) -> Response:
    back = form["back"] or "/"
    decision = ui.undoable.get(form["decision"])
    if not decision:
        return ui.redirect(back, ["That was undone already."])
    undo, _ = decision
    try:
        with call_context(ui.project) as context:
            undo.revert(context)
            messages = ["Undone.", *context.notices.take()]
    except InputError as error:
        messages = [str(error)]
    ui.undoable.pop(form["decision"], None)
    return ui.redirect(back, messages)


def _files_of(note: Note, store: NoteStore) -> dict[Path, bytes]:
    """The note's files with their content. The private one comes first, to be restored before the shared one."""
    files = [Path(entry.file) for entry in sorted(store.copies(note.id), key=lambda entry: entry.is_shared)]
    try:
        return {file: file.read_bytes() for file in files}
    except OSError as error:
        raise StorageError(f"Cannot read {error.filename}: {error.strerror}. Check that file.") from error


def _restore_files(files: dict[Path, bytes], context: Context) -> None:
    """A file that is back already, as after a sync or a checkout, may be newer, and stays.

    A team's next sync finds the note here: it sends no deletion, or sends the note again after one.
    """
    with locked(context.config.notes_lock):
        for path, data in files.items():
            if not os.path.lexists(path):
                with durable_file(path) as file:
                    file.write(data)
    context.store.refresh()


def _restore_bindings(copies: list[Note], after: Note, context: Context) -> None:
    """Puts back the anchors, links and conflict of a note, but not its text.

    `copies` has the earlier note of each file. A shared note has two: the repository's, then its author's own copy.
    """
    is_first_file = True

    def restored(stored: Note) -> Note:
        nonlocal is_first_file
        before = copies[0] if is_first_file else copies[-1]
        if is_first_file and _bindings(stored) != _bindings(after):
            raise OutdatedError(_CHANGED_SINCE)
        is_first_file = False
        if stored.text == before.text:  # The marks say which text the inferred lines belong to.
            stored = stored._replace(derived=before.derived)
        return stored._replace(
            anchors=before.anchors, evidence=before.evidence, links=before.links, conflict=before.conflict
        )

    store = context.refreshed().store
    store.update(store.note(after.id).id, restored)


def _bindings(note: Note) -> tuple[object, ...]:
    return note.anchors, note.evidence, note.links


def _reopen_proposals(proposed: list[Note], saved: list[Note], context: Context) -> None:
    """Makes the proposals wait again, and forgets `saved`, the notes that they became."""
    store = context.refreshed().store
    remaining = [note for note in saved if note.id in store.entries]
    if any(store.is_shared(note.id) or version_of(store.note(note.id)) != version_of(note) for note in remaining):
        raise OutdatedError(_CHANGED_SINCE)
    for note in remaining:
        forget_notes(context, ForgetRequest(note.id, confirm=True))
    with opened_proposals(store) as proposals:
        for note in proposed:
            proposals.reopen(note)


ROUTES = [
    _route("/notes/confirm", confirm),
    _route("/notes/edit", _edit),
    _route("/notes/supersede", supersede),
    _route("/notes/bind", bind),
    _route("/notes/forget", _forget),
    _route("/conflicts/keep", _keep_one),
    _route("/conflicts/keep-both", _keep_both),
    _route("/proposals/accept", _accept),
    _route("/proposals/accept-all", _accept_all),
    _route("/proposals/reject", _reject),
    _route("/proposals/edit", _edit_proposal),
    post_route("/undo", _undo),
]
