"""Compares a text with every note, by words and by meaning."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from codemoor.memory.folder import Entry
from codemoor.memory.records import Note
from codemoor.memory.snapshot import Snapshot
from codemoor.memory.store import NoteStore
from codemoor.retrieval.keywords import Positions, Scores, Vectors, bm25, coverage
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
        self.store = store
        self._latest = Snapshot()
        self._removals = store.removals
        self._vectors: VectorStore | None = None
        self._rows: Positions = np.zeros(0, np.intp)

    @property
    def entries(self) -> list[Entry]:
        return self.snapshot.entries

    @property
    def snapshot(self) -> Snapshot:
        if self._removals != self.store.removals:
            self._latest, self._removals, self._rows = Snapshot(), self.store.removals, self._rows[:0]
        if added := len(self.store.entries) - len(self._latest.entries):
            self._latest.extend(list(islice(reversed(self.store.entries.values()), added))[::-1])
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
            self._vectors = VectorStore(self.store.cache, f"notes:{NOTE_TOKENS}", encoder, NOTE_TOKENS)
            self._rows = self._rows[:0]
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
        if len(self._rows) < len(entries):
            self._rows = np.pad(self._rows, (0, len(entries) - len(self._rows)), constant_values=MISSING)
        if len(missing := np.flatnonzero(self._rows == MISSING)):
            self._rows[missing] = vectors.rows([entries[position].vector_key for position in missing.tolist()])
        return self._rows
