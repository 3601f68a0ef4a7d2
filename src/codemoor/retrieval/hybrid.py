"""Blends a match by words with a match by meaning. Notes and passages are ranked this way."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codemoor.retrieval.keywords import Positions, Scores, WordMatch, best, normalised

_SHORTLIST = 200
_COVERAGE, _COVERAGE_AS_EVIDENCE = 0.1, 0.4


class Hybrid(NamedTuple):
    scores: Scores
    """Relative to the best document, so they order the documents but cannot say whether any is good."""
    evidence: Scores
    """The similarity, plus a part of the words' coverage. It has a fixed scale, so a threshold can be set on it."""


def shortlist(words: WordMatch) -> Positions:
    """The best documents by words. Their similarities should be exact, where those of others may be estimates."""
    return best(normalised(words.scores), _SHORTLIST)


def hybrid(
    words: WordMatch, similarities: Scores | None, meaning_share: float, embedded: NDArray[np.bool_] | bool = True
) -> Hybrid:
    """Words alone count when there are no similarities, and for the documents that are not `embedded`."""
    scores, evidence = normalised(words.scores), _COVERAGE_AS_EVIDENCE * words.coverage
    if similarities is not None:
        meaning = np.maximum(similarities, 0)
        scores = (1 - meaning_share) * scores + meaning_share * np.where(embedded, normalised(meaning), scores)
        evidence = meaning + evidence
    return Hybrid(scores + _COVERAGE * words.coverage, evidence)
