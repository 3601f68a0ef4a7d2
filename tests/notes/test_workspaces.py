"""Which notes belong to which project."""

import shutil

import pytest
from support import Folder, home, ids, note_file, stored_bytes

import codemoor


def save(folder, content="A note"):
    with codemoor.open(folder.root) as project:
        return project.memorize(content).memory.id


def notes(folder):
    with codemoor.open(folder.root) as project:
        return ids(project.remember().memories)


def clone(source, path, remote):
    source.git("clone", "-q", ".", str(path))
    folder = Folder(path)
    folder.git(*(("remote", "set-url", "origin", remote) if remote else ("remote", "remove", "origin")))
    return folder


@pytest.mark.parametrize(
    "remote",
    [
        "https://example.com/acme/payments",
        "https://me:s3cr3tt0ken@Example.com:8443/Acme/Payments.git/",
        "ssh://git@example.com:22/acme/payments.git",
    ],
)
def test_every_form_of_a_remote_is_one_project(remote, payments, tmp_path):
    note = save(payments)
    other = Folder(tmp_path / "other").init(remote)
    assert notes(other) == [note]
    assert other.json("status")["remote"] == "example.com/acme/payments"
    assert b"s3cr3t" not in stored_bytes()


def test_a_fork_or_a_starter_kit_does_not_share_notes(payments, tmp_path):
    save(payments)
    fork = clone(payments, tmp_path / "fork", "git@example.com:me/shop.git")
    fork.git("remote", "add", "a-upstream", "git@example.com:acme/payments.git")
    assert notes(fork) == notes(clone(payments, tmp_path / "kit", None)) == []


def test_notes_stay_through_git_init_a_new_remote_and_its_renaming(tmp_path):
    folder = Folder(tmp_path / "young")
    note = save(folder)
    assert notes(folder.init().commit()) == [note]
    folder.git("remote", "add", "origin", "git@example.com:me/young.git")
    assert notes(folder) == [note]
    folder.git("remote", "set-url", "origin", "git@example.com:us/grown.git")
    assert notes(folder) == notes(Folder(tmp_path / "clone").init("https://example.com/us/grown")) == [note]


def test_notes_follow_a_moved_repository_without_a_remote(repo, tmp_path):
    note = save(repo.commit())
    assert notes(Folder(repo.root.rename(tmp_path / "moved"))) == [note]


def test_notes_stay_when_the_first_commit_is_rewritten(repo):
    note = save(repo.commit())
    repo.git("commit", "--amend", "--allow-empty", "-qm", "Reworded")
    assert notes(repo) == [note]


def test_a_new_project_in_an_old_ones_place_starts_empty(repo):
    save(repo.commit("Old"))
    shutil.rmtree(repo.root)
    assert notes(Folder(repo.root).init().commit("New")) == []


def test_worktrees_share_notes_and_each_judges_its_own_code(payments, tmp_path):
    payments.git("clone", "-q", "--bare", ".", str(tmp_path / "bare.git"))
    bare, first, second = Folder(tmp_path / "bare.git"), Folder(tmp_path / "a"), Folder(tmp_path / "b")
    for worktree in (first, second):
        bare.git("worktree", "add", "-q", str(worktree.root))
    note = save(first, "Keep legacy_settle")
    (second.root / "src/payments/legacy.rs").unlink()
    with codemoor.open(first.root) as project:
        assert (project.show(note).status, project.other("../b").show(note).status) == ("active", "stale")
    bare.git("worktree", "remove", str(first.root))
    assert notes(second) == [note]


def test_workspaces_that_two_machines_made_for_one_project_are_both_read(payments, tmp_path):
    first = save(payments, "From the laptop")
    (home() / "memories").rename(tmp_path / "laptop")
    second = save(payments, "From the desktop")
    shutil.copytree(tmp_path / "laptop", home() / "memories", dirs_exist_ok=True)
    assert notes(payments) == [second, first]


def test_a_broken_workspace_file_is_named_and_no_note_is_lost(payments):
    first = save(payments, "Before")
    (file,) = home().glob("memories/*/workspace.yaml")
    good = file.read_text()
    file.write_text("id: [")
    assert str(file) in payments.json("recent")["warnings"][0]
    second = save(payments, "Meanwhile")
    file.write_text(good)
    assert notes(payments) == [second, first]


def test_only_a_known_project_can_be_named(payments, tmp_path):
    note = save(payments)
    Folder(tmp_path / "private")
    with codemoor.open(Folder(tmp_path / "here").root) as project:
        for name in ("payments", "example.com/acme/payments", str(payments.root)):
            assert ids(project.other(name).remember().memories) == [note]
        with pytest.raises(codemoor.InputError, match="Known projects: payments"):
            project.other(str(tmp_path / "private"))


def test_applications_that_began_as_one_starter_kit_do_not_mix(payments, tmp_path):
    kit = "git@example.com:acme/payments.git"
    apps = [clone(payments, tmp_path / name, kit) for name in ("one", "two")]
    early = [save(app, f"Early note in {app.root.name}") for app in apps]
    for app in apps:
        app.git("remote", "set-url", "origin", f"git@example.com:me/{app.root.name}.git")
    private = [save(app, f"Private to {app.root.name}") for app in apps]
    assert [set(notes(folder)) for folder in (payments, *apps)] == [
        {*early},
        {*early, private[0]},
        {*early, private[1]},
    ]
    assert notes(Folder(tmp_path / "again").init("https://example.com/me/one")) == notes(apps[0])


def test_a_kit_that_one_application_has_left_does_not_get_its_notes(payments, tmp_path):
    app = clone(payments, tmp_path / "app", "git@example.com:acme/payments.git")
    save(app, "Early")
    app.git("remote", "set-url", "origin", "git@example.com:me/app.git")
    save(app, "Private")
    assert (len(notes(app)), notes(payments)) == (2, [])


def test_a_clone_of_a_local_folder_is_the_same_project(payments, tmp_path):
    note = save(payments)
    payments.git("clone", "-q", ".", str(tmp_path / "copy"))
    assert notes(Folder(tmp_path / "copy")) == [note]


@pytest.mark.parametrize("has_git", [True, False])
def test_notes_follow_a_folder_that_has_no_commit_or_no_git(has_git, tmp_path):
    folder = Folder(tmp_path / "old").copy_fixture("payments")
    note = save(folder.init() if has_git else folder)
    assert notes(Folder(folder.root.rename(tmp_path / "new"))) == [note]


def test_an_empty_folder_in_the_old_place_does_not_hold_the_notes_back(repo, tmp_path):
    note = save(repo.commit())
    moved = Folder(repo.root.rename(tmp_path / "moved"))
    assert (notes(Folder(repo.root)), notes(moved)) == ([], [note])


def test_a_stamp_names_the_commit_when_references_are_packed(payments):
    payments.git("pack-refs", "--all")
    assert payments.git("rev-parse", "HEAD") in note_file(save(payments, "Keep legacy_settle")).read_text()


def test_a_repository_that_is_cloned_into_an_open_folder_gets_its_paths_as_after_a_restart(payments, tmp_path):
    note = payments.json("memorize", "Totals are in cents", "--related-files", "src/main.rs")["memory"]["id"]
    outer = Folder(tmp_path / "outer")
    with codemoor.open(outer.root) as project:
        assert project.show(note).scope == "other"
        outer.git("clone", "-q", str(payments.root), "inner")
        Folder(outer.root / "inner").git("remote", "set-url", "origin", payments.git("remote", "get-url", "origin"))
        (found,) = project.remember(scope="global", sources="all").memories
    assert (found.scope, found.related_files, found.status) == ("workspace", ["inner/src/main.rs"], "active")
