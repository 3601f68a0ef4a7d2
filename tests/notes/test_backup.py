"""Exports, restores and safety exports."""

import hashlib
import json
import os
import shutil
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import Folder, RawServer, home, ids, note_file

import codemoor
from codemoor.core import limits


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup.jsonl"


def stored():
    files = (file for root in ("memories", "state") for file in (home() / root).rglob("*") if file.is_file())
    kept = (file for file in files if file.parent.name not in ("locks", "safety-exports"))
    return {file.relative_to(home()).as_posix(): file.read_bytes() for file in kept}


def lose_everything():
    for root in ("memories", "state"):
        shutil.rmtree(home() / root, ignore_errors=True)


def records(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def write_by_hand(file, *paths, version=1):
    lines = [{"codemoor_export": version}, *({"path": path, "modified_ns": 0, "text": "x"} for path in paths)]
    text = "".join(f"{json.dumps(line)}\n" for line in lines)
    file.write_text(text + json.dumps({"files": len(paths), "sha256": hashlib.sha256(text.encode()).hexdigest()}))


def test_an_export_from_any_folder_brings_back_every_project(payments, tmp_path, backup):
    other, elsewhere = Folder(tmp_path / "other").init(), Folder(tmp_path / "user")
    note = payments.json("memorize", "legacy_settle must stay")["memory"]
    payments.text("memorize", "I prefer tabs", "--global")
    other.text("memorize", "Deploys are on Monday")
    before = stored()
    assert elsewhere.text("export", backup) == f"Exported 5 files to {backup}.\n"
    lose_everything()
    assert "would be: 5 added, 0 changed, 0 deleted" in elsewhere.text("restore", backup, "--dry-run")
    assert stored() == {}
    result = elsewhere.json("restore", backup)
    assert (sorted(result["added"]), result["safety_export"], stored()) == (sorted(before), None, before)
    assert payments.json("remember", "legacy_settle")["memories"] == [note]


NAMES = st.text("aé日 -(:'\u2028", min_size=1, max_size=4)
FILES = st.dictionaries(
    st.builds("{}/{}{}".format, st.sampled_from(["memories/global", "state/outbox"]), NAMES, st.just(".md")),
    st.binary(max_size=30)
    | st.builds(str.encode, st.text(max_size=30), st.sampled_from(["utf-8", "utf-16"]))
    | st.builds(lambda text: f"---\r\nid: abc\r\nmine: 1 # kept\r\n---\r\n{text}".encode(), NAMES),
    max_size=5,
)


@given(exported=FILES, later=FILES)
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_export_and_restore_lose_nothing(exported, later, project, backup):
    def fill(files):
        lose_everything()
        for path, data in files.items():
            Folder(home()).write(path, data)

    fill(exported)
    backup.unlink(missing_ok=True)
    project.export(backup)
    fill(later)
    project.restore(backup)
    merged = stored()
    for data in (*exported.values(), *later.values()):
        text = data.rpartition(b"---\r\n")[2].decode(errors="replace").strip()
        everything = b"".join(merged.values()).decode(errors="replace").replace("\\L", "\u2028")
        assert data in merged.values() or (data.startswith(b"---\r\n") and text in everything)
    again = project.restore(backup)
    assert (again.added, again.changed, stored()) == ([], [], merged)
    project.restore(backup, replace=True)
    assert stored() == exported


def test_a_note_without_dates_keeps_its_age(project, backup):
    file = Folder(home()).write("memories/global/mine.md", "---\nid: mine\n---\nOld\n")
    os.utime(file, (86_400, 86_400))
    project.export(backup)
    lose_everything()
    project.restore(backup)
    assert project.show("mine").created_at == datetime(1970, 1, 2, tzinfo=UTC)


def test_a_merge_keeps_both_sides_and_can_be_undone(project, backup):
    note = project.memorize("Deploys are on Monday", tags="deploys").memory
    file = note_file(note.id)
    original = file.read_text()
    file.write_text(original.replace("Monday", "Tuesday").replace("source:", "# asked Ana\nticket: 7\nsource:"))
    project.export(backup)
    file.write_text(original)
    project.edit(note.id, content="Deploys are on Friday", tags="release")
    newer = project.memorize("Saved since").memory
    before = stored()
    result = project.restore(backup)
    assert result.changed == [file.relative_to(home()).as_posix()]
    assert (project.show(note.id).content, project.show(note.id).tags) == (
        "Deploys are on Friday",
        ["release"],
    )
    assert all(text in file.read_text() for text in ("Monday", "Tuesday", "# asked Ana", "ticket: 7"))
    assert ids(project.remember().memories) == [newer.id, note.id]
    assert project.restore(backup).changed == []
    project.restore(result.safety_export.file, replace=True)
    assert stored() == before


def test_a_renamed_workspace_and_a_renamed_note_are_recognised(project, backup):
    kept, lost = project.memorize("Kept").memory, project.memorize("Lost").memory
    project.export(backup)
    note_file(lost.id).unlink()
    folder = note_file(kept.id).parent.rename(home() / "memories" / "notes")
    note_file(kept.id).rename(folder / "mine.md")
    assert project.restore(backup).added == [f"memories/notes/{lost.id}.md"]
    assert ids(project.remember().memories) == [lost.id, kept.id]


def test_a_file_that_cannot_be_merged_goes_beside_the_one_here(project, backup):
    note = project.memorize("Whole").memory
    project.export(backup)
    file = note_file(note.id)
    file.write_text("broken")
    assert "goes beside it" in project.restore(backup).warnings[0]
    assert (file.read_text(), project.show(note.id).content) == ("broken", "Whole")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_as_windows_saves_it_restores_the_same(encoding, project, backup):
    project.memorize("Café\n日本語")
    before = stored()
    project.export(backup)
    backup.write_bytes((backup.read_text() + "\n").replace("\n", "\r\n").encode(encoding))
    lose_everything()
    project.restore(backup)
    assert stored() == before


def test_every_cut_and_every_changed_byte_is_refused(project, backup):
    project.memorize("Deploys are on Monday", global_=True)
    project.export(backup)
    whole = backup.read_bytes()
    lose_everything()
    for at in range(len(whole) - 1):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            backup.write_bytes(data)
            with pytest.raises(codemoor.InputError, match="Nothing was restored"):
                project.restore(backup)
    assert stored() == {}


@pytest.mark.parametrize(
    "path",
    [
        "../x",
        "/x",
        "memories/../x",
        "memories/a\\..\\..\\x",
        "memories/.git/config",
        "memories",
        "state/locks/x",
        "config.toml",
    ],
)
def test_a_path_outside_the_store_is_refused(path, project, backup):
    write_by_hand(backup, "memories/global/a.md", path)
    with pytest.raises(codemoor.InputError, match="outside the store"):
        project.restore(backup)
    assert stored() == {}


def test_a_newer_format_is_refused(repo, backup):
    write_by_hand(backup, "memories/global/a.md", version=2)
    done = repo.run("restore", backup)
    assert (done.returncode, "Upgrade Codemoor" in done.stderr, stored()) == (2, True, {})


def test_an_export_past_a_limit_is_refused(project, backup, monkeypatch):
    monkeypatch.setattr(limits, "EXPORT_FILES", 1)
    write_by_hand(backup, "memories/global/a.md", "memories/global/b.md")
    with pytest.raises(codemoor.InputError, match="more than an export may"):
        project.restore(backup)
    assert stored() == {}


def test_only_an_export_is_overwritten(project, backup):
    project.export(backup)
    project.memorize("One", global_=True)
    assert project.export(backup).files == 1
    backup.write_text("my thesis")
    with pytest.raises(codemoor.InputError, match="is not an export"):
        project.export(backup)
    assert backup.read_text() == "my thesis"
    with pytest.raises(codemoor.InputError, match="inside the store"):
        project.export(home() / "memories" / "backup.jsonl")


def test_a_server_that_runs_through_a_restore_sees_it_and_its_next_save_is_kept(repo, backup):
    with RawServer(repo) as server:
        first = server.call("memorize", content="Before the export")["memory"]
        repo.text("export", backup)
        server.call("memorize", content="Dropped by the restore")
        assert "kept for 30 days" in repo.text("restore", backup, "--replace")
        assert ids(server.call("remember")["memories"]) == [first["id"]]
        lose_everything()
        repo.text("restore", backup)
        last = server.call("memorize", content="Saved afterwards")["memory"]
    assert ids(repo.json("remember")["memories"]) == [last["id"], first["id"]]


def test_a_forget_by_query_can_be_undone_for_30_days(repo, project):
    wrong, other = project.memorize("The staging database is shared").memory, project.memorize("Tabs").memory
    folder = note_file(wrong.id).parent.name
    expired, recent = (Folder(home()).write(f"state/safety-exports/{days}.jsonl", "") for days in (31, 29))
    for file in (expired, recent):
        os.utime(file, (time.time() - int(file.stem) * 86_400,) * 2)
    safety = project.forget(query="staging database", confirm=True).safety_export
    assert (expired.exists(), recent.exists()) == (False, True)
    assert abs(safety.kept_until - datetime.now(UTC) - timedelta(days=30)) < timedelta(minutes=5)
    paths = {record["path"] for record in records(safety.file)[1:-1]}
    assert paths == {f"memories/{folder}/{wrong.id}.md", f"memories/{folder}/workspace.yaml"}
    with pytest.raises(codemoor.InputError, match="only part of a store"):
        project.restore(safety.file, replace=True)
    project.restore(safety.file)
    assert ids(project.remember().memories) == [other.id, wrong.id]
    assert "kept for 30 days" in repo.text("forget", "--query", "staging database", "--confirm")


def test_without_a_safety_export_nothing_is_deleted(project, backup):
    project.export(backup)
    project.memorize("The staging database is shared")
    Folder(home()).write("state/safety-exports", "in the way")
    before = stored()
    with pytest.raises(codemoor.StorageError, match="safety export failed"):
        project.forget(query="staging database", confirm=True)
    with pytest.raises(codemoor.StorageError, match="safety export failed"):
        project.restore(backup, replace=True)
    assert stored() == before


def test_a_store_that_is_missing_does_not_replace_an_export_that_has_notes(project, backup):
    project.export(backup)
    project.export(backup)
    project.memorize("Refunds take five days")
    project.export(backup)
    kept = backup.read_bytes()
    shutil.rmtree(home() / "memories")
    with pytest.raises(codemoor.InputError, match=r"holds 1 note that .* so that export was left alone"):
        project.export(backup)
    assert backup.read_bytes() == kept
    project.restore(backup)
    project.forget(project.remember().memories[0].id, confirm=True)
    assert project.export(backup).files == 1


def test_a_fuller_backup_survives_and_a_forget_stops_no_export(project, backup, tmp_path, monkeypatch):
    notes = [project.memorize(f"Queue {word} drains").memory.id for word in ("one", "two", "three", "four", "five")]
    project.export(backup)
    full = backup.read_bytes()
    with monkeypatch.context() as patch:
        patch.setenv("CODEMOOR_HOME", str(tmp_path / "new laptop"))
        with codemoor.open(tmp_path / "repo") as other, pytest.raises(codemoor.InputError, match="holds 5 notes"):
            other.memorize("The one note here")
            other.export(backup)
    assert backup.read_bytes() == full

    note_file(notes.pop()).unlink()
    (warning,) = project.export(backup).warnings
    (kept,) = tmp_path.glob("backup.*.jsonl")
    assert str(kept) in warning and kept.read_bytes() == full

    for note in notes[1:]:
        project.forget(note, confirm=True)
    assert (project.export(backup).warnings, list(tmp_path.glob("backup.*.jsonl"))) == ([], [kept])

    project.restore(kept)
    project.export(backup)
    for note in notes[1:]:
        note_file(note).unlink()
    with pytest.raises(codemoor.InputError, match="holds 3 notes"):
        project.export(backup)


@pytest.mark.parametrize("is_global", [False, True])
def test_a_note_in_a_subfolder_is_read_edited_exported_and_forgotten(is_global, project, backup):
    note = project.memorize("Refunds take five days", global_=is_global).memory
    project.export(backup)
    for _ in range(5):  # Until the folder is watched.
        project.remember()
    folder = note_file(note.id).parent
    (folder / "billing" / "old").mkdir(parents=True)
    file = note_file(note.id).rename(folder / "billing" / "old" / f"{note.id}.md")
    assert project.remember().memories == [note]
    file.write_text(file.read_text().replace("five", "six"))
    assert project.show(note.id).content == "Refunds take six days"
    (folder / "billing").rename(folder / "payments")
    assert project.edit(note.id, importance=0.7).memory.scope == note.scope
    assert (project.restore(backup).added, project.export(backup).warnings) == ([], [])
    safety = project.forget(query="Refunds", global_=is_global, confirm=True).safety_export
    assert list(folder.rglob("*.md")) == []
    project.restore(safety.file)
    assert project.show(note.id).importance == 0.7


@pytest.mark.parametrize("mishap", ["emptied", "set back", "set back and edited"])
def test_a_backup_with_the_last_good_text_is_kept(mishap, project, backup, tmp_path, monkeypatch):
    monkeypatch.setattr("codemoor.notes.model.new_id", lambda: "whbjtknvhyqj")
    note = project.memorize("The pool has 10 connections").memory.id
    first = note_file(note).read_bytes()
    for size in (20, 30):
        project.edit(note, content=f"The pool has {size} connections")
        assert project.export(backup).warnings == []
    good = backup.read_bytes()
    note_file(note).write_bytes(b"" if mishap == "emptied" else first)
    for size in (40, 50) if mishap == "set back and edited" else ():
        project.edit(note, content=f"The pool has {size} connections")
    warnings = project.export(backup).warnings
    (kept,) = tmp_path.glob("backup.before-*.jsonl")
    assert kept.read_bytes() == good and str(kept) in warnings[-1]
