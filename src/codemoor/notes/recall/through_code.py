"""Finds notes through the code that they are bound to, for a question that names or describes that code."""

import numpy as np

from codemoor.code.cards import card_stores, cards_of
from codemoor.code.corpus import Corpus
from codemoor.code.outline import Outline
from codemoor.notes.bindings import Bindings, BoundCode
from codemoor.notes.context import Context
from codemoor.notes.recall.question import named_code
from codemoor.retrieval.embedder import Encoder
from codemoor.retrieval.keywords import Positions, Scores, Vectors
from codemoor.retrieval.vectors import MISSING
from codemoor.retrieval.words import query_terms
from codemoor.syntax.records import without_suffix

_EMBEDDED_AT_ONCE = 100
_DESCRIBED = 3.0
_WORDS, _LEAST_COVERAGE = 0.7, 0.5
_COVERAGE_AS_EVIDENCE, _FAINT, _CLOSE = 0.25, 0.3, 0.9
"""A symbol's evidence is its similarity plus a part of its coverage. It scores 0 when faint, and 1 when close."""


class CodeMatcher:
    """Looks at the noted symbols alone, so it needs no index of the rest of the project."""

    def __init__(self, context: Context) -> None:
        self._index = context.index
        self._bindings = context.service(Bindings)
        self._built_for = (-1, -1)
        self._corpus = Corpus({})
        self._chunks: Positions = np.zeros(0, np.intp)
        self._notes: list[str] = []
        """For each of `_chunks`, the id of the note that is bound to it."""
        self._places: list[tuple[str, str, str]] = []
        self._stores = card_stores(context.index)

    def gains(self, query: str, encoder: Encoder | None, vector: Vectors | None) -> dict[str, float]:
        """By id, the fit gained by the notes whose code the query names or describes. Refresh the bindings first."""
        self._build()
        gains = named_code(query, self._places)
        for note_id, value in self._described(query, encoder, vector).items():
            gains[note_id] = gains.get(note_id, 0) + _DESCRIBED * value
        return gains

    def _described(self, query: str, encoder: Encoder | None, vector: Vectors | None) -> dict[str, float]:
        """By id, from 0 to 1."""
        found: dict[str, float] = {}
        if not self._notes:
            return found
        corpus, chunks = self._corpus, self._chunks
        words = corpus.bodies.search(query_terms(query)).coverage[chunks]
        scores: Scores = _WORDS * words * (words > _LEAST_COVERAGE)
        if encoder and vector is not None:
            evidence = self._similarities(encoder, vector) + _COVERAGE_AS_EVIDENCE * words
            scores = np.maximum(scores, (evidence - _FAINT) / (_CLOSE - _FAINT))
        for position in np.flatnonzero(scores > 0).tolist():
            found[self._notes[position]] = max(found.get(self._notes[position], 0), min(float(scores[position]), 1))
        return found

    def _build(self) -> None:
        state = self._bindings.version, self._index.generation
        if state == self._built_for:
            return
        by_path = self._bindings.by_path
        self._places = [
            (note_id, path, without_suffix(binding.symbol or "").rpartition("::")[2])
            for path, notes in by_path.items()
            for note_id, bindings in notes.items()
            for binding in bindings
        ]
        self._corpus = corpus = Corpus(self._index.outlines.get_some(by_path))
        self._built_for = (-1, -1) if self._index.deadline.misses else state
        pairs = [
            (start + chunk, note_id)
            for path, outline, start in zip(corpus.paths, corpus.outlines, corpus.starts.tolist(), strict=True)
            for note_id, bindings in by_path[path].items()
            for binding in bindings
            for chunk in _chunks_of(binding, outline)
        ]
        self._chunks, self._notes = np.array([at for at, _ in pairs], np.intp), [note_id for _, note_id in pairs]

    def _similarities(self, encoder: Encoder, vector: Vectors) -> Scores:
        """The cards are those of the search, so `index` leaves none to embed here."""
        store, keys = self._stores.of(encoder), self._corpus.card_keys[self._chunks]
        if not store.rows(keys).all():
            store.fetch(keys)
            missing = self._chunks[store.rows(keys) == MISSING][:_EMBEDDED_AT_ONCE]
            store.embed(cards_of(self._index, self._corpus, missing, store.encoder))
        return store.similarities(vector, store.rows(keys))


def _chunks_of(binding: BoundCode, outline: Outline) -> list[int]:
    """The symbol's own chunks, or else the chunk that holds it."""
    if binding.symbol is None:
        return []
    local_id, chunks = binding.symbol.removeprefix(f"{binding.path}::"), list(enumerate(outline.chunks))
    if (symbol := outline.symbol_named(local_id)) is None:
        return []
    own = [at for at, chunk in chunks if outline.symbol_of(chunk) is symbol]
    return own or [at for at, chunk in chunks if chunk.start_line <= symbol.start_line <= chunk.end_line]
