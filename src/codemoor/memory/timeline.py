"""Which notes were saved just before and just after each one, in the same line of work."""

import numpy as np
from numpy.typing import NDArray

from codemoor.retrieval.keywords import Positions, Scores

_ADJACENT_SECONDS = 30 * 60


class Timeline:
    def __init__(self, times: NDArray[np.float64], lines: NDArray[np.int64]) -> None:
        count = len(times)
        order = np.lexsort((times, lines))
        adjacent = (np.diff(lines[order]) == 0) & (np.diff(times[order]) <= _ADJACENT_SECONDS)
        self.before: Positions = np.full(count + 1, count)
        """For each note the position of its predecessor. The position after the last note stands for none."""
        self.after: Positions = self.before.copy()
        self.before[order[1:][adjacent]] = order[:-1][adjacent]
        self.after[order[:-1][adjacent]] = order[1:][adjacent]

    def around(self, position: int) -> list[int]:
        return [
            other for other in (int(self.before[position]), int(self.after[position])) if other < len(self.before) - 1
        ]

    def earlier(self, scores: Scores) -> Scores:
        """Each note's predecessor's score."""
        return np.append(scores, np.float32(0)).take(self.before[:-1])

    def later(self, scores: Scores) -> Scores:
        return np.append(scores, np.float32(0)).take(self.after[:-1])
