"""The list of memories, and the page of each."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, get_args

from starlette.responses import Response

from codemoor.anchors.records import Status
from codemoor.core import inputs, limits
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.notes.recall.index import NoteMatcher
from codemoor.notes.recall.score import CodeMatcher, score
from codemoor.notes.status import Bindings, Memory, as_memory, status_of
from codemoor.notes.store.store import NoteStore
from codemoor.retrieval.keywords import best
from codemoor.retrieval.words import STOP_WORDS
from codemoor.web.note import note_details
from codemoor.web.request import Visit, page

_COMPLETING_NOTES = 200
# Scripts without spaces have no starts of words to look for.
_SPACED = "0-9a-z\u00df-\u052f"
_SENTENCE_MARKS = "?!,.;:\"'`()"

PAGE = 30
_RELATED = 25
STATUSES = (*get_args(Status), "superseded")
EVERYWHERE, GLOBAL = "all", "global"


def search_notes(context: Context, query: str, notes: list[Note]) -> tuple[list[Note], list[Note]]:
    """Of the given notes, those in which each typed word starts a word, and then those that are close in meaning."""
    words = [word.strip(_SENTENCE_MARKS) or word for word in query.casefold().split()]
    context.refreshed().service(Bindings).refresh()
    texts = {note.id: _searched_text(note, context.service(Bindings)) for note in notes}
    for word in {*(word for word in words[:-1] if word not in STOP_WORDS), words[-1]}:
        if word not in STOP_WORDS or STOP_WORDS.issuperset(words):
            starts = _word_start(word)
            texts = {note_id: text for note_id, text in texts.items() if word in text and starts.search(text)}
    ranks = _ranks(context, _completed(query, words[-1], list(texts.values()))) if notes else {}
    literal = sorted((note for note in notes if note.id in texts), key=lambda note: ranks.get(note.id, len(ranks)))
    related = [note for note in notes if note.id in ranks and note.id not in texts]
    return literal, sorted(related, key=lambda note: ranks[note.id])


def _searched_text(note: Note, bindings: Bindings) -> str:
    said = note.id, note.title, note.content, note.rationale, note.cause, note.fix
    labels = *note.tags, *note.entities, *note.related_files, *(anchor.ref for anchor in note.anchors)
    # The note keeps the name under which it was bound, while its code may have been renamed or moved.
    places = [binding.symbol or binding.path for binding in bindings.of_note(note.id)]
    dotted = (place.replace("::", ".") for place in places)
    return "\n".join((*said, *labels, *places, *dotted)).casefold()


def _word_start(word: str) -> re.Pattern[str]:
    """The word comes before the look behind it, which lets the search skip ahead."""
    written = re.escape(word)
    return re.compile(f"{written}(?<![{_SPACED}]{written})[{_SPACED}]*" if re.match(f"[{_SPACED}]", word) else written)


def _completed(query: str, last: str, texts: list[str]) -> str:
    """Half a word has no meaning, so it is finished as most of the matching notes finish it."""
    starts = _word_start(last)
    endings = Counter[str](found for text in texts[:_COMPLETING_NOTES] for found in starts.findall(text))
    if not endings or last in endings or not query.casefold().endswith(last):
        return query
    return query + endings.most_common(1)[0][0].removeprefix(last)


def _ranks(context: Context, query: str) -> dict[str, int]:
    # Searching through the bound code would index it anew after each edit, which is too slow between two keys.
    without_code = CodeMatcher(context.index, Bindings(context))
    scores, answers = context.embedder.attempt(
        lambda encoder: score(query, context.service(NoteMatcher), without_code, encoder)
    )
    entries, positions = context.service(NoteMatcher).entries, best(scores * answers, len(scores)).tolist()
    return {entries[position].note.id: rank for rank, position in enumerate(positions)}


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


def list_memories(context: Context, selection: Selection, offset: int) -> Listing:
    query = inputs.text("The search", selection.q, limits.QUERY_CHARACTERS)
    context = context.widened(everywhere=selection.workspace not in ("", GLOBAL), with_messages=False).refreshed()
    stored = _in_workspace(context.store, selection.workspace)
    notes = _with_status(_with_labels(stored, selection), selection.status, context)
    notes.sort(key=lambda note: (note.created_at, note.id), reverse=True)
    literal, related = search_notes(context, query, notes) if query else (notes, [])
    found = literal + related[:_RELATED]
    offset = min(offset, max(len(found) - 1, 0) // PAGE * PAGE)
    memories = [as_memory(context, note, explain=False) for note in found[offset : offset + PAGE]]
    choices = _choices(stored, context.store)
    left_out = len(related[_RELATED:])
    return Listing(memories, offset, len(found), len(literal), left_out, len(stored), choices, context.notices.take())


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


def _with_status(notes: list[Note], status: str, context: Context) -> list[Note]:
    """Superseded notes show only when they are asked for."""
    status = status and inputs.choice("status", status, STATUSES)
    notes = [note for note in notes if context.store.is_history(note) == (status == "superseded")]
    if status in ("", "superseded"):
        return notes
    if status in ("changed", "stale"):
        context.service(Bindings).refresh()
        notes = [note for note in notes if note.id in context.service(Bindings).doubtful]
    return [note for note in notes if status_of(context, note) == status]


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


def _memories(visit: Visit) -> Response:
    selection = Selection(*(visit.values.get(name, "") for name in Selection._fields))
    listing = visit.project.run(list_memories, selection, visit.number("offset"))
    template = "memory_list.html" if "fragment" in visit.values else "memories.html"
    return visit.render(
        template, listing=listing, chosen=selection._asdict(), page_size=PAGE, query_limit=limits.QUERY_CHARACTERS
    )


def _memory(visit: Visit) -> Response:
    if not (details := visit.project.run(note_details, visit.values["memory_id"])):
        return visit.failure("No memory has this id. It may have been forgotten; search for it under Memories.", 404)
    return visit.render("memory.html", details=details, warnings=details.warnings)


ROUTES = [page("/memories", _memories), page("/memories/{memory_id}", _memory)]
