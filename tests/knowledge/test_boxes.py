"""The project's own box, and subscriptions to folders and git repositories."""

import shutil

import pytest
from support import Folder, home, stored_bytes

import codemoor
from codemoor import Box, InputError
from codemoor.core import limits


def found(project, pattern=".", **options):
    return [(hit.source, hit.text) for hit in project.knowledge("match", pattern=pattern, **options).hits]


@pytest.fixture
def handbook(tmp_path):
    remote = Folder(tmp_path / "Team Handbook").init()
    remote.write("oncall.md", "Page the canary.")
    return remote.commit()


def test_the_own_box_follows_its_files(repo, project, tmp_path):
    repo.write(".box/README.md", "About this folder.")
    repo.write(".box/api/README.md", "The API.")
    old = repo.write(".box/old.md", "Old.")
    (repo.root / ".box/link.md").symlink_to(Folder(tmp_path / "outside").write("private.md", "Private."))
    (repo.root / ".box/folder").symlink_to(tmp_path / "outside")
    assert found(project) == [("box://project/api/README.md", "The API."), ("box://project/old.md", "Old.")]
    old.unlink()
    repo.write(".box/api/README.md", "The new API.")
    assert found(project) == [("box://project/api/README.md", "The new API.")]
    for path in ("link.md", "folder/private.md", "../../outside/private.md", "api"):
        with pytest.raises(InputError, match="no document of that box"):
            found(project, source=f"box://project/{path}")


def test_a_box_that_is_a_link_out_of_the_project_is_not_followed(repo, project, handbook):
    (repo.root / ".box").symlink_to(handbook.root)
    assert found(project) == []


def test_a_path_in_a_box_is_its_box_source(repo, project):
    file = repo.write(".box/a.md", "One.")
    repo.write(".box/b.md", "Two.")
    for source in (".box/a.md", str(file), "box://project/a.md"):
        assert found(project, source=source) == [("box://project/a.md", "One.")]
    assert found(project) == [("box://project/a.md", "One."), ("box://project/b.md", "Two.")]


def test_sync_and_add_count_the_files_of_other_formats(repo, project, tmp_path):
    folder = Folder(tmp_path / "handbook")
    for name in ("guide.md", "prices.csv", "old/Rates.CSV", "plan.xlsx", "Makefile", "logo.png", ".hidden", "a.pem"):
        folder.write(name, "Text.")
    repo.write(".box/fine.md", "Fine.")
    repo.write(".box/diagram.svg", "<svg/>")
    [warning] = project.box("add", str(folder.root)).warnings
    assert warning.startswith("Skipped 4 files in the box handbook (2 .csv, 1 without a suffix, 1 .xlsx): ")
    assert project.knowledge("sync").warnings == [warning]
    assert project.knowledge("match", pattern="Text").warnings == []


def test_sync_names_each_unreadable_file(repo, project, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10)
    repo.write(".box/fine.md", "Fine.")
    for number in range(5):
        repo.write(f".box/{number}.md", "Far too long to read.")
    synced = project.knowledge("sync")
    assert synced.boxes == [Box("project", ".box", 1)]
    assert [warning.split()[0] for warning in synced.warnings] == [f"box://project/{n}.md" for n in range(5)]


def test_a_folder_is_read_in_place_by_this_project_alone(repo, handbook, tmp_path):
    assert repo.text("box", "add", str(handbook.root)) == (
        f"Added 1 box:\nbox://team-handbook  1 document  from {handbook.root.resolve()}\n"
    )
    handbook.write("oncall.md", "Page the parrot.")
    with codemoor.open(Folder(tmp_path / "other").init().root) as other:
        assert other.box().boxes == []
    with codemoor.open(repo.root.rename(tmp_path / "moved")) as project:
        assert found(project, confined=True) == [("box://team-handbook/oncall.md", "Page the parrot.")]
        project.box("remove", "team-handbook")
        assert (found(project), handbook.read("oncall.md")) == ([], "Page the parrot.")


def test_a_git_box_changes_on_update_and_survives_a_failed_one(project, handbook, tmp_path):
    url = handbook.root.as_uri()
    assert project.box("add", url, name="team").boxes == project.box("add", url).boxes == [Box("team", url, 1)]
    handbook.git("mv", "oncall.md", "paging.md")
    handbook.commit()
    assert found(project) == [("box://team/oncall.md", "Page the canary.")]
    project.box("update")
    handbook.root.rename(tmp_path / "gone")
    with pytest.raises(InputError, match="could not be cloned"):
        project.box("update", "team")
    assert found(project) == [("box://team/paging.md", "Page the canary.")]
    project.box("remove", "team")
    assert (project.box().boxes, list((home() / "cache" / "boxes").rglob("*.md"))) == ([], [])


def test_a_restored_subscription_is_cloned_by_sync_and_not_by_a_search(payments, handbook, tmp_path):
    with codemoor.open(payments.root) as project:
        project.box("add", handbook.root.as_uri(), name="team")
        project.export(tmp_path / "export")
    shutil.rmtree(home())
    with codemoor.open(Folder(tmp_path / "clone").init("https://example.com/acme/payments").root) as project:
        project.restore(tmp_path / "export")
        searched = project.knowledge("search", query="canary")
        assert searched.hits == [] and "Run sync to fetch it" in searched.warnings[0]
        project.knowledge("sync")
        assert found(project) == [("box://team/oncall.md", "Page the canary.")]


def test_the_documented_format_opens_and_others_are_left_alone(payments, handbook):
    record = """{"format": %d, "id": "team", "kind": "folder", "origin": "%s",
        "project": {"remote": "example.com/acme/payments", "path": "/elsewhere", "clone": null}}"""
    state = Folder(home() / "state" / "boxes")
    for number in (1, 2):
        state.write(f"{number}.json", record % (number, handbook.root.as_posix()))
    state.write("3.json", "{")
    with codemoor.open(payments.root) as project:
        listed = project.box()
        assert listed.boxes == [Box("team", handbook.root.as_posix(), 1)]
        assert "a later Codemoor" in listed.warnings[0] and "no readable subscription" in listed.warnings[1]
        project.box("remove", "team")
    assert sorted(file.name for file in state.root.iterdir()) == ["2.json", "3.json"]


def test_ids_are_readable_and_distinct(project, tmp_path):
    folders = [Folder(tmp_path / path).root for path in ("a/docs", "b/docs", "project", "wiki/.box")]
    assert [project.box("add", str(one)).boxes[0].id for one in folders] == ["docs", "docs-2", "project-2", "wiki"]
    for name in ("docs", "project", "../up"):
        with pytest.raises(InputError, match="named"):
            project.box("add", str(tmp_path / "a"), name=name)


def test_a_clone_runs_no_hook_and_fetches_no_submodule(project, handbook, tmp_path):
    user = Folder(tmp_path / "user")
    user.write("hooks/post-checkout", f"#!/bin/sh\ntouch '{tmp_path}/ran'\n").chmod(0o755)
    inner = Folder(tmp_path / "inner").init()
    inner.write("inner.md", "Inner.")
    handbook.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.commit().root))
    handbook.commit().git("config", "--global", "core.hooksPath", str(user.root / "hooks"))
    project.box("add", handbook.root.as_uri(), name="team")
    assert found(project) == [("box://team/oncall.md", "Page the canary.")]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("--version", "no git URL"),
        ("ext::true", "no git URL"),
        ("ssh://-V/docs", "no git URL"),
        ("missing/folder", "no existing folder"),
        ("{origin}/docs.git", "could not be cloned"),
        ("http://me:hunter2@{host}/docs.git", "cannot hold credentials"),
        ("{origin}/docs.git?key=hunter2", "cannot hold credentials"),
        ("~", "cannot be a box"),
    ],
)
def test_a_bad_origin_is_refused_and_not_recorded(target, message, project, service):
    service.reply = 401, b""
    host = f"127.0.0.1:{service.server_port}"
    with pytest.raises(InputError, match=message) as refusal:
        project.box("add", target.format(origin=f"http://{host}", host=host))
    assert project.box().boxes == []
    assert b"hunter2" not in str(refusal.value).encode() + stored_bytes()
