"""Search on web applications, and the length of its replies: `python benchmarks/search_applications.py`."""

import os
from collections.abc import Iterator
from statistics import mean, median
from typing import NamedTuple

from harness.measuring import row
from harness.packages import WORK
from harness.query_sets import CodeBase, Span, question_queries, reciprocal_rank

import codemoor
from codemoor.api.operations import SEARCH

HELD_OUT = {"lobsters", "shaarli"}
KINDS = ("keywords", "question", "symptom", "project")


class Outcome(NamedTuple):
    application: str
    kind: str
    is_found: bool
    characters: int


def outcomes(base: CodeBase) -> Iterator[Outcome]:
    with codemoor.open(base.root) as project:
        project.index()
        for query in base.queries:
            result = project.search(query.text, max_results=5)
            hits = [Span(hit.path, hit.start_line, hit.end_line) for hit in result.hits]
            reply = SEARCH.reply(result, {"query": query.text}, False, "offset=")
            yield Outcome(base.name, query.kind, reciprocal_rank(hits, query.targets) > 0, len(reply))


def report(title: str, found: list[Outcome]) -> None:
    groups = [found, *([one for one in found if one.kind == kind] for kind in KINDS)]
    shares = (f"{mean(one.is_found for one in group):.2f} of {len(group)}" for group in groups)
    row(title, *shares, f"{median(one.characters for one in found):,.0f}")


def main() -> None:
    os.environ["CODEMOOR_HOME"] = str(WORK / "indexed")
    found = [one for base in question_queries("applications") for one in outcomes(base)]
    row("Hit@5", "All", *KINDS, "Median reply")
    row(*["---"] * (len(KINDS) + 3))
    report("Held out", [one for one in found if one.application in HELD_OUT])
    report("For tuning", [one for one in found if one.application not in HELD_OUT])


if __name__ == "__main__":
    main()
