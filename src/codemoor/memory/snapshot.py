"""The notes as arrays. A save adds to them, so that it does not cost a pass over every note."""

from functools import cached_property

import numpy as np

from codemoor.memory.entities import EntityGraph
from codemoor.memory.folder import Entry
from codemoor.memory.timeline import Timeline
from codemoor.retrieval.keywords import Postings, Scores

_USUAL_WORDS = 25


class Snapshot:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.positions: dict[str, int] = {}
        self.postings = Postings([])
        self.entity_graph = EntityGraph()
        self.asks: Scores = np.zeros(0, np.float32)
        """1 for a note that holds a question."""
        self._times = np.zeros(0, np.float64)
        self._lines_of_work = np.zeros(0, np.int64)

    def extend(self, entries: list[Entry]) -> None:
        for position, entry in enumerate(entries, len(self.entries)):
            self.positions[entry.note.id] = position
            self.entity_graph.add(position, entry.note)
        self.entries += entries
        self.postings.extend([entry.bags for entry in entries])
        self.asks = np.append(self.asks, np.array(["?" in entry.note.content for entry in entries], np.float32))
        self._times = np.append(self._times, [entry.created for entry in entries])
        self._lines_of_work = np.append(self._lines_of_work, np.array([one.line_of_work for one in entries], np.int64))
        for derived in ("timeline", "substance"):
            vars(self).pop(derived, None)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self._times, self._lines_of_work)

    @cached_property
    def substance(self) -> Scores:
        """Below zero for a note of a few words, above it for a full one."""
        substance: Scores = np.log((np.minimum(self.postings.lengths, 2 * _USUAL_WORDS) + 1) / _USUAL_WORDS)
        return substance
