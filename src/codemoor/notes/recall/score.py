"""The ranker of notes, which `remember`, the page's search and the prompt hook share.

It works on arrays alone, so it needs no store, no model and no index of the code. A note's fit is the logarithm of its
odds of being the one that is needed. benchmarks/note_relevance.py measures the weights.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codemoor.notes.recall.index import SMALL_STORE, NoteIndex
from codemoor.notes.recall.question import dilution, names_in
from codemoor.retrieval.keywords import Scores, WordMatch, best, evidence, normalised

_MEANING, _VAGUENESS = 12.2, 8.9
_WORDS, _WORDS_ALONE = 5.1, 13.0
_NAME_IN_TEXT = 1.0
_FAINT_FIT = 0.01

_RELATED, _ANSWER = 0.15, 0.28
"""The evidence that a note needs to be listed at all, and to be an answer by itself."""
_ANSWER_FIT, _CHANCE = 2.0, 0.5
"""A symptom shares few words with its note, so a good fit makes an answer too. More notes fit better by chance."""
_SYMPTOM_TERMS = 4
_ANSWER_IN_WORDS = 0.17
"""Without a model, the coverage that an answer needs."""
_NEAR_THE_BEST = 0.42
"""A note that is no answer by itself stays if it has this share of the best score."""
_WORDS_IN_CONVERSATION = 0.2
"""The share of the score that goes to words, since what was said is asked for in much the same words."""
_EARLIER, _AFTER_A_QUESTION, _LATER, _TWO_AWAY = 0.2, 0.5, 0.1, 0.1
"""What a note in a conversation gains from the scores of its neighbours in time."""
_ONLY_A_QUESTION, _LENGTH = 0.1, 0.13
_LINKED, _LINKING_NOTES = 0.15, 5

_NO_NOTE = 3.3
"""The fit of the chance that no note helps."""
_UNASKED, _RIVALS, _RIVALRY = 3, 80, 0.85


class _Bar(NamedTuple):
    """What it takes to be shown unasked."""

    unrelated_fit: float
    """That of a note on something else."""
    lead: float
    """How far the best note must be above its rivals."""
    tie: float
    """How far below the best another may be."""


_BAR, _BAR_IN_WORDS = _Bar(2.0, 0.25, 0.5), _Bar(0.0, -0.3, 0.75)


class Match(NamedTuple):
    """How each note compares with one piece of a question."""

    piece: str
    words: WordMatch
    similarities: Scores | None
    """None without a model."""


class Relevance(NamedTuple):
    scores: Scores
    """Zero for a note that has no bearing on the question."""
    answers: NDArray[np.bool_]
    """The notes that are close enough to be an answer by themselves."""


def fit_of(index: NoteIndex, matches: Sequence[Match], vagueness: Scores | None, gains: Mapping[int, float]) -> Scores:
    """`vagueness` is each note's similarity to the usual requests. `gains` come through code or entities."""
    fit: Scores = np.max([_fit_to_piece(index, match) for match in matches], axis=0)
    if vagueness is not None:
        fit -= _VAGUENESS * vagueness
    for position, gain in gains.items():
        fit[position] += gain
    return fit


def _fit_to_piece(index: NoteIndex, match: Match) -> Scores:
    fit = match.words.scores / (index.greatest_rarity * dilution(match.piece))
    fit = _WORDS_ALONE * fit if match.similarities is None else _WORDS * fit + _MEANING * match.similarities
    naming = index.naming(names_in(match.piece))
    fit[naming] += _NAME_IN_TEXT / max(len(naming), 1) ** 0.5
    return fit


def standing_out(fit: Scores, has_model: bool) -> list[int]:
    """The positions of the notes worth showing unasked, best first.

    The best must outweigh its nearest rivals together, and brings along those that are as good. A small store is
    filled up with notes on something else, or else the least bad of three would always stand out.
    """
    bar = _BAR if has_model else _BAR_IN_WORDS
    absent = np.full(max(SMALL_STORE - len(fit), 0), bar.unrelated_fit)
    rivals = np.logaddexp.reduce(np.concatenate([np.sort(fit)[-_RIVALS:-_UNASKED], absent, [_NO_NOTE]]))
    if fit.max() - _RIVALRY * rivals < bar.lead:
        return []
    return [position for position in best(fit, _UNASKED).tolist() if fit[position] >= fit.max() - bar.tie]


def score(index: NoteIndex, matches: Sequence[Match], fit: Scores, gains: Mapping[int, float]) -> Relevance:
    """For a question that was asked, which gets more than what stands out."""
    related, answers = np.any([_related_and_answers(match) for match in matches], axis=0)
    if matches[0].similarities is not None and len(matches[0].words.matches) >= _SYMPTOM_TERMS:
        answers |= related & (fit >= _ANSWER_FIT + _CHANCE * np.log(index.searched / SMALL_STORE))
    related[list(gains)] = answers[list(gains)] = True
    scores = normalised(np.maximum(fit, _FAINT_FIT))
    if index.conversation.any():
        words = normalised(np.max([match.words.scores for match in matches], axis=0))
        scores = _with_timeline(scores + _WORDS_IN_CONVERSATION * (words - scores) * index.conversation, index)
    scores = normalised(scores * related)
    scores *= answers | (scores >= _NEAR_THE_BEST)
    return Relevance(_with_links(scores, index), answers)


def _related_and_answers(match: Match) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    if match.similarities is None:
        return match.words.scores > 0, match.words.coverage >= _ANSWER_IN_WORDS
    found = evidence(match.words, match.similarities)
    return found >= _RELATED, found >= _ANSWER


def _with_timeline(scores: Scores, index: NoteIndex) -> Scores:
    """What was said around a strong match is likely to be about it too, above all when that match asks a question."""
    timeline, strong = index.timeline, scores**3
    earlier, later = timeline.earlier(strong), timeline.later(strong)
    gains = (
        _EARLIER * earlier
        + _AFTER_A_QUESTION * timeline.earlier(strong * index.is_question)
        + _LATER * later
        + _TWO_AWAY * (timeline.earlier(earlier) + timeline.later(later))
        - _ONLY_A_QUESTION * scores * index.is_question
        + _LENGTH * index.length_bonus
    )
    return np.asarray(np.maximum(scores + gains * index.conversation, scores / 2), np.float32)


def _with_links(scores: Scores, index: NoteIndex) -> Scores:
    """A relevant note gains from a link that somebody made between it and one of the best."""
    gains = np.zeros_like(scores)
    for position in best(scores, _LINKING_NOTES).tolist():
        note = index.entries[position].note
        for link in (*note.links, *index.incoming(note)):
            if link.relationship_type not in ("similar", "supersedes") and link.target_id in index.positions:
                other = index.positions[link.target_id]
                gains[other] = max(gains[other], _LINKED * min(scores[position], scores[other]))
    return scores + gains
