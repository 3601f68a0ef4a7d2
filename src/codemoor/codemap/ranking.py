"""Scores every chunk for a query."""

import numpy as np

from codemoor.codemap.cards import CardVectors
from codemoor.codemap.corpus import Corpus
from codemoor.retrieval.fusion import best, normalised
from codemoor.retrieval.keywords import Scores, bm25
from codemoor.retrieval.words import query_terms

_NAME = 0.6
_PATH = 0.4
_FILE = 0.5
_MEANING = 1.0
_EMBEDDED_ON_DEMAND = 30


def score(query: str, corpus: Corpus, vectors: CardVectors | None) -> Scores:
    terms = query_terms(query)
    body = bm25(map(corpus.bodies.find, terms), corpus.bodies.lengths)
    name = bm25(map(corpus.names.find, terms), corpus.names.lengths)
    path = bm25(map(corpus.path_words.find, terms), corpus.path_words.lengths)
    scores = normalised(body + _NAME * name + _PATH * path[corpus.file_of])
    scores += _FILE * np.maximum.reduceat(scores, corpus.starts)[corpus.file_of] * (scores > 0)
    if vectors:
        vectors.embed(best(scores, _EMBEDDED_ON_DEMAND))
        scores += _MEANING * normalised(np.maximum(vectors.similarities(query) - 0.2, 0))
    return scores
