"""Puts scores of different kinds on one scale, and picks the best."""

import numpy as np

from codemoor.retrieval.keywords import Positions, Scores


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
