"""A project that stays open updates its arrays. Whatever happened to the files, it must answer as a new one does."""

import random

import pytest

import codemoor
from codemoor.core import cache
from codemoor.retrieval.vectors import VectorStore

WORDS = ["retry", "webhook", "ledger", "cron", "settle", "refund", "invoice", "order"]
FOLDERS = ["", "src/", "src/v1/", "src/v2/", "tests/", "docs/"]


def content(chance, suffix):
    def some(separator):
        return separator.join(chance.choices(WORDS, k=chance.randint(1, 3)))

    parts = range(chance.randint(0, 4))
    if suffix == ".py":
        return "".join(f"def {some('_')}():\n    return {some(' + ')}\n\n" for _ in parts)
    return "".join(f"# {some(' ')}\n\n{some(' ')}\n\n" for _ in parts)


def change(chance, repo):
    files = sorted(file for file in repo.root.rglob("*") if file.suffix in (".py", ".md", ".yml"))
    suffix = chance.choice([".py", ".py", ".md", ".yml"])
    path = chance.choice(FOLDERS) + chance.choice(WORDS) + suffix
    action = chance.choice(["add", "add", "edit", "delete", "move"]) if files else "add"
    if action == "add":
        repo.write(path, content(chance, suffix))
        return
    file = chance.choice(files)
    if action == "edit":
        file.write_text(content(chance, file.suffix))
    elif action == "move":
        file.replace(repo.write(path, ""))
    else:
        file.unlink()


@pytest.mark.parametrize("seed", range(3))
def test_a_search_after_any_changes_is_that_of_a_new_process(repo, model, project, seed):
    chance = random.Random(seed)
    for _ in range(12):
        for _ in range(chance.randint(1, 6)):
            change(chance, repo)
        with codemoor.open(repo.root) as new:
            for mode in ("all", chance.choice(["code", "docs", "text"])):
                query = chance.choice([" ", "_"]).join(chance.sample(WORDS, 2))
                assert project.search(query, mode=mode, max_results=30) == new.search(query, mode=mode, max_results=30)


def test_vectors_that_are_read_in_pages_are_the_same(payments, model, monkeypatch):
    monkeypatch.setattr(cache, "_ROWS_PER_PAGE", 4)
    query = "stop sending the same event twice"
    with codemoor.open(payments.root) as project:
        project.index()
        expected = project.search(query, max_results=20)
    monkeypatch.setattr(VectorStore, "embed", lambda _store, texts, **_: texts and pytest.fail("A vector was lost."))
    for _ in ("stores the pages", "reads them"):
        with codemoor.open(payments.root) as project:
            assert project.search(query, max_results=20) == expected
