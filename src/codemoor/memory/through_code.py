"""Scores notes by the code that they are bound to, so that a question need not share a word with the note."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from codemoor.codemap.cards import CARD_TOKENS, RECIPE, cards_of
from codemoor.codemap.corpus import Corpus
from codemoor.codemap.index import CodeIndex
from codemoor.memory.bindings import Binding, Bindings
from codemoor.retrieval.keywords import Positions, Scores, Vectors, coverage
from codemoor.retrieval.vectors import MISSING, VectorStore
from codemoor.retrieval.words import exact_term, identifiers, query_terms
from codemoor.syntax.records import symbol_id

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
        self._vectors: VectorStore | None = None
        self._rows: Positions | None = None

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
        self._built_for, self._rows = state, None
        self._corpus = corpus = Corpus(self._index.outlines.get_many(by_path))
        pairs = []
        for path, outline, start in zip(corpus.paths, corpus.outlines, corpus.starts.tolist(), strict=True):
            noted = {binding.symbol for bindings in by_path[path].values() for binding in bindings}
            for symbol in (one for one in outline.symbols if symbol_id(path, one) in noted):
                notes = [
                    note
                    for note, bindings in by_path[path].items()
                    if Binding(path, symbol_id(path, symbol)) in bindings
                ]
                own = [at for at, chunk in enumerate(outline.chunks, start) if outline.symbol_of(chunk) is symbol]
                around = (
                    at
                    for at, chunk in enumerate(outline.chunks, start)
                    if chunk.start_line <= symbol.start_line <= chunk.end_line
                )
                pairs += [(at, note) for at in own or around for note in notes]
        self._chunks, self._notes = np.array([at for at, _ in pairs], np.intp), [note for _, note in pairs]

    def _similarities(self, encoder: Encoder, vector: Vectors) -> Scores:
        if self._vectors is None or self._vectors.encoder is not encoder:
            self._vectors, self._rows = (
                VectorStore(self._index.cache, f"noted cards:{RECIPE}", encoder, CARD_TOKENS),
                None,
            )
        if self._rows is None or not self._rows.all():
            keys = [self._corpus.card_keys[position] for position in self._chunks.tolist()]
            self._vectors.catch_up()
            missing = self._chunks[self._vectors.rows(keys) == MISSING][:_EMBEDDED_AT_ONCE]
            self._vectors.embed(cards_of(self._index, self._corpus, missing))
            self._rows = self._vectors.rows(keys)
        return self._vectors.similarities(vector, self._rows)
