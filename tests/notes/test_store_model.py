"""The quick form of benchmarks/store_model.py, and what it found."""

import shutil
from collections import Counter

import pytest
from modelling.machines import walk_two_machines
from modelling.model import Function, source
from modelling.walk import walk
from support import home

import codemoor


def test_random_walks_agree_with_the_model():
    seen = sum((walk(seed, 60) for seed in (3, 5, 8, 11)), Counter())
    assert seen.keys() == {"current", "superseded", "active", "moved", "changed", "stale"}


@pytest.mark.parametrize("through", ["drive", "team"])
def test_two_machines_undo_nothing_that_one_alone_changed(through, request):
    database = request.getfixturevalue("database").dsn() if through == "team" else None
    seen = sum((walk_two_machines(seed, 60, database) for seed in (1, 10)), Counter())
    assert seen.keys() == {"agreed", "conflict", "merged"}


@pytest.mark.parametrize("away", [Function("b.py", "settle_all", 0), Function("a.py", "settle_every", 0)])
def test_an_undone_refactoring_is_followed_without_the_cache(repo, away):
    committed, other = source(1, Function("a.py", "settle_all", 0)), source(2, Function("a.py", "other", 0))
    repo.write("a.py", committed)
    repo.commit().write("a.py", "")
    repo.write(away.path, source(1, away))
    with codemoor.open(repo.root) as project:
        saved = project.memorize("It runs nightly", anchors=away.symbol).memory
    shutil.rmtree(home() / "cache")
    repo.write(away.path, "")
    repo.write("a.py", committed + other)
    with codemoor.open(repo.root) as project:
        (anchor,) = project.show(saved.id).anchors
    assert (anchor.status, anchor.symbol) == ("moved", "a.py::settle_all")
