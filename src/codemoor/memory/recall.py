"""Finds the notes that bear on a question, and puts them in the order in which to trust them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from codemoor import inputs, limits
from codemoor.inputs import Strings
from codemoor.memory.captures import is_message
from codemoor.memory.filters import Filter, file_filter, note_filter, origin_filter
from codemoor.memory.matching import NoteMatcher
from codemoor.memory.ordering import Ranked, by_standing, neighbors, successors_first, without_rewordings
from codemoor.memory.records import Note
from codemoor.memory.reranking import NoteReranker
from codemoor.memory.scoring import Flags, score
from codemoor.memory.standing import Standing
from codemoor.memory.through_code import CodeMatcher
from codemoor.memory.views import Memory, Viewer
from codemoor.retrieval.embedder import Embedder
from codemoor.retrieval.fusion import best
from codemoor.retrieval.keywords import Scores

if TYPE_CHECKING:
    from codemoor.memory.guests import Guests, WidenedStore
    from codemoor.retrieval.encoder import Encoder

SCOPES = ("session", "workspace", "global")
SOURCES = ("records", "messages", "all")
_CANDIDATES = 100


@dataclass(frozen=True)
class Recall:
    memories: list[Memory]
    neighbors: list[Memory]
    reranked: bool
    next_offset: int | None
    warnings: list[str]


@dataclass(frozen=True)
class RecallQuery:
    query: Strings
    limit: int
    offset: int
    scope: str
    session: str | None
    recency_bias: float
    created_after: str | None
    created_before: str | None
    author: str | None
    memory_types: Strings
    tags: Strings
    related_files: Strings
    sources: str
    mode: str


class Recaller:
    """Searches the notes of one matcher's store."""

    def __init__(self, matcher: NoteMatcher, code: CodeMatcher, embedder: Embedder, reranker: NoteReranker) -> None:
        self._matcher = matcher
        self._code = code
        self._embedder = embedder
        self._reranker = reranker
        self._standing = Standing(matcher.store.cache)

    def recall(
        self, request: RecallQuery, viewer: Viewer, elsewhere: Callable[[list[str], int], Guests] | None = None
    ) -> Recall:
        """`elsewhere` finds more notes, given the queries and how many results are wanted."""
        store = viewer.store
        queries = inputs.texts("query", request.query, limits.RECALL_QUERIES, limits.QUERY_CHARACTERS)
        end = inputs.number("offset", request.offset, 0) + inputs.result_count("limit", request.limit)
        inputs.number("recency_bias", request.recency_bias, 0, 1)
        passes = self._filter(request, viewer)
        if request.sources == "messages" and not store.config.capture:
            store.notices.warn("Capture is off, so no new messages are stored. `codemoor setup --capture` turns it on.")
        if queries:
            self._embedder.start()
        if queries or request.related_files:
            self._code.bindings.refresh(viewer)
        guests = elsewhere(queries, end) if elsewhere else None
        visit = None
        if guests and guests.found:
            from codemoor.memory.guests import WidenedStore

            visit = WidenedStore(store, guests.found), guests
            viewer = Viewer(visit[0], viewer.index, viewer.judge)
        ranked: list[Note] = []
        if request.scope == "session":
            session = inputs.text("session", request.session or "") or store.identity.checkout.head().branch or ""
            ranked, reranked = self._find(
                queries, lambda note: note.session == session and passes(note), end, request, viewer
            )
            if not ranked:
                store.notices.warn(f"Nothing fits in the session {session!r}, so the whole workspace was searched.")
        if not ranked:
            ranked, reranked = self._find(queries, passes, end, request, viewer, visit)
        shown = ranked[request.offset : end]
        local = [note for note in shown if note.id in store.entries]
        self._standing.used(local if queries else [])
        memories = [viewer.view(note) for note in shown]
        near = [viewer.view(note, explain=False) for note in neighbors(local, self._matcher)]
        return Recall(memories, near, reranked, end if len(ranked) > end else None, store.notices.take())

    def _filter(self, request: RecallQuery, viewer: Viewer) -> Filter:
        of_kind = note_filter(request.memory_types, request.tags)
        of_origin = origin_filter(request.created_after, request.created_before, request.author)
        about_files = file_filter(request.related_files, viewer.index.checkout, self._code.bindings)
        return lambda note: (
            (request.sources != "messages" or is_message(note))
            and of_kind(note)
            and of_origin(note)
            and about_files(note)
        )

    def _find(
        self,
        queries: list[str],
        passes: Filter,
        end: int,
        request: RecallQuery,
        viewer: Viewer,
        visit: tuple[WidenedStore, Guests] | None = None,
    ) -> tuple[list[Note], bool]:
        store = viewer.store
        if not queries:
            newest = sorted(store.entries.values(), key=lambda entry: entry.note.created_at, reverse=True)
            return list(islice(filter(passes, (entry.note for entry in newest)), end + 1)), False
        named = [store.entries[query.lower()].note for query in queries if query.lower() in store.entries]
        questions = [query for query in queries if query.lower() not in store.entries]
        matcher = self._matcher
        relevant = (
            self._relevant(questions, passes, max(_CANDIDATES, 2 * end)) if questions and matcher.store.entries else []
        )
        if visit and visit[0].guests and questions:
            from codemoor.memory.pooling import Pool

            matcher = pool = Pool(matcher, relevant, *visit, passes)
            relevant = self._embedder.attempt(lambda encoder: pool.ranked(questions, self._code, encoder))
        relevant, reranked = self._reranker.reranked(request.mode, questions, relevant, store)
        self._standing.refresh()
        ranked = by_standing(relevant, lambda note: self._standing.of(note, request.recency_bias, viewer))
        notes = without_rewordings(ranked, end + 1, matcher)
        return successors_first([*named, *notes], passes, store), reranked

    def _relevant(self, questions: list[str], passes: Filter, count: int) -> Ranked:
        """Empty unless at least one note that passes is a real answer: the least bad ones are no help."""

        def scored(encoder: Encoder | None) -> tuple[Scores, Flags]:
            each = [score(question, self._matcher, self._code, encoder) for question in questions]
            return np.max([one.scores for one in each], axis=0), np.any([one.answers for one in each], axis=0)

        (scores, answers), entries = self._embedder.attempt(scored), self._matcher.entries
        if not any(passes(entries[position].note) for position in np.flatnonzero(answers)):
            return []
        positions = (position for position in best(scores, len(scores)).tolist() if passes(entries[position].note))
        return [(float(scores[position]), entries[position].note) for position in islice(positions, count)]
