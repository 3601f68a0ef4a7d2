"""Notes that may contradict each other. It is a guess from their words, and stands until a person settles it."""

from typing import TYPE_CHECKING

from codemoor.memory.records import Link, Note
from codemoor.memory.store import NoteStore
from codemoor.memory.wording import content_words, may_conflict

if TYPE_CHECKING:
    from codemoor.memory.views import Viewer


def seem_to_conflict(note: Note, other: Note, viewer: "Viewer") -> bool:
    """Two functions may well have different limits, so notes on different symbols are no rivals."""
    if not may_conflict(content_words(note.content), content_words(other.content)):
        return False
    ours, theirs = _symbols(note, viewer), _symbols(other, viewer)
    return not (ours and theirs) or any(one.startswith(two) or two.startswith(one) for one in ours for two in theirs)


def is_in_conflict(note: Note, other: Note, store: NoteStore) -> bool:
    """It is settled once either is history, or a person has found that both hold, which makes them `related_to`."""
    links = {*store.links(note), *store.incoming(note)}
    is_settled = Link(other.id, "related_to") in links or store.is_history(note) or store.is_history(other)
    return Link(other.id, "conflicts") in links and not is_settled


def shown_links(note: Note, store: NoteStore) -> list[Link]:
    """Of a settled conflict, all that remains is that the notes are similar."""

    def shown(link: Link) -> Link:
        if link.relationship_type == "conflicts" and not is_in_conflict(note, store.note(link.target_id), store):
            return Link(link.target_id, "similar")
        return link

    return list(dict.fromkeys(map(shown, store.links(note))))


def _symbols(note: Note, viewer: "Viewer") -> list[str]:
    """Each ends in a separator, so that a class is the start of its members alone."""
    return [f"{verdict.state.symbol}::" for verdict in viewer.verdicts(note) if verdict.state.symbol]
