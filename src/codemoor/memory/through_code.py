"""Scores notes by the code that they are bound to, so that a question need not share a word with the note."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from codemoor.codemap.cards import card_stores, cards_of
from codemoor.codemap.corpus import Corpus
from codemoor.codemap.index import CodeIndex
from codemoor.codemap.outline import Outline
from codemoor.memory.bindings import Binding, Bindings
from codemoor.retrieval.keywords import Positions, Scores, Vectors, coverage
from codemoor.retrieval.vectors import MISSING
from codemoor.retrieval.words import exact_term, identifiers, query_terms

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

_EMBEDDED_AT_ONCE = 100
_MOST_WORDS, _FAINT_MEANING, _CLOSE_MEANING = 0.5, 0.3, 0.65
_WORDS = 0.7
_NAMED = 1.0
_PATH = re.compile(r"[\w@+./\\\[\]-]*[./\\][\w./\\\[\]-]*\w")
_CODE_SHAPE = re.compile(r"_|.[A-Z]")


class CodeMatcher:
    """Looks at the noted symbols alone, so it needs no index of the rest of the project."""

    def __init__(self, index: CodeIndex, bindings: Bindings) -> None:
        self._index = index
        self.bindings = bindings
        self._built_for = (-1, -1)
        self._corpus = Corpus({})
        self._chunks: Positions = np.zeros(0, np.intp)
        self._notes: list[str] = []
        self._stores = card_stores(index)

    def scores(self, query: str, encoder: Encoder | None, vector: Vectors | None) -> dict[str, float]:
        """From 0 to 1, for the notes whose code has a bearing on the query."""
        self._build()
        found = dict.fromkeys(self._in_named_files(query), _NAMED)
        if not self._notes:
            return found
        corpus, chunks = self._corpus, self._chunks
        words = coverage([corpus.bodies.find(term) for term in query_terms(query)], len(corpus))[chunks]
        scores: Scores = _WORDS * words * (words > _MOST_WORDS)
        if encoder and vector is not None:
            meaning = self._similarities(encoder, vector)
            scores = np.maximum(
                scores, (meaning + words / 4 - _FAINT_MEANING) / (_CLOSE_MEANING + 0.25 - _FAINT_MEANING)
            )
        names = identifiers(query)
        for name in names if len(names) == 1 else filter(_CODE_SHAPE.search, names):
            scores[np.isin(chunks, corpus.names.find(exact_term(name))[0])] = _NAMED
        for position in np.flatnonzero(scores > 0).tolist():
            found[self._notes[position]] = max(found.get(self._notes[position], 0), min(float(scores[position]), 1))
        return found

    def _in_named_files(self, query: str) -> list[str]:
        written = [f"/{path.replace(chr(92), '/').removeprefix('./')}" for path in _PATH.findall(query)]
        paths = (path for path in (self.bindings.by_path if written else ()) if f"/{path}".endswith(tuple(written)))
        return [note_id for path in paths for note_id in self.bindings.by_path[path]]

    def _build(self) -> None:
        if (state := (self.bindings.version, self._index.generation)) == self._built_for:
            return
        by_path = self.bindings.by_path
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


def _chunks_of(binding: Binding, outline: Outline) -> list[int]:
    """The symbol's own, or else the one that holds it."""
    if binding.symbol is None:
        return []
    local_id, chunks = binding.symbol.removeprefix(f"{binding.path}::"), list(enumerate(outline.chunks))
    if (symbol := outline.symbol_named(local_id)) is None:
        return []
    own = [at for at, chunk in chunks if outline.symbol_of(chunk) is symbol]
    return own or [at for at, chunk in chunks if chunk.start_line <= symbol.start_line <= chunk.end_line]
