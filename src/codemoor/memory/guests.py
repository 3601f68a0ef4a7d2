"""Notes that one search found elsewhere, set beside the local ones for one reply."""

from typing import NamedTuple

from codemoor.memory.folder import Entry
from codemoor.memory.recognition import Workspace
from codemoor.memory.records import Link, Note
from codemoor.memory.store import NoteStore
from codemoor.retrieval.words import pack, terms, text_key


class Guest(NamedTuple):
    note: Note
    workspace: str
    meaning: dict[str, float]
    """Its similarity to each query; empty when it has no vector of this model."""


class Guests(NamedTuple):
    found: list[Guest]
    total: int
    """About how many notes were searched."""
    holding: dict[str, int]
    """About how many of them hold each word of the queries."""


class WidenedStore(NoteStore):
    """For reading. A guest never stands in for a local note, and supersedes only guests of its own workspace."""

    def __init__(self, local: NoteStore, found: list[Guest]) -> None:
        vars(self).update(vars(local))
        self.guests = {guest.note.id: guest for guest in found if guest.note.id not in local.entries}
        self.entries = local.entries | {note_id: _entry(guest.note) for note_id, guest in self.guests.items()}
        self._incoming = dict(local._incoming)
        for note_id, guest in self.guests.items():
            for link in guest.note.links:
                if (target := self.guests.get(link.target_id)) and target.workspace == guest.workspace:
                    known = self._incoming.get(link.target_id, set())
                    self._incoming[link.target_id] = known | {Link(note_id, link.relationship_type)}

    def is_foreign(self, note: Note) -> bool:
        return note.id in self.guests or super().is_foreign(note)

    def workspace_of(self, note: Note) -> Workspace | None:
        guest = self.guests.get(note.id)
        return self._named(guest.workspace) if guest else super().workspace_of(note)

    def searched_workspaces(self) -> list[Workspace]:
        """The prefix keeps a team's workspace from passing for a local one that has opted in to a service."""
        names = sorted({f"team:{guest.workspace}" for guest in self.guests.values()})
        return [*super().searched_workspaces(), *map(self._named, names)]

    def _named(self, name: str) -> Workspace:
        return Workspace(self.config.memories_dir, name, name)


def _entry(note: Note) -> Entry:
    bags = pack([terms(" ".join((note.text, *note.tags, *note.related_files)))])
    return Entry(note, "", None, bags, text_key(note.text), note.created_at.timestamp(), 0, is_shared=False)
