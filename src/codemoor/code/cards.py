"""The vectors of the chunks. What is embedded is a card: the name, the comments, then the other distinct words."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain, islice

import numpy as np

from codemoor.code.cells import searched_text
from codemoor.code.corpus import Corpus
from codemoor.code.index import CodeIndex
from codemoor.code.paths import path_info
from codemoor.core.masking import masked_lines
from codemoor.retrieval.embedder import Encoder
from codemoor.retrieval.keywords import Positions, Scores
from codemoor.retrieval.vectors import MISSING, VectorStore, VectorStores
from codemoor.retrieval.words import words

CARD_TOKENS = 64
# Raise it when `_card` changes, so that vectors are made anew. They cost too much to follow every edit of this file.
_RECIPE = 1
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
    """The vectors of one corpus in one model: a row for each chunk, then one for each file's path."""

    def __init__(self, index: CodeIndex, store: VectorStore) -> None:
        self.corpus = index.corpus
        self.rows = self.corpus.rows(store)
        self._index = index

    def pending(self) -> int:
        """How many chunks have no vector."""
        return int(np.count_nonzero(self.rows.missing() < len(self.corpus)))

    def cards(self, positions: Iterable[int]) -> dict[int, str]:
        return cards_of(self._index, self.corpus, positions, self.rows.store.encoder)

    def embed(self, positions: Positions) -> None:
        self.rows.store.embed(self.cards(positions[self.rows.current()[positions] == MISSING]))

    def similarities(self, query: str, candidates: Positions) -> tuple[Scores, Scores]:
        """The query's similarity to each chunk and each path; zero without a vector. Embeds the best candidates."""
        store, chunks = self.rows.store, len(self.corpus)
        paths = self.corpus.file_of[candidates] + chunks
        self.embed(np.concatenate([candidates[:_EMBEDDED_ON_DEMAND], paths[:_EMBEDDED_ON_DEMAND]]))
        vector = store.encoder.encode_one(query, CARD_TOKENS)
        similarities = store.similarities(vector, self.rows.current(), np.concatenate([candidates, paths]))
        return similarities[:chunks], similarities[chunks:]


def card_stores(index: CodeIndex) -> VectorStores:
    return VectorStores(index.cache, f"cards:{_RECIPE}", CARD_TOKENS, pooled=True)


def cards_of(index: CodeIndex, corpus: Corpus, positions: Iterable[int], encoder: Encoder) -> dict[int, str]:
    """The card for each position, by its key. The positions after the last chunk are the files' paths."""
    lines, cards = cache(lambda path: searched_text(index.listing, path).lines), {}
    for position in positions:
        key = int(corpus.card_keys[position])
        if position >= len(corpus):
            cards[key] = path_info(corpus.paths[position - len(corpus)]).card
            continue
        path, outline, chunk = corpus.locate(position)
        start, end = chunk.start_line - 1, chunk.end_line
        # Once the text is cut into words, no secret in it can be recognised.
        shown = masked_lines(lines(path), start, end, strict=True) if encoder.is_remote else lines(path)[start:end]
        body = "\n".join(shown)
        cards[key] = _card(outline.name_of(chunk), body)
    return cards


def _card(name: str, body: str) -> str:
    body, named = body[:_READ_CHARACTERS], words(name)
    comments = (found[1] or found[2] or "" for found in _COMMENT.finditer(body))
    said = [word for comment in comments for word in words(comment)][:_COMMENT_WORDS]
    seen = {*named, *said, *_SYNTAX}
    others = (word for word in dict.fromkeys(words(body)) if word not in seen and len(word) > 1 and not word.isdigit())
    return " ".join(islice(chain(named, ":", said, ".", others), CARD_TOKENS))
