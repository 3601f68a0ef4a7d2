"""`codemoor setup --project` ties a checkout to a workspace."""

import shutil

from support import Folder

import codemoor


def notes(folder):
    return sorted(note["content"] for note in folder.json("recent")["memories"])


def test_a_pin_overrides_the_remote_in_every_worktree_until_it_is_undone(user, payments, tmp_path):
    payments.text("memorize", "Before the pin")
    payments.git("worktree", "add", "-q", str(tmp_path / "second"))
    said = payments.text("setup", "--project", "Billing")
    assert "to the new workspace Billing" in said
    assert "Its earlier notes stay in payments" in said
    Folder(tmp_path / "second").text("memorize", "While pinned")
    assert notes(payments) == ["While pinned"]
    with codemoor.open(user.root) as elsewhere:
        assert elsewhere.other("Billing").root == payments.root
    assert payments.git("status", "--porcelain", "--ignored") == ""
    assert notes(Folder(tmp_path / "clone").init("git@example.com:acme/payments.git")) == ["Before the pin"]
    payments.text("setup", "--project", "Billing", "--remove")
    assert notes(payments) == ["Before the pin"]


def test_a_pin_attaches_a_copied_folder_without_git(user, tmp_path):
    Folder(tmp_path / "thesis").text("memorize", "Chapter two is final")
    moved = Folder(shutil.copytree(tmp_path / "thesis", tmp_path / "moved"))
    assert notes(moved) == []
    moved.text("setup", "--project", "other")
    moved.text("setup", "--project", "Thesis")
    moved.text("memorize", "Chapter three is not")
    assert notes(moved) == ["Chapter three is not", "Chapter two is final"]


def test_a_name_that_several_workspaces_have_needs_the_id(user, repo, tmp_path):
    for owner in ("a", "b"):
        Folder(tmp_path / owner).init(f"git@example.com:{owner}/app.git").text("memorize", f"From {owner}")
    refused = repo.run("setup", "--project", "app")
    assert refused.returncode == 2
    repo.text("setup", "--project", refused.stderr.partition(" (example.com/b/app)")[0].split()[-1])
    assert notes(repo) == ["From b"]
