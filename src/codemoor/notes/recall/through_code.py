"""Finds notes through the code that they are bound to, for a question that names or describes that code."""

import re

import numpy as np

from codemoor.code.cards import card_stores, cards_of
from codemoor.code.corpus import Corpus
from codemoor.code.outline import Outline
from codemoor.notes.bindings import Bindings, BoundCode
from codemoor.notes.context import Context
from codemoor.retrieval.embedder import Encoder
from codemoor.retrieval.keywords import Positions, Scores, Vectors
from codemoor.retrieval.vectors import MISSING
from codemoor.retrieval.words import exact_term, identifiers, query_terms

_EMBEDDED_AT_ONCE = 100
_NAMED, _WORDS, _LEAST_COVERAGE = 1.0, 0.7, 0.5
_COVERAGE_AS_EVIDENCE, _FAINT, _CLOSE = 0.25, 0.3, 0.9
"""A symbol's evidence is its similarity plus a part of its coverage. It scores 0 when faint, and 1 when close."""
_PATH = re.compile(r"[\w@+./\\\[\]-]*[./\\][\w./\\\[\]-]*\w")
_CODE_SHAPE = re.compile(r"_|.[A-Z]")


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
        self._stores = card_stores(context.index)

    def scores(self, query: str, encoder: Encoder | None, vector: Vectors | None) -> dict[str, float]:
        """By id, from 0 to 1, for the notes whose code has a bearing on the query. Refresh the bindings first."""
        self._build()
        found = dict.fromkeys(self._in_named_files(query), _NAMED)
        if not self._notes:
            return found
        corpus, chunks = self._corpus, self._chunks
        words = corpus.bodies.search(query_terms(query)).coverage[chunks]
        scores: Scores = _WORDS * words * (words > _LEAST_COVERAGE)
        if encoder and vector is not None:
            evidence = self._similarities(encoder, vector) + _COVERAGE_AS_EVIDENCE * words
            scores = np.maximum(scores, (evidence - _FAINT) / (_CLOSE - _FAINT))
        names = identifiers(query)
        for name in names if len(names) == 1 else filter(_CODE_SHAPE.search, names):
            scores[np.isin(chunks, corpus.names.find(exact_term(name))[0])] = _NAMED
        for position in np.flatnonzero(scores > 0).tolist():
            found[self._notes[position]] = max(found.get(self._notes[position], 0), min(float(scores[position]), 1))
        return found

    def _in_named_files(self, query: str) -> list[str]:
        endings = tuple("/" + path.replace("\\", "/").removeprefix("./") for path in _PATH.findall(query))
        if not endings:
            return []
        by_path = self._bindings.by_path
        return [note_id for path in by_path if f"/{path}".endswith(endings) for note_id in by_path[path]]

    def _build(self) -> None:
        state = self._bindings.version, self._index.generation
        if state == self._built_for:
            return
        by_path = self._bindings.by_path
        self._built_for = state
        self._corpus = corpus = Corpus(self._index.outlines.get_many(by_path))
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
