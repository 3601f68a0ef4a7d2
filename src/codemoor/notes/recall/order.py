"""The steps that turn relevant notes into the list that a reply shows."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING

from codemoor.core.cache import Cache
from codemoor.core.config import Config
from codemoor.core.errors import Notices
from codemoor.notes.context import Context
from codemoor.notes.model import CONFIRMED, Note
from codemoor.notes.recall.filters import Filter
from codemoor.notes.recall.index import NoteMatcher
from codemoor.notes.status import importance_of, status_of
from codemoor.notes.store.captures import is_message
from codemoor.notes.store.recognition import Workspace
from codemoor.notes.store.store import NoteStore
from codemoor.notes.store.workspaces import GLOBAL_FOLDER
from codemoor.notes.wording import content_words, may_conflict, overlap
from codemoor.repo.identity import normalise_remote

if TYPE_CHECKING:
    from codemoor.retrieval.reranker import Reranker

Ranked = list[tuple[float, Note]]

_SAME_MEANING, _SAME_WORDS = 0.85, 0.7
_REWORDING = 0.6
_NEIGHBORS_TO_A_NOTE = 10

_STALE, _HISTORY, _MESSAGE = 0.4, 0.65, 0.8
_IMPORTANCE = 0.1
_DAY = 86_400
_UNUSED_HALF_LIFE, _RECENCY_HALF_LIFE = 90 * _DAY, 30 * _DAY

_CANDIDATES = 30


def by_standing(relevant: Ranked, standing: Callable[[Note], float]) -> Iterator[tuple[float, Note]]:
    """Best first; of equals, the newest. Standing never raises a score, so a note is judged when its turn nears."""
    waiting = [(-score, False, -note.created_at.timestamp(), note) for score, note in relevant]
    heapify(waiting)
    while waiting:
        negative, is_judged, age, note = heappop(waiting)
        if is_judged:
            yield -negative, note
        else:
            heappush(waiting, (negative * standing(note), True, age, note))


def without_rewordings(ranked: Iterator[tuple[float, Note]], count: int, matcher: NoteMatcher) -> list[Note]:
    """Each note falls behind for every better one that says the same. A contradiction is no rewording.

    No private note falls behind for a shared one.
    """
    seen: list[tuple[Note, list[str]]] = []
    kept: Ranked = []
    for score, note in ranked:
        if len(kept) >= count and score <= kept[count - 1][0]:
            break
        words, closeness = content_words(note.content[:2000]), matcher.closeness(note, [other for other, _ in seen])
        repeats = sum(
            (meaning >= _SAME_MEANING if meaning else overlap(words, others) >= _SAME_WORDS)
            and not may_conflict(words, others)
            for meaning, (other, others) in zip(closeness, seen, strict=True)
            if matcher.store.is_shared(note.id) or not matcher.store.is_shared(other.id)
        )
        if not matcher.store.is_history(note):
            seen.append((note, words))
        kept.append((score * _REWORDING**repeats, note))
        kept.sort(key=lambda pair: -pair[0])
    return [note for _, note in kept[:count]]


def successors_first(ranked: list[Note], passes: Filter, store: NoteStore) -> list[Note]:
    """A note comes after what superseded it, even when that matches the question less, or not at all."""
    placed: dict[str, Note] = {}
    waiting = ranked[::-1]
    while waiting:
        newer = [note for note in store.successors(waiting[-1]) if note.id not in placed]
        if newer:
            waiting += newer
        else:
            note = waiting.pop()
            placed.setdefault(note.id, note)
    return list(filter(passes, placed.values()))


def neighbors(notes: list[Note], matcher: NoteMatcher) -> list[Note]:
    """One hop: the links that somebody made, either way; then what came just before and after; then similar notes."""
    store = matcher.store
    links = [
        link
        for note in notes
        for link in sorted(
            (*store.links(note), *store.incoming(note)), key=lambda one: one.relationship_type == "similar"
        )[:_NEIGHBORS_TO_A_NOTE]
    ]
    in_time = [
        matcher.entries[other].note.id
        for note in notes
        for other in matcher.snapshot.timeline.around(matcher.position_of(note.id))
    ]
    made = [link.target_id for link in links if link.relationship_type != "similar"]
    automatic = [link.target_id for link in links if link.relationship_type == "similar"]
    shown = {note.id for note in notes}
    ids = dict.fromkeys((*made, *in_time, *automatic[:_NEIGHBORS_TO_A_NOTE]))
    return [store.entries[note_id].note for note_id in ids if note_id in store.entries and note_id not in shown]


class Standing:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._last_use: dict[str, float] = {}

    def refresh(self) -> None:
        self._last_use |= self._cache.news("last use")

    def of(self, note: Note, recency_bias: float, context: Context) -> float:
        """A factor from 0 to 1."""
        now, created = time.time(), note.created_at.timestamp()
        state = _HISTORY if context.store.is_history(note) else _STALE if status_of(context, note) == "stale" else 1.0
        state *= _MESSAGE if is_message(note) else 1
        unused = 0 if note.source == CONFIRMED else max(now - max(created, self._last_use.get(note.id, 0)), 0)
        importance = importance_of(context, note) * 0.5 ** (unused // _DAY * _DAY / _UNUSED_HALF_LIFE)
        recency = 0.5 ** (max(now - created, 0) / _RECENCY_HALF_LIFE)
        return float(state * (1 - _IMPORTANCE * (1 - importance)) * (1 - recency_bias + recency_bias * recency))

    def used(self, notes: list[Note]) -> None:
        """Kept to the day, so that most recalls write nothing."""
        now = time.time()
        aged = [
            note.id for note in notes if now - max(note.created_at.timestamp(), self._last_use.get(note.id, 0)) > _DAY
        ]
        self._cache.put("last use", dict.fromkeys(aged, now))


class NoteReranker:
    def __init__(self, config: Config, notices: Notices, patient: bool) -> None:
        self._config = config
        self._notices = notices
        self._patient = patient
        self._reranker: Reranker | None = None

    def reranked(self, mode: str, queries: list[str], ranked: Ranked, store: NoteStore) -> tuple[Ranked, bool]:
        """The notes, best first, and whether a reranker ordered them."""
        if mode == "fast" or len(ranked) < 2:
            return ranked, False
        from codemoor.retrieval.reranker import Reranker

        self._reranker = self._reranker or Reranker(self._config, self._notices, self._patient)
        first, notes = zip(*ranked[:_CANDIDATES], strict=True)
        private = self._why_private(store) if mode == "accurate" else None
        scores = self._reranker.rescore(mode, queries, [note.text for note in notes], first, private)
        if scores is None:
            return ranked, False
        return [*sorted(zip(scores, notes, strict=True), key=lambda pair: -pair[0]), *ranked[_CANDIDATES:]], True

    def close(self) -> None:
        if self._reranker:
            self._reranker.close()

    def _why_private(self, store: NoteStore) -> str | None:
        allowed = {normalise_remote(name) or name.strip().lower() for name in self._config.voyage.workspaces}
        missing = [names[0] for names in map(_names, store.searched_workspaces()) if allowed.isdisjoint(names)]
        if GLOBAL_FOLDER not in allowed and any(store.is_global(entry.note) for entry in store.entries.values()):
            missing.append(GLOBAL_FOLDER)
        if not missing:
            return None
        listed = ", ".join(f'"{name}"' for name in missing)
        return (
            "not every workspace searched has opted in. "
            f"To allow it, the user can add {listed} to voyage_workspaces in {self._config.file}"
        )


def _names(workspace: Workspace) -> list[str]:
    """`global` always means the global notes, never a project that happens to have that name."""
    names = (*workspace.remotes, workspace.name.lower(), workspace.id.lower())
    return [name for name in names if name != GLOBAL_FOLDER]
