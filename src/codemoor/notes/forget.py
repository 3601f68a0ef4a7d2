"""Deletes notes that are wrong. Without confirmation it only shows what would go."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from codemoor.core.errors import InputError
from codemoor.notes.backup.export import SafetyExport
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.notes.recall.filters import note_filter
from codemoor.notes.recall.index import NOTE_TOKENS, NoteMatcher
from codemoor.notes.requests import ForgetRequest
from codemoor.notes.status import Memory, as_memory
from codemoor.notes.store.store import NoteStore
from codemoor.notes.wording import contradicts
from codemoor.retrieval.embedder import Embedder, Encoder
from codemoor.retrieval.words import STOP_WORDS, identifiers

_CLOSE_MEANING = 0.85
_EVERY_WORD = 0.999


@dataclass(frozen=True)
class Forgotten:
    deleted: list[str]
    matched: list[str]
    memories: list[Memory]
    """The matched memories, as they were."""
    safety_export: SafetyExport | None
    warnings: list[str]


def select(context: Context, request: ForgetRequest) -> list[Note]:
    """The notes that the request means."""
    store = context.store
    if request.memory_id:
        return [store.note(request.memory_id)]
    passes = note_filter(request.memory_types, request.tags)
    matches = _close_matches(request.query or "", context.service(NoteMatcher), context.embedder)
    return [note for note in matches if passes(note) and store.is_global(note) == request.global_]


def forget(notes: list[Note], request: ForgetRequest, context: Context) -> Forgotten:
    store = context.store
    memories, ids = [as_memory(context, note, explain=False) for note in notes], [note.id for note in notes]
    if not request.confirm:
        return Forgotten([], ids, memories, None, store.notices.take())
    older = {link.target_id for note in notes for link in store.links(note) if link.relationship_type == "supersedes"}
    remains = [_what_remains(note, store) for note in notes]
    safety = store.delete(ids, in_bulk=bool(request.query))
    for warning in filter(None, remains):
        store.notices.warn(warning)
    for note_id in sorted(older & store.entries.keys()):
        if not store.successors(store.entries[note_id].note):
            store.notices.warn(f"{note_id} is current again, since what superseded it is gone.")
    return Forgotten(ids, ids, memories, safety, store.notices.take())


def _what_remains(note: Note, store: NoteStore) -> str | None:
    """A warning for a note of which git keeps a copy."""
    if store.is_shared(note.id):
        own = " and your own copy" if store.own_copy(note.id) else ""
        file = store.entries[note.id].file
        return f"Removed {file}{own}. Commit the removal; what was committed stays in git's history."
    return f"{note.id} was shared, and stays on the branches that have its file." if note.shared_in else None


def _close_matches(query: str, matcher: NoteMatcher, embedder: Embedder) -> list[Note]:
    """The notes that have every content word of the query, or nearly its meaning, and do not contradict it."""
    if not {word.lower() for word in identifiers(query)} - STOP_WORDS:
        raise InputError("query has no content word, so it would match too much. Describe the note, or give memory_id.")
    close = matcher.index.by_words(query).coverage >= _EVERY_WORD

    def close_in_meaning(encoder: Encoder | None) -> NDArray[np.bool_] | bool:
        if encoder is None:
            return False
        return matcher.by_meaning(encoder.encode_one(query, NOTE_TOKENS), encoder) >= _CLOSE_MEANING

    if matcher.entries:
        close |= embedder.attempt(close_in_meaning)
    notes = [entry.note for entry, is_close in zip(matcher.entries, close, strict=True) if is_close]
    return [note for note in notes if not contradicts(note.text, query)]
