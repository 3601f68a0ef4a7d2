"""The list of memories, with its search and filters."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, get_args

from codemoor.anchors.records import Status
from codemoor.core import inputs, limits
from codemoor.notes.bindings import Bindings
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.notes.recall.candidates import Candidates
from codemoor.notes.status import Memory, as_memory
from codemoor.notes.store.store import NoteStore
from codemoor.retrieval.keywords import best
from codemoor.retrieval.words import STOP_WORDS
from codemoor.web.request import Params, View, get_route

_COMPLETING_NOTES = 200
# The letters of scripts that put spaces between words. In other scripts a match may start anywhere.
_SPACED = "0-9a-z\u00df-\u052f"
_SENTENCE_MARKS = "?!,.;:\"'`()"

_PAGE_SIZE = 30
_RELATED = 25
_STATUSES = (*get_args(Status), "unchecked", "superseded")
_EVERYWHERE, _GLOBAL = "all", "global"


class MemoryFilters(NamedTuple):
    """An empty field asks for nothing. The names are those in the page's address."""

    q: str
    type: str
    status: str
    tag: str
    author: str
    workspace: str
    """Another project's id, `all` or `global`; empty for this project with the global notes."""


class MemoryList(NamedTuple):
    memories: list[Memory]
    offset: int
    total: int
    literal: int
    """How many have the typed words. They come first, and the rest are related in meaning."""
    left_out: int
    """How many more are related, but too weakly to be listed."""
    stored: int
    """How many there are before the search and the filters."""
    choices: dict[str, dict[str, str]]
    """For each filter, its values with their labels."""
    warnings: list[str]


def _memories_page(context: Context, params: Params) -> View:
    filters = MemoryFilters(*(params[name] for name in MemoryFilters._fields))
    listing = _list_memories(context, filters, params.number("offset"))
    template = "memory_list.html" if "fragment" in params else "memories.html"
    values = {"listing": listing, "page_size": _PAGE_SIZE, "query_limit": limits.QUERY_CHARACTERS}
    return View(template, values, typed={"chosen": filters._asdict()})


def _list_memories(context: Context, filters: MemoryFilters, offset: int) -> MemoryList:
    query = inputs.text("The search", filters.q, limits.QUERY_CHARACTERS)
    context = context.widened(everywhere=filters.workspace not in ("", _GLOBAL), with_messages=False).refreshed()
    stored = _in_workspace(context.store, filters.workspace)
    notes = _with_status(_with_labels(stored, filters), filters.status, context)
    notes.sort(key=lambda note: (note.created_at, note.id), reverse=True)
    literal, related = _search(context, query, notes) if query else (notes, [])
    found = literal + related[:_RELATED]
    offset = min(offset, max(len(found) - 1, 0) // _PAGE_SIZE * _PAGE_SIZE)
    memories = [as_memory(context, note, explain=False) for note in found[offset : offset + _PAGE_SIZE]]
    choices = _choices(stored, context.store)
    left_out = len(related[_RELATED:])
    return MemoryList(
        memories, offset, len(found), len(literal), left_out, len(stored), choices, context.notices.take()
    )


def _search(context: Context, query: str, notes: list[Note]) -> tuple[list[Note], list[Note]]:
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
    """Matches a word that starts with the given one. The lookbehind follows the literal, since that is faster."""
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
    """By id, the place of each note that answers the query, from 0."""
    # Searching through the bound code would index it anew after each edit, which is too slow while somebody types.
    candidates = Candidates(context)
    scores, answers = candidates.relevance([query], through_code=False)
    positions = best(scores * answers, len(scores)).tolist()
    return {candidates.index.entries[position].note.id: rank for rank, position in enumerate(positions)}


def _in_workspace(store: NoteStore, workspace: str) -> list[Note]:
    if workspace in ("", _EVERYWHERE):
        return [entry.note for entry in store.entries.values()]
    if workspace == _GLOBAL:
        return [entry.note for entry in store.entries.values() if store.is_global(entry.note)]
    folders = tuple(os.path.join(one.folder, "") for one in store.searched_workspaces() if one.id == workspace)
    return [entry.note for entry in store.entries.values() if entry.file.startswith(folders)]


def _with_labels(notes: list[Note], filters: MemoryFilters) -> list[Note]:
    tag = filters.tag.casefold()
    return [
        note
        for note in notes
        if (not filters.type or note.memory_type == filters.type)
        and (not filters.author or note.author == filters.author)
        and (not tag or tag in map(str.casefold, note.tags))
    ]


def _with_status(notes: list[Note], status: str, context: Context) -> list[Note]:
    """Superseded notes show only when they are asked for."""
    status = status and inputs.choice("status", status, _STATUSES)
    notes = [note for note in notes if context.store.is_history(note) == (status == "superseded")]
    if status in ("", "superseded"):
        return notes
    bindings = context.service(Bindings)
    bindings.refresh()
    bindings.assess_all()
    return [note for note in notes if bindings.assessment(note).counted_as == status]


def _choices(notes: list[Note], store: NoteStore) -> dict[str, dict[str, str]]:
    own = {one.id for one in store.workspaces.readable()}
    others = [one for one in store.workspaces.all() if one.id not in own]
    return {
        "type": {name: name.replace("_", " ") for name in _distinct(note.memory_type for note in notes)},
        "status": {name: name for name in _STATUSES},
        "tag": {name: name for name in _distinct(tag for note in notes for tag in note.tags)},
        "author": {name: name for name in _distinct(note.author for note in notes)},
        "workspace": {_EVERYWHERE: "All projects", _GLOBAL: "Global notes"} | {one.id: one.name for one in others},
    }


def _distinct(values: Iterable[str]) -> list[str]:
    return sorted(set(filter(None, values)), key=lambda value: (value.casefold(), value))


ROUTES = [get_route("/memories", _memories_page)]
