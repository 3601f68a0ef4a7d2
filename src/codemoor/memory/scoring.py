"""Scores every note for a question. Zero means that the note has no bearing on it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from codemoor.memory.matching import NoteMatcher
from codemoor.retrieval.fusion import normalised
from codemoor.retrieval.keywords import Scores
from codemoor.retrieval.words import identifiers

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

_RELATED_MEANING = 0.25
_RELATED_WORDS = 0.3


def score(query: str, matcher: NoteMatcher, encoder: Encoder | None) -> Scores:
    if not identifiers(query):
        return np.array([query in entry.note.text for entry in matcher.entries], np.float32)
    words = matcher.by_words(query)
    if encoder is None:
        return normalised(words.scores)
    meaning = matcher.by_meaning(query, encoder)
    related = (meaning >= _RELATED_MEANING) | (words.coverage >= _RELATED_WORDS)
    scores: Scores = (normalised(words.scores) + normalised(np.maximum(meaning, 0))) / 2 * related
    return scores
