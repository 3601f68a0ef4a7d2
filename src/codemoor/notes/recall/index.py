"""Notes as arrays, to compare a text with all of them at once. A note's position is its index in each array."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from codemoor.core.cache import Cache
from codemoor.notes.model import Link, Note
from codemoor.notes.recall.question import USUAL_REQUESTS
from codemoor.notes.store.captures import is_message
from codemoor.notes.store.folder import Entry
from codemoor.repo.git import git
from codemoor.retrieval.keywords import (
    NO_BACKGROUND,
    Background,
    Positions,
    Postings,
    Scores,
    Vectors,
    WordMatch,
    rarity_of,
)
from codemoor.retrieval.vectors import Rows, VectorStore, VectorStores
from codemoor.retrieval.words import query_terms, terms, text_key, word_terms

if TYPE_CHECKING:
    from codemoor.notes.context import Context
    from codemoor.retrieval.embedder import Encoder

NOTE_TOKENS = 192
SMALL_STORE = 40
"""A smaller store is scored as if it had this many notes, so that a word that all three notes have is still rare."""
EMBEDDED_AT_ONCE = 200
_USUAL_WORDS = 25
_ADJACENT_SECONDS = 30 * 60
_NAMED, _ONE_STEP_AWAY = 3.0, 1.8

_Entity = frozenset[int]


class NoteIndex:
    """Any list of notes, with all that scoring needs to know of them but their vectors."""

    def __init__(
        self,
        entries: list[Entry],
        incoming: Callable[[Note], list[Link]],
        is_branch: Callable[[str], bool],
        background: Background = NO_BACKGROUND,
    ) -> None:
        self.entries: list[Entry] = []
        self.positions: dict[str, int] = {}
        self.incoming = incoming
        """Gives the links that other notes have to a note."""
        self.entity_graph = _EntityGraph()
        self.is_question: Scores = np.zeros(0, np.float32)
        """1 for a note that holds a question."""
        self._is_branch = is_branch
        self._background = background
        self._postings = Postings([])
        self._sessions: dict[str, list[int]] = {}
        self._messages: list[int] = []
        self._stamped_branches: set[str] = set()
        self._times = np.zeros(0, np.float64)
        self._timeline_keys = np.zeros(0, np.int64)
        self.extend(entries)

    def extend(self, entries: list[Entry]) -> None:
        for position, entry in enumerate(entries, len(self.entries)):
            note = entry.note
            self.positions[note.id] = position
            self.entity_graph.add(position, note)
            self._sessions.setdefault(note.session, []).append(position)
            self._stamped_branches.update(stamp.branch for anchor in note.anchors for stamp in anchor.stamps)
            if is_message(note):
                self._messages.append(position)
        self.entries += entries
        self._postings.extend([entry.bags for entry in entries])
        self.is_question = np.append(
            self.is_question, np.array(["?" in entry.note.content for entry in entries], np.float32)
        )
        self._times = np.append(self._times, [entry.created for entry in entries])
        self._timeline_keys = np.append(self._timeline_keys, np.array([one.timeline_key for one in entries], np.int64))
        for derived in ("timeline", "length_bonus", "conversation"):
            vars(self).pop(derived, None)

    def by_words(self, text: str) -> WordMatch:
        elsewhere = self._background._replace(total=self.searched - len(self.entries))
        return self._postings.search(query_terms(text), elsewhere)

    def naming(self, names: Collection[str]) -> list[int]:
        """The positions of the notes that have any of these names, whole."""
        whole = {term for name in names for term in list(terms(name))[-1:]}
        return list({position for term in whole for position in self._postings.find(term)[0].tolist()})

    def by_position(self, by_id: Mapping[str, float]) -> dict[int, float]:
        return {self.positions[note_id]: value for note_id, value in by_id.items() if note_id in self.positions}

    def in_conversation(self, note_id: str) -> bool:
        return bool(self.conversation[self.positions[note_id]])

    @property
    def greatest_rarity(self) -> float:
        return rarity_of(1, self.searched)

    @property
    def searched(self) -> int:
        return max(len(self.entries) + self._background.total, SMALL_STORE)

    @cached_property
    def conversation(self) -> NDArray[np.bool_]:
        """True for a captured message, and for a note in a session that somebody named.

        Any other session is a git branch. One that has been deleted is known by the stamps that were made on it.
        """
        named = (one for one in self._sessions.keys() - self._stamped_branches if one and not self._is_branch(one))
        conversation = np.zeros(len(self.entries), np.bool_)
        conversation[[*self._messages, *chain.from_iterable(self._sessions[session] for session in named)]] = True
        return conversation

    @cached_property
    def timeline(self) -> _Timeline:
        return _Timeline(self._times, self._timeline_keys)

    @cached_property
    def length_bonus(self) -> Scores:
        """Below zero for a note of a few words, above it for a full one."""
        length_bonus: Scores = np.log((np.minimum(self._postings.lengths, 2 * _USUAL_WORDS) + 1) / _USUAL_WORDS)
        return length_bonus


class NoteMatcher:
    """The index and the vectors of a store's notes. Both follow the store as notes come and go."""

    def __init__(self, context: Context) -> None:
        self._store = context.store
        self._checkout = context.checkout
        self._branches: set[str] = set()
        self._looked_up: set[str] = set()
        """The sessions that have been compared with git's branches."""
        self._index = NoteIndex([], self._store.incoming, self.is_branch)
        self._removals = self._store.removals
        self._vector_stores = note_stores(self._store.cache)
        self._request_stores = VectorStores(self._store.cache, "usual requests", NOTE_TOKENS)
        self._rows: Rows | None = None

    @property
    def index(self) -> NoteIndex:
        store = self._store
        if self._removals != store.removals:
            self._index, self._removals = NoteIndex([], store.incoming, self.is_branch), store.removals
            self._rows = Rows(self._rows.store) if self._rows else None
        # Without removals, the store's entries have only grown at their end.
        if added := len(store.entries) - len(self._index.entries):
            self._index.extend(list(islice(reversed(store.entries.values()), added))[::-1])
        return self._index

    @property
    def entries(self) -> list[Entry]:
        return self.index.entries

    def is_branch(self, session: str) -> bool:
        if session not in self._looked_up and self._checkout.git_dir:
            self._branches.add(self._checkout.head().branch or "")
            if session not in self._branches:
                listed = git(self._checkout.root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
                self._branches.update((listed or "").split())
                self._looked_up.update(entry.note.session for entry in self._store.entries.values())
            self._looked_up.add(session)
        return session in self._branches

    def by_meaning(
        self, vector: Vectors, encoder: Encoder, exact: Positions | None = None, embed: int = EMBEDDED_AT_ONCE
    ) -> Scores:
        """Cosine similarities, which in a large store are estimates but for the nearest and those at `exact`.

        It embeds as many notes as `embed` says. A note that has no vector then gets zero.
        """
        vectors = self.vectors(encoder)
        vectors.embed(self.unembedded(encoder, embed))
        return vectors.similarities(vector, self._rows_in(vectors).current(), exact)

    def vagueness(self, encoder: Encoder, exact: Positions) -> Scores:
        """Each note's mean similarity to the usual requests."""
        store, texts = self._request_stores.of(encoder), {text_key(text): text for text in USUAL_REQUESTS}
        if len(store) < len(texts):
            store.fetch(list(texts))
            store.embed({key: text for key, text in texts.items() if not store.rows([key]).any()})
        usual = np.mean([store.vector(key) for key in texts], axis=0)
        length = max(float(np.linalg.norm(usual)), 1e-9)
        vagueness: Scores = length * self.by_meaning(usual / length, encoder, exact, embed=0)
        return vagueness

    def closeness(self, vector_key: int, other_keys: list[int]) -> list[float]:
        """The cosine similarity of one note to each of some others; zero where a vector is not at hand."""
        if self._rows is None or not other_keys:
            return [0.0] * len(other_keys)
        vectors = self._rows.store
        similarities: list[float] = vectors.similarities(vectors.vector(vector_key), vectors.rows(other_keys)).tolist()
        return similarities

    def vector_of_new(self, text: str, encoder: Encoder) -> Vectors:
        """The vector of a note that is about to be saved. It is kept, so that the note need not be embedded again."""
        self.vectors(encoder).embed({text_key(text): text})
        return self.vectors(encoder).vector(text_key(text))

    def vectors(self, encoder: Encoder) -> VectorStore:
        return self._vector_stores.of(encoder)

    def unembedded(self, encoder: Encoder, most: int) -> dict[int, str]:
        """The texts, latest first, that no process has embedded yet."""
        missing = self._rows_in(self.vectors(encoder)).missing()[::-1][:most]
        return {self.entries[position].vector_key: self.entries[position].note.text for position in missing}

    def _rows_in(self, vectors: VectorStore) -> Rows:
        entries = self.entries
        if self._rows is None or self._rows.store is not vectors:
            self._rows = Rows(vectors)
        if new := entries[self._rows.count :]:
            self._rows.extend([entry.vector_key for entry in new])
        return self._rows


def note_stores(cache: Cache) -> VectorStores:
    return VectorStores(cache, f"notes:{NOTE_TOKENS}", NOTE_TOKENS)


class _Timeline:
    """Which note was saved just before each, and which just after, in the same workspace, session and author."""

    def __init__(self, times: NDArray[np.float64], keys: NDArray[np.int64]) -> None:
        self._none = len(times)
        """The position after the last note stands for no note."""
        order = np.lexsort((times, keys))
        adjacent = (np.diff(keys[order]) == 0) & (np.diff(times[order]) <= _ADJACENT_SECONDS)
        self._before: Positions = np.full(len(times), self._none)
        self._after: Positions = self._before.copy()
        self._before[order[1:][adjacent]] = order[:-1][adjacent]
        self._after[order[:-1][adjacent]] = order[1:][adjacent]

    def around(self, position: int) -> list[int]:
        return [int(other) for other in (self._before[position], self._after[position]) if other != self._none]

    def earlier(self, scores: Scores) -> Scores:
        """For each note, the score of the one before it."""
        return np.append(scores, np.float32(0)).take(self._before)

    def later(self, scores: Scores) -> Scores:
        return np.append(scores, np.float32(0)).take(self._after)


class _EntityGraph:
    """The entities that notes declare, and the relations between them."""

    def __init__(self) -> None:
        self._notes: dict[_Entity, set[int]] = {}
        self._related: dict[_Entity, set[_Entity]] = {}

    def add(self, position: int, note: Note) -> None:
        for name in note.entities:
            self._notes.setdefault(_entity(name), set()).add(position)
        for relation in note.relations:
            ends = _entity(relation.from_entity), _entity(relation.to_entity)
            for start, end in (ends, ends[::-1]):
                self._notes.setdefault(start, set()).add(position)
                self._related.setdefault(start, set()).add(end)

    def gains(self, query: str) -> dict[int, float]:
        """By position, the fit gained by the notes about an entity that the query names, or a related one."""
        asked = _entity(query)
        named = [entity for entity in self._notes if entity and entity <= asked]
        near = {
            position: _ONE_STEP_AWAY
            for entity in named
            for other in self._related.get(entity, ())
            for position in self._notes[other]
        }
        return near | {position: _NAMED for entity in named for position in self._notes[entity]}


def _entity(name: str) -> _Entity:
    """`PaymentService` and `payment services` are one."""
    return frozenset(word_terms(name))
