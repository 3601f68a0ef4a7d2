"""Who stays in a team when a remote changes."""

import pytest
from test_identity import clone, copy, notes, recall, save
from test_team import members, rows  # noqa: F401

RENAMED = "https://example.com/acme/store.git"


@pytest.fixture
def ann(members):  # noqa: F811
    members[0].save("Before")
    members[0].join()
    return members[0]


@pytest.mark.parametrize("order", ["first second", "second first", "first"])
def test_a_member_with_two_clones_stays_joined_through_a_rename(order, ann, database, tmp_path):
    clones = {"first": ann.repo, "second": clone(ann.repo, tmp_path / "second")}
    saved = {save(clones["second"], "From the second")}
    for name in order.split():
        clones[name].git("remote", "set-url", "origin", RENAMED)
        saved.add(save(clones[name], f"Renamed in the {name}"))
    assert ann.sync().warnings == ann.join().warnings == []
    assert saved < set(rows(database))
    assert len(notes(clones["first"]) & notes(clones["second"])) == len(saved) + 1


@pytest.mark.parametrize("changed", ["original", "copy"])
def test_the_team_gets_nothing_from_a_copy_that_has_another_remote(changed, ann, database, tmp_path):
    both = {"original": ann.repo, "copy": copy(ann.repo, tmp_path / "copy")}
    assert notes(both["copy"]) == {"Before"}
    leaving = both.pop(changed)
    leaving.git("remote", "set-url", "origin", RENAMED)
    assert "kept apart from the project shop and its team" in recall(leaving).warnings[0]
    save(leaving, "Private")
    (ann.repo,) = both.values()
    assert (ann.sync().sent, len(rows(database))) == (0, 1)
