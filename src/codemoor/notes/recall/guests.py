"""Notes that one search found elsewhere, set beside the local ones for one reply."""

from typing import NamedTuple

from codemoor.notes.model import Link, Note
from codemoor.notes.store.folder import Entry
from codemoor.notes.store.recognition import Workspace
from codemoor.notes.store.store import LinkGraph, NoteStore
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

    def __init__(self, local: NoteStore, guests: Guests) -> None:
        # Shares the local store's open cache and folders, which its own constructor would open and read again.
        vars(self).update(vars(local))
        self.guests = {guest.note.id: guest for guest in guests.found if guest.note.id not in local.entries}
        self.total, self.holding = guests.total, guests.holding
        self.entries = local.entries | {note_id: _entry(guest.note) for note_id, guest in self.guests.items()}
        self._links = _WidenedLinks(local, self.guests)

    def links(self, note: Note) -> list[Link]:
        return [link for link in super().links(note) if note.id not in self.guests or link.target_id in self.guests]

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


class _WidenedLinks(LinkGraph):
    def __init__(self, local: NoteStore, guests: dict[str, Guest]) -> None:
        super().__init__(local.is_shared)
        self._local, self._guests = local._links, guests
        for note_id, guest in guests.items():
            within = (one for one in guest.note.links if guests.get(one.target_id, guest).workspace == guest.workspace)
            self.put(note_id, within, ())

    def outgoing(self, note_id: str) -> list[Link]:
        return self._local.outgoing(note_id)

    def incoming(self, note_id: str) -> list[Link]:
        return sorted({*self._local.incoming(note_id), *(super().incoming(note_id) if note_id in self._guests else ())})


def _entry(note: Note) -> Entry:
    bags = pack([terms(" ".join((note.text, *note.tags, *note.related_files)))])
    return Entry(note, "", None, bags, text_key(note.text), note.created_at.timestamp(), 0, is_shared=False)
