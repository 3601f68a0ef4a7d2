"""Scores every note for a question. Zero means that the note has no bearing on it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from codemoor.memory.matching import NOTE_TOKENS, NoteMatcher
from codemoor.memory.through_code import CodeMatcher
from codemoor.retrieval.fusion import normalised
from codemoor.retrieval.keywords import Scores
from codemoor.retrieval.words import identifiers

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

_RELATED_MEANING = 0.25
_RELATED_WORDS = 0.3
_THROUGH_CODE, _BOTH = 0.95, 0.2


def score(query: str, matcher: NoteMatcher, code: CodeMatcher, encoder: Encoder | None) -> Scores:
    if not identifiers(query):
        return np.array([query in entry.note.text for entry in matcher.entries], np.float32)
    words, vector = matcher.by_words(query), encoder.encode_one(query, NOTE_TOKENS) if encoder else None
    scores = normalised(words.scores)
    if encoder and vector is not None:
        meaning = matcher.by_meaning(vector, encoder)
        related = (meaning >= _RELATED_MEANING) | (words.coverage >= _RELATED_WORDS)
        scores = (scores + normalised(np.maximum(meaning, 0))) / 2 * related
    for note_id, of_code in code.scores(query, encoder, vector).items():
        own = scores[matcher.position_of(note_id)]
        scores[matcher.position_of(note_id)] = max(own, _THROUGH_CODE * of_code) + _BOTH * min(own, of_code)
    return scores
