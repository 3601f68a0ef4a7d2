"""The vectors of the chunks' whole texts, by the code model. They are slow to make, so a search never makes one."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from codemoor.code.cells import searched_text
from codemoor.code.corpus import Corpus
from codemoor.code.index import CodeIndex
from codemoor.code.paths import BY_PRODUCTS
from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.threads import Pending
from codemoor.retrieval.embedder import Embedder, Encoder
from codemoor.retrieval.keywords import Positions, Scores
from codemoor.retrieval.models import ModelError
from codemoor.retrieval.vectors import MISSING, VectorStore, VectorStores
from codemoor.retrieval.words import words

_TEXT_TOKENS, _QUERY_TOKENS = 192, 64
_READ_CHARACTERS = 4_000
# Raise the number when `_text` changes, so that vectors are made anew.
_PURPOSE = "texts:1"

Similarities = Callable[[Corpus, Positions], Scores]
"""Of one query to those chunks. It is zero where there is no vector."""


class TextVectors:
    def __init__(self, index: CodeIndex, config: Config) -> None:
        self.embedder = Embedder(config.code_embedding, config.graphs_dir, index.notices)
        self._index = index
        self._stores = VectorStores(index.cache, _PURPOSE, _TEXT_TOKENS, pooled=True)
        self._is_begun = False

    def is_begun(self) -> bool:
        """Some process has started on this project's vectors."""
        self._is_begun = self._is_begun or bool(self._index.cache.get(_PURPOSE, "begun"))
        return self._is_begun

    def start(self) -> None:
        """Begins to load the model, unless the project has no vector to compare a query with."""
        if self.is_begun():
            self.embedder.start()

    def ask(self, query: str) -> Similarities:
        """The query is embedded on a thread, while the caller finds its candidates."""
        encoder = self.embedder.encoder() if self._is_begun else None
        if encoder is None:
            return _none
        store, vector = self._stores.of(encoder), Pending(lambda: encoder.encode_one(query, _QUERY_TOKENS))

        def similarities(corpus: Corpus, positions: Positions) -> Scores:
            keys = corpus.text_keys(positions)
            store.fetch(keys[_is_wanted(corpus)[corpus.file_of[positions]]])
            try:
                return store.similarities(vector.outcome(), store.rows(keys))
            except ModelError as error:
                self.embedder.fail(error)
                return _none(corpus, positions)

        return similarities

    def wanted(self) -> Positions:
        """The chunks that are to have a vector. None are in a project that has too many."""
        corpus = self._index.corpus
        positions = np.flatnonzero(_is_wanted(corpus)[corpus.file_of])
        return positions if len(positions) <= limits.EMBEDDED_TEXTS else positions[:0]

    def missing(self, encoder: Encoder) -> Positions:
        store, positions = self._stores.of(encoder), self.wanted()
        store.catch_up()
        return positions.compress(store.rows(self._index.corpus.text_keys(positions)) == MISSING)

    def batch(self, encoder: Encoder, positions: Positions) -> tuple[VectorStore, dict[int, str]]:
        """The texts of those chunks by their keys, and the store that is to embed them."""
        index, corpus, texts = self._index, self._index.corpus, {}
        if len(self.wanted()):
            index.cache.put(_PURPOSE, {"begun": True})
        lines = cache(lambda path: searched_text(index.listing, path).lines)
        for position, key in zip(positions.tolist(), corpus.text_keys(positions).tolist(), strict=True):
            path, outline, chunk = corpus.locate(position)
            body = "\n".join(lines(path)[chunk.start_line - 1 : chunk.end_line])
            texts[key] = _text(path, outline.name_of(chunk), body)
        return self._stores.of(encoder), texts

    def close(self) -> None:
        self.embedder.close()


def _is_wanted(corpus: Corpus) -> NDArray[np.bool_]:
    """For each file. What is seldom the answer keeps just its card, which spares about half of the work."""
    return ~(corpus.is_sideline | corpus.is_of_kind(*BY_PRODUCTS, "style"))


def _none(corpus: Corpus, positions: Positions) -> Scores:
    return np.zeros(len(positions), np.float32)


def _text(path: str, name: str, body: str) -> str:
    """Words alone rank as well as the source does, in three fifths of the time."""
    place, named, said = (
        " ".join(words(part)) for part in (path.rpartition(".")[0] or path, name, body[:_READ_CHARACTERS])
    )
    return f"{place}: {named}. {said}"
