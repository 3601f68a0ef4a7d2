"""BM25 over packed terms.

There is no inverted index to build or to keep fresh: comparing one term with every posting of a large repository takes
a fraction of a millisecond.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from codemoor.retrieval.words import Bags

Scores = NDArray[np.float32]
Positions = NDArray[np.intp]

_SATURATION = 1.2


class Postings:
    """Documents are numbered in the order of the bags."""

    def __init__(self, bags: Sequence[Bags]) -> None:
        self._terms = np.frombuffer(b"".join([bag.terms for bag in bags]), np.uint32)
        self._counts = np.frombuffer(b"".join([bag.counts for bag in bags]), np.uint8)
        self._ends = np.frombuffer(b"".join([bag.sizes for bag in bags]), np.uint32).cumsum(dtype=np.intp)
        self.lengths = np.frombuffer(b"".join([bag.lengths for bag in bags]), np.uint32).astype(np.float32)

    def __len__(self) -> int:
        return len(self.lengths)

    def find(self, term: int) -> tuple[Positions, Scores]:
        """The documents that hold the term, and how often each does."""
        found = np.flatnonzero(self._terms == term)
        return np.searchsorted(self._ends, found, side="right"), self._counts[found].astype(np.float32)


def bm25(matches: Iterable[tuple[Positions, Scores]], lengths: Scores, length_weight: float = 0.75) -> Scores:
    """A score for every document, from what `find` gave for each term."""
    scores = np.zeros(len(lengths), np.float32)
    average = max(float(lengths.mean()), 1.0) if len(lengths) else 1.0
    for documents, counts in matches:
        damping = _SATURATION * (1 - length_weight + length_weight * lengths[documents] / average)
        scores[documents] += rarity(len(documents), len(lengths)) * counts / (counts + damping)
    return scores


def rarity(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))
