"""Ranks passages by words and by meaning."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import accumulate
from weakref import WeakSet

import numpy as np

from codemoor.core.cache import Cache
from codemoor.knowledge.passages import CutText, Passage
from codemoor.retrieval.embedder import Encoder
from codemoor.retrieval.keywords import Positions, Postings, Scores, WordMatch, best, hybrid, normalised, shortlist
from codemoor.retrieval.vectors import MISSING, Rows, VectorStore, VectorStores
from codemoor.retrieval.words import pack, query_terms, terms

_TOKENS = 192
_EMBEDDED_AT_ONCE = 200
_MEANING, _NAMED = 0.6, 0.1
_ANSWER, _ANSWER_IN_WORDS = 0.3, 0.26
"""A passage is an answer with this much evidence or, when it has no vector, this much coverage."""
_CHANCE = 0.035
"""With ten times as many passages, the best chance match is this much closer, so an answer needs this much more."""
_NEAR_THE_BEST = 0.4


class Passages:
    """The passages of several sources, numbered in a row."""

    def __init__(self, texts: Mapping[str, CutText]) -> None:
        self.sources, self.texts = list(texts), list(texts.values())
        self.keys = [key for text in self.texts for key in text.vector_keys]
        self._starts = [0, *accumulate(len(text.spans) for text in self.texts)]

    def hit(self, position: int) -> Passage:
        owner, number = self._locate(position)
        text = self.texts[owner]
        return text.hit(self.sources[owner], text.passage(number), text.spans[number].line)

    def to_embed(self, positions: Iterable[int]) -> dict[int, str]:
        located = map(self._locate, positions)
        return {self.texts[at].vector_keys[number]: self.texts[at].searched_text(number) for at, number in located}

    def named_by(self, query: list[int]) -> Scores:
        """For each passage, how much of the query its file's name or its key covers."""
        names = Postings([pack([terms(source.rpartition("/")[2]) for source in self.sources])])
        return np.repeat(names.search(query).coverage, np.diff(self._starts))

    def _locate(self, position: int) -> tuple[int, int]:
        owner = bisect_right(self._starts, position) - 1
        return owner, position - self._starts[owner]


class Ranker:
    def __init__(self, cache: Cache) -> None:
        self.has_background = False
        """True when a thread embeds the passages. A search then embeds only for sources that it has not seen."""
        self._seen: WeakSet[CutText] = WeakSet()
        self.stores = VectorStores(cache, f"passages:{_TOKENS}", _TOKENS)

    def rank(self, query: str, passages: Passages, count: int, encoder: Encoder | None) -> list[Passage]:
        asked = query_terms(query)
        words = Postings([text.bags for text in passages.texts]).search(asked)
        answers = words.coverage >= _ANSWER_IN_WORDS
        if encoder and asked:
            vectors = self.stores.of(encoder)
            rows = self._embed_likeliest(passages, words, vectors)
            similarities = vectors.similarities(encoder.encode_one(query, _TOKENS), rows, shortlist(words))
            scores, evidence = hybrid(words, similarities, _MEANING, embedded=rows != MISSING)
            answers = np.where(rows == MISSING, answers, evidence - _CHANCE * math.log10(len(rows)) >= _ANSWER)
        else:
            scores = hybrid(words, None, _MEANING).scores
        named = passages.named_by(asked)
        scores = normalised((scores + _NAMED * named) * (answers | (named > 0.99)))
        return [passages.hit(position) for position in best(scores * (scores >= _NEAR_THE_BEST), count).tolist()]

    def unembedded(self, passages: Passages, encoder: Encoder, most: int) -> dict[int, str]:
        return passages.to_embed(Rows(self.stores.of(encoder), passages.keys).missing()[:most].tolist())

    def _embed_likeliest(self, passages: Passages, words: WordMatch, vectors: VectorStore) -> Positions:
        """Embeds the passages with the best words among those without a vector, and returns the rows of all."""
        rows = Rows(vectors, passages.keys)
        missing = rows.missing()
        if not (self.has_background and all(text in self._seen for text in passages.texts)):
            likeliest = missing[np.argsort(-words.scores[missing], kind="stable")[:_EMBEDDED_AT_ONCE]]
            vectors.embed(passages.to_embed(likeliest.tolist()))
            self._seen.update(passages.texts)
        return rows.current()
