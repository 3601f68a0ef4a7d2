"""Searches, recalls and hooks follow only what is cheap to follow, and say what they have left for `verify`."""

import pytest
from hook_events import Conversation

from codemoor.core import limits

MODULES = limits.HURRIED_FILES + 2


def handler(number):
    return (
        f"def handle_{number}(order, gateway):\n"
        f"    receipt = gateway.charge_{number}(order.total, retries={number})\n"
        f"    return receipt.reference_{number}\n"
    )


def write_modules(repo, folder, count):
    for number in range(count):
        repo.write(f"{folder}/m{number}.py", f"import {folder}\n\n\n{handler(number)}")


def write_many_files(repo):
    for number in range(limits.HURRIED_CHANGE + 1):
        repo.write(f"more/{number}.py", f"VALUE = {number}\n")


def waiting(result):
    return [warning for warning in result.warnings if "not judged yet" in warning.lower()]


def found(project, name):
    """The path of the best hit, the statuses of the notes on it, and what is said to be waiting."""
    result = project.search(name)
    statuses = {note.id: note.status for note in result.notes}
    return result.hits[0].path, [statuses[one] for one in result.hits[0].memories], waiting(result)


@pytest.fixture
def notes(repo, project):
    write_modules(repo, "shop", MODULES)
    repo.commit("Start")
    return [
        project.memorize(
            f"handle_{number} retries {number} times", evidence=[{"path": f"shop/m{number}.py", "lines": "5"}]
        ).memory.id
        for number in range(MODULES)
    ]


def rename_package(repo):
    repo.git("mv", "shop", "store")
    write_modules(repo, "store", MODULES)


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_package_rename_waits_for_verify_and_is_then_remembered(is_committed, notes, repo, project):
    rename_package(repo)
    if is_committed:
        repo.commit("Rename the package")
    for edit in range(2):
        path, statuses, (warning,) = found(project, "handle_3")
        assert (path, statuses) == ("store/m3.py", [])
        assert f"{MODULES} notes" in warning
        repo.write("other.py", f"EDIT = {edit}\n")
    recalled = project.remember("How often does handle_3 retry?").memories[0]
    assert (recalled.id, recalled.status) == (notes[3], "unknown")
    assert "not judged yet" in recalled.anchors[0].reason
    assert project.show(notes[3]).status == "moved"

    assert repo.json("verify")["moved"] == MODULES  # In another process than the searches.
    assert found(project, "handle_3") == ("store/m3.py", ["moved"], [])
    write_many_files(repo)
    repo.replace("store/m3.py", "retries=3", "retries=9")
    assert found(project, "handle_3") == ("store/m3.py", ["changed"], [])


def test_a_rename_that_is_undone_leaves_nothing_waiting(notes, repo, project):
    rename_package(repo)
    assert found(project, "handle_3")[2]
    repo.git("reset", "--hard")
    assert found(project, "handle_3") == ("shop/m3.py", ["active"], [])


def test_verify_follows_what_was_put_off_before_a_large_change(notes, repo, project):
    rename_package(repo)
    assert found(project, "handle_3")[2]
    write_many_files(repo)
    assert project.verify().moved == MODULES


def test_hooks_call_nothing_stale_before_verify_and_use_what_it_found(notes, repo, project):
    rename_package(repo)
    assert "not judged yet" in Conversation(repo).start().lower()
    project.verify()
    assert "not judged yet" not in Conversation(repo, name="two").start().lower()
    assert "handle_3 retries 3 times" in Conversation(repo, name="three").edit("store/m3.py", "retries=3", "retries=9")


def test_code_that_moves_on_during_a_large_rename_is_followed_too(notes, repo, project):
    write_modules(repo, "shop", 40)
    note = project.memorize("A note", anchors="shop/m30.py::handle_30").memory.id
    repo.commit("More handlers").git("mv", "shop", "store")
    repo.replace("store/m30.py", "handle_30", "pay")
    repo.write("store/m3.py", "import store\n")
    repo.write("store/m20.py", repo.read("store/m20.py") + "\n\n" + handler(3))
    places = [project.show(one).anchors[0].symbol for one in (note, notes[3])]
    assert places == ["store/m30.py::pay", "store/m20.py::handle_3"]


def test_a_small_move_is_seen_at_once_however_much_else_has_changed(notes, repo, project):
    write_many_files(repo)
    repo.commit("Much else")
    (repo.root / "shop/m3.py").unlink()
    repo.write("shop/m4.py", repo.read("shop/m4.py") + "\n\n" + handler(3))
    assert found(project, "handle_3") == ("shop/m4.py", ["moved"], [])
    repo.git("mv", "shop/m5.py", "more/m5.py")
    repo.commit("Move two handlers")
    assert found(project, "handle_5") == ("more/m5.py", ["moved"], [])


def test_a_stale_note_stays_judged_through_edits_until_its_code_is_back(notes, repo, project):
    write_many_files(repo)
    repo.write("shop/m3.py", "import shop\n")
    repo.commit("Drop a handler, among much else")
    assert "1 note " in found(project, "handle_4")[2][0]
    assert project.verify().staled == 1
    repo.write("shop/m3.py", "import os\n")
    assert found(project, "handle_4")[2] == []
    repo.write("shop/back.py", handler(3))
    assert project.show(notes[3]).status == "moved"
