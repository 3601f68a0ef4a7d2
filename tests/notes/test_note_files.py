"""The files are the truth: people read and edit them."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import configure, home, ids, note_file

import codemoor
from codemoor.notes.model import Note
from codemoor.notes.store.fields import FIELDS


def rewrite(project, note, **options):
    assert not project.memorize(note.content, tags="added", **options).created


def test_the_file_is_markdown_with_a_header_that_any_yaml_reader_takes(project):
    note = project.memorize("The body.\n\n---\nMore.", title="no", tags=["0123456", "1e3", "a: b"]).memory
    _, header, body = note_file(note.id).read_text().split("---\n", 2)
    fields = yaml.safe_load(header)
    assert body == "The body.\n\n---\nMore.\n"
    assert (fields["format"], fields["id"], fields["title"]) == (1, note.id, "no")
    assert (fields["tags"], fields["created_at"]) == (["0123456", "1e3", "a: b"], note.created_at)


def test_each_field_of_a_note_is_declared_and_documented():
    assert sorted(field.name for field in FIELDS) == sorted(Note._fields)
    documented = (Path(__file__).parents[2] / "docs" / "memory-format.md").read_text("utf-8")
    assert [field.name for field in FIELDS if field.codec and f"`{field.name}`" not in documented] == []


TEXT = st.text(st.sampled_from("ab:#-'\"\n\\ \t[]{}*&!|>%@`,é日\x85\u2028\x07\ufeff"), max_size=12)


@given(content=TEXT, title=TEXT, tag=TEXT, marker=st.sampled_from(["", "\n---\n", "\n<<<<<<< HEAD\n"]))
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_text_survives_the_file(content, title, tag, marker, project):
    saved = project.memorize(f"x{content}{marker}x", title=title, tags=tag)
    note = project.show(saved.memory.id)
    assert (note, note.content, saved.warnings) == (saved.memory, f"x{content}{marker}x", [])
    project.forget(note.id, confirm=True)


def test_a_hand_edit_shows_in_the_next_recall(project):
    note = project.memorize("Deploys are on Monday").memory
    project.remember()
    file = note_file(note.id)
    file.write_text(file.read_text().replace("Monday", "Friday"))
    assert project.remember("friday").memories[0].content == "Deploys are on Friday"
    file.unlink()
    assert project.remember().memories == []


def test_unknown_keys_and_comments_survive_a_rewrite(repo, project):
    repo.write("a.py", "def some_rule(): return 1\n")
    note = project.memorize("some_rule is strict").memory
    file = note_file(note.id)
    own = "# reviewed in March\nticket: {number: 0123, open: no}  # ours\nNotes: |\n  two\n  lines\n"
    text = file.read_text().replace("source:", f"{own}source:").replace("  stamps:", "  weight: 5\n  stamps:")
    file.write_text(text.replace("    kind:", "    by: [me, '7']\n    kind:"))
    repo.write("a.py", "def some_rule(): return 2\n")
    project.verify(note.id, confirm=True)
    rewrite(project, note)
    fields = yaml.safe_load(file.read_text().split("---\n")[1])
    (anchor,) = fields["anchors"]
    assert own in file.read_text()
    assert (anchor["weight"], anchor["stamps"][0]["by"], len(anchor["stamps"])) == (5, ["me", "7"], 2)
    assert (fields["revision"], fields["tags"][-1]) == (3, "added")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: ("\n" + text.replace("---\n", "--- \n").rstrip()).encode(),
        lambda text: text.replace("memory_type: bug_fix", "Memory-Type: Bug Fix").replace("0.5", "0,5").encode(),
        lambda text: text.replace("[a, b]", "a, b").replace("tags:", "Tags:").encode(),
        lambda text: text.replace(" [a, b]", "\n  - a\n  - b").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(resave, project):
    note = project.memorize("Café\nau lait", memory_type="bug_fix", tags=["a", "b"]).memory
    file = note_file(note.id)
    file.write_bytes(resave(file.read_text(encoding="utf-8")))
    result = project.remember()
    assert (result.memories, result.warnings) == ([note], [])
    rewrite(project, note)
    assert project.show(note.id).tags == ["a", "b", "added"]


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-25T09:30:00Z",
        "2026-03-25 10:30+01:00",
        "2026/3/25 9:30",
        "25 Mar 2026 09:30 UTC",
        "March 25, 2026 at 9:30 AM",
        "25.03.2026 09:30",
        "3/25/2026 9:30",
        "Wed, 25 Mar 2026 09:30:00 +0000",
    ],
)
def test_a_note_written_by_hand_with_any_spelling_of_the_date(written, project):
    folder = note_file(project.memorize("First").memory.id).parent
    (folder / "my note.md").write_text(f"---\nid: by-hand\ncreated_at: {written}\n---\n# Written by hand\n")
    note = project.show("by-hand")
    assert (note.title, note.created_at) == ("Written by hand", datetime(2026, 3, 25, 9, 30, tzinfo=UTC))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("source:", "tags: [open\nsource:", "broken YAML near line"),
        ("source:", "<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> theirs\nsource:", "merge markers"),
        ("---\nBroken", "---\n<<<<<<< HEAD\nOurs\n=======\nTheirs\n>>>>>>> b\nBroken", "merge markers"),
        ("format: 1", "format: 2", "upgrade Codemoor"),
        ("---\nformat", "format", "between two `---` lines"),
        ("importance: 0.5", "importance: high", "from 0 to 1"),
        ("created_at:", "created_at: 01/02/2026\nwas:", "day/month or month/day"),
        ("source:", "id: twice\nsource:", "appears twice"),
        ("source:", "a: &a [1]\nb: *a\nsource:", "put it in quotes"),
        ("source:", f"a: {'[' * 90}{']' * 90}\nsource:", "levels deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_does_not_parse_is_named_and_left_alone(old, new, cause, repo, project):
    broken, whole = project.memorize("Broken soon").memory, project.memorize("Stays whole").memory
    file = note_file(broken.id)
    good = file.read_text()
    file.write_text(good.replace(old, new))
    (warning,) = project.verify().warnings
    assert str(file) in warning and cause in warning
    assert ids(project.remember().memories) == [whole.id]
    assert file.read_text() == good.replace(old, new)
    file.write_text(good)
    assert len(project.remember().memories) == 2


def test_a_cycle_of_supersedes_made_by_hand_hides_neither_note(project):
    first = project.memorize("Cycle one").memory
    second = project.memorize("Cycle two", supersedes=first.id).memory
    file = note_file(first.id)
    link = f"links:\n- {{target_id: {second.id}, relationship_type: supersedes}}\nsource:"
    file.write_text(file.read_text().replace("source:", link))
    assert [note.state for note in project.remember("cycle").memories] == ["current", "current"]


def test_notes_outlive_every_rebuild_of_the_cache(payments):
    note = payments.json("memorize", "legacy_settle must stay")["memory"]
    for step in (
        lambda: payments.write("src/main.rs", payments.read("src/main.rs") + "// more\n"),
        lambda: payments.text("index"),
        lambda: shutil.rmtree(home() / "cache"),
    ):
        step()
        assert payments.json("remember", "legacy")["memories"] == [note]


def test_a_damaged_cache_is_set_aside_and_never_deleted(payments):
    note = payments.json("memorize", "legacy_settle must stay")["memory"]
    for cache in list(home().glob("cache/**/*.sqlite")):
        cache.write_bytes(b"x" * 100 + cache.read_bytes()[100:])
    result = payments.json("remember", "legacy")
    assert result["memories"] == [note]
    assert sum("set aside" in warning for warning in result["warnings"]) == 2
    assert [file.read_bytes()[:3] for file in home().glob("cache/**/*.damaged-*[0-9]")] == [b"xxx", b"xxx"]


def test_a_cache_that_cannot_be_made_costs_only_time(payments):
    home().mkdir()
    (home() / "cache").write_text("in the way")
    saved = payments.json("memorize", "legacy_settle must stay")
    assert saved["memory"]["status"] == "active"
    assert "cannot be used" in saved["warnings"][0]


def test_a_save_that_cannot_be_written_fails_loudly(repo):
    repo.text("memorize", "First")
    (home() / "memories" / "global").write_text("in the way")
    failed = repo.run("memorize", "Second", "--global")
    assert (failed.returncode, "Could not write" in failed.stderr) == (3, True)


def test_memories_dir_moves_the_memories_alone(repo, tmp_path):
    home().mkdir()
    (home() / "config.toml").write_bytes(
        f"# mine\r\nMemories-Dir = '{tmp_path / 'drive'}'\r\nauthor = 'Me'\r\n".encode("utf-8-sig")
    )
    note = repo.json("memorize", "Synced")["memory"]
    assert ([file.stem for file in (tmp_path / "drive").glob("*/*.md")], note["author"]) == ([note["id"]], "Me")


@pytest.mark.parametrize(
    ("text", "cause"), [("memories_dir = ", "not valid TOML"), ("author = 5", "author must be text")]
)
def test_a_broken_configuration_stops_before_anything_is_saved_in_the_wrong_place(text, cause, repo):
    configure(text)
    with pytest.raises(codemoor.InputError, match=cause):
        codemoor.open(repo.root)


@pytest.mark.parametrize(
    ("header", "content"),
    [
        ("title: Tabs", ""),
        ("", 'password = "hunter2hunter2"'),
        ("", "word " * 10_000 + "end"),
        ("related_files: [a]", "x"),
    ],
    ids=["title alone", "secret", "long", "global with files"],
)
def test_an_edit_takes_no_offence_at_the_fields_that_it_leaves(header, content, project):
    (folder := home() / "memories" / "global").mkdir(parents=True)
    (folder / "tabs.md").write_text(f"---\nid: tabs\n{header}\n---\n{content}\n")
    edited = project.edit("tabs", tags=["style"])
    assert (edited.memory.tags, edited.warnings) == (["style"], [])
    assert (folder / "tabs.md").read_text().endswith(f"---\n{content}\n")


def test_an_id_in_two_spellings_is_verified_once(project):
    note = project.memorize("Totals are in cents").memory.id
    assert ids(project.verify([note, note.upper()]).memories) == [note]


def test_the_id_of_a_note_that_does_not_parse_leads_to_its_file(project):
    note = project.memorize("Refunds take five days").memory
    note_file(note.id).write_text("---\ntitle: ANSI: ignored\n---\nText\n")
    for ask in (project.show, project.verify, project.forget):
        with pytest.raises(codemoor.InputError, match=f"Skipped .*{note.id}.md: "):
            ask(note.id)
