"""The vectors of the chunks. What is embedded is a card: path words, owner, name, then the chunk's distinct words."""

from collections.abc import Iterable
from functools import cache
from itertools import islice

import numpy as np

from codemoor.codemap.corpus import Corpus
from codemoor.codemap.index import CodeIndex
from codemoor.retrieval.encoder import Encoder
from codemoor.retrieval.keywords import Positions, Scores
from codemoor.retrieval.vectors import MISSING, VectorStore
from codemoor.retrieval.words import words
from codemoor.storage.cache import source_version

CARD_TOKENS = 40
_QUERY_TOKENS = 64


class CardVectors:
    def __init__(self, index: CodeIndex, encoder: Encoder) -> None:
        self._index = index
        self.store = VectorStore(index.cache, f"cards:{source_version('codemap/cards.py')}", encoder, CARD_TOKENS)
        self._rows: Positions = np.zeros(0, np.intp)
        self._rows_for: tuple[Corpus, int] | None = None

    @property
    def rows(self) -> Positions:
        """Each chunk's row in the store."""
        corpus, stored = now = self._index.corpus, len(self.store)
        if self._rows_for is None or self._rows_for[0] is not corpus:
            self._rows = self.store.rows(corpus.card_keys)
        elif self._rows_for[1] != stored:
            missing = np.flatnonzero(self._rows == MISSING)
            self._rows[missing] = self.store.rows([corpus.card_keys[position] for position in missing.tolist()])
        self._rows_for = now
        return self._rows

    def missing(self) -> Positions:
        """The chunks that no process has embedded yet."""
        if self._rows_for is None or not self.rows.all():
            self.store.catch_up()
        return np.flatnonzero(self.rows == MISSING)

    def cards(self, positions: Iterable[int]) -> dict[int, str]:
        corpus, lines, cards = self._index.corpus, cache(self._index.lines), {}
        for position in positions:
            path, outline, chunk = corpus.locate(position)
            symbol = outline.symbol_of(chunk)
            body = "\n".join(lines(path)[chunk.start_line - 1 : chunk.end_line])
            cards[corpus.card_keys[position]] = _card(path, symbol.qualified if symbol else "", body)
        return cards

    def embed(self, positions: Positions) -> None:
        self.store.embed(self.cards(positions[self.rows[positions] == MISSING]))

    def similarities(self, query: str) -> Scores:
        """Zero for a chunk without a vector."""
        vector = self.store.encoder.encode_one(" ".join(words(query)), _QUERY_TOKENS)
        return self.store.similarities(vector, self.rows)


def _card(path: str, name: str, body: str) -> str:
    place = " ".join(path.rpartition(".")[0].split("/")[-2:])
    return " ".join(islice(dict.fromkeys(words(f"{place} {name} {body[:2000]}")), CARD_TOKENS))
