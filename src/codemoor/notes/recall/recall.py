"""Answers `remember`: gathers the candidates, scores them, reranks the best, and judges those that are shown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from codemoor.anchors.records import is_alarm
from codemoor.core.text import shorten
from codemoor.notes.bindings import Bindings
from codemoor.notes.context import Context
from codemoor.notes.model import Note, whole_id
from codemoor.notes.recall.candidates import NO_TEAM_HITS, Candidate, Candidates, TeamHits
from codemoor.notes.recall.filters import Filter, given_filters, request_filter
from codemoor.notes.recall.index import NoteMatcher
from codemoor.notes.recall.order import Penalties, Ranked, neighbors, rerank, successors_first, without_rewordings
from codemoor.notes.recall.score import Relevance
from codemoor.notes.requests import RememberRequest
from codemoor.notes.status import Memory, as_memory, foreign_memory
from codemoor.notes.store.merge import conflict_warning
from codemoor.retrieval.keywords import best
from codemoor.retrieval.words import query_terms, terms

NOTES = 10
"""How many notes a summary is made from."""
_FEWEST_CANDIDATES = 100
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=。)|\n+")
_SENTENCE_CHARACTERS = 300


@dataclass(frozen=True)
class Recall:
    memories: list[Memory]
    neighbors: list[Memory]
    in_conversation: list[str]
    """The ids of the neighbours that are captured messages, or of a named session."""
    reranked: bool
    next_offset: int | None
    warnings: list[str]


@dataclass(frozen=True)
class Summary(Recall):
    summary: str
    """A line for each current note: the sentence that bears most on the query, and the note's id."""


def recall_notes(context: Context, request: RememberRequest, team: TeamHits = NO_TEAM_HITS) -> Recall:
    """Recalls among the notes of the context's store, which must be refreshed, and the team's hits."""
    context.hurry()
    passes, end = request_filter(request, context), request.offset + request.limit

    # Gather. A query that is an id names its note, and any other is a question.
    if request.query:
        context.embedder.start()
    if request.query or request.related_files:
        context.service(Bindings).refresh()
    candidates = Candidates(context, team)
    named, questions = _ids_and_questions(request, candidates)

    # Score.
    relevance = candidates.relevance(questions) if questions and candidates.index.entries else None
    if request.scope == "session":
        passes = _narrowed_to_session(passes, request, named, relevance, candidates, context)
    ranked = _best(relevance, passes, max(_FEWEST_CANDIDATES, 2 * end), candidates) if relevance else []

    # Rerank.
    reranked = rerank(ranked, questions, request.mode or context.config.recall_mode, context)

    # Judge. One more than is shown tells whether there is another page.
    if request.query:
        judged = context.service(Penalties).judged(reranked or ranked, request.recency_bias)
        chosen = named + without_rewordings(judged, end + 1, context.service(NoteMatcher))
        chosen = [one for one in successors_first(chosen, candidates) if passes(one.note)]
    else:
        chosen = _newest(passes, end + 1, candidates)

    could_fit = relevance.answers.any() if relevance else bool(candidates.index.entries)
    if not chosen and could_fit and given_filters(request):
        context.notices.warn(f"Some notes would fit without {' and '.join(given_filters(request))}.")
    shown = chosen[request.offset : end]
    local = [one.note for one in shown if one.team_workspace is None]
    if request.query:
        context.service(Penalties).record_use(local)
    near = neighbors(local, context)
    return Recall(
        memories=[_as_memory(one, candidates, context) for one in shown],
        neighbors=[as_memory(context, note, explain=False) for note in near],
        in_conversation=[note.id for note in near if context.service(NoteMatcher).index.in_conversation(note.id)],
        reranked=reranked is not None,
        next_offset=end if len(chosen) > end else None,
        warnings=context.notices.take(),
    )


def summarise(query: str, recall: Recall) -> Summary:
    wanted = set(query_terms(query))
    lines = [_summary_line(memory, wanted) for memory in recall.memories if memory.state != "superseded"]
    return Summary(**vars(recall), summary="\n".join(lines))


def _ids_and_questions(request: RememberRequest, candidates: Candidates) -> tuple[list[Candidate], list[str]]:
    named, questions = [], []
    for query in request.query:
        note_id = whole_id(query, candidates.index.positions)
        if note_id in candidates.index.positions:
            named.append(candidates[note_id])
        else:
            questions.append(query)
    return named, questions


def _narrowed_to_session(
    passes: Filter,
    request: RememberRequest,
    named: list[Candidate],
    relevance: Relevance | None,
    candidates: Candidates,
    context: Context,
) -> Filter:
    """The filter that also asks for the session; or, when nothing in the session fits, the filter as it was."""
    session = request.session or context.store.identity.checkout.head().branch or ""

    def in_session(note: Note) -> bool:
        return note.session == session and passes(note)

    if request.query:
        fitting = [*(one.note for one in successors_first(named, candidates)), *_answers(relevance, candidates)]
    else:
        fitting = [entry.note for entry in candidates.index.entries]
    if any(map(in_session, fitting)):
        return in_session
    context.notices.warn(f"Nothing fits in the session {session!r}, so the whole workspace was searched.")
    return passes


def _best(relevance: Relevance, passes: Filter, count: int, candidates: Candidates) -> Ranked:
    """Empty unless at least one note that passes is a real answer: the least bad ones are no help."""
    if not any(map(passes, _answers(relevance, candidates))):
        return []
    scores, entries = relevance.scores, candidates.index.entries
    positions = (position for position in best(scores, len(scores)).tolist() if passes(entries[position].note))
    return [(float(scores[position]), candidates[entries[position].note.id]) for position in islice(positions, count)]


def _answers(relevance: Relevance | None, candidates: Candidates) -> Iterator[Note]:
    positions = np.flatnonzero(relevance.answers) if relevance else ()
    return (candidates.index.entries[position].note for position in positions)


def _newest(passes: Filter, count: int, candidates: Candidates) -> list[Candidate]:
    notes = sorted((entry.note for entry in candidates.index.entries), key=lambda note: note.created_at, reverse=True)
    return [candidates[note.id] for note in islice(filter(passes, notes), count)]


def _as_memory(candidate: Candidate, candidates: Candidates, context: Context) -> Memory:
    note, workspace = candidate.note, candidate.team_workspace
    if workspace is None:
        return as_memory(context, note)
    if warning := conflict_warning(note):
        context.notices.warn(warning)
    return foreign_memory(note, workspace, candidates.team_links(note.id), candidate.successors, candidate.parents)


def _summary_line(memory: Memory, wanted: set[int]) -> str:
    sentences = [sentence for sentence in _SENTENCE_END.split(memory.content) if sentence.strip()] or [memory.title]
    nearest = max(sentences, key=lambda sentence: len(wanted.intersection(terms(sentence))))
    doubt = f" ({memory.status})" if memory.state == "current" and is_alarm(memory.status) else ""
    return f"{shorten(nearest, _SENTENCE_CHARACTERS)} [{memory.id}]{doubt}"
