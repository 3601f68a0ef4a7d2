"""Carries out what a person decides on proposals."""

from functools import partial

from codemoor.memory.editing import Edit
from codemoor.memory.records import Note
from codemoor.memory.views import Viewer
from codemoor.proposals import deciding
from codemoor.proposals.store import ProposalStore, opened_proposals
from codemoor.text import counted
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.inbox import version_of_all
from codemoor.workflows.tending.stakes import OutdatedError, Seen, require_text
from codemoor.workflows.tending.undoing import Done, Undo, reopen_proposals


def accept(parts: Parts, seen: Seen) -> Done:
    viewer = _indexed(parts)
    with opened_proposals(parts.store) as proposals:
        undo = _accept([_waiting(seen, proposals)], proposals, viewer)
    return Done(["Accepted.", *parts.notices.take()], undo)


def accept_all(parts: Parts, version: str) -> Done:
    viewer = _indexed(parts)
    with opened_proposals(parts.store) as proposals:
        if version_of_all(waiting := deciding.in_order(proposals)) != version:
            raise OutdatedError("The proposals changed after the page showed them, so none was accepted.")
        undo = _accept(waiting, proposals, viewer)
    return Done([f"Accepted {counted(len(waiting), 'proposal')}.", *parts.notices.take()], undo)


def reject(parts: Parts, seen: Seen) -> Done:
    with opened_proposals(parts.store) as proposals:
        note = _waiting(seen, proposals)
        proposals.mark(note.id, "rejected")
    undo = Undo("Rejected", note.title, partial(reopen_proposals, [note], []))
    return Done(["Rejected. It will not be proposed again.", *parts.notices.take()], undo)


def edit(parts: Parts, seen: Seen, change: Edit, accepts: bool) -> Done:
    viewer = _indexed(parts)
    with opened_proposals(parts.store) as proposals:
        note = _waiting(seen, proposals)
        if change != Edit():
            note = deciding.edit(note, change, proposals, viewer)
        undo = _accept([note], proposals, viewer) if accepts else None
    return Done(["Saved and accepted." if accepts else "Saved.", *parts.notices.take()], undo)


def _indexed(parts: Parts) -> Viewer:
    """Indexing takes too long to be done under the lock."""
    viewer = parts.shelf.viewer()
    viewer.obstacle()
    return viewer


def _accept(chosen: list[Note], proposals: ProposalStore, viewer: Viewer) -> Undo:
    deciding.accept(chosen, proposals, viewer)
    saved = [viewer.store.note(note.id) for note in chosen if viewer.store.own_copy(note.id)]
    title = chosen[0].title if len(chosen) == 1 else counted(len(chosen), "proposal")
    return Undo("Accepted", title, partial(reopen_proposals, chosen, saved))


def _waiting(seen: Seen, proposals: ProposalStore) -> Note:
    (note,) = deciding.named(proposals, [seen.id])
    require_text(seen, note)
    return note
