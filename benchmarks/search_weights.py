"""Fits the numbers in code/ranking.py on the tuning sets: `python benchmarks/search_weights.py DATA`.

The candidates come from the present weights, so run it again after a large change.
"""

import argparse
import os
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness.packages import WORK
from harness.query_sets import (
    HELD_OUT,
    CodeBase,
    Query,
    Span,
    docstring_queries,
    file_queries,
    name_queries,
    question_queries,
)

import codemoor
from codemoor.api.project import call_context
from codemoor.code import ranking
from codemoor.code.corpus import Corpus
from codemoor.code.query import read_query
from codemoor.code.texts import TextVectors

SHARES = {"applications": 1.0, "files": 1.5, "questions": 0.7, "docstrings": 0.25, "names": 0.5}
"""How much one query of each set counts."""
FOREIGN_QUERIES = 50
UNLISTED = 0.01
"""The chance that a label misses the right answer. It keeps such queries from bending the weights."""
DECAY, STEPS = 0.2, 400


class Example(NamedTuple):
    group: str
    query: Query
    corpus: Corpus
    found: ranking.Candidates
    is_right: np.ndarray


def tuning_sets(data: Path) -> dict[str, list[CodeBase]]:
    sets = question_queries("applications"), file_queries(data), question_queries(), docstring_queries(), name_queries()
    return {
        group: [base for base in bases if base.name.split()[0] not in HELD_OUT]
        for group, bases in zip(SHARES, sets, strict=True)
    }


def examples(group: str, base: CodeBase, queries: list[Query], vectors: str) -> Iterator[Example]:
    """`vectors` is the best kind that the search may use."""
    with codemoor.open(base.root) as project:
        project.index()
        with call_context(project) as context:
            corpus, config = context.index.corpus, context.config
            cards = None if vectors == "none" else context.search.vectors(context.embedder.encoder())
            without = config._replace(code_embedding=config.code_embedding._replace(model="none"))
            texts = context.text_vectors if vectors == "text" else TextVectors(context.index, without)
            texts.start()
            spans = [
                Span(path, chunk.start_line, chunk.end_line)
                for path, _, chunk in map(corpus.locate, range(len(corpus)))
            ]
            for number, query in enumerate(queries):
                # Every other query without an answer gets one file, as in a small project, where rivals are few.
                few = random.Random(number).sample(corpus.paths, 1) if not query.targets and number % 2 else None
                found = ranking.candidates(read_query(query.text), corpus, corpus.allowed("all", few), 1, cards, texts)
                is_right = np.array([any(map(spans[at].overlaps, query.targets)) for at in found.positions], bool)
                yield Example(group, query, corpus, found, is_right)


def table(signals: dict[str, np.ndarray], names: list[str]) -> np.ndarray:
    return np.column_stack([signals.get(name, 0 * signals["card"]) for name in names]).astype(np.float32)


def descend(gradient: Callable[[np.ndarray], np.ndarray], spread: np.ndarray) -> np.ndarray:
    """Adam. `spread` is each signal's usual size, by which its weight is both stepped and held back."""
    scaled, mean, square = np.zeros((3, len(spread)), np.float32)
    for step in range(1, STEPS + 1):
        slope = gradient(scaled / spread) / spread + DECAY * scaled
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        scaled -= 0.2 * (1 - step / STEPS) * mean / np.sqrt(square / (1 - 0.99**step) + 1e-9)
    return scaled / spread


def contenders(example: Example) -> Example:
    """Where the labels name files, each file keeps just its best candidate."""
    if example.group != "files":
        return example
    order = np.argsort(-example.found.scores)
    kept = order[np.unique(example.corpus.file_of[example.found.positions[order]], return_index=True)[1]]
    signals = {name: values[kept] for name, values in example.found.signals.items()}
    found = ranking.Candidates(example.found.positions[kept], signals, example.found.scores[kept])
    return example._replace(found=found, is_right=example.is_right[kept])


def fit_weights(fitted: list[Example], names: list[str]) -> dict[str, float]:
    """Raises the share of each query's softmax that its right candidates get."""
    fitted = [one for one in map(contenders, fitted) if one.is_right.any()]
    rows = np.concatenate([table(one.found.signals, names) for one in fitted])
    is_right, sizes = np.concatenate([one.is_right for one in fitted]), [len(one.is_right) for one in fitted]
    starts, shares = (
        np.cumsum(sizes) - sizes,
        np.repeat([SHARES[one.group] for one in fitted], sizes).astype(np.float32),
    )

    def of_query(values: np.ndarray, reduction: np.ufunc = np.add) -> np.ndarray:
        return np.repeat(reduction.reduceat(values, starts), sizes)

    def gradient(weights: np.ndarray) -> np.ndarray:
        scores = rows @ weights
        softmax = np.exp(scores - of_query(scores, np.maximum))
        softmax /= of_query(softmax)
        right = of_query(softmax * is_right)
        return shares * softmax * (right - is_right) / (right + UNLISTED) @ rows

    spread = np.array([max(column.max() - column.min(), 1e-3) / 2 for column in rows.T], np.float32)
    return dict(zip(names, descend(gradient, spread).tolist(), strict=True))


def fit_chances(fitted: list[Example], model: str) -> dict[str, float]:
    """Logistic regression on the first five hits."""
    names, tables, labels = list(ranking.CHANCES[model]), [], []
    for one in fitted:
        if picked := ranking.pick(one.found, read_query(one.query.text), one.corpus, 5):
            signals, models = ranking.evidence(one.found, picked)
            tables.append(table(signals, names)[models == model])
            labels.append(one.is_right[picked][models == model])
    rows, is_right = np.concatenate(tables).astype(float), np.concatenate(labels)
    weights = np.zeros(len(names))
    for _ in range(20):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curvature = rows.T * (chances * (1 - chances)) @ rows + 1e-3 * np.eye(len(names))
        weights -= np.linalg.solve(curvature, (chances - is_right) @ rows + 1e-3 * weights)
    return dict(zip(names, weights.tolist(), strict=True))


def with_foreign_queries(sets: dict[str, list[CodeBase]]) -> Iterator[tuple[str, CodeBase, list[Query]]]:
    """Libraries are also asked about applications, which they cannot answer."""
    foreign = [
        Query(query.text, []) for base in sets["applications"] for query in base.queries if query.kind != "project"
    ]
    for group in ("applications", "files", "questions", "names"):
        for base in sets[group]:
            others = random.Random(base.name).sample(foreign, FOREIGN_QUERIES) if group == "files" else []
            yield group, base, [*base.queries, *others]


def rounded(weights: dict[str, float]) -> dict[str, float]:
    return {name: round(weight, 1) for name, weight in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="as for search_quality.py")
    os.environ["CODEMOOR_HOME"] = str(WORK / "indexed")
    sets = tuning_sets(parser.parse_args().data)
    asked = [(group, base, base.queries) for group, bases in sets.items() for base in bases]
    for stage, weights in ranking.WEIGHTS.items():
        weights.update(rounded(fit_weights([one for each in asked for one in examples(*each, stage)], list(weights))))
    print("_WEIGHTS =", {name: tuple(one[name] for one in ranking.WEIGHTS.values()) for name in weights})
    for model in ranking.CHANCES:
        fitted = [one for each in with_foreign_queries(sets) for one in examples(*each, model)]
        print(f"CHANCES[{model!r}] =", rounded(fit_chances(fitted, model)))


if __name__ == "__main__":
    main()
