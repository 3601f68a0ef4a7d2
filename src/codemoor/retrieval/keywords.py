"""BM25 over packed terms, and the blend of it with similarity by which passages are ranked."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from codemoor.retrieval.words import Bags

Scores = NDArray[np.float32]
Vectors = NDArray[np.float32]
Positions = NDArray[np.intp]
Splice = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]
"""Makes a new array from parts of an old one and of one that is added."""

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
_SHORTLIST = 200
_COVERAGE, _COVERAGE_AS_EVIDENCE = 0.1, 0.4
# An entry of an inverted index is 64 bits: the term, the document's slot, and how often the term is in it.
_TERM_SHIFT, _SLOT_SHIFT = 32, 6
_HIGHEST_COUNT = (1 << _SLOT_SHIFT) - 1
_GONE = -1


class Background(NamedTuple):
    """Documents that are not scored, but count towards how rare each term is."""

    total: int
    holding: Mapping[int, int]
    """How many of them have each term."""


NO_BACKGROUND = Background(0, {})


class Documents(ABC):
    """Bags of terms that can be searched. They are numbered in the order in which they were given."""

    lengths: Scores

    def __len__(self) -> int:
        return len(self.lengths)

    @abstractmethod
    def find(self, term: int) -> tuple[Positions, Scores]:
        """The documents that hold the term, in order, and how often each does."""

    def search(self, terms: Sequence[int], background: Background = NO_BACKGROUND) -> "WordMatch":
        elsewhere = [background.holding.get(term, 0) for term in terms]
        return WordMatch([self.find(term) for term in terms], self.lengths, background.total, elsewhere)

    def match(self, terms: Sequence[int]) -> Scores:
        """For short documents such as names: BM25 from 0 to 1, times the share of the document that the terms match."""
        found = self.search(terms)
        spelled = np.zeros(len(self), np.float32)
        for documents, counts in found.matches:
            spelled[documents] += counts / self.lengths[documents]
        matched: Scores = spelled * found.scores / max(float(found.scores.max(initial=0)), 1e-9)
        return matched


class Postings(Documents):
    """The terms of all documents in one array. It costs nothing to build, and each term is compared with all of it."""

    def __init__(self, bags: Sequence[Bags]) -> None:
        self._terms = np.zeros(0, np.uint32)
        self._counts = np.zeros(0, np.uint8)
        self._ends: Positions = np.zeros(0, np.intp)
        self.lengths = np.zeros(0, np.float32)
        self.extend(bags)

    def extend(self, bags: Sequence[Bags]) -> None:
        ends = np.frombuffer(b"".join([bag.sizes for bag in bags]), np.uint32).cumsum(dtype=np.intp)
        self._ends = np.append(self._ends, ends + len(self._terms))
        self.lengths = np.append(self.lengths, _lengths(bags))
        self._terms = np.frombuffer(b"".join([self._terms.data, *[bag.terms for bag in bags]]), np.uint32)
        self._counts = np.frombuffer(b"".join([self._counts.data, *[bag.counts for bag in bags]]), np.uint8)

    def find(self, term: int) -> tuple[Positions, Scores]:
        found = (self._terms == term).nonzero()[0]
        return self._ends.searchsorted(found, side="right"), self._counts[found].astype(np.float32)


class InvertedIndex(Documents):
    """Entries sorted by term, for documents that are many and are searched often.

    A document keeps its slot while its position changes, so a change rewrites none of the first entries. Those of later
    documents are in a second, short array.
    """

    def __init__(self, bags: Sequence[Bags]) -> None:
        self.lengths = _lengths(bags)
        sizes = np.frombuffer(b"".join([bag.sizes for bag in bags]), np.uint32)
        counts = np.frombuffer(b"".join([bag.counts for bag in bags]), np.uint8)
        self._first = np.frombuffer(b"".join([bag.terms for bag in bags]), np.uint32).astype(np.uint64)
        self._first <<= _TERM_SHIFT
        self._first |= np.repeat(np.arange(len(sizes), dtype=np.uint32) << _SLOT_SHIFT, sizes)
        self._first |= np.minimum(counts, _HIGHEST_COUNT)
        self._first.sort()
        self._later = self._first[:0]
        self._slots = self._position_of = np.arange(len(sizes), dtype=np.int32)

    def updated(self, added: "InvertedIndex", splice: Splice) -> "InvertedIndex":
        """With these documents and the newly built `added` ones spliced."""
        used, new = len(self._position_of), copy.copy(self)
        new.lengths = splice(self.lengths, added.lengths)
        new._later = np.concatenate([self._later, added._first + (used << _SLOT_SHIFT)])
        new._later.sort(kind="stable")  # This kind merges two sorted runs in one pass.
        new._slots = splice(self._slots, added._slots + used)
        new._position_of = np.full(used + len(added), _GONE, np.int32)
        new._position_of[new._slots] = np.arange(len(new), dtype=np.int32)
        return new

    def find(self, term: int) -> tuple[Positions, Scores]:
        bounds = np.array([term << _TERM_SHIFT, (term + 1 << _TERM_SHIFT) - 1], np.uint64)
        start, end = self._first.searchsorted(bounds)
        found = self._first[start:end].astype(np.uint32)
        if len(self._later):
            start, end = self._later.searchsorted(bounds)
            found = np.concatenate([found, self._later[start:end].astype(np.uint32)])
        documents = self._position_of.take(found >> _SLOT_SHIFT).astype(np.intp)
        if len(self._later) or len(self._position_of) != len(self):
            kept = np.flatnonzero(documents != _GONE)
            kept = kept[documents[kept].argsort(kind="stable")]
            documents, found = documents[kept], found[kept]
        return documents, (found & _HIGHEST_COUNT).astype(np.float32)


def _lengths(bags: Sequence[Bags]) -> Scores:
    return np.frombuffer(b"".join([bag.lengths for bag in bags]), np.uint32).astype(np.float32)


class WordMatch:
    """How well each document matches the terms of a query. `matches` has what `find` gave for each term."""

    def __init__(
        self,
        matches: list[tuple[Positions, Scores]],
        lengths: Scores,
        background_total: int = 0,
        background_holding: Sequence[int] = (),
    ) -> None:
        self.matches = matches
        self._lengths = lengths
        total = len(lengths) + background_total
        self._rarities = [
            rarity_of(len(documents) + elsewhere, total)
            for (documents, _), elsewhere in zip(matches, background_holding or [0] * len(matches), strict=True)
        ]

    @cached_property
    def scores(self) -> Scores:
        """BM25."""
        lengths = self._lengths
        scores = np.zeros(len(lengths), np.float32)
        average = max(float(lengths.sum()) / (len(lengths) or 1), 1.0)
        for (documents, counts), rarity in zip(self.matches, self._rarities, strict=True):
            if len(documents):
                damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths[documents] / average)
                scores[documents] += rarity * counts / (counts + damping)
        return scores

    @cached_property
    def coverage(self) -> Scores:
        """The share of the terms that each document has, with rare terms counting for more."""
        covered = np.zeros(len(self._lengths), np.float32)
        for (documents, _), rarity in zip(self.matches, self._rarities, strict=True):
            covered[documents] += rarity
        return covered / (sum(self._rarities) or 1)


def rarity_of(holding: int, total: int) -> float:
    """BM25's inverse document frequency. A term that no document has counts as if one had it."""
    holding = max(holding, 1)
    return math.log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))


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


class Hybrid(NamedTuple):
    scores: Scores
    """Relative to the best document, so they order the documents but cannot say whether any is good."""
    evidence: Scores


def shortlist(words: WordMatch) -> Positions:
    """The best documents by words. Their similarities should be exact, where those of others may be estimates."""
    return best(normalised(words.scores), _SHORTLIST)


def evidence(words: WordMatch, similarities: Scores | None) -> Scores:
    """The similarity, plus a part of the words' coverage. It has a fixed scale, so a threshold can be set on it."""
    meaning = 0 if similarities is None else np.maximum(similarities, 0)
    return meaning + _COVERAGE_AS_EVIDENCE * words.coverage


def hybrid(
    words: WordMatch, similarities: Scores | None, meaning_share: float, embedded: NDArray[np.bool_] | bool = True
) -> Hybrid:
    """Words alone count when there are no similarities, and for the documents that are not `embedded`."""
    scores = normalised(words.scores)
    if similarities is not None:
        meaning = np.maximum(similarities, 0)
        scores = (1 - meaning_share) * scores + meaning_share * np.where(embedded, normalised(meaning), scores)
    return Hybrid(scores + _COVERAGE * words.coverage, evidence(words, similarities))
