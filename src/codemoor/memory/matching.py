"""Compares a text with every note, by words and by meaning."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from codemoor.memory.entities import EntityGraph
from codemoor.memory.folder import Entry
from codemoor.memory.records import Note
from codemoor.memory.store import NoteStore
from codemoor.memory.timeline import Timeline
from codemoor.retrieval.keywords import Positions, Postings, Scores, Vectors, bm25, coverage
from codemoor.retrieval.vectors import MISSING, VectorStore
from codemoor.retrieval.words import query_terms, text_key

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

NOTE_TOKENS = 192
_EMBEDDED_AT_ONCE = 200
_USUAL_WORDS = 25


class WordMatch(NamedTuple):
    scores: Scores
    coverage: Scores
    """The share of the text's terms that each note has, with rare terms counting for more."""


@dataclass
class Snapshot:
    """The notes of one moment, and what is built from them when first needed."""

    generation: int
    entries: list[Entry]

    @cached_property
    def postings(self) -> Postings:
        return Postings([entry.bags for entry in self.entries])

    @cached_property
    def positions(self) -> dict[str, int]:
        return {entry.note.id: position for position, entry in enumerate(self.entries)}

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.entries)

    @cached_property
    def asks(self) -> Scores:
        """1 for a note that holds a question."""
        return np.fromiter(("?" in entry.note.content for entry in self.entries), np.float32, len(self.entries))

    @cached_property
    def substance(self) -> Scores:
        """Below zero for a note of a few words, above it for a full one."""
        substance: Scores = np.log((np.minimum(self.postings.lengths, 2 * _USUAL_WORDS) + 1) / _USUAL_WORDS)
        return substance

    @cached_property
    def entity_graph(self) -> EntityGraph:
        return EntityGraph(self.entries)


class NoteMatcher:
    """Each array has one number for each of `entries`."""

    def __init__(self, store: NoteStore) -> None:
        self.store = store
        self._latest = Snapshot(-1, [])
        self._vectors: VectorStore | None = None
        self._rows: Positions | None = None

    @property
    def entries(self) -> list[Entry]:
        return self.snapshot.entries

    @property
    def snapshot(self) -> Snapshot:
        if self._latest.generation != self.store.generation:
            self._latest, self._rows = Snapshot(self.store.generation, list(self.store.entries.values())), None
        return self._latest

    def by_words(self, text: str) -> WordMatch:
        count = len(self.entries)
        matches = [self.snapshot.postings.find(term) for term in query_terms(text)]
        return WordMatch(bm25(matches, self.snapshot.postings.lengths), coverage(matches, count))

    def position_of(self, note_id: str) -> int:
        return self.snapshot.positions[note_id]

    def closeness(self, note: Note, others: list[Note]) -> list[float]:
        """Cosine similarities, as far as the vectors are at hand; else zeros."""
        if self._vectors is None or not others:
            return [0.0] * len(others)
        key, *keys = (self.store.entries[one.id].vector_key for one in (note, *others))
        similarities: list[float] = self._vectors.similarities(
            self._vectors.vector(key), self._vectors.rows(keys)
        ).tolist()
        return similarities

    def by_meaning(self, vector: Vectors, encoder: Encoder, wanted: Positions | None = None) -> Scores:
        """Cosine similarities; zero for a note that has no vector yet."""
        vectors = self.vectors(encoder)
        vectors.embed(self.unembedded(encoder, _EMBEDDED_AT_ONCE))
        return vectors.similarities(vector, self._current_rows(vectors), wanted)

    def vector_of_new(self, text: str, encoder: Encoder) -> Vectors:
        """It is kept for the note that is about to be saved."""
        self.vectors(encoder).embed({text_key(text): text})
        return self.vectors(encoder).vector(text_key(text))

    def vectors(self, encoder: Encoder) -> VectorStore:
        if self._vectors is None or self._vectors.encoder is not encoder:
            self._vectors, self._rows = (
                VectorStore(self.store.cache, f"notes:{NOTE_TOKENS}", encoder, NOTE_TOKENS),
                None,
            )
        return self._vectors

    def unembedded(self, encoder: Encoder, most: int) -> dict[int, str]:
        """The texts, latest first, that no process has embedded yet."""
        vectors = self.vectors(encoder)
        if not self._current_rows(vectors).all():
            vectors.catch_up()
        missing = np.flatnonzero(self._current_rows(vectors) == MISSING)[::-1][:most]
        return {self.entries[position].vector_key: self.entries[position].note.text for position in missing}

    def _current_rows(self, vectors: VectorStore) -> Positions:
        entries = self.entries
        if self._rows is None or not self._rows.all():
            self._rows = vectors.rows([entry.vector_key for entry in entries])
        return self._rows
