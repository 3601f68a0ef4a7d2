"""The ranking of code: a weighted sum of a few signals. docs/benchmarks.md measures what each one adds."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codemoor.code.cards import CardVectors
from codemoor.code.corpus import Corpus
from codemoor.core import limits
from codemoor.core.masking import mask
from codemoor.retrieval.keywords import Scores, best, normalised
from codemoor.retrieval.words import STOP_WORDS, exact_term, query_terms, word_terms, words
from codemoor.syntax.records import ROUTE_NAME

_SHORTEST_ABBREVIATION, _LONGEST_ABBREVIATION = 3, 8
_ONE_NAME = re.compile(
    r"(?:(?:class|def|fn|func|function|struct|interface|type) )?(?:\S*(?:\.|::|#|\\))?([\w$]+[?!]?)(?:\(\))?"
)
_SIDELINES = re.compile(
    r"\b(?:tests?|testing|specs?|examples?|fixtures?|benchmarks?|mocks?|v\d+)(?:\b|_)", re.IGNORECASE
)

WEIGHTS = {
    "words": 4.3,
    "name": 1.15,
    "whole name": 1.5,
    "definition": 4.0,
    "file words": 2.2,
    "file name": 2.7,
    "meaning": 8.0,
    "path meaning": 2.2,
    "function": 1.9,
    "substance": 0.46,
    "sideline": 3.0,
    "repeat": 2.0,
}

_CANDIDATES = 200
_LONG_QUERY_WORDS = 8
_RELATED, _CLOSE = 0.2, 0.6
_UNRELATED = -1e6


class Query(NamedTuple):
    prose: str
    """What is embedded. It is masked first, since no secret can be recognised once it is cut into words."""
    length: int
    """How many words it has, without stop words."""
    terms: list[int]
    name_terms: list[int]
    """Also neighbouring words as one, since `web socket` is `websocket` in a name."""
    path_terms: list[int]
    """Also the beginnings of words, since `configuration` is `config` in a file's name."""
    exact_name: int
    exactness: float
    """How sure it is that the query is the name of a symbol. A plain word may be a topic too."""
    wants_sidelines: bool
    """It asks for tests, examples or a version, which otherwise rank lower."""


def read_query(text: str) -> Query:
    spoken = words(text)
    content = ([word for word in spoken if word not in STOP_WORDS] or spoken)[: limits.QUERY_TERMS]
    terms = query_terms(text)[: limits.QUERY_TERMS]
    joined = word_terms(" ".join(first + second for first, second in pairwise(content)))
    lengths = range(_SHORTEST_ABBREVIATION, _LONGEST_ABBREVIATION + 1)
    shortened = word_terms(" ".join(word[:length] for word in content for length in lengths if length < len(word)))
    return Query(
        prose=" ".join(words(mask(text, strict=True))),
        length=max(len(content), 1),
        terms=terms,
        name_terms=list(dict.fromkeys((*terms, *joined))),
        path_terms=list(dict.fromkeys((*terms, *joined, *shortened))),
        exact_name=exact_term(_as_name(text)),
        exactness=0.5 if text.isalpha() and text.islower() else 1.0,
        wants_sidelines=bool(_SIDELINES.search(text)),
    )


class Scored(NamedTuple):
    scores: Scores
    """Zero for a chunk that has no bearing on the query."""
    confidence: float
    """From 0 to 1: how much of the query the best chunk covers, in words or in meaning."""


def score(query: Query, corpus: Corpus, allowed: Scores, vectors: CardVectors | None) -> Scored:
    # A short query names a topic, which a file answers. A long one describes what one function does.
    detail = min(query.length, _LONG_QUERY_WORDS) / _LONG_QUERY_WORDS
    in_bodies = corpus.bodies.search(query.terms)
    words = normalised(in_bodies.scores)
    name = normalised(corpus.names.search(query.name_terms).scores)
    file_name = corpus.stems.match(query.path_terms)
    of_chunks = (
        WEIGHTS["words"] * detail * words
        + WEIGHTS["name"] * name
        + WEIGHTS["whole name"] * corpus.own_names.match(query.terms)
        + WEIGHTS["function"] * detail * corpus.is_function
        + WEIGHTS["substance"] * corpus.substance
        - WEIGHTS["sideline"] * corpus.sideline(query.wants_sidelines)
    )
    of_chunks[corpus.names.find(query.exact_name)[0]] += WEIGHTS["definition"] * query.exactness
    of_files = (
        WEIGHTS["file words"] * normalised(corpus.by_file(in_bodies).scores)
        + WEIGHTS["file name"] * file_name / query.length
        + _UNRELATED * (1 - allowed)
    )
    scores = of_chunks + of_files[corpus.file_of]
    related = (words + name + file_name[corpus.file_of]) > 0
    confidence = float(in_bodies.coverage.max())
    if vectors:
        meaning, path_meaning = vectors.similarities(query.prose, best(_positive(scores, related), _CANDIDATES))
        scores += WEIGHTS["meaning"] * meaning + WEIGHTS["path meaning"] * path_meaning[corpus.file_of]
        related |= meaning > _RELATED
        confidence = max(confidence, min(float(meaning.max()) / _CLOSE, 1))
    return Scored(_positive(scores, related), confidence)


def pick(scored: Scored, corpus: Corpus, count: int) -> list[tuple[int, float]]:
    """The best chunks, one to a symbol, with scores from 0 to 1. Repeated hits in one file are marked down."""
    shown: set[tuple[str, int]] = set()
    repeats = Counter[int]()
    picked: list[tuple[float, int]] = []
    for position in best(scored.scores, max(40 * count, 400)).tolist():
        value, file = float(scored.scores[position]), int(corpus.file_of[position])
        if len(picked) >= count and value <= -picked[count - 1][0]:
            break
        value -= WEIGHTS["repeat"] * repeats[file] ** 0.5
        if symbol := corpus.symbol_at(position):
            if (symbol.qualified, file) in shown:
                continue
            shown.add((symbol.qualified, file))
        repeats[file] += 1
        picked = sorted([*picked, (-value, position)])[:count]
    return [(position, max(value / picked[0][0], 0) * scored.confidence) for value, position in picked]


def _as_name(text: str) -> str:
    """The route or symbol that the whole query names; empty when it is no name."""
    if ROUTE_NAME.match(text):
        return text
    one_name = _ONE_NAME.fullmatch(text.strip("`"))
    return one_name[1] if one_name else ""


def _positive(scores: Scores, related: NDArray[np.bool_]) -> Scores:
    """Zero for unrelated chunks. The others are raised by the largest penalty, so that they stay above zero."""
    lifted: Scores = np.maximum(scores + 3 * WEIGHTS["sideline"] + 1, 0) * related
    return lifted
