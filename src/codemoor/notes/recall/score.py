"""Scores every note for one question."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from codemoor.code.cards import card_stores, cards_of
from codemoor.code.corpus import Corpus
from codemoor.code.index import CodeIndex
from codemoor.code.outline import Outline
from codemoor.notes.recall.index import NOTE_TOKENS, NoteMatcher
from codemoor.notes.status import Binding, Bindings
from codemoor.retrieval.keywords import Positions, Scores, Vectors, best, coverage, normalised
from codemoor.retrieval.vectors import MISSING
from codemoor.retrieval.words import exact_term, identifiers, query_terms

if TYPE_CHECKING:
    from codemoor.retrieval.embedder import Encoder

_EMBEDDED_AT_ONCE = 100
_MOST_WORDS, _FAINT_MEANING, _CLOSE_MEANING = 0.5, 0.3, 0.65
_WORDS = 0.7
_NAMED = 1.0
_PATH = re.compile(r"[\w@+./\\\[\]-]*[./\\][\w./\\\[\]-]*\w")
_CODE_SHAPE = re.compile(r"_|.[A-Z]")

_MEANING, _COVERED, _SUBSTANCE = 0.7, 0.1, 0.13
_EARLIER, _AFTER_A_QUESTION, _LATER, _TWO_AWAY = 0.2, 0.5, 0.1, 0.1
_ONLY_A_QUESTION = 0.1
# A note's evidence is its similarity plus a share of how much of the question its words cover.
_COVERAGE_AS_EVIDENCE, _FAINT, _ANSWER = 0.4, 0.15, 0.28
_ANSWER_IN_WORDS = 0.17
_NEAR_THE_BEST = 0.42
_THROUGH_CODE, _THROUGH_ENTITY, _BOTH = 0.95, 0.6, 0.2
_LINKED, _LINKING_NOTES = 0.15, 5
_REFINED = 200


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


class Scored(NamedTuple):
    scores: Scores
    """Zero for a note that has no bearing on the question."""
    answers: NDArray[np.bool_]
    """The notes that are close enough to be an answer by themselves."""


def score(query: str, matcher: NoteMatcher, code: CodeMatcher, encoder: Encoder | None) -> Scored:
    if not identifiers(query):
        literal = np.array([query in entry.note.text for entry in matcher.entries])
        return Scored(literal.astype(np.float32), literal)
    words, vector = matcher.by_words(query), encoder.encode_one(query, NOTE_TOKENS) if encoder else None
    scores, answers = normalised(words.scores), words.coverage >= _ANSWER_IN_WORDS
    faint = scores > 0
    if encoder and vector is not None:
        meaning = np.maximum(matcher.by_meaning(vector, encoder, best(scores, _REFINED)), 0)
        scores = (1 - _MEANING) * scores + _MEANING * normalised(meaning)
        evidence = meaning + _COVERAGE_AS_EVIDENCE * words.coverage
        faint, answers = evidence >= _FAINT, evidence >= _ANSWER
    scores = normalised(_with_company(normalised(scores + _COVERED * words.coverage), matcher) * faint)
    scores *= answers | (scores >= _NEAR_THE_BEST)
    through_code = {
        matcher.position_of(note_id): value for note_id, value in code.scores(query, encoder, vector).items()
    }
    for weight, found in (
        (_THROUGH_CODE, through_code),
        (_THROUGH_ENTITY, matcher.snapshot.entity_graph.scores(query)),
    ):
        for position, value in found.items():
            scores[position] = max(scores[position], weight * value) + _BOTH * min(scores[position], value)
            answers[position] = True
    return Scored(_with_links(scores, matcher), answers)


def best_of(phrasings: list[Scored]) -> Scored:
    return Scored(np.max([one.scores for one in phrasings], axis=0), np.any([one.answers for one in phrasings], axis=0))


def _with_company(scores: Scores, matcher: NoteMatcher) -> Scores:
    """What was saved around a strong match is likely to be about it too, above all when that match asks a question."""
    timeline, strong = matcher.snapshot.timeline, scores**3
    earlier, later = timeline.earlier(strong), timeline.later(strong)
    gains = (
        _EARLIER * earlier
        + _AFTER_A_QUESTION * timeline.earlier(strong * matcher.snapshot.asks)
        + _LATER * later
        + _TWO_AWAY * (timeline.earlier(earlier) + timeline.later(later))
        - _ONLY_A_QUESTION * scores * matcher.snapshot.asks
        + _SUBSTANCE * matcher.snapshot.substance
    )
    return np.asarray(np.maximum(scores + gains, scores / 2), np.float32)


def _with_links(scores: Scores, matcher: NoteMatcher) -> Scores:
    """A relevant note gains from a link that somebody made between it and one of the best."""
    gains = np.zeros_like(scores)
    for position in best(scores, _LINKING_NOTES).tolist():
        note = matcher.entries[position].note
        for link in (*note.links, *matcher.store.incoming(note)):
            if link.relationship_type not in ("similar", "supersedes") and link.target_id in matcher.store.entries:
                other = matcher.position_of(link.target_id)
                gains[other] = max(gains[other], _LINKED * min(scores[position], scores[other]))
    return scores + gains
