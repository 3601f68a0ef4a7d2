"""Ranking quality beside the peer: `python benchmarks/search_quality.py DATA [--ablation]`."""

import argparse
import os
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

from harness import peer
from harness.packages import WORK
from harness.query_sets import (
    HELD_OUT,
    CodeBase,
    Span,
    docstring_queries,
    file_queries,
    name_queries,
    ndcg,
    question_queries,
    reciprocal_rank,
)

import codemoor
from codemoor.code import ranking

GROUPS = {
    "words in the text": ("words", "coverage", "file words"),
    "words in names": ("name", "whole name", "definition", "file name"),
    "the cards' and paths' vectors": ("card", "path"),
    "the code model": ("text", "file meaning"),
    "use by the best hits": ("used",),
    "a bonus for functions and long code": ("behaviour", "substance"),
    "the kind and depth of the file": ("sideline", "by-product", "markup", "document", "data", "depth"),
}

Rankings = dict[str, list[list[Span]]]


def rank(bases: list[CodeBase], home: Path, indexed: bool) -> Rankings:
    os.environ["CODEMOOR_HOME"] = str(home)
    rankings = {}
    for base in bases:
        with codemoor.open(base.root) as project:
            if indexed:
                project.index()
            results = (project.search(query.text, max_results=10) for query in base.queries)
            rankings[base.name] = [
                [Span(hit.path, hit.start_line, hit.end_line) for hit in one.hits] for one in results
            ]
    return rankings


def measure(bases: list[CodeBase], rankings: Rankings, by_file: bool) -> str:
    pairs = [pair for base in bases for pair in zip(rankings[base.name], base.queries, strict=True)]
    if by_file:
        return f"{mean(ndcg(hits, query.targets) for hits, query in pairs):.3f}"
    ranks = [reciprocal_rank(hits, query.targets) for hits, query in pairs]
    return f"{mean(rank >= 1 / 5 for rank in ranks):.2f} / {mean(ranks):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="benchmarks/annotations of MinishLab/semble, or a folder of tables")
    parser.add_argument("--ablation", action="store_true", help="also leave out each group of signals in turn")
    arguments = parser.parse_args()
    files, docstrings, questions = file_queries(arguments.data), docstring_queries(), question_queries()
    os.environ["CODEMOOR_HOME"] = str(WORK / "indexed")
    names, applications = name_queries(), question_queries("applications")
    bases = [*files, *applications, *docstrings, *questions, *names]
    columns = {"files, NDCG@10": files}
    for name, group in (("applications", applications), ("docstrings", docstrings), ("questions", questions)):
        columns[f"{name}, tuned"] = [base for base in group if base.name not in HELD_OUT]
        columns[f"{name}, held out"] = [base for base in group if base.name in HELD_OUT]
    columns["names"] = names

    def report(label: str, rankings: Rankings) -> None:
        figures = (measure(group, rankings, group is files) for group in columns.values())
        print(f"| {label} | {' | '.join(figures)} |", flush=True)

    print(f"| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    report("Codemoor", rank(bases, WORK / "indexed", indexed=True))
    with TemporaryDirectory() as scratch:
        report("Codemoor, before `index`", rank(bases, Path(scratch, "cold"), indexed=False))
        Path(scratch, "config.toml").write_text('embedding_model = "none"')
        report("Codemoor, keywords alone", rank(bases, Path(scratch), indexed=False))
        label = "semble, keyword mode" if peer.stand_in_model() else "semble"
        report(label, {base.name: peer.rank(base, Path(scratch, "peer")) for base in bases})
    for group, signals in GROUPS.items() if arguments.ablation else ():
        with patch.dict(ranking.WEIGHTS["text"], dict.fromkeys(signals, 0)):
            report(f"without {group}", rank(bases, WORK / "indexed", indexed=False))


if __name__ == "__main__":
    main()
