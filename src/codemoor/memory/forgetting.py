"""Deletes notes that are wrong. Without confirmation it only shows what would go."""

from collections.abc import Callable
from dataclasses import dataclass

from codemoor import inputs, limits
from codemoor.errors import InputError
from codemoor.memory.backup.safety import SafetyExport
from codemoor.memory.matching import NOTE_TOKENS, NoteMatcher
from codemoor.memory.records import Note
from codemoor.memory.store import NoteStore
from codemoor.memory.views import Memory, Viewer
from codemoor.retrieval.embedder import Embedder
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


def select(
    memory_id: str | None,
    query: str | None,
    passes: Callable[[Note], bool],
    is_global: bool,
    store: NoteStore,
    matcher: NoteMatcher,
    embedder: Embedder,
) -> list[Note]:
    if memory_id and not query:
        return [store.note(memory_id)]
    if query and not memory_id:
        return [
            note
            for note in _close_matches(query, matcher, embedder)
            if passes(note) and store.is_global(note) == is_global
        ]
    raise InputError("Give either memory_id or query.")


def _close_matches(query: str, matcher: NoteMatcher, embedder: Embedder) -> list[Note]:
    """The notes that have every content word of the query, or nearly its meaning."""
    query = inputs.text("query", query, limits.QUERY_CHARACTERS)
    if not {word.lower() for word in identifiers(query)} - STOP_WORDS:
        raise InputError("query has no content word, so it would match too much. Describe the note, or give memory_id.")
    close = matcher.by_words(query).coverage >= _EVERY_WORD
    if matcher.entries:
        close |= embedder.attempt(
            lambda encoder: (
                encoder is not None
                and matcher.by_meaning(encoder.encode_one(query, NOTE_TOKENS), encoder) >= _CLOSE_MEANING
            )
        )
    return [entry.note for entry, is_close in zip(matcher.entries, close, strict=True) if is_close]


def forget(notes: list[Note], confirm: bool, viewer: Viewer, in_bulk: bool) -> Forgotten:
    store = viewer.store
    memories, ids = [viewer.view(note) for note in notes], [note.id for note in notes]
    safety = None
    if confirm:
        older = {
            link.target_id for note in notes for link in store.links(note) if link.relationship_type == "supersedes"
        }
        safety = store.delete(ids, in_bulk)
        for note_id in sorted(older & store.entries.keys()):
            if not store.successors(store.entries[note_id].note):
                store.notices.warn(f"{note_id} is current again, since what superseded it is gone.")
    return Forgotten(ids if confirm else [], ids, memories, safety, store.notices.take())
