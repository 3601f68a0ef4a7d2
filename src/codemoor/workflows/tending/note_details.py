"""Everything about one memory: its code as it is now, its links, and its history."""

from typing import NamedTuple

from codemoor.memory.conflicts import shown_links
from codemoor.memory.records import Link, Note
from codemoor.memory.store import NoteStore
from codemoor.memory.views import Memory
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.evidence import Evidence, Shown, shown
from codemoor.workflows.tending.note_history import Event, history_of
from codemoor.workflows.tending.source_lines import SourceLines, source_lines

_SYMBOL_LINES, _FILE_LINES = 40, 12


class BoundCode(NamedTuple):
    evidence: Evidence
    source: SourceLines | None
    hidden_lines: int


class Linked(NamedTuple):
    kind: str
    is_incoming: bool
    memory: Memory


class NoteDetails(NamedTuple):
    shown: Shown
    code: list[BoundCode]
    links: list[Linked]
    history: list[Event]
    warnings: list[str]


def note_details(parts: Parts, memory_id: str) -> NoteDetails | None:
    """None when no project has that memory."""
    viewer = parts.viewer_for(memory_id)
    store = viewer.store
    if not (entry := store.entries.get(memory_id.strip().lower())):
        return None
    note, seen = entry.note, shown(entry.note, viewer)
    links = [
        Linked(link.relationship_type, is_incoming, viewer.view(store.note(link.target_id), explain=False))
        for is_incoming, found in ((False, shown_links(note, store)), (True, _incoming(note, store)))
        for link in found
    ]
    history = history_of(note, seen.memory, viewer)
    code = [_bound_code(parts, evidence) for evidence in seen.evidence]
    return NoteDetails(seen, code, links, history, parts.notices.take())


def _incoming(note: Note, store: NoteStore) -> list[Link]:
    """Each has the id of the note that holds it."""
    holders = dict.fromkeys(link.target_id for link in store.incoming(note))
    return [
        Link(holder, link.relationship_type)
        for holder in holders
        for link in shown_links(store.note(holder), store)
        if link.target_id == note.id
    ]


def _bound_code(parts: Parts, evidence: Evidence) -> BoundCode:
    state = evidence.state
    start, last = (state.start_line or 1), (state.end_line if state.symbol and state.end_line else _FILE_LINES)
    end = min(last, start + _SYMBOL_LINES - 1)
    source = source_lines(parts.index, state.path, start, end) if state.path else None
    return BoundCode(evidence, source if source and source.lines else None, last - end)
