"""What searches and `verify` cost after Commons Lang's package `lang3` is renamed, in processor time."""

import os
from collections import Counter
from collections.abc import Callable
from random import Random
from statistics import median
from time import process_time

import codemoor
from codemoor.syntax.records import symbol_id
from following.names import words_of
from following.repositories import Repository, scratch_repository
from following.trees import Package, Tree, parsed

_PACKAGE = Package("debian-source", "libcommons-lang3-java", "", "src", ".java")
_QUERY = "abbreviate a string with an ellipsis"
_ROUNDS = 5
_CITING = 3
"""One note in so many cites its lines."""


def rename_costs(notes: int, is_committed: bool, seed: int) -> dict[str, str]:
    """By step, for a project with that many notes."""
    old = _PACKAGE.tree()
    new = {path.replace("lang3", "lang4"): source.replace(b"lang3", b"lang4") for path, source in old.items()}
    with scratch_repository() as repository:
        repository.initialise()
        repository.write(old)
        repository.commit()
        with codemoor.open(repository.root) as project:
            _save_notes(project, old, notes, Random(seed))
            costs = _searches("Before the rename", project, repository, old)
            repository.write(new)
            if is_committed:
                repository.commit()
            costs["The first search after it, with re-indexing"] = _cost(lambda: project.search(_QUERY))
            costs |= _searches("Before `verify`", project, repository, new)
            costs["The first `verify`"] = _cost(project.verify)
            costs |= _searches("After `verify`", project, repository, new)
            statuses = Counter(memory.status for memory in project.verify().memories)
    return costs | {"Notes that `verify` lists": ", ".join(f"{count} {status}" for status, count in statuses.items())}


def _save_notes(project: codemoor.Project, tree: Tree, count: int, rng: Random) -> None:
    """Each names its method and some words of one of its lines, so that there is evidence to infer."""
    methods = [
        (path, symbol)
        for path, source in tree.items()
        if path.startswith("main/")
        for symbol in parsed(path, source).symbols
        if symbol.kind == "method"
    ]
    for number, (path, symbol) in enumerate(rng.choices(methods, k=count)):
        line = max(symbol.end_line - 1, symbol.start_line)
        words = " ".join(words_of(tree[path].decode().split("\n")[line - 1]))
        evidence = [] if number % _CITING else [{"path": path, "lines": str(line)}]
        text = f"Case {number}: {symbol.name} ends with {words}."
        project.memorize(text, anchors=[symbol_id(path, symbol)], evidence=evidence)


def _searches(moment: str, project: codemoor.Project, repository: Repository, tree: Tree) -> dict[str, str]:
    def search_anew() -> None:
        with codemoor.open(repository.root) as other:
            other.search(_QUERY)

    path = next(path for path in tree if path.endswith("/CharUtils.java"))
    project.search(_QUERY)
    after_edits = []
    for number in range(_ROUNDS):
        repository.write(tree | {path: tree[path] + f"// {moment} {number}\n".encode()})
        after_edits.append(_seconds(lambda: project.search(_QUERY)))
    return {
        f"{moment}: a search after an edit": f"{median(after_edits):.3f} s",
        f"{moment}: a search in a newly opened project": _cost(search_anew),
    }


def _cost(call: Callable[[], object]) -> str:
    return f"{_seconds(call):.2f} s"


def _seconds(call: Callable[[], object]) -> float:
    """With that of git and the workers."""

    def used() -> float:
        times = os.times()
        return process_time() + times.children_user + times.children_system

    started = used()
    call()
    return used() - started
