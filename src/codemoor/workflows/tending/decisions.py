"""Carries out what a person decides on a note."""

from collections.abc import Callable
from functools import partial, reduce

from codemoor import inputs
from codemoor.anchors.mentions import mentioned_names
from codemoor.anchors.records import REPOSITORY, Anchor
from codemoor.anchors.resolve import resolve
from codemoor.errors import CodemoorError, InputError
from codemoor.masking import mask
from codemoor.memory.conflicts import is_in_conflict
from codemoor.memory.derived import derived_tags, with_tags
from codemoor.memory.drafts import Draft, prepare
from codemoor.memory.editing import Edit, editor, require_bound
from codemoor.memory.forgetting import ForgetRequest
from codemoor.memory.former_anchors import record_former_anchors
from codemoor.memory.records import CONFIRMED, MEMORY_TYPES, Link, Note
from codemoor.memory.sharing import share
from codemoor.memory.verification import with_stamps
from codemoor.memory.views import Viewer
from codemoor.storage.locks import locked
from codemoor.workflows.forgetting import forget_notes
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.stakes import Seen, current_note, require_code, require_text
from codemoor.workflows.tending.undoing import Done, Undo, files_of, restore_bindings, restore_files


def confirm(parts: Parts, seen: Seen) -> Done:
    viewer = parts.shelf.viewer()
    note = current_note(seen, viewer)
    revert = _update(seen, _confirmation(seen, note, viewer), viewer)
    return Done(["Confirmed.", *parts.notices.take()], Undo("Confirmed", note.title, revert))


def edit(parts: Parts, seen: Seen, change: Edit, confirms: bool) -> Done:
    viewer = parts.viewer_for(seen.id)
    note = current_note(seen, viewer)
    steps = [_confirmation(seen, note, viewer)] if confirms else []
    if change != Edit():
        steps.append(editor(note, change, viewer))
    _update(seen, lambda stored: reduce(lambda changed, step: step(changed), steps, stored), viewer)
    return Done(["Saved and confirmed." if confirms else "Saved.", *parts.notices.take()])


def supersede(parts: Parts, seen: Seen, content: str, shares: bool) -> Done:
    viewer = parts.shelf.viewer()
    store, old = viewer.store, current_note(seen, viewer)
    require_code(seen, old, viewer)
    states = [verdict.state for verdict in viewer.verdicts(old)]
    draft = Draft(
        content,
        title=None,
        memory_type=old.memory_type if old.memory_type in MEMORY_TYPES else None,
        importance=None,
        source=CONFIRMED,
        tags=[tag for tag in old.tags if tag not in derived_tags(old)],
        related_files=[path for path in old.related_files if viewer.obstacle() or viewer.index.listing.has(path)],
        anchors=[
            one.symbol or one.path or one.ref
            for one in states
            if one.path or one.status == "unknown" or one.ref == REPOSITORY
        ],
        supersedes=[old.id],
        is_global=store.is_global(old),
    )
    new = with_tags(prepare(draft, viewer))
    with locked(store.config.notes_lock):
        current_note(seen, parts.shelf.viewer())
        store.add(new, draft.is_global)
    messages = ["Superseded by your new note."]
    if shares and store.is_shared(old.id):
        try:
            shared = share([new.id], viewer)
            messages += [f"Shared it too. Commit {shared.files[0]}, so that your colleagues get it.", *shared.warnings]
        except CodemoorError as error:
            messages.append(str(error))
    return Done([*messages, *_unseen_by_colleagues(old, new, viewer), *parts.notices.take()])


def bind(parts: Parts, seen: Seen, ref: str, written: str) -> Done:
    """In place of the anchor `ref`; without one, beside the others."""
    viewer = parts.shelf.viewer()
    note = current_note(seen, viewer)
    written = mask(inputs.text("The symbol", written)).strip("` ")
    if not written or ref not in ("", *(anchor.ref for anchor in note.anchors)):
        raise InputError("Choose a candidate, or type a symbol or a file.")
    if viewer.store.is_global(note):
        raise InputError("A global note cannot be bound to code. Save it in this project instead.")
    if obstacle := viewer.obstacle():
        raise InputError(obstacle)
    # This refuses a path outside the project, which `bind` would merely leave out.
    found = resolve(viewer.index, written)
    if not found.symbols and found.path is None:
        written = next(iter(mentioned_names(f"`{written}`")), written)
    new = viewer.stamper.bind([written], note.related_files)[0]
    require_bound([new], viewer)
    revert = _update(seen, partial(_with_anchor, ref, new), viewer)
    return Done([f"Bound to {new.ref}.", *parts.notices.take()], Undo("Bound", note.title, revert))


def forget(parts: Parts, seen: Seen) -> Done:
    store = parts.viewer_for(seen.id).store
    require_text(seen, note := store.note(seen.id))
    undo = Undo("Forgot", note.title, partial(restore_files, files_of(note, store)))
    return Done(["Forgotten.", *forget_notes(parts, ForgetRequest(note.id, confirm=True)).warnings], undo)


def keep_one(parts: Parts, seen: Seen, seen_other: Seen) -> Done:
    viewer = parts.shelf.viewer()
    kept, other = _rivals(seen, seen_other, viewer)
    if viewer.store.is_shared(kept.id) and not viewer.store.is_shared(other.id):
        raise InputError("A note from the repository cannot supersede one of your own. Open yours, and forget it.")
    revert = _update(seen, partial(_relinked, other.id, "supersedes"), viewer)
    messages = ["Kept. The other note is superseded.", *_unseen_by_colleagues(other, kept, viewer)]
    return Done([*messages, *parts.notices.take()], Undo("Superseded", other.title, revert))


def keep_both(parts: Parts, seen: Seen, seen_other: Seen) -> Done:
    viewer = parts.shelf.viewer()
    note, other = _rivals(seen, seen_other, viewer)
    # A file in the repository is changed only if both are there.
    holder, _, target = min(
        [(seen, note, other), (seen_other, other, note)],
        key=lambda side: (viewer.store.is_shared(side[1].id), Link(side[2].id, "conflicts") not in side[1].links),
    )
    revert = _update(holder, partial(_relinked, target.id, "related_to"), viewer)
    return Done(["Both stay.", *parts.notices.take()], Undo("Kept both sides of", note.title, revert))


def _unseen_by_colleagues(old: Note, new: Note, viewer: Viewer) -> list[str]:
    if viewer.store.is_shared(old.id) and not viewer.store.is_shared(new.id):
        return [f"{old.id} is shared: colleagues see it as current until `codemoor share {new.id}`."]
    return []


def _update(seen: Seen, change: Callable[[Note], Note], viewer: Viewer) -> Callable[[Parts], None]:
    """Checks the file itself, under the store's lock. Gives what puts the anchors and links back."""
    store = viewer.store
    copies: list[Note] = []

    def checked(stored: Note) -> Note:
        if not copies:  # An author's own copy comes second, and may differ.
            require_text(seen, stored)
        copies.append(stored)
        return change(stored)

    note_id = store.update(store.note(seen.id).id, checked).id
    record_former_anchors(copies[0], store.note(note_id), store)
    return partial(restore_bindings, copies, store.note(note_id))


def _confirmation(seen: Seen, note: Note, viewer: Viewer) -> Callable[[Note], Note]:
    require_code(seen, note, viewer)
    if viewer.status(note) == "stale":
        raise InputError("Its code is gone, so it cannot be confirmed. Bind it to other code, or supersede it.")
    bound = viewer.bound(note)
    pairs = zip(bound.anchors, viewer.verdicts(note), strict=True)
    anchors = tuple(viewer.stamper.confirmed(anchor, verdict.state) for anchor, verdict in pairs)
    # A text that was edited by hand may name code that its file has no anchor for yet.
    return lambda stored: with_stamps(anchors, bound if stored == note and anchors else stored)._replace(conflict="")


def _with_anchor(ref: str, new: Anchor, stored: Note) -> Note:
    anchors = [new if anchor.ref == ref else anchor for anchor in stored.anchors]
    held = next((anchor for anchor in stored.anchors if anchor.ref == new.ref and anchor.stamps), None)
    # Code that is bound already keeps its stamps, as after a confirmation.
    if held:
        new = Anchor(new.ref, (*held.stamps, *new.stamps))
    return stored._replace(anchors=tuple({anchor.ref: anchor for anchor in (*anchors, new)}.values()))


def _rivals(seen: Seen, seen_other: Seen, viewer: Viewer) -> tuple[Note, Note]:
    note, other = current_note(seen, viewer), current_note(seen_other, viewer)
    if not is_in_conflict(note, other, viewer.store):
        raise InputError("These two notes are no longer in conflict, so nothing was done.")
    return note, other


def _relinked(target_id: str, relationship: str, stored: Note) -> Note:
    links = (*(link for link in stored.links if link != Link(target_id, "conflicts")), Link(target_id, relationship))
    return stored._replace(links=tuple(dict.fromkeys(links)))
