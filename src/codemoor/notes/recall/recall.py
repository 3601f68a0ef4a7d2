"""Finds the notes that bear on a question, and puts them in the order in which to trust them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from codemoor.core import inputs, limits
from codemoor.core.config import RECALL_MODES
from codemoor.core.inputs import Strings
from codemoor.core.text import shorten
from codemoor.notes.context import Context
from codemoor.notes.model import Note, whole_id
from codemoor.notes.recall.filters import Filter, file_filter, note_filter, origin_filter
from codemoor.notes.recall.index import NoteMatcher
from codemoor.notes.recall.order import (
    NoteReranker,
    Ranked,
    Standing,
    by_standing,
    neighbors,
    successors_first,
    without_rewordings,
)
from codemoor.notes.recall.score import CodeMatcher, Scored, best_of, score
from codemoor.notes.status import Bindings, Memory, as_memory
from codemoor.notes.store.captures import is_message
from codemoor.retrieval.keywords import best
from codemoor.retrieval.words import query_terms, terms

if TYPE_CHECKING:
    from codemoor.notes.recall.guests import Guests, WidenedStore

SCOPES = ("session", "workspace", "global")
SOURCES = ("records", "messages", "all")
_FILTERS = ("memory_types", "tags", "related_files", "author", "created_after", "created_before")
_CANDIDATES = 100

NOTES = 10
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=。)|\n+")
_SENTENCE_CHARACTERS = 300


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
    scope: str | None
    session: str | None
    recency_bias: float
    created_after: str | None
    created_before: str | None
    author: str | None
    memory_types: Strings
    tags: Strings
    related_files: Strings
    sources: str
    mode: str | None

    def checked_scope(self) -> str:
        """A named session implies its scope."""
        return inputs.choice("scope", self.scope or ("session" if self.session else "workspace"), SCOPES)

    def checked_sources(self) -> str:
        return inputs.choice("sources", self.sources, SOURCES)

    def filters(self) -> list[str]:
        """The names of those that were given."""
        return [name for name in _FILTERS if getattr(self, name)]


class _Search(NamedTuple):
    """What stays the same when a search of the session is widened."""

    named: list[Note]
    """The notes whose ids were given as queries."""
    questions: list[str]
    scored: Scored | None
    end: int
    mode: str
    recency_bias: float


class Recaller:
    """Searches the notes of one matcher's store."""

    def __init__(self, context: Context) -> None:
        self._matcher = context.service(NoteMatcher)
        self._code = CodeMatcher(context.index, context.service(Bindings))
        self._embedder = context.embedder
        self._reranker = context.common(NoteReranker, context.config, context.notices, not context.serving)
        self._standing = Standing(context.store.cache)

    def recall(
        self, request: RecallQuery, context: Context, elsewhere: Callable[[list[str], int], Guests] | None = None
    ) -> Recall:
        """`elsewhere` finds more notes, given the queries and how many results are wanted."""
        store = context.store
        queries = inputs.texts("query", request.query, limits.RECALL_QUERIES, limits.QUERY_CHARACTERS)
        end = inputs.number("offset", request.offset, 0) + inputs.result_count("limit", request.limit)
        inputs.number("recency_bias", request.recency_bias, 0, 1)
        mode = inputs.choice("mode", request.mode or store.config.recall_mode, RECALL_MODES)
        passes = self._filter(request, context)
        if request.checked_sources() == "messages" and not store.config.capture:
            store.notices.warn("Capture is off, so no new messages are stored. `codemoor setup --capture` turns it on.")
        if queries:
            self._embedder.start()
        if queries or request.related_files:
            self._code.bindings.refresh()
        widened = None
        if elsewhere and (guests := elsewhere(queries, end)).found:
            from codemoor.notes.recall.guests import WidenedStore

            widened = WidenedStore(store, guests)
            context = replace(context)
            context.store = widened
        entries = context.store.entries
        as_ids = {query: whole_id(query, entries) for query in queries}
        named = [entries[note_id].note for note_id in as_ids.values() if note_id in entries]
        questions = [query for query in queries if as_ids[query] not in entries]
        search = _Search(named, questions, self._scored(questions), end, mode, request.recency_bias)
        ranked: list[Note] = []
        if request.checked_scope() == "session":
            session = inputs.text("session", request.session or "") or store.identity.checkout.head().branch or ""
            ranked, reranked = self._find(
                search, lambda note: note.session == session and passes(note), context, widened
            )
            if not ranked:
                store.notices.warn(f"Nothing fits in the session {session!r}, so the whole workspace was searched.")
        if not ranked:
            ranked, reranked = self._find(search, passes, context, widened)
        if not ranked and (filters := request.filters()) and self._has_any(search):
            store.notices.warn(f"Some notes would fit without {' and '.join(filters)}.")
        shown = ranked[request.offset : end]
        local = [note for note in shown if note.id in store.entries]
        self._standing.used(local if queries else [])
        memories = [as_memory(context, note) for note in shown]
        near = [as_memory(context, note, explain=False) for note in neighbors(local, self._matcher)]
        return Recall(memories, near, reranked, end if len(ranked) > end else None, store.notices.take())

    def _filter(self, request: RecallQuery, context: Context) -> Filter:
        of_kind = note_filter(request.memory_types, request.tags)
        of_origin = origin_filter(request.created_after, request.created_before, request.author)
        about_files = file_filter(request.related_files, context.index.checkout, self._code.bindings)
        with_notes = request.checked_sources() != "messages"
        return lambda note: (with_notes or is_message(note)) and of_kind(note) and of_origin(note) and about_files(note)

    def _scored(self, questions: list[str]) -> Scored | None:
        if not (questions and self._matcher.store.entries):
            return None
        return self._embedder.attempt(
            lambda encoder: best_of([score(question, self._matcher, self._code, encoder) for question in questions])
        )

    def _has_any(self, search: _Search) -> bool:
        return bool(search.scored.answers.any() if search.scored else self._matcher.store.entries)

    def _find(
        self, search: _Search, passes: Filter, context: Context, widened: WidenedStore | None
    ) -> tuple[list[Note], bool]:
        store, matcher = context.store, self._matcher
        if not (search.named or search.questions):
            newest = sorted(store.entries.values(), key=lambda entry: entry.note.created_at, reverse=True)
            return list(islice(filter(passes, (entry.note for entry in newest)), search.end + 1)), False
        relevant = self._relevant(search.scored, passes, max(_CANDIDATES, 2 * search.end)) if search.scored else []
        if widened and widened.guests and search.questions:
            from codemoor.notes.recall.pooling import Pool

            matcher = pool = Pool(matcher, relevant, widened, passes)
            relevant = self._embedder.attempt(lambda encoder: pool.ranked(search.questions, self._code, encoder))
        relevant, reranked = self._reranker.reranked(search.mode, search.questions, relevant, store)
        self._standing.refresh()
        ranked = by_standing(relevant, lambda note: self._standing.of(note, search.recency_bias, context))
        notes = without_rewordings(ranked, search.end + 1, matcher)
        return successors_first([*search.named, *notes], passes, store), reranked

    def _relevant(self, scored: Scored, passes: Filter, count: int) -> Ranked:
        """Empty unless at least one note that passes is a real answer: the least bad ones are no help."""
        scores, entries = scored.scores, self._matcher.entries
        if not any(passes(entries[position].note) for position in np.flatnonzero(scored.answers)):
            return []
        positions = (position for position in best(scores, len(scores)).tolist() if passes(entries[position].note))
        return [(float(scores[position]), entries[position].note) for position in islice(positions, count)]


@dataclass(frozen=True)
class Summary(Recall):
    summary: str
    """A line for each current note: the sentence that bears most on the query, and the note's id."""


def summarise(query: str, recall: Recall) -> Summary:
    wanted = set(query_terms(query))
    lines = [_line(memory, wanted) for memory in recall.memories if memory.state != "superseded"]
    return Summary(**vars(recall), summary="\n".join(lines))


def _line(memory: Memory, wanted: set[int]) -> str:
    sentences = [sentence for sentence in _SENTENCE_END.split(memory.content) if sentence.strip()] or [memory.title]
    best = max(sentences, key=lambda sentence: len(wanted.intersection(terms(sentence))))
    doubt = f" ({memory.status})" if memory.state == "current" and memory.status in ("changed", "stale") else ""
    return f"{shorten(best, _SENTENCE_CHARACTERS)} [{memory.id}]{doubt}"
