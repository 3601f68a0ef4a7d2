"""The forms that decide on a note, a conflict or a proposal. A refusal gives back what was typed."""

import os
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

from starlette.responses import Response
from starlette.routing import Route

from codemoor.anchors.mentions import mentioned_names
from codemoor.anchors.records import REPOSITORY, Anchor
from codemoor.anchors.resolve import resolve
from codemoor.core import inputs
from codemoor.core.errors import CodemoorError, InputError, StorageError
from codemoor.core.masking import mask
from codemoor.core.storage import durable_file, locked
from codemoor.core.text import counted
from codemoor.ingest import proposals as deciding
from codemoor.ingest.store import ProposalStore, opened_proposals
from codemoor.notes.context import Context
from codemoor.notes.derived import derived_tags, with_tags
from codemoor.notes.edit import Edit, editor, record_former_anchors, require_bound, version_of
from codemoor.notes.forget import ForgetRequest
from codemoor.notes.model import CONFIRMED, MEMORY_TYPES, Link, Note
from codemoor.notes.save import Draft, prepare
from codemoor.notes.share import share
from codemoor.notes.status import bound_note, is_in_conflict, judge_note, status_of
from codemoor.notes.store.store import NoteStore
from codemoor.notes.verify import with_stamps
from codemoor.team.commands import forget_notes
from codemoor.web.evidence import OutdatedError, Seen, current_note, require_code, require_text, shown_now
from codemoor.web.inbox import version_of_all
from codemoor.web.request import PageProject, Visit, action

_CHANGED_SINCE = "The note has changed since that decision, so nothing was undone."

Form = Mapping[str, str]


class Undo(NamedTuple):
    verb: str
    title: str
    revert: Callable[[Context], None]


class Done(NamedTuple):
    messages: list[str]
    undo: Undo | None = None


def undo(context: Context, decision: Undo) -> Done:
    decision.revert(context)
    return Done(["Undone.", *context.notices.take()])


def files_of(note: Note, store: NoteStore) -> dict[Path, bytes]:
    """The author's own comes first, since a shared file stands in for it."""
    files = [Path(entry.file) for entry in sorted(store.copies(note.id), key=lambda entry: entry.is_shared)]
    try:
        return {file: file.read_bytes() for file in files}
    except OSError as error:
        raise StorageError(f"Cannot read {error.filename}: {error.strerror}. Check that file.") from error


def restore_files(files: dict[Path, bytes], context: Context) -> None:
    """A file that is back already, as after a sync or a checkout, may be newer, and stays.

    A team's next sync finds the note here: it sends no deletion, or sends the note again after one.
    """
    with locked(context.config.notes_lock):
        for path, data in files.items():
            if not os.path.lexists(path):
                with durable_file(path) as file:
                    file.write(data)
    context.store.refresh()


def restore_bindings(copies: list[Note], after: Note, context: Context) -> None:
    """Its text stays. `copies` are what the note's file held, then what its author's own copy did."""
    unchecked = [after]

    def restored(stored: Note) -> Note:
        before = copies[0] if unchecked else copies[-1]
        if unchecked and (stored.anchors, stored.links) != (after.anchors, after.links):
            raise OutdatedError(_CHANGED_SINCE)
        unchecked.clear()
        return stored._replace(anchors=before.anchors, links=before.links, conflict=before.conflict)

    store = context.refreshed().store
    store.update(store.note(after.id).id, restored)


def reopen_proposals(proposed: list[Note], saved: list[Note], context: Context) -> None:
    """`saved` are the notes that they became."""
    store = context.refreshed().store
    remaining = [note for note in saved if note.id in store.entries]
    if any(store.is_shared(note.id) or version_of(store.note(note.id)) != version_of(note) for note in remaining):
        raise OutdatedError(_CHANGED_SINCE)
    for note in remaining:
        forget_notes(context, ForgetRequest(note.id, confirm=True))
    with opened_proposals(store) as proposals:
        for note in proposed:
            proposals.reopen(note)


def confirm(context: Context, seen: Seen) -> Done:
    context = context.refreshed()
    note = current_note(seen, context)
    revert = _update(seen, _confirmation(seen, note, context), context)
    return Done(["Confirmed.", *context.notices.take()], Undo("Confirmed", note.title, revert))


def edit(context: Context, seen: Seen, change: Edit, confirms: bool) -> Done:
    context = context.holding(seen.id)
    note = current_note(seen, context)
    steps = [_confirmation(seen, note, context)] if confirms else []
    if change != Edit():
        steps.append(editor(note, change, context))
    _update(seen, lambda stored: reduce(lambda changed, step: step(changed), steps, stored), context)
    return Done(["Saved and confirmed." if confirms else "Saved.", *context.notices.take()])


def supersede(context: Context, seen: Seen, content: str, shares: bool) -> Done:
    context = context.refreshed()
    store, old = context.store, current_note(seen, context)
    require_code(seen, old, context)
    states = [verdict.state for verdict in judge_note(context, old)]
    draft = Draft(
        content,
        title=None,
        memory_type=old.memory_type if old.memory_type in MEMORY_TYPES else None,
        importance=None,
        source=CONFIRMED,
        tags=[tag for tag in old.tags if tag not in derived_tags(old)],
        related_files=[path for path in old.related_files if context.obstacle() or context.index.listing.has(path)],
        anchors=[
            one.symbol or one.path or one.ref
            for one in states
            if one.path or one.status == "unknown" or one.ref == REPOSITORY
        ],
        supersedes=[old.id],
        is_global=store.is_global(old),
    )
    new = with_tags(prepare(draft, context))
    with locked(store.config.notes_lock):
        current_note(seen, context.refreshed())
        store.add(new, draft.is_global)
    messages = ["Superseded by your new note."]
    if shares and store.is_shared(old.id):
        try:
            shared = share([new.id], context)
            messages += [f"Shared it too. Commit {shared.files[0]}, so that your colleagues get it.", *shared.warnings]
        except CodemoorError as error:
            messages.append(str(error))
    return Done([*messages, *_unseen_by_colleagues(old, new, context), *context.notices.take()])


def bind(context: Context, seen: Seen, ref: str, written: str) -> Done:
    """In place of the anchor `ref`; without one, beside the others."""
    context = context.refreshed()
    note = current_note(seen, context)
    written = mask(inputs.text("The symbol", written)).strip("` ")
    if not written or ref not in ("", *(anchor.ref for anchor in note.anchors)):
        raise InputError("Choose a candidate, or type a symbol or a file.")
    if context.store.is_global(note):
        raise InputError("A global note cannot be bound to code. Save it in this project instead.")
    if obstacle := context.obstacle():
        raise InputError(obstacle)
    # This refuses a path outside the project, which `bind` would merely leave out.
    found = resolve(context.index, written)
    if not found.symbols and found.path is None:
        written = next(iter(mentioned_names(f"`{written}`")), written)
    new = context.stamper.bind([written], note.related_files)[0]
    require_bound([new], context)
    revert = _update(seen, partial(_with_anchor, ref, new), context)
    return Done([f"Bound to {new.ref}.", *context.notices.take()], Undo("Bound", note.title, revert))


def forget(context: Context, seen: Seen) -> Done:
    store = context.holding(seen.id).store
    require_text(seen, note := store.note(seen.id))
    undo = Undo("Forgot", note.title, partial(restore_files, files_of(note, store)))
    return Done(["Forgotten.", *forget_notes(context, ForgetRequest(note.id, confirm=True)).warnings], undo)


def keep_one(context: Context, seen: Seen, seen_other: Seen) -> Done:
    context = context.refreshed()
    kept, other = _rivals(seen, seen_other, context)
    if context.store.is_shared(kept.id) and not context.store.is_shared(other.id):
        raise InputError("A note from the repository cannot supersede one of your own. Open yours, and forget it.")
    revert = _update(seen, partial(_relinked, other.id, "supersedes"), context)
    messages = ["Kept. The other note is superseded.", *_unseen_by_colleagues(other, kept, context)]
    return Done([*messages, *context.notices.take()], Undo("Superseded", other.title, revert))


def keep_both(context: Context, seen: Seen, seen_other: Seen) -> Done:
    context = context.refreshed()
    note, other = _rivals(seen, seen_other, context)
    # A file in the repository is changed only if both are there.
    holder, _, target = min(
        [(seen, note, other), (seen_other, other, note)],
        key=lambda side: (context.store.is_shared(side[1].id), Link(side[2].id, "conflicts") not in side[1].links),
    )
    revert = _update(holder, partial(_relinked, target.id, "related_to"), context)
    return Done(["Both stay.", *context.notices.take()], Undo("Kept both sides of", note.title, revert))


def _unseen_by_colleagues(old: Note, new: Note, context: Context) -> list[str]:
    if context.store.is_shared(old.id) and not context.store.is_shared(new.id):
        return [f"{old.id} is shared: colleagues see it as current until `codemoor share {new.id}`."]
    return []


def _update(seen: Seen, change: Callable[[Note], Note], context: Context) -> Callable[[Context], None]:
    """Checks the file itself, under the store's lock. Gives what puts the anchors and links back."""
    store = context.store
    copies: list[Note] = []

    def checked(stored: Note) -> Note:
        if not copies:  # An author's own copy comes second, and may differ.
            require_text(seen, stored)
        copies.append(stored)
        return change(stored)

    note_id = store.update(store.note(seen.id).id, checked).id
    record_former_anchors(copies[0], store.note(note_id), store)
    return partial(restore_bindings, copies, store.note(note_id))


def _confirmation(seen: Seen, note: Note, context: Context) -> Callable[[Note], Note]:
    require_code(seen, note, context)
    if status_of(context, note) == "stale":
        raise InputError("Its code is gone, so it cannot be confirmed. Bind it to other code, or supersede it.")
    bound = bound_note(context, note)
    pairs = zip(bound.anchors, judge_note(context, note), strict=True)
    anchors = tuple(context.stamper.confirmed(anchor, verdict.state) for anchor, verdict in pairs)
    # A text that was edited by hand may name code that its file has no anchor for yet.
    return lambda stored: with_stamps(anchors, bound if stored == note and anchors else stored)._replace(conflict="")


def _with_anchor(ref: str, new: Anchor, stored: Note) -> Note:
    anchors = [new if anchor.ref == ref else anchor for anchor in stored.anchors]
    held = next((anchor for anchor in stored.anchors if anchor.ref == new.ref and anchor.stamps), None)
    # Code that is bound already keeps its stamps, as after a confirmation.
    if held:
        new = Anchor(new.ref, (*held.stamps, *new.stamps))
    return stored._replace(anchors=tuple({anchor.ref: anchor for anchor in (*anchors, new)}.values()))


def _rivals(seen: Seen, seen_other: Seen, context: Context) -> tuple[Note, Note]:
    note, other = current_note(seen, context), current_note(seen_other, context)
    if not is_in_conflict(note, other, context.store):
        raise InputError("These two notes are no longer in conflict, so nothing was done.")
    return note, other


def _relinked(target_id: str, relationship: str, stored: Note) -> Note:
    links = (*(link for link in stored.links if link != Link(target_id, "conflicts")), Link(target_id, relationship))
    return stored._replace(links=tuple(dict.fromkeys(links)))


def accept(context: Context, seen: Seen) -> Done:
    context = _indexed(context)
    with opened_proposals(context.store) as proposals:
        undo = _accept([_waiting(seen, proposals)], proposals, context)
    return Done(["Accepted.", *context.notices.take()], undo)


def accept_all(context: Context, version: str) -> Done:
    context = _indexed(context)
    with opened_proposals(context.store) as proposals:
        if version_of_all(waiting := deciding.in_order(proposals)) != version:
            raise OutdatedError("The proposals changed after the page showed them, so none was accepted.")
        undo = _accept(waiting, proposals, context)
    return Done([f"Accepted {counted(len(waiting), 'proposal')}.", *context.notices.take()], undo)


def reject(context: Context, seen: Seen) -> Done:
    with opened_proposals(context.store) as proposals:
        note = _waiting(seen, proposals)
        proposals.mark(note.id, "rejected")
    undo = Undo("Rejected", note.title, partial(reopen_proposals, [note], []))
    return Done(["Rejected. It will not be proposed again.", *context.notices.take()], undo)


def edit_proposal(context: Context, seen: Seen, change: Edit, accepts: bool) -> Done:
    context = _indexed(context)
    with opened_proposals(context.store) as proposals:
        note = _waiting(seen, proposals)
        if change != Edit():
            note = deciding.edit(note, change, proposals, context)
        undo = _accept([note], proposals, context) if accepts else None
    return Done(["Saved and accepted." if accepts else "Saved.", *context.notices.take()], undo)


def _indexed(context: Context) -> Context:
    """Indexing takes too long to be done under the lock."""
    context = context.refreshed()
    context.obstacle()
    return context


def _accept(chosen: list[Note], proposals: ProposalStore, context: Context) -> Undo:
    deciding.accept(chosen, proposals, context)
    saved = [context.store.note(note.id) for note in chosen if context.store.own_copy(note.id)]
    title = chosen[0].title if len(chosen) == 1 else counted(len(chosen), "proposal")
    return Undo("Accepted", title, partial(reopen_proposals, chosen, saved))


def _waiting(seen: Seen, proposals: ProposalStore) -> Note:
    (note,) = deciding.named(proposals, [seen.id])
    require_text(seen, note)
    return note


def _seen(form: Form) -> Seen:
    return Seen(form["id"], form["version"], form["code"])


def _other(form: Form) -> Seen:
    return Seen(form["other"], form["other_version"])


def _edited(form: Form) -> tuple[Seen, Edit, bool]:
    """A field that was left alone is not sent on: it may be derived from the text, or be shown masked."""
    title = None if form["title"].split() == form["shown_title"].split() else form["title"]
    content = None if form["content"].splitlines() == form["shown_content"].splitlines() else form["content"]
    return _seen(form), Edit(content, title), bool(form["also"])


_DECISIONS: dict[str, Callable[[PageProject, Form], Done]] = {
    "/notes/confirm": lambda project, form: project.run(confirm, _seen(form)),
    "/notes/edit": lambda project, form: project.run(edit, *_edited(form)),
    "/notes/supersede": lambda project, form: project.run(supersede, _seen(form), form["content"], bool(form["also"])),
    "/notes/bind": lambda project, form: project.run(bind, _seen(form), form["anchor"], form["symbol"]),
    "/notes/forget": lambda project, form: project.run(forget, _seen(form)),
    "/conflicts/keep": lambda project, form: project.run(keep_one, _seen(form), _other(form)),
    "/conflicts/keep-both": lambda project, form: project.run(keep_both, _seen(form), _other(form)),
    "/proposals/accept": lambda project, form: project.run(accept, _seen(form)),
    "/proposals/accept-all": lambda project, form: project.run(accept_all, form["version"]),
    "/proposals/reject": lambda project, form: project.run(reject, _seen(form)),
    "/proposals/edit": lambda project, form: project.run(edit_proposal, *_edited(form)),
}


def _route(path: str) -> Route:
    def decide(visit: Visit) -> Response:
        form = defaultdict(str, visit.values)
        try:
            done = _DECISIONS[path](visit.project, form)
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
        done = visit.project.run(undo, kept[0])
    except InputError as error:
        done = Done([str(error)])
    undoable.pop(token, None)
    return visit.redirect(visit.values.get("back", "/"), *done.messages)


def _refusal(visit: Visit, path: str, error: CodemoorError) -> Response:
    status = 409 if isinstance(error, OutdatedError) else 400 if isinstance(error, InputError) else 500
    newer = None
    if status == 409 and (note_id := visit.values.get("id")) and not path.startswith("/conflicts/"):
        with suppress(CodemoorError):
            newer = visit.project.run(shown_now, note_id, path.startswith("/proposals/"))
    return visit.render("refusal.html", status, path=path, message=str(error), newer=newer)


ROUTES = [*map(_route, _DECISIONS), action("/undo", _undo)]
