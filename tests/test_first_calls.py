"""Calls that come before the index is whole. With no time at all, a call indexes just the least that it always does."""

import time

import pytest
from support import note_file

import codemoor

FILLERS = 260
LEDGER = "zz/core.py::settle_ledger"
CORE = "LIMIT = 3\n\n\ndef settle_ledger(rows):\n    # Reconciles overdue invoices.\n    return rows[:LIMIT]\n"


@pytest.fixture
def large(repo, monkeypatch):
    """The files that matter come last by their paths."""
    for number in range(FILLERS):
        repo.write(f"aa/m{number:03}.py", f"def filler_{number}(thing):\n    return thing.shared_step({number})\n")
    repo.write("zz/core.py", CORE)
    repo.write("zz/steps.py", "def shared_step(number):\n    return number\n")
    repo.write("zz/__init__.py", "from zz.core import *\n")
    repo.write("zz/user.py", "from zz import settle_ledger\n\n\ndef close_month():\n    return settle_ledger([])\n")
    monkeypatch.setenv("CODEMOOR_INDEX_SECONDS", "0")
    return repo.commit()


def patiently(monkeypatch):
    monkeypatch.setenv("CODEMOOR_INDEX_SECONDS", "inf")


def until_whole(call):
    gaps = []
    while (result := call()).unindexed:
        gaps.append(result.unindexed)
        assert len(gaps) < 200
    return result, gaps


def test_a_search_begins_with_what_its_query_suggests_and_repeats_make_progress(large, project):
    first = large.text("search", "reconcile overdue invoices")
    assert first.startswith("Partial answer: ")
    assert f"of {FILLERS + 4} files are not indexed yet" in first
    assert LEDGER in first
    assert large.json("search", "filler_259")["unindexed"] > 0
    narrow = project.search("step", paths=["zz"])
    assert (narrow.unindexed, narrow.hits[0].symbol) == (0, "zz/steps.py::shared_step")
    whole, gaps = until_whole(lambda: project.search("close_month"))
    assert gaps == sorted(set(gaps), reverse=True)
    assert not any("Partial" in warning for warning in whole.warnings)
    # From here on, nothing has a deadline.
    assert project.graph("impact", node_id=LEDGER).unindexed == 0


def test_a_call_without_time_parses_one_batch_however_many_cores_there_are(large, project, monkeypatch):
    monkeypatch.setattr("codemoor.code.file_cache.usable_cores", lambda: 6)
    assert [project.search("step").unindexed for _ in range(2)] == [FILLERS + 4 - 16, FILLERS + 4 - 32]


def test_files_that_there_was_no_time_to_read_are_missing_and_not_gone(large, project, monkeypatch):
    saved = project.memorize("`close_month` closes it.").memory
    monkeypatch.setattr("codemoor.repo.files._ALWAYS_READ", 20)
    for number in range(60):
        large.write(f"new/n{number}.py", f"def new_{number}(): ...\n")
    large.git("mv", "zz/user.py", "zz/moved.py")
    recalled = project.remember("close_month")
    assert [memory.status for memory in recalled.memories] == ["unknown"]
    assert recalled.warnings[0].startswith("Partial answer")
    with pytest.raises(codemoor.CodemoorError, match="not indexed yet"):
        project.graph("impact", node_id="close_month")
    until_whole(lambda: project.search("close_month"))
    assert project.show(saved.id).status == "moved"


def test_names_are_found_exactly_and_other_answers_say_what_they_lack(large, project):
    named = project.grep(symbol="settle_*")
    assert ([hit.symbol for hit in named.hits], named.unindexed) == ([LEDGER], 0)
    with pytest.raises(codemoor.InputError, match="No file or symbol"):
        project.graph("impact", node_id="nothing_like_it")
    assert project.grep(pattern="$A.shared_step($B)").unindexed > 0
    assert project.grep(references="shared_step").unindexed > 0
    assert project.signatures("aa").files[-1].problem == "not indexed yet"
    impact = project.graph("impact", node_id="settle_ledger")
    assert "zz/user.py::close_month" in [node.id for node in impact.nodes]
    assert (impact.coverage, bool(impact.unindexed)) == ("partial", True)
    assert large.text("graph", "overview").startswith("Partial answer")
    drift = large.text("drift")
    assert "env (not indexed yet)" in drift
    assert "No alerts" not in drift


def test_a_graph_that_was_linked_over_several_calls_is_the_whole_one(large, monkeypatch, tmp_path):
    def impact():
        with codemoor.open(large.root) as project:
            return project.graph("impact", node_id="zz/steps.py::shared_step")

    monkeypatch.setattr("codemoor.code.graph.store._SURELY_LINKED", 100)
    monkeypatch.setattr("codemoor.code.file_cache._BATCH_FILES", 45)
    piecewise, gaps = until_whole(impact)
    assert len(gaps) >= 2
    patiently(monkeypatch)
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / "other"))
    assert piecewise == impact()


def test_a_partial_review_claims_nothing_and_a_gate_runs_to_the_end(large):
    large.replace("zz/core.py", "settle_ledger", "settle_books")
    partial = large.text("review")
    assert partial.startswith("Partial answer")
    assert "callers left behind (not indexed yet)" in partial
    assert "Found no" not in partial
    assert "settle_ledger at zz/user.py:1" in partial
    gate = large.run("review", "--check")
    assert (gate.returncode, "Partial" in gate.stdout, "zz/user.py" in gate.stdout) == (1, False, True)


def test_a_note_is_bound_as_with_a_whole_index_or_else_later(large, project, monkeypatch):
    large.write("zz/twin.py", "def filler_7(): ...\n")
    rare = project.memorize("`settle_ledger` keeps three rows, unlike `filler_7`.")
    assert [anchor.symbol for anchor in rare.memory.anchors] == [LEDGER]
    assert not any("Partial" in warning for warning in rare.warnings)
    cited = project.memorize("It gives back its input.", evidence=[{"path": "zz/steps.py", "lines": "2"}]).memory
    assert (cited.checked_by, cited.anchors[0].symbol) == ("cited", "zz/steps.py::shared_step")
    common = project.memorize("`shared_step` must stay pure.")
    assert common.memory.anchors == []
    with pytest.raises(codemoor.CodemoorError, match="not indexed yet"):
        project.memorize("It has no side effects.", evidence=["shared_step"])
    assert any("will be bound" in warning for warning in common.warnings)
    assert not any("Partial" in warning for warning in common.warnings)
    monkeypatch.setattr("codemoor.code.file_cache._LONG_BYTES", -1)
    assert project.verify([rare.memory.id], confirm=True).confirmed == [rare.memory.id]
    assert project.edit(cited.id, anchors=["close_month"]).memory.anchors[0].symbol == "zz/user.py::close_month"
    assert project.status().unindexed
    patiently(monkeypatch)
    project.verify()
    assert "zz/steps.py::shared_step" in note_file(common.memory.id).read_text()


def test_notes_on_unindexed_files_are_judged_or_unknown_and_never_stale(large, monkeypatch, tmp_path):
    patiently(monkeypatch)
    with codemoor.open(large.root) as project:
        kept = project.memorize("`close_month` calls `settle_ledger` with an empty list.").memory.id
        moved = project.memorize("It is pure.", anchors=["zz/steps.py::shared_step"]).memory.id
    step = large.read("zz/steps.py")
    large.git("rm", "-q", "zz/steps.py")
    for number in range(FILLERS):
        large.write(f"aa/m{number:03}.py", large.read(f"aa/m{number:03}.py") + (step if number == 259 else "\n"))
    monkeypatch.setenv("CODEMOOR_INDEX_SECONDS", "0")
    monkeypatch.setattr("codemoor.code.index.cache_version", lambda: "as if never indexed")
    with codemoor.open(large.root) as project:
        first = project.verify([kept, moved])
        assert {memory.id: memory.status for memory in first.memories} == {kept: "active", moved: "unknown"}
        assert first.warnings[0].startswith("Partial answer")
        patiently(monkeypatch)
        assert project.show(moved).status == "moved"


def test_a_note_whose_lines_use_common_names_is_judged_all_the_same(large, project):
    large.write("zz/limits.py", "CAP = 3\n")
    large.write("zz/take.py", "from zz.limits import CAP\n\n\ndef take(thing):\n    return shared_step(thing)[:CAP]\n")
    large.commit()
    saved = project.memorize("`take` keeps 3 rows.", evidence=[{"path": "zz/take.py", "lines": "5"}])
    assert (saved.memory.status, [one for one in saved.warnings if "Partial" in one]) == ("active", [])
    large.write("zz/limits.py", "CAP = 5\n")
    assert project.show(saved.memory.id).status == "changed"
    assert project.status().unindexed


def test_a_server_finishes_by_itself(large):
    def finished(project):
        while not project._context.index.is_built or project._indexer._calls:
            assert time.monotonic() < give_up
            time.sleep(0.05)

    give_up = time.monotonic() + 120
    large.replace("zz/core.py", "settle_ledger", "settle_books")
    with codemoor.open(large.root, background=True) as project:
        assert "Indexing goes on" in project.search("invoices").warnings[0]
        assert project.review().unindexed
        finished(project)
        review = project.review()
        assert (review.unindexed, review.unchecked, project.search("invoices").unindexed) == (0, [], 0)
        assert {one.path for one in review.left_behind} == {"zz/user.py"}


def test_a_wrong_number_of_seconds_is_refused(project, monkeypatch):
    monkeypatch.setenv("CODEMOOR_INDEX_SECONDS", "soon")
    with pytest.raises(codemoor.InputError, match="CODEMOOR_INDEX_SECONDS must be a number"):
        project.search("a")
