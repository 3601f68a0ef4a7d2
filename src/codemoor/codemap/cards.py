"""The vectors of the chunks. What is embedded is a card: the name, the comments, then the other distinct words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from codemoor.codemap.corpus import Corpus
from codemoor.codemap.index import CodeIndex
from codemoor.retrieval.keywords import Positions, Scores
from codemoor.retrieval.vectors import MISSING, VectorStore
from codemoor.retrieval.words import words

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

CARD_TOKENS = 64
# Raise it when `_card` changes, so that vectors are made anew. They cost too much to follow every edit of this file.
RECIPE = 1
_EMBEDDED_ON_DEMAND = 20
_COMMENT_WORDS = 32
_READ_CHARACTERS = 4_000
_COMMENT = re.compile(r'"""(.*?)(?:"""|\Z)|(?:^|\s)(?://+!?|#+|/\*+|\*|--) ([^\n]*)', re.DOTALL | re.MULTILINE)
_SYNTAX = frozenset(
    "an and class const def elif else end err false fn for from func function if impl import in int is let mut new "  # noqa: SIM905
    "nil none not null of or param private protected pub public return returns self static str string the this to "
    "true type use var void".split()
)


class CardVectors:
    def __init__(self, index: CodeIndex, encoder: Encoder) -> None:
        self._index = index
        self.store = VectorStore(index.cache, f"cards:{RECIPE}", encoder, CARD_TOKENS)
        self._rows: Positions = np.zeros(0, np.intp)
        self._rows_for: tuple[Corpus, int] | None = None

    @property
    def rows(self) -> Positions:
        """The row in the store of each of the corpus's cards."""
        corpus, stored = now = self._index.corpus, len(self.store)
        if self._rows_for is None or self._rows_for[0] is not corpus:
            self._rows = self.store.rows(corpus.card_keys)
        elif self._rows_for[1] != stored:
            missing = np.flatnonzero(self._rows == MISSING)
            self._rows[missing] = self.store.rows([corpus.card_keys[position] for position in missing.tolist()])
        self._rows_for = now
        return self._rows

    def missing(self) -> Positions:
        """The cards that no process has embedded yet."""
        if self._rows_for is None or not self.rows.all():
            self.store.catch_up()
        return np.flatnonzero(self.rows == MISSING)

    def pending(self) -> int:
        """How many chunks have no vector."""
        return int(np.count_nonzero(self.missing() < len(self._index.corpus)))

    def cards(self, positions: Iterable[int]) -> dict[int, str]:
        return cards_of(self._index, self._index.corpus, positions)

    def embed(self, positions: Positions) -> None:
        self.store.embed(self.cards(positions[self.rows[positions] == MISSING]))

    def similarities(self, query: str, candidates: Positions) -> tuple[Scores, Scores]:
        """Of each chunk, and of each file's path; zero without a vector. The best candidates get theirs now."""
        corpus = self._index.corpus
        paths = corpus.file_of[candidates] + len(corpus)
        if not self.rows.all():
            self.embed(np.concatenate([candidates[:_EMBEDDED_ON_DEMAND], paths[:_EMBEDDED_ON_DEMAND]]))
        vector = self.store.encoder.encode_one(query, CARD_TOKENS)
        similarities = self.store.similarities(vector, self.rows, np.concatenate([candidates, paths]))
        return similarities[: len(self._index.corpus)], similarities[len(self._index.corpus) :]


def cards_of(index: CodeIndex, corpus: Corpus, positions: Iterable[int]) -> dict[int, str]:
    """By key. The positions after the last chunk are the files' paths."""
    lines, cards = cache(index.lines), {}
    for position in positions:
        if position >= len(corpus):
            cards[corpus.card_keys[position]] = corpus.places[position - len(corpus)].card
            continue
        path, outline, chunk = corpus.locate(position)
        symbol = outline.symbol_of(chunk)
        body = "\n".join(lines(path)[chunk.start_line - 1 : chunk.end_line])
        cards[corpus.card_keys[position]] = _card(symbol.qualified if symbol else chunk.heading, body)
    return cards


def _card(name: str, body: str) -> str:
    body, named = body[:_READ_CHARACTERS], words(name)
    said = [word for comment in _COMMENT.finditer(body) for word in words(comment[1] or comment[2] or "")][
        :_COMMENT_WORDS
    ]
    seen = {*named, *said, *_SYNTAX}
    others = (word for word in dict.fromkeys(words(body)) if word not in seen and len(word) > 1 and not word.isdigit())
    return " ".join(islice(chain(named, ":", said, ".", others), CARD_TOKENS))
