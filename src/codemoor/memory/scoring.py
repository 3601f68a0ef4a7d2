"""Scores every note for one question, by its words, its meaning, its entities, its code and its company."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from codemoor.memory.matching import NOTE_TOKENS, NoteMatcher
from codemoor.memory.through_code import CodeMatcher
from codemoor.retrieval.fusion import best, normalised
from codemoor.retrieval.keywords import Scores
from codemoor.retrieval.words import identifiers

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

_MEANING, _COVERED, _SUBSTANCE = 0.7, 0.1, 0.13
_EARLIER, _AFTER_A_QUESTION, _LATER, _TWO_AWAY = 0.2, 0.5, 0.1, 0.1
_ONLY_A_QUESTION = 0.1
# A note's evidence is its similarity plus a share of how much of the question its words cover.
_COVERAGE_AS_EVIDENCE, _FAINT, _ANSWER = 0.4, 0.15, 0.28
_ANSWER_IN_WORDS = 0.17
_NEAR_THE_BEST = 0.42
_THROUGH_CODE, _THROUGH_ENTITY, _BOTH = 0.95, 0.6, 0.2
_LINKED, _LINKING_NOTES = 0.15, 5
_REFINED = 200


class Scored(NamedTuple):
    scores: Scores
    """Zero for a note that has no bearing on the question."""
    answers: NDArray[np.bool_]
    """The notes that are close enough to be an answer by themselves."""


def score(query: str, matcher: NoteMatcher, code: CodeMatcher, encoder: Encoder | None) -> Scored:
    if not identifiers(query):
        literal = np.array([query in entry.note.text for entry in matcher.entries])
        return Scored(literal.astype(np.float32), literal)
    words, vector = matcher.by_words(query), encoder.encode_one(query, NOTE_TOKENS) if encoder else None
    scores, answers = normalised(words.scores), words.coverage >= _ANSWER_IN_WORDS
    faint = scores > 0
    if encoder and vector is not None:
        meaning = np.maximum(matcher.by_meaning(vector, encoder, best(scores, _REFINED)), 0)
        scores = (1 - _MEANING) * scores + _MEANING * normalised(meaning)
        evidence = meaning + _COVERAGE_AS_EVIDENCE * words.coverage
        faint, answers = evidence >= _FAINT, evidence >= _ANSWER
    scores = normalised(_with_company(normalised(scores + _COVERED * words.coverage), matcher) * faint)
    scores *= answers | (scores >= _NEAR_THE_BEST)
    through_code = {
        matcher.position_of(note_id): value for note_id, value in code.scores(query, encoder, vector).items()
    }
    for weight, found in (
        (_THROUGH_CODE, through_code),
        (_THROUGH_ENTITY, matcher.snapshot.entity_graph.scores(query)),
    ):
        for position, value in found.items():
            scores[position] = max(scores[position], weight * value) + _BOTH * min(scores[position], value)
            answers[position] = True
    return Scored(_with_links(scores, matcher), answers)


def best_of(phrasings: list[Scored]) -> Scored:
    return Scored(np.max([one.scores for one in phrasings], axis=0), np.any([one.answers for one in phrasings], axis=0))


def _with_company(scores: Scores, matcher: NoteMatcher) -> Scores:
    """What was saved around a strong match is likely to be about it too, above all when that match asks a question."""
    timeline, strong = matcher.snapshot.timeline, scores**3
    earlier, later = timeline.earlier(strong), timeline.later(strong)
    gains = (
        _EARLIER * earlier
        + _AFTER_A_QUESTION * timeline.earlier(strong * matcher.snapshot.asks)
        + _LATER * later
        + _TWO_AWAY * (timeline.earlier(earlier) + timeline.later(later))
        - _ONLY_A_QUESTION * scores * matcher.snapshot.asks
        + _SUBSTANCE * matcher.snapshot.substance
    )
    return np.asarray(np.maximum(scores + gains, scores / 2), np.float32)


def _with_links(scores: Scores, matcher: NoteMatcher) -> Scores:
    """A relevant note gains from a link that somebody made between it and one of the best."""
    gains = np.zeros_like(scores)
    for position in best(scores, _LINKING_NOTES).tolist():
        note = matcher.entries[position].note
        for link in (*note.links, *matcher.store.incoming(note)):
            if link.relationship_type not in ("similar", "supersedes") and link.target_id in matcher.store.entries:
                other = matcher.position_of(link.target_id)
                gains[other] = max(gains[other], _LINKED * min(scores[position], scores[other]))
    return scores + gains
