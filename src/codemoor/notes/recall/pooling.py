"""Scores guests and the best local notes together, so that both are on one scale."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING

import numpy as np

from codemoor.notes.model import Note
from codemoor.notes.recall.filters import Filter
from codemoor.notes.recall.guests import WidenedStore
from codemoor.notes.recall.index import NOTE_TOKENS, NoteMatcher, WordMatch
from codemoor.notes.recall.order import Ranked
from codemoor.notes.recall.score import CodeMatcher, best_of, score
from codemoor.retrieval.keywords import Positions, Scores, Vectors, best, bm25, normalised
from codemoor.retrieval.words import query_terms, word_terms

if TYPE_CHECKING:
    from codemoor.retrieval.embedder import Encoder

_EMBEDDED_GUESTS = 30


class Pool(NoteMatcher):
    """The local notes that are relevant, then the guests. Words weigh by how rare they are in all that was searched."""

    def __init__(self, local: NoteMatcher, relevant: Ranked, store: WidenedStore, passes: Filter) -> None:
        self._local, self._relevant = local, relevant
        self._guests = [guest for guest in store.guests.values() if passes(guest.note)]
        self._total = store.total + len(local.entries)
        self._holding = {term: count for word, count in store.holding.items() for term in word_terms(word)}
        self._question = ""
        self._embedded: dict[int, Vectors] = {}
        pooled, ids = copy(store), [*(note.id for _, note in relevant), *(guest.note.id for guest in self._guests)]
        # Notes that meet here were not saved one after another, so each gets a line of work of its own.
        pooled.entries = {one: store.entries[one]._replace(line_of_work=line) for line, one in enumerate(ids)}
        super().__init__(local.context, pooled)

    def ranked(self, questions: list[str], code: CodeMatcher, encoder: Encoder | None) -> Ranked:
        """The local notes keep their order. The guests stay out unless some note is a real answer."""
        if not self._guests:
            return self._relevant
        each = []
        for question in questions:
            self._question = question  # `by_meaning` is given its vector alone.
            each.append(score(question, self, _CodeOfPool(code, self), encoder))
        scores, answers = best_of(each)
        own = len(self._relevant)
        if not own and not answers.any():
            return []
        scale = float(scores[:own].max()) / self._relevant[0][0] if own else 0
        ranked = [(value * scale, note) for value, note in self._relevant if scale]
        ranked += [(float(value), guest.note) for value, guest in zip(scores[own:], self._guests, strict=True) if value]
        return sorted(ranked, key=lambda pair: -pair[0])

    def by_words(self, text: str) -> WordMatch:
        postings = self.snapshot.postings
        scores, covered, weights = np.zeros_like(postings.lengths), np.zeros_like(postings.lengths), 0.0
        for term in query_terms(text):
            documents, counts = postings.find(term)
            holding = max(self._holding.get(term, 0) + len(self._local.snapshot.postings.find(term)[0]), 1)
            weight = float(np.log1p(self._total / holding))
            scores += weight * normalised(bm25([(documents, counts)], postings.lengths))
            covered[documents] += weight
            weights += weight
        return WordMatch(scores, covered / (weights or 1))

    def by_meaning(self, vector: Vectors, encoder: Encoder, wanted: Positions | None = None) -> Scores:
        """Of the guests without a vector of this model, those with the best words get one here."""
        own = np.array([self._local.position_of(note.id) for _, note in self._relevant], np.intp)
        local = self._local.by_meaning(vector, encoder, own)[own] if len(own) else np.zeros(0, np.float32)
        meaning = np.array([guest.meaning.get(self._question, 0) for guest in self._guests], np.float32)
        lacking = np.array([not guest.meaning for guest in self._guests])
        chosen = best(self.by_words(self._question).scores[len(own) :] * lacking, _EMBEDDED_GUESTS).tolist()
        if new := [position for position in chosen if position not in self._embedded]:
            texts = [self._guests[position].note.text for position in new]
            self._embedded.update(zip(new, encoder.encode(texts, NOTE_TOKENS), strict=True))
        for position, embedded in self._embedded.items():
            meaning[position] = embedded @ vector
        return np.concatenate([local, meaning], dtype=np.float32)

    def closeness(self, note: Note, others: list[Note]) -> list[float]:
        """Zero with a guest, whose vector stays on the server."""
        entries = self._local.store.entries
        local = [other for other in others if other.id in entries and note.id in entries]
        known = dict(zip((other.id for other in local), self._local.closeness(note, local), strict=True))
        return [known.get(other.id, 0.0) for other in others]


class _CodeOfPool(CodeMatcher):
    def __init__(self, code: CodeMatcher, pool: Pool) -> None:
        self._code, self._pooled = code, pool.store.entries

    def scores(self, query: str, encoder: Encoder | None, vector: Vectors | None) -> dict[str, float]:
        return {one: value for one, value in self._code.scores(query, encoder, vector).items() if one in self._pooled}
