"""Search on web applications, and the length of its replies: `python benchmarks/search_applications.py`."""

import os
from collections.abc import Iterator
from itertools import pairwise
from statistics import mean, median
from typing import NamedTuple

from harness.measuring import row
from harness.packages import WORK
from harness.query_sets import HELD_OUT, CodeBase, Span, docstring_queries, question_queries, reciprocal_rank

import codemoor
from codemoor.api.operations import SEARCH
from codemoor.code.results import WEAK

KINDS = ("keywords", "question", "symptom", "project")


class Outcome(NamedTuple):
    application: str
    kind: str
    is_found: bool
    characters: int
    scores: list[tuple[float, bool]]
    """Each hit's score, and whether it is right."""


def outcomes(base: CodeBase) -> Iterator[Outcome]:
    with codemoor.open(base.root) as project:
        project.index()
        for query in base.queries:
            result = project.search(query.text, max_results=5)
            hits = [Span(hit.path, hit.start_line, hit.end_line) for hit in result.hits]
            reply = SEARCH.reply(result, {"query": query.text}, False, "offset=")
            scores = [
                (hit.score, any(map(span.overlaps, query.targets))) for hit, span in zip(result.hits, hits, strict=True)
            ]
            yield Outcome(base.name, query.kind, reciprocal_rank(hits, query.targets) > 0, len(reply), scores)


def report(title: str, found: list[Outcome]) -> None:
    groups = [found, *([one for one in found if one.kind == kind] for kind in KINDS)]
    shares = (f"{mean(one.is_found for one in group):.2f} of {len(group)}" for group in groups)
    row(title, *shares, f"{median(one.characters for one in found):,.0f}")


def report_scores(found: list[Outcome], unanswerable: list[Outcome]) -> None:
    row("Score", "Hits", "Right")
    row(*["---"] * 3)
    for low, high in pairwise((0, WEAK, 0.3, 0.5, 0.7, 1.01)):
        rights = [is_right for one in found for score, is_right in one.scores if low <= score < high]
        row(f"from {low}", str(len(rights)), f"{mean(rights or [0]):.2f}")
    groups = {
        "with a right hit": [one for one in found if one.is_found],
        "without one": [one for one in found if not one.is_found],
        "of a library that cannot answer": unanswerable,
    }
    print()
    row("Replies", "Say weak", "Median best score", "Highest")
    row(*["---"] * 4)
    for title, group in groups.items():
        bests = [max(one.scores, default=(0, False))[0] for one in group]
        row(title, f"{mean(best < WEAK for best in bests):.2f}", f"{median(bests):.2f}", f"{max(bests):.2f}")


def main() -> None:
    os.environ["CODEMOOR_HOME"] = str(WORK / "indexed")
    bases = question_queries("applications")
    found = [one for base in bases for one in outcomes(base)]
    row("Hit@5", "All", *KINDS, "Median reply")
    row(*["---"] * (len(KINDS) + 3))
    report("Held out", [one for one in found if one.application in HELD_OUT])
    report("For tuning", [one for one in found if one.application not in HELD_OUT])
    asked = [query for base in bases if base.name in HELD_OUT for query in base.queries if query.kind != "project"]
    library = next(base for base in docstring_queries() if base.name == "rich")
    print("\nHeld out:\n")
    report_scores(
        [one for one in found if one.application in HELD_OUT], list(outcomes(library._replace(queries=asked)))
    )


if __name__ == "__main__":
    main()
