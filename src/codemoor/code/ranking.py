"""The ranking of code: a weighted sum of signals, and from that the chance that a hit answers the query.

benchmarks/search_weights.py fits the numbers, and docs/benchmarks.md measures what each signal adds.
"""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from codemoor.code.cards import CardVectors
from codemoor.code.corpus import Corpus
from codemoor.code.outline import Role
from codemoor.code.paths import BY_PRODUCTS
from codemoor.code.query import Query
from codemoor.code.results import WEAK
from codemoor.code.texts import TextVectors
from codemoor.retrieval.keywords import Positions, Scores, best, normalised

STAGES = ("none", "card", "text")
"""The best vectors that there are. The better they are, the less the words count."""
# For each signal, its weight at each stage.
_WEIGHTS = {
    "words": (3.4, 1.7, 1.3),
    "coverage": (0.7, 0.7, 0.8),
    "name": (2.8, 1.3, 0.4),
    "whole name": (1.0, 1.1, 1.1),
    "definition": (8.6, 10.2, 8.7),
    "behaviour": (6.6, 6.6, 5.8),
    "substance": (0.9, 1.1, 1.1),
    "file words": (3.4, 2.5, 1.4),
    "file name": (9.6, 3.3, 2.7),
    "sideline": (-5.5, -5.7, -4.6),
    "by-product": (-3.0, -3.2, -2.8),
    "markup": (-4.1, -4.2, -3.7),
    "document": (-2.9, -2.1, -3.1),
    "data": (-2.3, -2.7, -3.7),
    "depth": (-0.6, -0.6, -0.5),
    "asked test": (3.7, 3.5, 3.0),
    "project document": (6.1, 3.9, 3.9),
    "project setting": (3.1, 0.3, 1.2),
    "project top": (4.1, 3.7, 2.8),
    "chore": (0.3, 3.0, 3.3),
    "card": (0.0, 7.4, 8.8),
    "path": (0.0, 3.8, 1.9),
    "text": (0.0, 0.0, 26.3),
    "file meaning": (0.0, 18.6, 26.4),
    "used": (0.5, 0.8, 1.1),
}
WEIGHTS = {stage: {name: row[at] for name, row in _WEIGHTS.items()} for at, stage in enumerate(STAGES)}
REPEATS = (6.0, 1.0)
"""The penalty for a further hit in one file, for the shortest and for the longest queries."""

# A logistic model for each stage that a hit may be at. `share` is the log of its softmax among the candidates.
CHANCES = {
    "none": {"constant": 0.5, "share": 0.3, "log coverage": 1.5, "definition": 2.0},
    "card": {"constant": -4.0, "share": 0.2, "coverage": 1.4, "definition": 2.2, "card similarity": 6.1},
    "text": {
        "constant": -23.0,
        "share": 0.3,
        "coverage": 0.6,
        "definition": 2.5,
        "card similarity": 1.2,
        "text similarity": 25.4,
    },
}

_CANDIDATES, _CANDIDATES_PER_HIT = 400, 40
_EXACT_CARDS = 200
_RELATED = 0.2
_FEW_TEXTS = 0.2
_DEEP = 6
_LEAST_COVERAGE = 0.01
_TEXT_PER_CARD = 0.2
"""Among a query's candidates, the text's similarity rises about this much with the card's."""
_USERS, _SOFTNESS, _MOST_NAMESAKES = 10, 3.0, 3
# More than all penalties together, so that a chunk with any bearing scores above zero.
_LIFT = 100.0

_Signals = dict[str, NDArray[Any]]


class Candidates(NamedTuple):
    positions: Positions
    signals: _Signals
    """For each name, a value for each position."""
    scores: Scores


def candidates(
    query: Query, corpus: Corpus, allowed: Scores, count: int, cards: CardVectors | None, texts: TextVectors
) -> Candidates:
    """The chunks among which the best `count` are. The costly signals are computed for these alone."""
    text_similarities = texts.ask(query.prose)
    of_chunks, of_files = _by_words(query, corpus)
    of_files |= _by_kind_of_file(query, corpus)
    is_allowed, weights = np.repeat(allowed > 0, corpus.sizes), WEIGHTS["text" if cards else "none"]
    related = (of_chunks["coverage"] + of_chunks["name"] > 0) | np.repeat(of_files["file name"] > 0, corpus.sizes)

    def total(table: Mapping[str, float]) -> Scores:
        return weighted(of_chunks, table) + np.repeat(weighted(of_files, table) + _LIFT, corpus.sizes)

    scores = total(weights)
    if cards:
        by_words = total(WEIGHTS["none"]) if cards.pending() else scores  # The best of these are embedded now.
        card, path = cards.similarities(query.prose, best(by_words * (related & is_allowed), _EXACT_CARDS))
        of_chunks["card similarity"], of_files["path"] = card, path
        scores += weights["card"] * (1 + query.detail) * card + np.repeat(weights["path"] * path, corpus.sizes)
        related |= card > _RELATED
    positions = best(scores * (related & is_allowed), max(_CANDIDATES, _CANDIDATES_PER_HIT * count))
    files = corpus.file_of[positions]
    signals = {name: values[positions] for name, values in of_chunks.items()}
    signals |= {name: values[files] for name, values in of_files.items()}
    # Later pages have more candidates. They must not change the order of the earlier ones.
    text = np.pad(text_similarities(corpus, positions[:_CANDIDATES]), (0, max(len(positions) - _CANDIDATES, 0)))
    signals |= _by_meaning(query, signals.get("card similarity", 0 * text), text, files)
    if cards and np.count_nonzero(text) < _FEW_TEXTS * min(len(positions), _CANDIDATES):
        weights = WEIGHTS["card"]
    scores = weighted(signals, weights)
    signals["used"] = _used_by_the_best(corpus, positions, scores)
    scores += weights["used"] * signals["used"]
    return Candidates(positions, signals, scores)


def weighted(signals: _Signals, weights: Mapping[str, float]) -> Scores:
    terms = (np.float32(weights[name]) * values for name, values in signals.items() if name in weights)
    total: Scores = next(terms)
    for term in terms:
        total += term
    return total


def pick(found: Candidates, query: Query, corpus: Corpus, count: int) -> list[int]:
    """The indices of the best candidates, one to a symbol. Repeated hits in one file are marked down."""
    scores, penalty = found.scores, float(np.interp(query.detail, (0, 1), REPEATS))
    shown: set[tuple[str, int]] = set()
    repeats = Counter[int]()
    picked: list[tuple[float, int]] = []
    for index in np.argsort(-scores, kind="stable").tolist():
        value, position = float(scores[index]), found.positions[index]
        if len(picked) >= count and value <= -picked[count - 1][0]:
            break
        file = int(corpus.file_of[position])
        value -= penalty * repeats[file] ** 0.5
        if symbol := corpus.symbol_at(position):
            if (symbol.qualified, file) in shown:
                continue
            shown.add((symbol.qualified, file))
        repeats[file] += 1
        insort(picked, (-value, index))
        del picked[count:]
    return [index for _, index in picked]


def evidence(found: Candidates, picked: list[int]) -> tuple[_Signals, NDArray[np.str_]]:
    """What the hits' chances rest on, and for each hit the name of its model in CHANCES."""
    scores, signals = found.scores, {name: values[picked] for name, values in found.signals.items()}
    signals["share"] = scores[picked] - np.logaddexp.reduce(scores[:_CANDIDATES])
    signals["log coverage"] = np.log(signals["coverage"] + _LEAST_COVERAGE)
    signals["constant"] = np.ones(len(picked), np.float32)
    return signals, np.select(
        [signals["text similarity"] != 0, signals["card similarity"] != 0], ["text", "card"], "none"
    )


def chances(found: Candidates, picked: list[int]) -> list[float]:
    """No hit reads higher than one before it."""
    signals, models = evidence(found, picked)
    logits = np.select([models == name for name in CHANCES], [weighted(signals, one) for one in CHANCES.values()])
    values = np.exp(-np.logaddexp(0, -logits))
    # Where the best hit has every word of the query, the advice to try other words would be wrong.
    values[:1] = np.maximum(values[:1], WEAK * np.isclose(signals["coverage"][:1], 1))
    return list(map(float, np.minimum.accumulate(values)))


def _by_words(query: Query, corpus: Corpus) -> tuple[_Signals, _Signals]:
    """For each chunk, and for each file."""
    in_bodies = corpus.bodies.search(query.terms)
    definition = np.zeros(len(corpus), np.float32)
    definition[corpus.names.find(query.exact_name)[0]] = query.exactness
    of_chunks: _Signals = {
        "words": (1 + query.detail) * normalised(in_bodies.scores),
        "coverage": in_bodies.coverage,
        "name": normalised(corpus.names.search(query.name_terms).scores),
        "whole name": corpus.own_names.match(query.terms),
        "definition": definition,
        "behaviour": query.detail * corpus.behaviour,
        "substance": corpus.substance,
    }
    if "sideline" not in query.topics:
        of_chunks["sideline"] = (corpus.roles == Role.TEST.value) | np.repeat(corpus.is_sideline, corpus.sizes)
    of_files: _Signals = {
        "file words": normalised(corpus.by_file(in_bodies).scores),
        "file name": corpus.stems.match(query.path_terms) / query.length,
    }
    return of_chunks, of_files


def _by_kind_of_file(query: Query, corpus: Corpus) -> _Signals:
    is_document, is_setting = corpus.is_of_kind("document"), corpus.is_of_kind("configuration")
    is_data = is_setting | corpus.is_of_kind("data")
    signals: _Signals = {
        "by-product": corpus.is_of_kind(*set(BY_PRODUCTS) - query.topics),
        "markup": corpus.is_of_kind(*{"style", "template"} - query.topics),
        "document": is_document,
        "data": is_data,
        "depth": np.minimum(corpus.depths, _DEEP),
    }
    if "test" in query.topics:
        signals["asked test"] = corpus.is_of_kind("test")
    elif query.topics & {"manual", "chore"}:
        signals["project document"], signals["project setting"] = is_document, is_setting
        signals["project top"] = (corpus.depths == 0) & (is_document | is_data)
        signals["chore"] = (is_document | is_setting) & ("chore" in query.topics)
    return signals


def _by_meaning(query: Query, card: Scores, text: Scores, files: Positions) -> _Signals:
    """A text counts by how much closer it is than its card suggests, so a chunk without its vector loses nothing."""
    surplus, is_known = text - _TEXT_PER_CARD * card, text != 0
    surplus = (surplus - surplus[is_known].sum() / max(int(is_known.sum()), 1)) * is_known
    closest = np.zeros(files.max(initial=0) + 1, np.float32)
    np.maximum.at(closest, files[:_CANDIDATES], (surplus + _TEXT_PER_CARD * card)[:_CANDIDATES])
    return {
        "card similarity": card,
        "text similarity": text,
        "card": (1 + query.detail) * card,
        "text": (1 + query.detail) * surplus,
        "file meaning": closest[files],
    }


def _used_by_the_best(corpus: Corpus, positions: Positions, scores: Scores) -> Scores:
    """A query often matches the handler or the caller of its answer, so each of the best lifts what it names."""
    names, used = corpus.used_as[positions[:_CANDIDATES]].tolist(), np.zeros(len(positions), np.float32)
    holders = defaultdict(list)
    for index, name in enumerate(names):
        holders[name].append(index)
    for user in np.argsort(-scores[:_CANDIDATES], kind="stable")[:_USERS][::-1].tolist():
        lift = np.exp((scores[user] - scores.max()) / _SOFTNESS)
        for name in holders.keys() & corpus.terms_at(positions[user]):
            if name != names[user] and len(holders[name]) <= _MOST_NAMESAKES:
                used[holders[name]] = lift
    return used
