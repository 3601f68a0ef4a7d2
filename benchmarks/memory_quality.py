"""Recall on LoCoMo and on engineering notes: `python benchmarks/memory_quality.py DATA [--mode fast local]`."""

import argparse
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from harness.measuring import row
from harness.memory_sets import MemorySet, Note, Question, conversations, engineering

import codemoor

LOCOMO_LIMIT = 10
ENGINEERING_LIMIT = 5
KINDS = ("paraphrase", "keyword", "correction")


class Answer(NamedTuple):
    question: Question
    ranks: dict[str, int]
    """The place, from 1, of each note that was returned, by its id in the set."""
    seconds: float

    def recall(self) -> float:
        found = [note in self.ranks for note in self.question.evidence]
        return max(found) if self.question.any else mean(found)

    def reciprocal_rank(self) -> float:
        return max((1 / self.ranks[note] for note in self.question.evidence if note in self.ranks), default=0)

    def outranks(self, note: str, other: str) -> bool:
        return note in self.ranks and (other not in self.ranks or self.ranks[note] < self.ranks[other])


def save(project: codemoor.Project, notes: list[Note], declare_corrections: bool) -> dict[str, str]:
    """The id of each note's memory. A repeat has that of the note that it repeats."""
    memory_ids: dict[str, str] = {}
    for note in notes:
        supersedes = [memory_ids[note.corrects]] if note.corrects and declare_corrections else []
        saved = project.memorize(
            note.content, memory_type=note.memory_type, session=note.session, supersedes=supersedes
        )
        memory_ids[note.id] = saved.memory.id
    return memory_ids


def ask(project: codemoor.Project, question: Question, memory_ids: dict[str, str], mode: str, limit: int) -> Answer:
    started = time.perf_counter()
    reply = project.remember(question.question, limit=limit, mode=mode)
    seconds = time.perf_counter() - started
    if mode != "fast" and len(reply.memories) > 1 and not reply.reranked:
        sys.exit(f"`{mode}` fell back, so its figures would be those of another mode: {reply.warnings}")
    places = {memory.id: place for place, memory in enumerate(reply.memories, 1)}
    return Answer(question, {note: places[memory] for note, memory in memory_ids.items() if memory in places}, seconds)


def answers_by_mode(
    memory_set: MemorySet, modes: list[str], limit: int, declare_corrections: bool = True
) -> dict[str, list[Answer]]:
    with TemporaryDirectory() as home, TemporaryDirectory() as folder:
        os.environ["CODEMOOR_HOME"] = home
        with codemoor.open(folder) as project:
            # Loads the model, so that the first notes are compared by meaning as the later ones are.
            project.index()
            memory_ids = save(project, memory_set.notes, declare_corrections)
            project.index()
            return {
                mode: [ask(project, question, memory_ids, mode, limit) for question in memory_set.questions]
                for mode in modes
            }


def header(*cells: str) -> None:
    row(*cells)
    print(f"|{'---|' * len(cells)}")


def median_time(answers: list[Answer]) -> str:
    return f"{median(answer.seconds for answer in answers) * 1000:.1f} ms"


def mean_recall(answers: Iterable[Answer]) -> str:
    return f"{mean(answer.recall() for answer in answers):.3f}"


def count(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def report_locomo(sets: list[MemorySet], modes: list[str]) -> None:
    def report(label: str, answers: dict[str, list[Answer]]) -> None:
        figures = (figure(answers[mode]) for mode in modes for figure in (mean_recall, median_time))
        row(label, len(answers[modes[0]]), *figures)

    titles = (f"`{mode}`, {title}" for mode in modes for title in (f"Recall@{LOCOMO_LIMIT}", "median time"))
    header("Conversation", "Questions", *titles)
    together: dict[str, list[Answer]] = {mode: [] for mode in modes}
    for conversation in sets:
        answers = answers_by_mode(conversation, modes, LOCOMO_LIMIT)
        report(conversation.name, answers)
        for mode in modes:
            together[mode] += answers[mode]
    report("All", together)
    print()


def corrections_ahead(answers: list[Answer], notes: list[Note]) -> str:
    older = {note.id: note.corrects for note in notes if note.corrects}
    return count(
        [answer.outranks(note, older[note]) for answer in answers for note in answer.question.evidence if note in older]
    )


def engineering_figures(answers: list[Answer], undeclared: list[Answer], notes: list[Note]) -> dict[str, str]:
    answerable = [answer for answer in answers if answer.question.evidence]
    unanswerable = [answer for answer in answers if not answer.question.evidence]
    off_topic = [answer for answer in unanswerable if not answer.question.plausible]
    plausible = [answer for answer in unanswerable if answer.question.plausible]
    return {
        f"Recall@{ENGINEERING_LIMIT}": mean_recall(answerable),
        **{
            f"Recall@{ENGINEERING_LIMIT}, {kind}": mean_recall(one for one in answers if one.question.kind == kind)
            for kind in KINDS
        },
        "MRR": f"{mean(answer.reciprocal_rank() for answer in answerable):.3f}",
        "A correction outranks what it corrects": corrections_ahead(answers, notes),
        "The same, saved without `supersedes`": corrections_ahead(undeclared, notes),
        "An off-topic question gets nothing": count([not answer.ranks for answer in off_topic]),
        "A plausible unanswerable question gets nothing": count([not answer.ranks for answer in plausible]),
        "An answerable question wrongly gets nothing": count([not answer.ranks for answer in answerable]),
        "Median time": median_time(answers),
    }


def report_engineering(modes: list[str]) -> None:
    whole = engineering()
    corrections = whole._replace(questions=[one for one in whole.questions if one.kind == "correction"])
    answers = answers_by_mode(whole, modes, ENGINEERING_LIMIT)
    undeclared = answers_by_mode(corrections, modes, ENGINEERING_LIMIT, declare_corrections=False)
    columns = [engineering_figures(answers[mode], undeclared[mode], whole.notes) for mode in modes]
    header("Engineering notes", *(f"`{mode}`" for mode in modes))
    for label in columns[0]:
        row(label, *(column[label] for column in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="data/locomo10.json of snap-research/locomo, or a folder of turns")
    parser.add_argument("--mode", nargs="+", choices=("fast", "local"), default=["fast"])
    parser.add_argument("--only", choices=("locomo", "engineering"))
    arguments = parser.parse_args()
    if arguments.only != "engineering":
        sets = conversations(arguments.data) if arguments.data.exists() else []
        if not sets:
            parser.error(f"{arguments.data} has no conversations. Give data/locomo10.json of snap-research/locomo.")
        report_locomo(sets, arguments.mode)
    if arguments.only != "locomo":
        report_engineering(arguments.mode)


if __name__ == "__main__":
    main()
