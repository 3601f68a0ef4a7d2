"""The copies that a synced drive makes when two machines change one file."""

import re

import pytest
import yaml
from support import Folder, home, ids, note_file

COPY_NAMES = [
    "{} (Ana's conflicted copy 2026-03-01)",
    "{}.sync-conflict-20260301-101500-ABCDEFG",
    "{} 2",
    "{}-DESKTOP-4F2K",
    "{} (1)",
]


def copy_of(file, name=COPY_NAMES[0], old="", new=""):
    copy = file.with_stem(name.format(file.stem))
    copy.write_text(file.read_text().replace(old, new))
    return copy


def header(file):
    return yaml.safe_load(file.read_text().split("---\n")[1])


@pytest.mark.parametrize("name", COPY_NAMES)
def test_a_differing_copy_is_named_until_verify_folds_it(name, project):
    note = project.memorize("Deploys are on Monday", tags="monday").memory
    file = note_file(note.id)
    copy = copy_of(file, name, "onday", "arch 1")
    recall = project.remember()
    (warning,) = recall.warnings
    assert (ids(recall.memories), str(copy) in warning, copy.exists()) == ([note.id], True, True)
    assert (recall.memories[0].content, recall.memories[0].tags) == ("Deploys are on March 1", ["march 1"])
    (report,) = project.verify().warnings
    assert (copy.exists(), project.remember().warnings, project.remember().memories) == (False, [], recall.memories)
    assert project.restore(re.search(r"in (\S+\.jsonl)", report)[1]).added == []


def test_an_identical_copy_raises_no_warning_and_is_forgotten_too(project):
    note = project.memorize("Deploys are on Monday").memory
    copy_of(note_file(note.id))
    recall = project.remember()
    assert (recall.memories, recall.warnings) == ([note], [])
    project.forget(note.id, confirm=True)
    assert list(home().glob("memories/*/*.md")) == []


def test_the_next_rewrite_unites_the_stamps_of_both_machines(repo, project):
    repo.write("a.py", "def some_rule(): return 1\n")
    note = project.memorize("some_rule is strict").memory
    file = note_file(note.id)
    original, confirmed = file.read_text(), []
    for value in (2, 3):
        file.write_text(original)
        repo.write("a.py", f"def some_rule(): return {value}\n")
        project.verify(note.id, confirm=True)
        confirmed.append(file.read_text())
    copy = copy_of(file)
    file.write_text(confirmed[0])
    project.edit(note.id, importance=0.7)
    assert (copy.exists(), len(header(file)["anchors"][0]["stamps"]), header(file)["importance"]) == (False, 3, 0.7)


@pytest.mark.parametrize(("second", "day"), [("other.md", 1), ("todo 2.md", 2)])
def test_two_notes_that_merely_share_an_id_are_not_folded(second, day, project):
    files = [
        Folder(home()).write(f"memories/global/{name}", f"---\nid: todo\ncreated_at: 2026-03-0{day}\n---\nIn {name}\n")
        for name, day in (("todo.md", 1), (second, day))
    ]
    (warning,) = project.verify().warnings
    assert "change one id" in warning and all(file.exists() for file in files)


def test_copies_stay_when_no_safety_export_can_be_written(project):
    copy = copy_of(note_file(project.memorize("Monday").memory.id), old="Monday", new="Friday")
    Folder(home()).write("state/safety-exports", "in the way")
    assert "left as they are" in project.verify().warnings[-1]
    assert copy.exists()


@pytest.mark.parametrize("name", COPY_NAMES[::3])
def test_a_project_whose_aliases_are_only_in_a_copy_keeps_its_notes(name, repo):
    note = repo.json("memorize", "Deploys are on Monday")["memory"]
    file = note_file(note["id"]).with_name("workspace.yaml")
    copy, ours = copy_of(file, name), yaml.safe_load(file.read_text())
    file.write_text(f"id: {ours['id']}\nname: repo\npaths: [/other/machine]\n")
    recall = repo.json("remember")
    assert (recall["memories"], str(copy) in recall["warnings"][0]) == ([note], True)
    assert "Folded" in repo.text("verify")
    assert (copy.exists(), yaml.safe_load(file.read_text())["paths"]) == (False, [*ours["paths"], "/other/machine"])


def test_a_fold_keeps_the_other_rationale_and_unites_entities(project):
    note = project.memorize("Use queues", memory_type="decision", rationale="Kafka is ours", entities="Kafka").memory
    file = note_file(note.id)
    copy_of(file, old="Kafka", new="Redis")
    file.write_text(file.read_text().replace("Kafka", "Pulsar"))
    project.verify()
    folded = project.show(note.id)
    assert (folded.rationale, folded.entities) == ("Pulsar is ours", ["Pulsar", "Redis"])
    assert [version["content"] for version in header(file)["history"]] == ["Use queues\n\nrationale: Redis is ours"]
