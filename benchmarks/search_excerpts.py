"""Whether a search's short reply shows the lines that answer a question: `python benchmarks/search_excerpts.py`.

data/deciding_lines.tsv has, for questions about three applications, the one to four lines that decide the answer.
They are model-labelled from the source alone.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from harness.measuring import row
from harness.packages import WORK, fetch

import codemoor
from codemoor.api.operations import SEARCH

DATA = Path(__file__).parent / "data"


class Outcome(NamedTuple):
    """For the best hit that holds a deciding line: the share of those in it that each form shows."""

    rank: int
    in_excerpt: float
    in_snippet: float
    excerpt_characters: int
    snippet_characters: int


def table(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]


def outcomes(application: str, labels: list[list[str]], lengths: list[int]) -> Iterator[Outcome]:
    _, registry, package, version, folder = table(DATA / "applications" / f"{application}.tsv")[0]
    with codemoor.open(fetch(registry, package, version) / folder) as project:
        project.index()
        for _, question, path, numbers in labels:
            result = project.search(question)
            lengths.append(len(SEARCH.reply(result, {}, False, "offset=")))
            for rank, hit in enumerate(result.hits, 1):
                deciding = [line for line in map(int, numbers.split()) if hit.start_line <= line <= hit.end_line]
                if hit.path == path and deciding:
                    excerpt = {int(line.partition(":")[0]) for line in hit.excerpt.split("\n")}
                    snippet = range(hit.snippet_line, hit.snippet_line + hit.snippet.count("\n") + 1)
                    shares = (mean(line in shown for line in deciding) for shown in (excerpt, snippet))
                    yield Outcome(rank, *shares, len(hit.excerpt), len(hit.snippet))
                    break


def report(title: str, found: list[Outcome]) -> None:
    for form in ("excerpt", "snippet"):
        shares = [getattr(one, f"in_{form}") for one in found]
        characters = median(getattr(one, f"{form}_characters") for one in found)
        row(
            f"{title}, {form}", f"{sum(map(bool, shares))} of {len(shares)}", f"{mean(shares):.2f}", f"{characters:.0f}"
        )


def main() -> None:
    os.environ.setdefault("CODEMOOR_HOME", str(WORK / "indexed"))
    labels, lengths, found = table(DATA / "deciding_lines.tsv"), [], []
    for application in dict.fromkeys(label[0] for label in labels):
        found += outcomes(application, [label for label in labels if label[0] == application], lengths)
    row("Right hits", "Show a deciding line", "Share of deciding lines", "Median characters")
    row(*["---"] * 4)
    report("First", [one for one in found if one.rank == 1])
    report("All", found)
    print(f"The median reply to {len(lengths)} questions has {median(lengths):,.0f} characters.")


if __name__ == "__main__":
    main()
