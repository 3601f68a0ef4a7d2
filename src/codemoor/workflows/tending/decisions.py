"""Carries out what a person decides on a note. Each returns the messages to show."""

from collections.abc import Callable
from functools import partial

from codemoor import inputs
from codemoor.anchors.records import REPOSITORY, Anchor
from codemoor.anchors.resolve import resolve
from codemoor.errors import InputError
from codemoor.masking import mask
from codemoor.memory.drafts import Draft, prepare
from codemoor.memory.editing import Edit, editor, require_bound
from codemoor.memory.forgetting import ForgetRequest
from codemoor.memory.records import CONFIRMED, MEMORY_TYPES, Link, Note
from codemoor.memory.verification import with_stamps
from codemoor.memory.views import Viewer
from codemoor.storage.locks import locked
from codemoor.workflows.forgetting import forget_notes
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.inbox import is_in_conflict
from codemoor.workflows.tending.stakes import Seen, current_note, require_code, require_text


def confirm(parts: Parts, seen: Seen) -> list[str]:
    viewer = parts.shelf.viewer()
    _update(seen, _confirmation(seen, current_note(seen, viewer), viewer), viewer)
    return ["Confirmed.", *parts.notices.take()]


def edit(parts: Parts, seen: Seen, title: str | None, content: str, confirms: bool) -> list[str]:
    viewer = parts.viewer_for(seen.id)
    note = current_note(seen, viewer)
    reword = rewording(note, title, content, viewer)
    restamp = _confirmation(seen, note, viewer) if confirms else None
    _update(seen, lambda stored: restamp(reword(stored)) if restamp else reword(stored), viewer)
    return ["Saved and confirmed." if confirms else "Saved.", *parts.notices.take()]


def rewording(note: Note, title: str | None, content: str, viewer: Viewer) -> Callable[[Note], Note]:
    return editor(note, Edit(content, title), viewer)


def supersede(parts: Parts, seen: Seen, content: str) -> list[str]:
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
        tags=old.tags,
        related_files=[path for path in old.related_files if viewer.obstacle() or viewer.index.listing.has(path)],
        anchors=[
            one.symbol or one.path or one.ref
            for one in states
            if one.path or one.status == "unknown" or one.ref == REPOSITORY
        ],
        supersedes=[old.id],
        is_global=store.is_global(old),
    )
    new = prepare(draft, viewer)
    with locked(store.config.notes_lock):
        current_note(seen, parts.shelf.viewer())
        store.add(new, draft.is_global)
    return ["Superseded by your new note.", *parts.notices.take()]


def bind(parts: Parts, seen: Seen, ref: str, written: str) -> list[str]:
    viewer = parts.shelf.viewer()
    note = current_note(seen, viewer)
    if ref not in (anchor.ref for anchor in note.anchors) or not (written := mask(inputs.text("The symbol", written))):
        raise InputError("Choose a candidate, or type a symbol or a file.")
    if obstacle := viewer.obstacle():
        raise InputError(obstacle)
    resolve(viewer.index, written)  # Refuses a path outside the project, which `bind` would merely leave out.
    new = viewer.stamper.bind([written], note.related_files)[0]
    require_bound([new], viewer)
    _update(seen, partial(_with_anchor, ref, new), viewer)
    return [f"Bound to {new.ref}.", *parts.notices.take()]


def forget(parts: Parts, seen: Seen) -> list[str]:
    require_text(seen, parts.viewer_for(seen.id).store.note(seen.id))
    forgotten = forget_notes(parts, ForgetRequest(seen.id, confirm=True))
    return ["Forgotten.", *forgotten.warnings]


def keep_one(parts: Parts, seen: Seen, seen_other: Seen) -> list[str]:
    viewer = parts.shelf.viewer()
    kept, other = _rivals(seen, seen_other, viewer)
    if viewer.store.is_shared(kept.id) and not viewer.store.is_shared(other.id):
        raise InputError("A note from the repository cannot supersede one of your own. Open yours, and forget it.")
    _update(seen, partial(_relinked, other.id, "supersedes"), viewer)
    return ["Kept. The other note is superseded.", *parts.notices.take()]


def keep_both(parts: Parts, seen: Seen, seen_other: Seen) -> list[str]:
    viewer = parts.shelf.viewer()
    store = viewer.store
    note, other = _rivals(seen, seen_other, viewer)
    sides = [(seen, note, other), (seen_other, other, note)]
    # A file in the repository is changed only if both are there.
    sides = [side for side in sides if not store.is_shared(side[0].id)] or sides
    holders = [side for side in sides if Link(side[2].id, "conflicts") in side[1].links]
    for holder, _, target in holders or sides[:1]:
        _update(holder, partial(_relinked, target.id, "related_to"), viewer)
    return ["Both stay.", *parts.notices.take()]


def _update(seen: Seen, change: Callable[[Note], Note], viewer: Viewer) -> None:
    """Checks the file itself, under the store's lock. An author's copy of it comes second, and may differ."""
    unchecked = [seen]

    def checked(stored: Note) -> Note:
        if unchecked:
            require_text(unchecked.pop(), stored)
        return change(stored)

    viewer.store.update(viewer.store.note(seen.id).id, checked)


def _confirmation(seen: Seen, note: Note, viewer: Viewer) -> Callable[[Note], Note]:
    require_code(seen, note, viewer)
    if viewer.status(note) == "stale":
        raise InputError("Its code is gone, so it cannot be confirmed. Bind it to other code, or supersede it.")
    pairs = zip(viewer.bound_anchors(note), viewer.verdicts(note), strict=True)
    return partial(with_stamps, tuple(viewer.stamper.confirmed(anchor, verdict.state) for anchor, verdict in pairs))


def _with_anchor(ref: str, new: Anchor, stored: Note) -> Note:
    if new.ref != ref and any(anchor.ref == new.ref for anchor in stored.anchors):
        return stored._replace(anchors=tuple(anchor for anchor in stored.anchors if anchor.ref != ref))
    return stored._replace(anchors=tuple(new if anchor.ref == ref else anchor for anchor in stored.anchors))


def _rivals(seen: Seen, seen_other: Seen, viewer: Viewer) -> tuple[Note, Note]:
    note, other = current_note(seen, viewer), current_note(seen_other, viewer)
    if not is_in_conflict(note, other, viewer.store):
        raise InputError("These two notes are no longer in conflict, so nothing was done.")
    return note, other


def _relinked(target_id: str, relationship: str, stored: Note) -> Note:
    links = (*(link for link in stored.links if link != Link(target_id, "conflicts")), Link(target_id, relationship))
    return stored._replace(links=tuple(dict.fromkeys(links)))
