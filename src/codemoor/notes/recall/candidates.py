"""The notes that one recall chooses among: those of the store, and those that a team's database found."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from codemoor.notes.context import Context
from codemoor.notes.model import CONSOLIDATES, Link, Note
from codemoor.notes.recall.index import EMBEDDED_AT_ONCE, NOTE_TOKENS, NoteIndex, NoteMatcher
from codemoor.notes.recall.question import pieces
from codemoor.notes.recall.score import Match, Relevance, fit_of, score, standing_out
from codemoor.notes.recall.through_code import CodeMatcher
from codemoor.notes.store.folder import Entry
from codemoor.notes.store.store import LinkGraph
from codemoor.retrieval.embedder import Encoder
from codemoor.retrieval.keywords import Background, Scores, Vectors, WordMatch, best, shortlist
from codemoor.retrieval.words import identifiers, pack, terms, text_key

_EMBEDDED_TEAM_NOTES, _EMBEDDED_UNASKED = 30, 20
_NEAREST = 300
_USUAL_VAGUENESS = 0.05


class Candidate(NamedTuple):
    """A note, with what ordering needs to know of it, wherever it came from."""

    note: Note
    vector_key: int
    successors: list[str]
    """The ids of the notes that superseded it."""
    parents: list[str]
    """The ids of the notes that consolidated it."""
    is_shared: bool
    team_workspace: str | None
    """Where it is in a team's database; None for a note on this machine."""

    @property
    def is_history(self) -> bool:
        return bool(self.successors or self.parents)


class TeamHit(NamedTuple):
    note: Note
    workspace: str
    similarities: dict[str, float]
    """By query; empty when the database has no vector of this model for the note."""


class TeamHits(NamedTuple):
    found: Sequence[TeamHit] = ()
    total: int = 0
    """About how many notes were searched."""
    holding: Mapping[int, int] = {}
    """About how many of them have each term of the queries."""


NO_TEAM_HITS = TeamHits()


class Candidates:
    """The store's notes, then the team's. A team's note never replaces or supersedes one on this machine."""

    def __init__(self, context: Context, team: TeamHits = NO_TEAM_HITS) -> None:
        self._context = context
        self._matcher = context.service(NoteMatcher)
        self._hits = {hit.note.id: hit for hit in team.found if hit.note.id not in context.store.entries}
        self._team_vectors: dict[str, Vectors] = {}
        self._team_links = LinkGraph(is_shared=lambda _: False)
        for note_id, hit in self._hits.items():
            self._team_links.put(note_id, self._links_in_workspace(hit), ())
        self.index = self._index_with(team) if self._hits else self._matcher.index

    def __getitem__(self, note_id: str) -> Candidate:
        store, entry = self._context.store, self.index.entries[self.index.positions[note_id]]
        hit = self._hits.get(note_id)
        return Candidate(
            note=entry.note,
            vector_key=entry.vector_key,
            successors=[one.id for one in store.successors(entry.note)] + self._team_links.successors(note_id),
            parents=store.parents(entry.note) + self._team_links.holders(note_id, CONSOLIDATES),
            is_shared=entry.is_shared,
            team_workspace=hit.workspace if hit else None,
        )

    def relevance(self, questions: list[str], through_code: bool = True) -> Relevance:
        """Each note gets the best of its scores for the questions. The index must not be empty."""
        each = self._context.embedder.attempt(
            lambda encoder: [self._score(question, encoder, through_code) for question in questions]
        )
        return Relevance(np.max([one.scores for one in each], axis=0), np.any([one.answers for one in each], axis=0))

    def worth_showing(self, prompt: str, named: Mapping[str, float]) -> list[Note]:
        """The current notes that clearly bear on a prompt, best first. It waits for no model, and reads no code."""
        encoder = self._context.embedder.encoder(seconds=0)
        if encoder and encoder.is_remote:
            encoder = None  # A prompt stays on this machine.
        matches = [self._match(piece, prompt, encoder, _EMBEDDED_UNASKED)[0] for piece in pieces(prompt)]
        fit = self._fit(matches, encoder, self.index.by_position(named))
        for position in best(fit, _NEAREST).tolist():
            if self._context.store.is_history(self.index.entries[position].note):
                fit[position] = 0
        return [self.index.entries[position].note for position in standing_out(fit, encoder is not None)]

    def team_links(self, note_id: str) -> list[Link]:
        """The links of a team's note to the others that were found. A settled conflict shows as `similar`."""
        links = self._team_links.outgoing(note_id)
        either_way = {*links, *self._team_links.incoming(note_id)}

        def shown(link: Link) -> Link:
            other = link.target_id
            is_settled = Link(other, "related_to") in either_way or self[note_id].is_history or self[other].is_history
            return Link(other, "similar") if link.relationship_type == "conflicts" and is_settled else link

        return list(dict.fromkeys(map(shown, links)))

    def _score(self, question: str, encoder: Encoder | None, through_code: bool) -> Relevance:
        if not identifiers(question):  # Signs alone, such as `=>`, are looked for as they are.
            literal = np.array([question in entry.note.text for entry in self.index.entries])
            return Relevance(literal.astype(np.float32), literal)
        matches, vectors = zip(*(self._match(piece, question, encoder) for piece in pieces(question)), strict=True)
        gains = self.index.entity_graph.gains(question)
        if through_code:
            by_code = self._context.service(CodeMatcher).gains(question, encoder, vectors[0])
            for position, gain in self.index.by_position(by_code).items():
                gains[position] = gains.get(position, 0) + gain
        return score(self.index, matches, self._fit(matches, encoder, gains), gains)

    def _match(
        self, piece: str, question: str, encoder: Encoder | None, embed: int = EMBEDDED_AT_ONCE
    ) -> tuple[Match, Vectors | None]:
        words = self.index.by_words(piece)
        if encoder is None:
            return Match(piece, words, None), None
        vector = encoder.encode_one(piece, NOTE_TOKENS)
        return Match(piece, words, self._similarities(question, vector, words, encoder, embed)), vector

    def _fit(self, matches: Sequence[Match], encoder: Encoder | None, gains: Mapping[int, float]) -> Scores:
        """Vagueness is measured for the store's notes alone, and is not worth a request to an endpoint."""
        if encoder is None:
            return fit_of(self.index, matches, None, gains)
        stored, vagueness = len(self._matcher.entries), np.full(len(self.index.entries), _USUAL_VAGUENESS, np.float32)
        if not encoder.is_remote:
            nearest = [best(one.similarities[:stored], _NEAREST) for one in matches if one.similarities is not None]
            vagueness[:stored] = self._matcher.vagueness(encoder, np.concatenate(nearest))
        return fit_of(self.index, matches, vagueness, gains)

    def _similarities(self, question: str, vector: Vectors, words: WordMatch, encoder: Encoder, embed: int) -> Scores:
        """Of the team's notes that came without a similarity, those with the best words are embedded here."""
        stored, hits = len(self._matcher.entries), list(self._hits.values())
        exact = shortlist(words)
        of_store = self._matcher.by_meaning(vector, encoder, exact[exact < stored], embed)
        if not hits:
            return of_store
        lacking = np.array([not hit.similarities for hit in hits])
        chosen = [hits[at].note for at in best(words.scores[stored:] * lacking, _EMBEDDED_TEAM_NOTES).tolist()]
        if texts := {note.id: note.text for note in chosen if note.id not in self._team_vectors}:
            self._team_vectors.update(zip(texts, encoder.encode(list(texts.values()), NOTE_TOKENS), strict=True))
        here = {note_id: float(embedded @ vector) for note_id, embedded in self._team_vectors.items()}
        of_team = [hit.similarities.get(question, here.get(hit.note.id, 0)) for hit in hits]
        return np.append(of_store, np.array(of_team, np.float32))

    def _links_in_workspace(self, hit: TeamHit) -> list[Link]:
        links = (link for link in hit.note.links if link.target_id in self._hits)
        return [link for link in links if self._hits[link.target_id].workspace == hit.workspace]

    def _index_with(self, team: TeamHits) -> NoteIndex:
        """One index puts all notes on one scale. A word weighs by how rare it is in all that was searched."""
        entries = [_entry(hit.note) for hit in self._hits.values()]
        in_hits = Counter(term for entry in entries for term in array("I", entry.bags.terms))
        not_found = Background(max(team.total - len(entries), 0), Counter(team.holding) - in_hits)

        def incoming(note: Note) -> list[Link]:
            return self._context.store.incoming(note) + self._team_links.incoming(note.id)

        return NoteIndex([*self._matcher.entries, *entries], incoming, self._matcher.is_branch, not_found)


def _entry(note: Note) -> Entry:
    """A team's note has no file here, and no neighbours in time."""
    return Entry(
        note=note,
        file="",
        signature=None,
        bags=pack([terms(" ".join((note.text, *note.tags, *note.related_files)))]),
        vector_key=text_key(note.text),
        created=note.created_at.timestamp(),
        timeline_key=text_key(note.id),
        is_shared=False,
    )
