"""One page of the memories that a search and its filters let through."""

import os
from collections.abc import Iterable
from typing import NamedTuple, get_args

from codemoor import inputs, limits
from codemoor.anchors.records import Status
from codemoor.memory.records import Note
from codemoor.memory.store import NoteStore
from codemoor.memory.views import Memory, Viewer
from codemoor.workflows.parts import Parts
from codemoor.workflows.shelves import Shelf
from codemoor.workflows.tending.typed_search import search_notes

PAGE = 30
_RELATED = 25
STATUSES = (*get_args(Status), "superseded")
EVERYWHERE, GLOBAL = "all", "global"


class Selection(NamedTuple):
    """An empty field asks for nothing. The names are those in the page's address."""

    q: str
    type: str
    status: str
    tag: str
    author: str
    workspace: str
    """Another project's id, EVERYWHERE or GLOBAL; empty for this project with the global notes."""


class Listing(NamedTuple):
    memories: list[Memory]
    offset: int
    total: int
    literal: int
    """So many have the typed words. The rest follow them, and are related."""
    left_out: int
    """So many more are related, though less closely than those that are listed."""
    stored: int
    """Before the search and the filters."""
    choices: dict[str, dict[str, str]]
    """For each filter, its values with their labels."""
    warnings: list[str]


def list_memories(parts: Parts, selection: Selection, offset: int) -> Listing:
    query = inputs.text("The search", selection.q, limits.QUERY_CHARACTERS)
    shelf = parts.shelf_of(everywhere=selection.workspace not in ("", GLOBAL), with_messages=False)
    viewer = shelf.viewer()
    stored = _in_workspace(viewer.store, selection.workspace)
    notes = _with_status(_with_labels(stored, selection), selection.status, shelf, viewer)
    notes.sort(key=lambda note: (note.created_at, note.id), reverse=True)
    literal, related = search_notes(parts, shelf, query, notes) if query else (notes, [])
    found = literal + related[:_RELATED]
    offset = min(offset, max(len(found) - 1, 0) // PAGE * PAGE)
    memories = [viewer.view(note, explain=False) for note in found[offset : offset + PAGE]]
    choices = _choices(stored, viewer.store)
    left_out = len(related[_RELATED:])
    return Listing(memories, offset, len(found), len(literal), left_out, len(stored), choices, parts.notices.take())


def _in_workspace(store: NoteStore, workspace: str) -> list[Note]:
    if workspace in ("", EVERYWHERE):
        return [entry.note for entry in store.entries.values()]
    if workspace == GLOBAL:
        return [entry.note for entry in store.entries.values() if store.is_global(entry.note)]
    folders = tuple(os.path.join(one.folder, "") for one in store.searched_workspaces() if one.id == workspace)
    return [entry.note for entry in store.entries.values() if entry.file.startswith(folders)]


def _with_labels(notes: list[Note], selection: Selection) -> list[Note]:
    tag = selection.tag.casefold()
    return [
        note
        for note in notes
        if (not selection.type or note.memory_type == selection.type)
        and (not selection.author or note.author == selection.author)
        and (not tag or tag in map(str.casefold, note.tags))
    ]


def _with_status(notes: list[Note], status: str, shelf: Shelf, viewer: Viewer) -> list[Note]:
    """Superseded notes show only when they are asked for."""
    status = status and inputs.choice("status", status, STATUSES)
    notes = [note for note in notes if viewer.store.is_history(note) == (status == "superseded")]
    if status in ("", "superseded"):
        return notes
    if status in ("changed", "stale"):
        shelf.bindings.refresh(viewer)
        notes = [note for note in notes if note.id in shelf.bindings.doubtful]
    return [note for note in notes if viewer.status(note) == status]


def _choices(notes: list[Note], store: NoteStore) -> dict[str, dict[str, str]]:
    own = {one.id for one in store.workspaces.own()}
    others = [one for one in store.workspaces.all() if one.id not in own]
    return {
        "type": {name: name.replace("_", " ") for name in _distinct(note.memory_type for note in notes)},
        "status": {name: name for name in STATUSES},
        "tag": {name: name for name in _distinct(tag for note in notes for tag in note.tags)},
        "author": {name: name for name in _distinct(note.author for note in notes)},
        "workspace": {EVERYWHERE: "All projects", GLOBAL: "Global notes"} | {one.id: one.name for one in others},
    }


def _distinct(values: Iterable[str]) -> list[str]:
    return sorted(set(filter(None, values)), key=lambda value: (value.casefold(), value))
