"""Two versions of one note meet: as a drive's conflict copy, or in a restore."""

import re
from functools import partial

import pytest
from support import home, note_file

OLD, NEW = "The timeout is 30 seconds", "The timeout is 90 seconds"


def by_hand(file, old=OLD, new=NEW):
    header, _, body = file.read_text().rpartition("---\n")
    file.write_text(f"{header}---\n{body.replace(old, new)}")


def as_released(file):
    """As a release wrote it that knew neither key."""
    file.write_text(re.sub(r"(?m)^(lineage|derived): .*\n", "", file.read_text()))


@pytest.fixture
def diverge(project):
    """Makes each change to the note as it was, as another machine would, and leaves the results as conflict copies."""

    def run(note_id, *changes, released=False):
        file, versions = note_file(note_id), []
        base = file.read_text()
        for change in changes:
            file.write_text(base)
            if released:
                as_released(file)
            change()
            if released:
                as_released(file)
            versions.append(file.read_text())
        for number, version in enumerate(versions):
            (file.with_stem(f"{note_id} (conflicted copy {number})") if number else file).write_text(version)
        shown = project.show(note_id)
        project.verify()
        assert (project.show(note_id), list(file.parent.glob("*.md"))) == (shown, [file])
        return shown

    return run


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("hand", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_correction_outlives_later_tags_and_takes_no_confirmation(order, hand, released, project, diverge):
    note = project.memorize(OLD, tags=["net", "draft"]).memory.id
    correct = partial(by_hand, note_file(note)) if hand else partial(project.edit, note, content=NEW)

    def tag_and_confirm():
        project.edit(note, tags=["net", "slow"])
        project.edit(note, source="user_confirmed")

    merged = diverge(note, *(correct, tag_and_confirm)[::order], released=released)
    assert (merged.title, merged.content, merged.source) == (NEW, NEW, "agent_inferred")
    assert project.remember().warnings == []
    # Two rewrites by the release leave no sign of which side had which tag.
    assert set(merged.tags) == ({"net", "slow", "draft"} if released and not hand else {"net", "slow"})


def test_the_first_rewrite_of_an_old_note_records_an_edit_by_hand(project, diverge):
    note = project.memorize(f"{OLD}. Ask before changing it.").memory.id
    file = note_file(note)
    as_released(file)

    def correct_and_tag():
        by_hand(file)
        project.edit(note, tags="net")

    merged = diverge(note, correct_and_tag, partial(project.edit, note, importance=0.8))
    assert (merged.title, merged.tags, merged.importance, project.remember().warnings) == (NEW, ["net"], 0.8, [])


def test_a_stamp_vouches_only_for_the_text_that_was_confirmed(repo, project, diverge):
    repo.write("a.py", "def wait(): return 30\n")
    note = project.memorize(OLD, anchors="a.py::wait").memory.id
    repo.write("a.py", "def wait(): return 30 + 0\n")
    confirm = partial(project.verify, note, confirm=True)
    assert diverge(note, partial(project.edit, note, content=NEW), confirm).status == "changed"
    assert diverge(note, partial(project.edit, note, tags="net"), confirm).status == "active"


@pytest.mark.parametrize("field", ["title", "rationale"])
def test_a_conflict_quotes_the_same_field_of_both_sides(field, project, diverge):
    note = project.memorize("Use a pool", **{field: "Pool 30"}).memory.id
    file = note_file(note)

    def retype(text):
        file.write_text(file.read_text().replace("Pool 30", text))

    diverge(note, partial(retype, "Pool 60"), partial(retype, "Pool 90"))
    (warning,) = project.remember().warnings
    assert f'"{field}: Pool 60"' in warning and f'"{field}: Pool 90"' in warning


def test_three_copies_keep_every_text_until_somebody_settles_it(project, diverge):
    note = project.memorize(OLD).memory.id
    texts = [f"The timeout is {seconds} seconds" for seconds in (45, 60, 90)]
    diverge(note, *(partial(project.edit, note, content=text) for text in texts))
    (warning,) = project.remember().warnings
    assert all(text in warning for text in texts)
    project.verify(note, confirm=True)
    assert project.remember().warnings == []


@pytest.mark.parametrize("released", [False, True])
def test_an_older_export_undoes_no_edit(released, repo, project, tmp_path):
    repo.write("a.py", "def first(): return 1\n\n\ndef second(): return [2]\n")
    note = project.memorize(OLD, anchors="a.py::first", tags=["net", "draft"]).memory.id
    file = note_file(note)
    for step in (
        partial(project.export, tmp_path / "export.jsonl"),
        partial(project.edit, note, anchors="a.py::second", tags="net"),
        partial(by_hand, file),
        partial(project.restore, tmp_path / "export.jsonl"),
    ):
        if released:
            as_released(file)
        step()
    shown = project.show(note)
    assert (shown.content, shown.tags, [one.ref for one in shown.anchors]) == (NEW, ["net"], ["a.py::second"])
    assert project.remember().warnings == []


def test_a_shared_copy_has_no_trace_of_earlier_text(repo, project):
    note = project.memorize(OLD).memory.id
    project.edit(note, content=NEW)
    project.share(note)
    project.edit(note, tags="net")
    shared = (repo.root / ".codemoor/memories" / f"{note}.md").read_text()
    assert "lineage" in next(home().glob(f"memories/*/{note}.md")).read_text()
    assert "lineage" not in shared and "is 30" not in shared


@pytest.mark.parametrize("order", [1, -1])
def test_citations_and_their_confirmations_merge(order, repo, project, diverge):
    repo.write("net.ini", "[net]\ntimeout = 30\nretries = 2\npool = 8\n")
    note = project.memorize(OLD, evidence=["net.ini:4"]).memory.id
    tag = partial(project.edit, note, tags="slow")
    merged = diverge(note, *(partial(project.edit, note, evidence=["net.ini:2"]), tag)[::order])
    assert ([state.ref for state in merged.evidence], merged.tags) == (["net.ini:2"], ["slow"])

    repo.replace("net.ini", "30", "31")
    confirm = partial(project.verify, [note], confirm=True)
    assert diverge(note, *(confirm, partial(project.edit, note, importance=0.8))[::order]).status == "active"

    # A confirmation of one text does not vouch for another.
    repo.replace("net.ini", "31", "32")
    merged = diverge(note, *(confirm, partial(project.edit, note, content=NEW))[::order])
    assert (merged.content, merged.status, merged.checked_by) == (NEW, "changed", "cited")


@pytest.mark.parametrize("order", [1, -1])
def test_a_merge_brings_back_no_stamp_of_an_earlier_text(order, repo, project, diverge):
    repo.write("net.ini", "timeout = 30\n")
    note = project.memorize(OLD, evidence=["net.ini:1"]).memory.id

    def confirm(seconds, content=None):
        repo.write("net.ini", f"timeout = {seconds}\n")
        if content:
            project.edit(note, content=content)
        project.verify([note], confirm=True)

    assert diverge(note, *(partial(confirm, 90, NEW), partial(confirm, 45))[::order]).content == NEW
    for seconds, status in ((90, "active"), (30, "changed"), (45, "changed")):
        repo.write("net.ini", f"timeout = {seconds}\n")
        assert project.show(note).status == status
