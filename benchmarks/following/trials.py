"""Anchors notes in the old code, changes it in one of several settings, and asks where they are."""

import shutil
from collections.abc import Callable, Iterable
from typing import NamedTuple

import codemoor
from codemoor.core.limits import VERIFY_IDS
from codemoor.syntax.records import symbol_id
from following.cases import Case, Outcome, Verdict
from following.repositories import Repository, anchor_notes, scratch_repository
from following.trees import Tree, parsed, sources

COMMITTED = "committed"
UNCOMMITTED = "uncommitted"
MANY_COMMITS = "many commits"
SHALLOW = "depth-1 clone, empty cache"
WITHOUT_GIT = "without git"


class Trial(NamedTuple):
    package: str
    old: Tree
    new: Tree
    cases: list[Case]
    steps_between: Callable[[], Iterable[Tree]] = tuple


def run_trial(trial: Trial, setting: str) -> list[Outcome]:
    with scratch_repository() as repository:
        repository.write(trial.old)
        if setting != WITHOUT_GIT:
            repository.initialise()
            repository.commit()
        with codemoor.open(repository.root) as project:
            note_ids = anchor_notes(project, [case.old_id for case in trial.cases])
        _change(repository, trial, setting)
        with codemoor.open(repository.root) as project:
            verdicts = _verdicts(project, note_ids)
    texts = sources(trial.old), sources(trial.new)
    return [
        Outcome(trial.package, setting, case, verdict, _presence_only(case, trial), *texts)
        for case, verdict in zip(trial.cases, verdicts, strict=True)
    ]


def _change(repository: Repository, trial: Trial, setting: str) -> None:
    for tree in trial.steps_between() if setting == MANY_COMMITS else ():
        repository.write(tree)
        repository.commit()
    repository.write(trial.new)
    if setting not in (UNCOMMITTED, WITHOUT_GIT):
        repository.commit()
    if setting == SHALLOW:
        repository.become_shallow_clone()
        shutil.rmtree(repository.home / "cache")


def _verdicts(project: codemoor.Project, note_ids: list[str]) -> list[Verdict]:
    anchors = {
        memory.id: memory.anchors[0]
        for start in range(0, len(note_ids), VERIFY_IDS)
        for memory in project.verify(note_ids[start : start + VERIFY_IDS]).memories
    }
    return [Verdict.of(anchors[note_id].status, anchors[note_id].symbol) for note_id in note_ids]


def _presence_only(case: Case, trial: Trial) -> Verdict:
    """Alive if the name still exists in its file. It gets the credit when that name is the right new symbol."""
    path, _, local_id = case.old_id.partition("::")
    name = next(symbol.name for symbol in parsed(path, trial.old[path]).symbols if symbol.local_id == local_id)
    present = parsed(path, trial.new[path]).symbols if path in trial.new else ()
    namesakes = [symbol_id(path, symbol) for symbol in present if symbol.name == name]
    if case.old_id in namesakes:
        return Verdict("active", case.old_id)
    return Verdict("moved", namesakes[0]) if namesakes else Verdict("stale", None)
