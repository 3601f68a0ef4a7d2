"""BM25 over packed terms, and putting scores of different kinds on one scale.

There is no inverted index to build or to keep fresh: comparing one term with every posting of a large repository takes
a fraction of a millisecond.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from codemoor.retrieval.words import Bags

Scores = NDArray[np.float32]
Vectors = NDArray[np.float32]
Positions = NDArray[np.intp]

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


class Postings:
    """Documents are numbered in the order of the bags."""

    def __init__(self, bags: Sequence[Bags]) -> None:
        self._terms = np.zeros(0, np.uint32)
        self._counts = np.zeros(0, np.uint8)
        self._ends: Positions = np.zeros(0, np.intp)
        self.lengths: Scores = np.zeros(0, np.float32)
        self.extend(bags)

    def extend(self, bags: Sequence[Bags]) -> None:
        ends = np.frombuffer(b"".join([bag.sizes for bag in bags]), np.uint32).cumsum(dtype=np.intp)
        lengths = np.frombuffer(b"".join([bag.lengths for bag in bags]), np.uint32)
        self._ends = np.append(self._ends, ends + len(self._terms))
        self.lengths = np.append(self.lengths, lengths.astype(np.float32))
        self._terms = np.frombuffer(b"".join([self._terms.data, *[bag.terms for bag in bags]]), np.uint32)
        self._counts = np.frombuffer(b"".join([self._counts.data, *[bag.counts for bag in bags]]), np.uint8)

    def __len__(self) -> int:
        return len(self.lengths)

    def find(self, term: int) -> tuple[Positions, Scores]:
        """The documents that hold the term, and how often each does."""
        found = (self._terms == term).nonzero()[0]
        return self._ends.searchsorted(found, side="right"), self._counts[found].astype(np.float32)

    def match(self, terms: Sequence[int]) -> Scores:
        """For short documents such as names: BM25 from 0 to 1, times the share of the document that the terms spell."""
        matches = [found for found in map(self.find, terms) if len(found[0])]
        spelled = np.zeros(len(self), np.float32)
        for documents, counts in matches:
            spelled[documents] += counts / self.lengths[documents]
        scores = bm25(matches, self.lengths)
        matched: Scores = spelled * scores / max(float(scores.max(initial=0)), 1e-9)
        return matched


def bm25(matches: Iterable[tuple[Positions, Scores]], lengths: Scores) -> Scores:
    """A score for every document, from what `find` gave for each term."""
    scores = np.zeros(len(lengths), np.float32)
    average = max(float(lengths.sum()) / (len(lengths) or 1), 1.0)
    for documents, counts in matches:
        if not len(documents):
            continue
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths[documents] / average)
        scores[documents] += _rarity(len(documents), len(lengths)) * counts / (counts + damping)
    return scores


def coverage(matches: Iterable[tuple[Positions, Scores]], count: int) -> Scores:
    """For each document, its share of the terms, with rare terms counting for more."""
    covered, total = np.zeros(count, np.float32), 0.0
    for documents, _ in matches:
        covered[documents] += (weight := _rarity(max(len(documents), 1), max(count, 1)))
        total += weight
    return covered / (total or 1)


def _rarity(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def normalised(scores: Scores) -> Scores:
    """The best becomes 1; zero stays zero."""
    best = scores.max(initial=0)
    return scores / best if best > 0 else scores


def best(scores: Scores, count: int) -> Positions:
    """The positions of the highest positive scores, best first; of equal ones, the earliest."""
    positions = (scores > 0).nonzero()[0]
    if count < len(positions):
        positive = scores.take(positions)
        positions = positions[positive >= np.partition(positive, -count)[-count]]
    return positions[np.argsort(-scores[positions], kind="stable")[:count]]
