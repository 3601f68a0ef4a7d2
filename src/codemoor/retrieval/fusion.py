"""Puts scores of different kinds on one scale, and picks the best."""

import numpy as np

from codemoor.retrieval.keywords import Positions, Scores


def normalised(scores: Scores) -> Scores:
    """The best becomes 1; zero stays zero."""
    best = scores.max(initial=0)
    return scores / best if best > 0 else scores


def best(scores: Scores, count: int) -> Positions:
    """The positions of the highest positive scores, best first; of equal ones, the earliest."""
    floor = np.partition(scores, -count)[-count] if count < len(scores) else 0
    positions = np.flatnonzero(scores >= floor if floor > 0 else scores > 0)
    return positions[np.argsort(-scores[positions], kind="stable")[:count]]
