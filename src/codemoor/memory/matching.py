"""Compares a text with every note, by words and by meaning."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from codemoor.memory.folder import Entry
from codemoor.memory.records import Note
from codemoor.memory.snapshot import Snapshot
from codemoor.memory.store import NoteStore
from codemoor.retrieval.keywords import Positions, Scores, Vectors, bm25, coverage
from codemoor.retrieval.vectors import Rows, VectorStore, VectorStores
from codemoor.retrieval.words import query_terms, text_key
from codemoor.storage.cache import Cache

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

NOTE_TOKENS = 192
_EMBEDDED_AT_ONCE = 200


def note_stores(cache: Cache) -> VectorStores:
    return VectorStores(cache, f"notes:{NOTE_TOKENS}", NOTE_TOKENS)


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
        self._stores = note_stores(store.cache)
        self._rows: Rows | None = None

    @property
    def entries(self) -> list[Entry]:
        return self.snapshot.entries

    @property
    def snapshot(self) -> Snapshot:
        if self._removals != self.store.removals:
            self._latest, self._removals = Snapshot(), self.store.removals
            self._rows = Rows(self._rows.store) if self._rows else None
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
        if self._rows is None or not others:
            return [0.0] * len(others)
        key, *keys = (self.store.entries[one.id].vector_key for one in (note, *others))
        vectors = self._rows.store
        similarities: list[float] = vectors.similarities(vectors.vector(key), vectors.rows(keys)).tolist()
        return similarities

    def by_meaning(self, vector: Vectors, encoder: Encoder, wanted: Positions | None = None) -> Scores:
        """Cosine similarities; zero for a note that has no vector yet."""
        vectors = self.vectors(encoder)
        vectors.embed(self.unembedded(encoder, _EMBEDDED_AT_ONCE))
        return vectors.similarities(vector, self._rows_in(vectors).current(), wanted)

    def vector_of_new(self, text: str, encoder: Encoder) -> Vectors:
        """It is kept for the note that is about to be saved."""
        self.vectors(encoder).embed({text_key(text): text})
        return self.vectors(encoder).vector(text_key(text))

    def vectors(self, encoder: Encoder) -> VectorStore:
        return self._stores.of(encoder)

    def unembedded(self, encoder: Encoder, most: int) -> dict[int, str]:
        """The texts, latest first, that no process has embedded yet."""
        missing = self._rows_in(self.vectors(encoder)).missing()[::-1][:most]
        return {self.entries[position].vector_key: self.entries[position].note.text for position in missing}

    def _rows_in(self, vectors: VectorStore) -> Rows:
        entries = self.entries
        if self._rows is None or self._rows.store is not vectors:
            self._rows = Rows(vectors)
        if new := entries[self._rows.count :]:
            self._rows.extend([entry.vector_key for entry in new])
        return self._rows
