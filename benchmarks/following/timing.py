"""What anchors cost on Django."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from random import Random
from statistics import median

from harness.packages import django

import codemoor
from following.cases import Fate
from following.edits import small_edit
from following.names import words_of
from following.refactorings import Plan
from following.repositories import Repository, anchor_notes, scratch_repository
from following.seeded import trial_of
from following.trees import Tree
from following.trials import Trial

_ANCHORS = 1_000
_VERIFY_RUNS = 5
_RECALL_NOTES = 200
_RECALL_ROUNDS = 20

Row = tuple[str, str, str]


def timings(seed: int) -> list[Row]:
    root = django()
    tree = {path.relative_to(root.parent).as_posix(): path.read_bytes() for path in sorted(root.rglob("*.py"))}
    trial = _tenth_refactored(tree, Random(seed))
    return [*_verify_rows(trial), *_recall_rows(trial)]


def _tenth_refactored(tree: Tree, rng: Random) -> Trial:
    plan, share = Plan(tree, rng), _ANCHORS // 50
    plan.rename(share, "rename")
    plan.move(share, "move")
    plan.move(share, "move with an edit", small_edit)
    plan.delete(share)
    plan.edit_in_place(share, "edit in place", Fate.EDITED, small_edit)
    plan.leave_untouched(_ANCHORS - len(plan.subjects))
    return trial_of("Django", tree, plan)


def _verify_rows(trial: Trial) -> list[Row]:
    with _committed(trial.old) as repository:
        with codemoor.open(repository.root) as project:
            note_ids = anchor_notes(project, [case.old_id for case in trial.cases])
            unchanged = [_seconds(project.verify, note_ids) for _ in range(1 + _VERIFY_RUNS)][1:]
            repository.write(trial.new)
            repository.commit()
            first, *later = (_seconds(project.verify, note_ids) for _ in range(1 + _VERIFY_RUNS))
        with codemoor.open(repository.root) as project:
            reopened = _seconds(project.verify, note_ids)
    return [
        (f"`verify` of {len(note_ids):,} anchors, nothing changed", "1 s", f"{median(unchanged):.2f} s"),
        ("The first after a tenth are refactored, with re-indexing", "", f"{first:.2f} s"),
        ("Later ones", "1 s", f"{median(later):.2f} s"),
        ("The same, in a newly opened project", "", f"{reopened:.2f} s"),
    ]


def _recall_rows(trial: Trial) -> list[Row]:
    """The two projects are asked in turn, so that a busy moment slows both."""
    symbol_ids = [case.old_id for case in trial.cases[-_RECALL_NOTES:]]
    topics = [" ".join(words_of(symbol_id.removeprefix("django/").replace(".py", ""))) for symbol_id in symbol_ids]
    queries, samples = topics[::10], defaultdict(list)
    with ExitStack() as stack:
        homes = {}
        for anchors in (["."] * len(topics), symbol_ids):
            repository = stack.enter_context(_committed(trial.old, embeddings=True))
            project = stack.enter_context(codemoor.open(repository.root))
            homes[project] = str(repository.home)
            for topic, anchor in zip(topics, anchors, strict=True):
                project.memorize(f"Take care with {topic}.", anchors=[anchor])
        for query, project in product(queries * (1 + _RECALL_ROUNDS), homes):
            os.environ["CODEMOOR_HOME"] = homes[project]
            samples[project].append(_seconds(project.remember, query))
    plain, anchored = (median(seconds[len(queries) :]) * 1000 for seconds in samples.values())
    return [
        (f"Recall among {len(symbol_ids)} notes, without and with anchors", "", f"{plain:.1f} ms, {anchored:.1f} ms"),
        ("Added to a recall when nothing has changed", "5 ms", f"{anchored - plain:.1f} ms"),
    ]


@contextmanager
def _committed(tree: Tree, embeddings: bool = False) -> Iterator[Repository]:
    with scratch_repository(embeddings) as repository:
        repository.initialise()
        repository.write(tree)
        repository.commit()
        yield repository


def _seconds(call: Callable[[object], object], argument: object) -> float:
    started = time.perf_counter()
    call(argument)
    return time.perf_counter() - started
