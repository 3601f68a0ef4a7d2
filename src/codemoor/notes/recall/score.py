"""The ranker of notes, which `remember`, the page's search and the prompt hook share.

It works on arrays alone, so it needs no store, no model and no index of the code.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codemoor.notes.recall.index import NoteIndex
from codemoor.retrieval.keywords import Scores, WordMatch, best, hybrid, normalised

_MEANING = 0.7
"""The weight of meaning against words."""
_RELATED, _ANSWER = 0.15, 0.28
"""The evidence that a note needs to be listed at all, and to be an answer by itself."""
_ANSWER_IN_WORDS = 0.17
"""Without a model, the coverage that an answer needs."""
_NEAR_THE_BEST = 0.42
"""A note that is no answer by itself stays if it has this share of the best score."""
_EARLIER, _AFTER_A_QUESTION, _LATER, _TWO_AWAY = 0.2, 0.5, 0.1, 0.1
"""What a note gains from the scores of its neighbours in time."""
_ONLY_A_QUESTION, _LENGTH = 0.1, 0.13
_THROUGH_CODE, _THROUGH_ENTITY, _BOTH = 0.95, 0.6, 0.2
"""The weights of a match of a note's code or entities, and the bonus when its text matches too."""
_LINKED, _LINKING_NOTES = 0.15, 5


class Relevance(NamedTuple):
    scores: Scores
    """Zero for a note that has no bearing on the question."""
    answers: NDArray[np.bool_]
    """The notes that are close enough to be an answer by themselves."""


def score(
    question: str, index: NoteIndex, words: WordMatch, similarities: Scores | None, through_code: Mapping[str, float]
) -> Relevance:
    """`similarities` is None without a model. `through_code` says, by id, how well a note's code fits, from 0 to 1."""
    scores, evidence = hybrid(words, similarities, _MEANING)
    if similarities is None:
        related, answers = words.scores > 0, words.coverage >= _ANSWER_IN_WORDS
    else:
        related, answers = evidence >= _RELATED, evidence >= _ANSWER
    scores = normalised(_with_timeline(normalised(scores), index) * related)
    scores *= answers | (scores >= _NEAR_THE_BEST)
    by_code = {index.positions[note_id]: value for note_id, value in through_code.items()}
    for weight, found in ((_THROUGH_CODE, by_code), (_THROUGH_ENTITY, index.entity_graph.scores(question))):
        for position, value in found.items():
            scores[position] = max(scores[position], weight * value) + _BOTH * min(scores[position], value)
            answers[position] = True
    return Relevance(_with_links(scores, index), answers)


def _with_timeline(scores: Scores, index: NoteIndex) -> Scores:
    """What was saved around a strong match is likely to be about it too, above all when that match asks a question."""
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
    return np.asarray(np.maximum(scores + gains, scores / 2), np.float32)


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
