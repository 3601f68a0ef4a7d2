"""Compares a text with every note, by words and by meaning."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from codemoor.memory.folder import Entry
from codemoor.memory.store import NoteStore
from codemoor.retrieval.keywords import Positions, Postings, Scores, Vectors, bm25, coverage
from codemoor.retrieval.vectors import MISSING, VectorStore
from codemoor.retrieval.words import query_terms, text_key

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

NOTE_TOKENS = 192
_EMBEDDED_AT_ONCE = 200


class WordMatch(NamedTuple):
    scores: Scores
    coverage: Scores
    """The share of the text's terms that each note has, with rare terms counting for more."""


class NoteMatcher:
    """Each array has one number for each of `entries`."""

    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._generation = -1
        self._entries: list[Entry] = []
        self._postings = Postings([])
        self._positions: dict[str, int] = {}
        self._vectors: VectorStore | None = None
        self._rows: Positions | None = None

    @property
    def entries(self) -> list[Entry]:
        if self._generation != self._store.generation:
            self._generation, self._entries, self._rows = (
                self._store.generation,
                list(self._store.entries.values()),
                None,
            )
            self._postings, self._positions = Postings([entry.bags for entry in self._entries]), {}
        return self._entries

    def by_words(self, text: str) -> WordMatch:
        count = len(self.entries)
        matches = [self._postings.find(term) for term in query_terms(text)]
        return WordMatch(bm25(matches, self._postings.lengths), coverage(matches, count))

    def position_of(self, note_id: str) -> int:
        self._positions = self._positions or {entry.note.id: position for position, entry in enumerate(self.entries)}
        return self._positions[note_id]

    def by_meaning(self, vector: Vectors, encoder: Encoder) -> Scores:
        """Cosine similarities; zero for a note that has no vector yet."""
        vectors = self.vectors(encoder)
        vectors.embed(self.unembedded(encoder, _EMBEDDED_AT_ONCE))
        return vectors.similarities(vector, self._current_rows(vectors))

    def vector_of_new(self, text: str, encoder: Encoder) -> Vectors:
        """It is kept for the note that is about to be saved."""
        self.vectors(encoder).embed({text_key(text): text})
        return self.vectors(encoder).vector(text_key(text))

    def vectors(self, encoder: Encoder) -> VectorStore:
        if self._vectors is None or self._vectors.encoder is not encoder:
            self._vectors, self._rows = (
                VectorStore(self._store.cache, f"notes:{NOTE_TOKENS}", encoder, NOTE_TOKENS),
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
