"""The steps after scoring, in the order in which a recall takes them."""

import time
from collections.abc import Iterator
from heapq import heapify, heappop, heappush

from codemoor.notes.context import Context
from codemoor.notes.model import CONFIRMED, Note
from codemoor.notes.recall.candidates import Candidate, Candidates
from codemoor.notes.recall.index import NoteMatcher
from codemoor.notes.status import status_of, weighted_importance
from codemoor.notes.store.captures import is_message
from codemoor.notes.store.recognition import Workspace
from codemoor.notes.store.workspaces import GLOBAL_FOLDER
from codemoor.notes.wording import content_words, may_conflict, overlap
from codemoor.repo.identity import normalise_remote

Ranked = list[tuple[float, Candidate]]
"""Candidates with their scores, best first."""

_RERANKED = 30

_STALE, _HISTORY, _MESSAGE = 0.4, 0.65, 0.8
"""The factors for a stale note, a superseded or consolidated one, and a captured message."""
_IMPORTANCE = 0.1
"""The share of its score that a note of no importance loses."""
_DAY = 86_400
_UNUSED_HALF_LIFE, _RECENCY_HALF_LIFE = 90 * _DAY, 30 * _DAY

_SAME_MEANING, _SAME_WORDS = 0.85, 0.7
_REWORDING = 0.6
_COMPARED_CHARACTERS = 2000

_NEIGHBORS_TO_A_NOTE = 10


def rerank(ranked: Ranked, questions: list[str], mode: str, context: Context) -> Ranked | None:
    """The best candidates in a second model's order, then the rest. None when no such model was used."""
    if mode == "fast" or len(ranked) < 2:
        return None
    from codemoor.retrieval.reranker import Reranker

    reranker = context.common(Reranker, context.config, context.notices, not context.serving)
    first_scores, candidates = zip(*ranked[:_RERANKED], strict=True)
    private = _why_private(ranked, context) if mode == "accurate" else None
    scores = reranker.rescore(mode, questions, [one.note.text for one in candidates], first_scores, private)
    if scores is None:
        return None
    return sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0]) + ranked[_RERANKED:]


class Penalties:
    """Lowers a note's score for what does not depend on the question: its status, importance, age and last use."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._last_use: dict[str, float] = {}

    def judged(self, ranked: Ranked, recency_bias: float) -> Iterator[tuple[float, Candidate]]:
        """Best first; of equals, the newest.

        Judging a note's code is slow. Since it never raises a score, a note is judged only once it leads the others.
        """
        self._last_use |= self._context.store.cache.news("last use")
        waiting = [(-score, False, -one.note.created_at.timestamp(), one) for score, one in ranked]
        heapify(waiting)
        while waiting:
            negated_score, is_judged, age, candidate = heappop(waiting)
            if is_judged:
                yield -negated_score, candidate
            else:
                heappush(waiting, (negated_score * self._factor(candidate, recency_bias), True, age, candidate))

    def record_use(self, notes: list[Note]) -> None:
        """A use is recorded at most once a day, so that most recalls write nothing."""
        now = time.time()
        aged = [note.id for note in notes if now - self._last_touched(note) > _DAY]
        self._context.store.cache.put("last use", dict.fromkeys(aged, now))

    def _factor(self, candidate: Candidate, recency_bias: float) -> float:
        note, now = candidate.note, time.time()
        state = _MESSAGE if is_message(note) else 1.0
        if candidate.is_history:
            state *= _HISTORY
        elif candidate.team_workspace is None and status_of(self._context, note) == "stale":
            state *= _STALE
        unused = 0 if note.source == CONFIRMED else max(now - self._last_touched(note), 0)
        decay = 0.5 ** (unused // _DAY * _DAY / _UNUSED_HALF_LIFE)
        importance = weighted_importance(note, candidate.parents) * decay
        recency = 0.5 ** (max(now - note.created_at.timestamp(), 0) / _RECENCY_HALF_LIFE)
        return float(state * (1 - _IMPORTANCE * (1 - importance)) * (1 - recency_bias + recency_bias * recency))

    def _last_touched(self, note: Note) -> float:
        return max(note.created_at.timestamp(), self._last_use.get(note.id, 0))


def without_rewordings(ranked: Iterator[tuple[float, Candidate]], count: int, matcher: NoteMatcher) -> list[Candidate]:
    """The best few, where a note falls behind for every better one that says the same.

    A contradiction is no rewording, and no private note falls behind for a shared one.
    """
    seen: list[tuple[Candidate, list[str]]] = []
    kept: Ranked = []
    for score, candidate in ranked:
        if len(kept) >= count and score <= kept[count - 1][0]:
            break
        words = content_words(candidate.note.content[:_COMPARED_CHARACTERS])
        rivals = [(other, others_words) for other, others_words in seen if candidate.is_shared or not other.is_shared]
        closeness = matcher.closeness(candidate.vector_key, [other.vector_key for other, _ in rivals])
        repeats = sum(
            _is_rewording(words, others_words, similarity)
            for (_, others_words), similarity in zip(rivals, closeness, strict=True)
        )
        if not candidate.is_history:
            seen.append((candidate, words))
        kept.append((score * _REWORDING**repeats, candidate))
        kept.sort(key=lambda pair: -pair[0])
    return [candidate for _, candidate in kept[:count]]


def successors_first(chosen: list[Candidate], candidates: Candidates) -> list[Candidate]:
    """A note comes after what superseded it, even when that matches the question less, or not at all."""
    placed: dict[str, Candidate] = {}
    waiting = chosen[::-1]
    while waiting:
        newer = [candidates[note_id] for note_id in waiting[-1].successors if note_id not in placed]
        if newer:
            waiting += newer
        else:
            candidate = waiting.pop()
            placed.setdefault(candidate.note.id, candidate)
    return list(placed.values())


def neighbors(notes: list[Note], context: Context) -> list[Note]:
    """One hop: the links that somebody made, either way; then what came just before and after; then similar notes."""
    store, index = context.store, context.service(NoteMatcher).index
    made: list[str] = []
    in_time: list[str] = []
    similar: list[str] = []
    for note in notes:
        links = sorted((*store.links(note), *store.incoming(note)), key=lambda one: one.relationship_type == "similar")
        for link in links[:_NEIGHBORS_TO_A_NOTE]:
            if link.relationship_type == "similar":
                similar.append(link.target_id)
            else:
                made.append(link.target_id)
        in_time += [index.entries[other].note.id for other in index.timeline.around(index.positions[note.id])]
    shown = {note.id for note in notes}
    ids = dict.fromkeys((*made, *in_time, *similar[:_NEIGHBORS_TO_A_NOTE]))
    return [store.entries[note_id].note for note_id in ids if note_id in store.entries and note_id not in shown]


def _is_rewording(words: list[str], others_words: list[str], similarity: float) -> bool:
    """The similarity is zero when either note has no vector, and then the words decide."""
    is_close = similarity >= _SAME_MEANING if similarity else overlap(words, others_words) >= _SAME_WORDS
    return is_close and not may_conflict(words, others_words)


def _why_private(ranked: Ranked, context: Context) -> str | None:
    """Why the notes must not be sent to Voyage; None when they may be."""
    store = context.store
    written = {name.strip().lower() for name in context.config.voyage.workspaces}
    allowed = {normalise_remote(name) or name for name in written}
    searched = [_names(workspace) for workspace in store.searched_workspaces()]
    # The prefix keeps a team's workspace from passing for a local one that has opted in.
    teams = {f"team:{one.team_workspace.lower()}" for _, one in ranked if one.team_workspace is not None}
    missing = [names[0] for names in searched if allowed.isdisjoint(names)] + sorted(teams - written)
    if GLOBAL_FOLDER not in allowed and any(store.is_global(entry.note) for entry in store.entries.values()):
        missing.append(GLOBAL_FOLDER)
    if not missing:
        return None
    listed = ", ".join(f'"{name}"' for name in missing)
    return (
        "not every workspace searched has opted in. "
        f"To allow it, the user can add {listed} to voyage_workspaces in {context.config.file}"
    )


def _names(workspace: Workspace) -> list[str]:
    """`global` always means the global notes, never a project that happens to have that name."""
    names = (*workspace.remotes, workspace.name.lower(), workspace.id.lower())
    return [name for name in names if name != GLOBAL_FOLDER]
