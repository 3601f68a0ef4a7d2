"""Finds the notes that bear on a question, and puts them in the order in which to trust them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from codemoor import inputs, limits
from codemoor.codemap.index import CodeIndex
from codemoor.inputs import Strings
from codemoor.memory.bindings import Bindings
from codemoor.memory.filters import Filter, file_filter, note_filter
from codemoor.memory.matching import NoteMatcher
from codemoor.memory.records import Note
from codemoor.memory.scoring import score
from codemoor.memory.store import NoteStore
from codemoor.memory.through_code import CodeMatcher
from codemoor.memory.views import Memory, Viewer
from codemoor.retrieval.embedder import Embedder
from codemoor.retrieval.fusion import best

_STALE = 0.4
_SUPERSEDED = 0.7
_NEIGHBORS = 10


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
    memory_types: Strings
    tags: Strings
    related_files: Strings


class Recaller:
    def __init__(self, matcher: NoteMatcher, bindings: Bindings, index: CodeIndex, embedder: Embedder) -> None:
        self._matcher = matcher
        self._bindings = bindings
        self._code = CodeMatcher(index, bindings)
        self._embedder = embedder

    def recall(self, request: RecallQuery, viewer: Viewer) -> Recall:
        store = viewer.store
        queries = inputs.texts("query", request.query, limits.RECALL_QUERIES, limits.QUERY_CHARACTERS)
        end = inputs.number("offset", request.offset, 0) + inputs.result_count("limit", request.limit)
        of_kind = note_filter(request.memory_types, request.tags)
        about_files = file_filter(request.related_files, viewer.index.checkout, self._bindings)
        if queries:
            self._embedder.start()
        if queries or request.related_files:
            self._bindings.refresh(viewer)

        def passes(note: Note) -> bool:
            return of_kind(note) and about_files(note)

        if queries:
            ranked = _by_trust(self._by_relevance(queries, passes, store), end + 1, viewer)
            ranked = _successors_first(ranked, passes, store)
        else:
            notes = (entry.note for entry in store.entries.values())
            ranked = sorted(filter(passes, notes), key=lambda note: note.created_at, reverse=True)
        shown = ranked[request.offset : end]
        memories = [viewer.view(note) for note in shown]
        neighbors = [viewer.view(note, explain=False) for note in _neighbors(shown, store)]
        return Recall(memories, neighbors, False, end if len(ranked) > end else None, store.notices.take())

    def _by_relevance(self, queries: list[str], passes: Filter, store: NoteStore) -> Iterator[tuple[float, Note]]:
        if named := [store.entries[query.lower()].note for query in queries if query.lower() in store.entries]:
            yield from ((10.0, note) for note in named)
        questions = [query for query in queries if query.lower() not in store.entries]
        if not (questions and store.entries):
            return
        scores = self._embedder.attempt(
            lambda encoder: np.max([score(one, self._matcher, self._code, encoder) for one in questions], axis=0)
        )
        for position in best(scores, len(scores)):
            if passes(note := self._matcher.entries[position].note) and note not in named:
                yield float(scores[position]), note


def _by_trust(relevant: Iterator[tuple[float, Note]], count: int, viewer: Viewer) -> list[Note]:
    """Judges notes until no later one could still make the list."""
    ranked: list[tuple[float, Note]] = []
    for relevance, note in relevant:
        if len(ranked) == count and relevance < ranked[-1][0]:
            break
        trust = _SUPERSEDED if viewer.store.successors(note) else _STALE if viewer.status(note) == "stale" else 1.0
        ranked = sorted(
            [*ranked, (relevance * trust, note)], key=lambda pair: (pair[0], pair[1].created_at), reverse=True
        )[:count]
    return [note for _, note in ranked]


def _successors_first(ranked: list[Note], passes: Filter, store: NoteStore) -> list[Note]:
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


def _neighbors(notes: list[Note], store: NoteStore) -> list[Note]:
    """One hop, either way. Links that somebody made come before automatic ones."""
    links = [link for note in notes for link in (*note.links, *store.incoming(note))]
    links.sort(key=lambda link: link.relationship_type == "similar")
    shown = {note.id for note in notes}
    ids = dict.fromkeys(
        link.target_id for link in links if link.target_id in store.entries and link.target_id not in shown
    )
    return [store.entries[note_id].note for note_id in list(ids)[:_NEIGHBORS]]
