"""What lifts or lowers a note apart from its relevance: its state, its importance, its age."""

import time

from codemoor.memory.captures import is_message
from codemoor.memory.records import CONFIRMED, Note
from codemoor.memory.views import Viewer
from codemoor.storage.cache import Cache

_STALE, _HISTORY, _MESSAGE = 0.4, 0.65, 0.8
_IMPORTANCE = 0.1
_DAY = 86_400
_UNUSED_HALF_LIFE, _RECENCY_HALF_LIFE = 90 * _DAY, 30 * _DAY


class Standing:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._last_use: dict[str, float] = {}

    def refresh(self) -> None:
        self._last_use |= self._cache.news("last use")

    def of(self, note: Note, recency_bias: float, viewer: Viewer) -> float:
        """A factor from 0 to 1."""
        now, created = time.time(), note.created_at.timestamp()
        state = _HISTORY if viewer.store.is_history(note) else _STALE if viewer.status(note) == "stale" else 1.0
        state *= _MESSAGE if is_message(note) else 1
        unused = 0 if note.source == CONFIRMED else max(now - max(created, self._last_use.get(note.id, 0)), 0)
        importance = viewer.importance(note) * 0.5 ** (unused // _DAY * _DAY / _UNUSED_HALF_LIFE)
        recency = 0.5 ** (max(now - created, 0) / _RECENCY_HALF_LIFE)
        return float(state * (1 - _IMPORTANCE * (1 - importance)) * (1 - recency_bias + recency_bias * recency))

    def used(self, notes: list[Note]) -> None:
        """Kept to the day, so that most recalls write nothing."""
        now = time.time()
        aged = [
            note.id for note in notes if now - max(note.created_at.timestamp(), self._last_use.get(note.id, 0)) > _DAY
        ]
        self._cache.put("last use", dict.fromkeys(aged, now))
