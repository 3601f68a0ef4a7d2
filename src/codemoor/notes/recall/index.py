"""The notes as arrays, to compare a text with all of them by words and by meaning."""

from __future__ import annotations

from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from codemoor.core.cache import Cache
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.notes.store.folder import Entry
from codemoor.notes.store.store import NoteStore
from codemoor.retrieval.keywords import Positions, Postings, Scores, Vectors, bm25, coverage
from codemoor.retrieval.vectors import Rows, VectorStore, VectorStores
from codemoor.retrieval.words import query_terms, text_key, word_terms

if TYPE_CHECKING:
    from codemoor.retrieval.embedder import Encoder

_ADJACENT_SECONDS = 30 * 60

_Entity = frozenset[int]
_NAMED, _ONE_STEP_AWAY = 1.0, 0.6

_USUAL_WORDS = 25

NOTE_TOKENS = 192
_EMBEDDED_AT_ONCE = 200


class Timeline:
    def __init__(self, times: NDArray[np.float64], lines: NDArray[np.int64]) -> None:
        count = len(times)
        order = np.lexsort((times, lines))
        adjacent = (np.diff(lines[order]) == 0) & (np.diff(times[order]) <= _ADJACENT_SECONDS)
        self.before: Positions = np.full(count + 1, count)
        """For each note the position of its predecessor. The position after the last note stands for none."""
        self.after: Positions = self.before.copy()
        self.before[order[1:][adjacent]] = order[:-1][adjacent]
        self.after[order[:-1][adjacent]] = order[1:][adjacent]

    def around(self, position: int) -> list[int]:
        return [
            other for other in (int(self.before[position]), int(self.after[position])) if other < len(self.before) - 1
        ]

    def earlier(self, scores: Scores) -> Scores:
        """Each note's predecessor's score."""
        return np.append(scores, np.float32(0)).take(self.before[:-1])

    def later(self, scores: Scores) -> Scores:
        return np.append(scores, np.float32(0)).take(self.after[:-1])


class EntityGraph:
    def __init__(self) -> None:
        self._notes: dict[_Entity, set[int]] = {}
        self._related: dict[_Entity, set[_Entity]] = {}

    def add(self, position: int, note: Note) -> None:
        for name in note.entities:
            self._notes.setdefault(_entity(name), set()).add(position)
        for relation in note.relations:
            ends = _entity(relation.from_entity), _entity(relation.to_entity)
            for start, end in (ends, ends[::-1]):
                self._notes.setdefault(start, set()).add(position)
                self._related.setdefault(start, set()).add(end)

    def scores(self, query: str) -> dict[int, float]:
        """By position: the notes about an entity that the query names, or about one that is related to it."""
        asked = _entity(query)
        named = [entity for entity in self._notes if entity and entity <= asked]
        near = {
            position: _ONE_STEP_AWAY
            for entity in named
            for other in self._related.get(entity, ())
            for position in self._notes[other]
        }
        return near | {position: _NAMED for entity in named for position in self._notes[entity]}


def _entity(name: str) -> _Entity:
    """`PaymentService` and `payment services` are one."""
    return frozenset(word_terms(name))


class Snapshot:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.positions: dict[str, int] = {}
        self.postings = Postings([])
        self.entity_graph = EntityGraph()
        self.asks: Scores = np.zeros(0, np.float32)
        """1 for a note that holds a question."""
        self._times = np.zeros(0, np.float64)
        self._lines_of_work = np.zeros(0, np.int64)

    def extend(self, entries: list[Entry]) -> None:
        for position, entry in enumerate(entries, len(self.entries)):
            self.positions[entry.note.id] = position
            self.entity_graph.add(position, entry.note)
        self.entries += entries
        self.postings.extend([entry.bags for entry in entries])
        self.asks = np.append(self.asks, np.array(["?" in entry.note.content for entry in entries], np.float32))
        self._times = np.append(self._times, [entry.created for entry in entries])
        self._lines_of_work = np.append(self._lines_of_work, np.array([one.line_of_work for one in entries], np.int64))
        for derived in ("timeline", "substance"):
            vars(self).pop(derived, None)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self._times, self._lines_of_work)

    @cached_property
    def substance(self) -> Scores:
        """Below zero for a note of a few words, above it for a full one."""
        substance: Scores = np.log((np.minimum(self.postings.lengths, 2 * _USUAL_WORDS) + 1) / _USUAL_WORDS)
        return substance


def note_stores(cache: Cache) -> VectorStores:
    return VectorStores(cache, f"notes:{NOTE_TOKENS}", NOTE_TOKENS)


class WordMatch(NamedTuple):
    scores: Scores
    coverage: Scores
    """The share of the text's terms that each note has, with rare terms counting for more."""


class NoteMatcher:
    """Each array has one number for each of `entries`."""

    def __init__(self, context: Context, store: NoteStore | None = None) -> None:
        self.context = context
        store = store or context.store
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
