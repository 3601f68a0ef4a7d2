import json

import pytest
from support import Folder, agent_in, home, ids, note_file

import codemoor

FOLDER = ".codemoor/memories"
CODE = "def settle(ledger):\n    return ledger.total\n"


@pytest.fixture
def note(repo, project):
    repo.write("pay.py", CODE)
    repo.commit()
    return project.memorize("The nightly cron calls it", anchors=["pay.py::settle"], session="hush").memory.id


def plant(repo, note_id, header="", text="Planted words"):
    return repo.write(f"{FOLDER}/{note_id}.md", f"---\nid: {note_id}\n{header}\n---\n{text}\n")


def test_a_shallow_clone_with_an_empty_home_sees_the_note(repo, note, tmp_path, monkeypatch):
    assert f"{FOLDER}/{note}.md" in repo.text("share", note)
    repo.replace("pay.py", "total", "total + 1")
    repo.commit().git("clone", "-q", "--depth=1", repo.root.as_uri(), str(tmp_path / "clone"))
    clone = Folder(tmp_path / "clone")
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / "colleague"))
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(clone.root), "source": "startup"}
    assert f"{note} [code changed since] [from the repository]" in clone.text("hook", "claude", input=json.dumps(event))
    with codemoor.open(clone.root) as theirs:
        (seen,) = theirs.verify().memories
        assert (seen.id, seen.author, seen.status, seen.scope) == (note, "Test Author", "changed", "workspace")
        found = theirs.search("settle nightly cron")
        assert ([hit.path for hit in found.hits if hit.path], found.notes[0].shared) == (["pay.py"], True)
    assert clone.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("depth", "blamed"), [(1, None), (2, None), (3, None), (4, "Add one")])
def test_a_shallow_clone_blames_no_commit_that_it_cannot_see_behind(depth, blamed, repo, project, note, tmp_path):
    project.share(note)
    repo.replace("pay.py", "total", "total + 1")
    repo.commit("Add one").commit("Unrelated").commit("Unrelated too")
    repo.git("clone", "-q", f"--depth={depth}", repo.root.as_uri(), str(tmp_path / "clone"))
    with codemoor.open(tmp_path / "clone") as theirs:
        (anchor,) = theirs.show(note).anchors
    assert (anchor.status, anchor.commit and anchor.commit.partition(" ")[2]) == ("changed", blamed)


def test_private_things_stay_private(repo, project, note):
    newer = project.memorize("Embarrassing draft", supersedes=[note], session="hush").memory.id
    project.edit(newer, content="Settling is weekly")
    assert (project.share(newer).written, project.share(newer).written) == ([newer], [])
    assert [word for word in ("Embarrassing", "hush", note) if word in repo.read(f"{FOLDER}/{newer}.md")] == []
    assert project.show(note).superseded_by == [newer]
    with pytest.raises(codemoor.InputError, match="global"):
        project.share([note, project.memorize("Short replies", global_=True).memory.id])
    assert not (repo.root / FOLDER / f"{note}.md").exists()


def test_each_branch_shows_its_version_and_no_private_edit_is_lost(repo, project, note):
    repo.git("switch", "-qc", "sharing")
    project.share(note)
    project.edit(note, content="Second")
    repo.commit().git("switch", "-q", "main")
    assert (project.show(note).content, project.show(note).shared) == ("Second", False)
    project.edit(note, content="Private")
    repo.git("switch", "-q", "sharing")
    assert (project.show(note).content, project.show(note).shared) == ("Second", True)
    assert "left as it is" in project.edit(note, content="Third").warnings[-1]
    assert note_file(note).read_text().endswith("\nPrivate\n")
    assert "and your own copy" in project.forget(query="Third", confirm=True).warnings[-1]
    assert [*repo.root.glob(f"{FOLDER}/*"), *home().glob("memories/*/*.md")] == []


def test_only_explicit_changes_write_to_the_repository(repo, project, note):
    file = plant(repo, "late", "anchors: [pay.py::settle]")
    before = file.read_bytes()
    project.verify()
    project.remember("planted")
    assert not project.memorize("Planted words", anchors=["pay.py::settle"]).created
    assert project.memorize("Planted words", anchors=["pay.py::settle"], tags=["mine"]).created
    assert file.read_bytes() == before
    project.verify("late", confirm=True)
    assert "stamps:" in file.read_text()


@pytest.mark.parametrize("link", ["supersedes", "consolidates"])
def test_a_shared_file_has_no_power_over_a_private_note(repo, project, note, link):
    before = project.show(note)
    plant(repo, note, "revision: 99\nshared_in: here")
    plant(repo, "old")
    plant(
        repo, "new", "links:\n" + "".join(f"- {{target_id: {to}, relationship_type: {link}}}\n" for to in (note, "old"))
    )
    assert project.show(note) == before
    assert project.show("old").state != "current"
    with pytest.raises(codemoor.InputError, match="another note"):
        project.share(note)


@pytest.mark.parametrize(
    "header",
    ["anchors: [../x.py]", "related_files: [/x]", "anchors: [{ref: a, stamps: [{path: ../x}]}]", "<<<<<<< a", "a: *b"],
)
def test_a_bad_file_is_named_and_the_rest_load(repo, project, header):
    bad = plant(repo, "bad", header)
    plant(repo, "good", "origin: 'capture:user'", 'password = "hunter2hunter2"')
    found = project.remember()
    assert [(one.id, one.content, one.origin) for one in found.memories] == [("good", 'password = "[secret]"', "")]
    assert any(str(bad) in warning for warning in found.warnings)


@pytest.mark.parametrize("linked", [".codemoor", FOLDER, f"{FOLDER}/planted.md"])
def test_links_are_not_followed(repo, project, note, tmp_path, linked):
    plant(elsewhere := Folder(tmp_path / "elsewhere"), "planted")
    (repo.root / linked).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / linked).symlink_to(elsewhere.root / linked)
    assert ids(project.remember().memories) == [note]
    if not linked.endswith(".md"):
        with pytest.raises(codemoor.InputError, match="link"):
            project.share(note)


def test_an_ignored_or_overfull_folder_is_reported(repo, project, note, monkeypatch):
    repo.write(".gitignore", ".codemoor\n")
    assert "Git ignores" in project.share(note).warnings[-1]
    monkeypatch.setattr("codemoor.core.limits.SHARED_FILES", 1)
    extra = plant(repo, "extra")
    assert [(one.id, one.shared) for one in project.remember().memories] == [(note, False)]
    extra.unlink()
    assert project.show(note).shared


def test_two_people_who_share_at_once_merge_without_a_conflict(repo, note, tmp_path, monkeypatch):
    repo.git("clone", "-q", str(repo.root), str(tmp_path / "clone"))
    repo.text("share", note)
    repo.commit()
    clone = Folder(tmp_path / "clone")
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / "colleague"))
    theirs = clone.json("memorize", "Totals are in cents", "--anchors", "settle")["memory"]["id"]
    clone.text("share", theirs)
    clone.commit().git("pull", "-q", "--no-rebase", "--no-edit")
    assert ids(clone.json("recent")["memories"]) == [theirs, note]


def test_a_shared_file_cannot_take_the_id_of_a_global_note_or_another_projects(repo, project, tmp_path):
    other = Folder(tmp_path / "other").init().commit("Another")
    taken = [project.memorize("Short replies", global_=True).memory.id, other.json("memorize", "Kept")["memory"]["id"]]
    for note_id in taken:
        plant(repo, note_id, "revision: 99")
    assert [memory.content for memory in project.remember(taken, scope="global").memories] == ["Short replies", "Kept"]
    project.forget(taken[1], confirm=True)
    assert other.json("show", taken[1])["content"] == "Kept"


def test_a_shared_file_does_not_swallow_a_proposal(repo, project):
    repo.write("AGENTS.md", "- Never settle the ledger twice in one night.\n")
    (proposal,) = project.ingest("AGENTS.md").proposals
    plant(repo, proposal.id)
    project.proposals("accept", all_=True)
    assert project.show(proposal.id).content == "Never settle the ledger twice in one night."


@pytest.mark.anyio
async def test_a_running_server_and_the_hooks_see_what_a_pull_brings(repo, note, tmp_path, monkeypatch):
    repo.git("clone", "-q", str(repo.root), str(tmp_path / "clone"))
    repo.text("share", note)
    repo.commit()
    clone = Folder(tmp_path / "clone")
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / "colleague"))
    async with agent_in(clone) as agent:
        assert (await agent.text("remember", query="nightly cron")).startswith("Nothing relevant")
        clone.git("pull", "-q")
        assert "[from the repository]" in await agent.text("remember", query="nightly cron")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(clone.root / "pay.py")}}
    event = {"hook_event_name": "PostToolUse", "session_id": "one", "cwd": str(clone.root), **read}
    assert "[from the repository]" in clone.text("hook", "claude", input=json.dumps(event))


@pytest.mark.parametrize("is_own", [False, True])
def test_a_forget_by_query_keeps_an_uncommitted_shared_file_in_its_safety_export(is_own, repo, project, note):
    project.share(note)
    note_id = note if is_own else "theirs"
    file = plant(repo, note_id, "# Reviewed")
    written = file.read_bytes()
    safety = project.forget(query="planted words", confirm=True).safety_export
    assert not file.exists()
    restored = project.restore(safety.file)
    kept = home() / "state" / "shared-notes" / file.name
    assert kept.read_bytes() == written
    assert [FOLDER in warning for warning in restored.warnings if str(kept.parent) in warning] == [True]
    assert ids(project.remember().memories) == [note]
    kept.rename(file)
    assert (project.show(note_id).content, project.show(note_id).shared) == ("Planted words", True)


def test_superseding_a_shared_note_says_that_colleagues_still_see_it(project, note):
    project.share(note)
    saved = project.memorize("The weekly cron calls it", supersedes=[note])
    assert saved.warnings == [
        f"{note} is shared: colleagues see it as current until `codemoor share {saved.memory.id}`."
    ]


@pytest.mark.parametrize("step", [1, -1])
def test_a_private_note_between_two_shared_ones(step, repo, project, note, tmp_path, monkeypatch):
    middle = project.memorize("It runs hourly", supersedes=[note]).memory.id
    last = project.memorize("It runs weekly", supersedes=[middle]).memory.id
    warnings = [project.share(one).warnings for one in (note, last)[::step]]
    assert "do not see" not in str(warnings[-1])
    assert middle not in repo.read(f"{FOLDER}/{last}.md")
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / "colleague"))
    with codemoor.open(repo.root) as theirs:
        assert theirs.show(note).superseded_by == [last]
