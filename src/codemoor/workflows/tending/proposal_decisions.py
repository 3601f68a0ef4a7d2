"""Carries out what a person decides on proposals. Each returns the messages to show."""

from codemoor.memory.records import Note
from codemoor.proposals import deciding
from codemoor.proposals.store import ProposalStore, opened_proposals
from codemoor.text import counted
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.decisions import rewording
from codemoor.workflows.tending.inbox import version_of_all
from codemoor.workflows.tending.stakes import OutdatedError, Seen, require_text


def accept(parts: Parts, seen: Seen) -> list[str]:
    with opened_proposals(parts.store) as proposals:
        deciding.accept([_waiting(seen, proposals)], proposals, parts.store)
    return ["Accepted.", *parts.notices.take()]


def accept_all(parts: Parts, version: str) -> list[str]:
    with opened_proposals(parts.store) as proposals:
        if version_of_all(waiting := deciding.in_order(proposals)) != version:
            raise OutdatedError("The proposals changed after the page showed them, so none was accepted.")
        deciding.accept(waiting, proposals, parts.store)
    return [f"Accepted {counted(len(waiting), 'proposal')}.", *parts.notices.take()]


def reject(parts: Parts, seen: Seen) -> list[str]:
    with opened_proposals(parts.store) as proposals:
        proposals.mark(_waiting(seen, proposals).id, "rejected")
    return ["Rejected. It will not be proposed again.", *parts.notices.take()]


def edit(parts: Parts, seen: Seen, title: str | None, content: str, accepts: bool) -> list[str]:
    viewer = parts.shelf.viewer()
    viewer.obstacle()  # Indexes before the lock is taken.
    with opened_proposals(parts.store) as proposals:
        note = _waiting(seen, proposals)
        edited = proposals.update(note.id, rewording(note, title, content, viewer))
        if accepts:
            deciding.accept([edited], proposals, parts.store)
    return ["Saved and accepted." if accepts else "Saved.", *parts.notices.take()]


def _waiting(seen: Seen, proposals: ProposalStore) -> Note:
    (note,) = deciding.named(proposals, [seen.id])
    require_text(seen, note)
    return note
