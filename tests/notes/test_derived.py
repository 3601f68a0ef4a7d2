"""A note's title, tags and anchors follow its text, however that is edited."""

import json
import re

import pytest
from support import note_file

CODE = "def settle_batch(): ...\n\n\ndef close_day(): ...\n"


def edit_by_hand(note, old, new):
    header, _, body = note_file(note.id).read_text().rpartition("\n---\n")
    assert old in body
    note_file(note.id).write_text(f"{header}\n---\n{body.replace(old, new)}")


def drop_marks(note):
    """As a release without marks wrote it."""
    file = note_file(note.id)
    file.write_text(re.sub(r"(?m)^derived: .*\n", "", file.read_text()))


def names(memory):
    return [anchor.ref.rpartition("::")[2] for anchor in memory.anchors]


@pytest.fixture(params=["by hand", "by hand, without marks", "by command", "by command, without marks"])
def reword(request, project):
    def reword(note, old, new):
        if "without marks" in request.param:
            drop_marks(note)
        if "hand" in request.param:
            edit_by_hand(note, old, new)
        else:
            project.edit(note.id, content=note.content.replace(old, new))
        return project.show(note.id)

    return reword


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("The webhook timeout is 30 seconds", "30", "90"),
        ("Timeout: 30", "30", "90"),
        ("Use Redis for sessions. It is there already.", "Use", "Never use"),
        ("Sessions are stored in Redis, which ops runs", "Redis", "Postgres"),
        ("Exports wait 30 seconds for each batch that the warehouse sends, and then they give up on it", "30", "90"),
    ],
)
def test_the_title_follows(text, old, new, reword, project):
    note = project.memorize(text).memory
    assert reword(note, old, new).title == note.title.replace(old, new)


def test_hits_and_the_file_say_the_new_value_alone(reword, repo, project):
    repo.write("pay.py", CODE)
    note = project.memorize("settle_batch waits 30 seconds").memory
    reword(note, "30", "90")
    assert [one.title for one in project.search("settle_batch").notes] == ["settle_batch waits 90 seconds"]
    project.edit(note.id, importance=0.7)
    assert "\ntitle: settle_batch waits 90 seconds\n" in note_file(note.id).read_text()


@pytest.mark.parametrize(
    "text", ["The staging login is xylophone", "Staging needs a login. Today it is xylophone, changed monthly"]
)
def test_a_word_that_was_edited_out_is_not_shared(text, reword, repo, project):
    note = project.memorize(text).memory
    assert "xylophone" in note.tags
    reword(note, "xylophone", "in the vault")
    (file,) = project.share(note.id).files
    assert "vault" in repo.read(file) and "xylophone" not in repo.read(file)


def test_anchors_from_the_text_follow_it(reword, repo, project):
    repo.write("pay.py", CODE)
    note = project.memorize("The cron calls settle_batch at midnight").memory
    assert names(reword(note, "settle_batch", "close_day")) == ["close_day"]
    assert project.search("close_day", max_results=1).hits[0].memories == [note.id]
    project.verify()
    assert "- ref: pay.py::close_day" in note_file(note.id).read_text()
    repo.write("pay.py", "def settle_batch(): ...\n")
    assert project.show(note.id).status == "stale"


def test_a_hand_edit_binds_a_note_that_named_no_code(repo, project):
    repo.write("pay.py", CODE)
    note = project.memorize("The cron runs at midnight").memory
    edit_by_hand(note, "The cron", "close_day")
    assert project.search("close_day", max_results=1).hits[0].memories == [note.id]


def test_an_edit_confirms_nothing(reword, repo, project):
    repo.write("pay.py", CODE)
    note = project.memorize("settle_batch waits 30 seconds").memory
    repo.replace("pay.py", "settle_batch(): ...", "settle_batch(): return 1")
    assert reword(note, "30", "90").status == "changed"


def test_what_the_user_gave_stays(reword, repo, project):
    repo.write("pay.py", CODE)
    given = {"title": "Nightly settlement", "tags": ["money", "cron"], "anchors": ["close_day"]}
    note = project.memorize("The cron runs at midnight", **given).memory
    edited = reword(note, "The cron runs at midnight", "Everything is settled by noon")
    assert (edited.title, edited.tags, names(edited)) == tuple(given.values())


def test_a_title_or_tag_changed_by_hand_is_the_users_own(project):
    note = project.memorize("The webhook timeout is 30 seconds").memory
    file = note_file(note.id)
    file.write_text(
        file.read_text().replace(f"title: {note.title}", "title: Limits").replace("tags: [", "tags: [ops, ")
    )
    edit_by_hand(note, "webhook", "export")
    assert (project.show(note.id).title, project.show(note.id).tags) == ("Limits", ["ops", "timeout", "seconds"])


def test_anchors_that_were_chosen_are_not_added_to(repo, project):
    repo.write("pay.py", CODE)
    note = project.memorize("settle_batch waits 30 seconds").memory
    project.edit(note.id, anchors=["close_day"])
    assert names(project.edit(note.id, content="settle_batch waits 90 seconds").memory) == ["close_day"]
    assert names(project.edit(note.id, anchors=[]).memory) == ["settle_batch"]


def test_what_an_earlier_release_left_behind_in_an_edit(repo, project):
    repo.write("pay.py", CODE)
    note = project.memorize("settle_batch logs in with xylophone").memory
    drop_marks(note)
    header = note_file(note.id).read_text().rpartition("---\n")[0].replace(note.title, "Ask ops for a login")
    history = f"history:\n- revision: 1\n  title: {note.title}\n  content: {note.content}\n"
    note_file(note.id).write_text(f"{header}{history}---\nAsk ops for a login\n")
    assert (sorted(project.show(note.id).tags), names(project.show(note.id))) == (["ask", "login", "ops"], [])


def test_a_text_that_is_written_anew(reword, repo, project):
    repo.write("pay.py", CODE)
    note = project.memorize("settle_batch keeps its sessions in Redis").memory
    edited = reword(note, note.content, "Nothing but Postgres is used by close_day")
    assert (edited.title, names(edited)) == (edited.content, ["close_day"])
    assert not {"redis", "settle_batch"} & set(edited.tags)


def test_an_anchor_from_a_hand_edit_still_follows_once_it_is_shared(repo, project):
    repo.write("pay.py", CODE)
    note = project.memorize("The cron waits 30 seconds").memory
    edit_by_hand(note, "The cron", "settle_batch")
    (file,) = project.share(note.id).files
    repo.replace(file, "---\nsettle_batch", "---\nclose_day")
    assert names(project.show(note.id)) == ["close_day"]


def test_conflicting_edits_show_wherever_the_note_does(repo, project):
    repo.write("pay.py", CODE)
    note = project.memorize("settle_batch waits 30 seconds").memory
    file = note_file(note.id)
    common = file.read_bytes()
    project.edit(note.id, content="settle_batch waits 60 seconds")
    theirs = file.read_bytes()
    file.write_bytes(common)
    project.edit(note.id, content="settle_batch waits 90 seconds")
    file.with_name(f"{note.id} (1).md").write_bytes(theirs)
    for reply in (repo.text("show", note.id), repo.text("search", "settle_batch"), repo.run("share", note.id).stderr):
        assert "60 seconds" in reply and "90 seconds" in reply
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo.root), "source": "startup"}
    assert "CONFLICTING EDITS" in repo.text("hook", "claude", input=json.dumps(event))


def test_anchors_and_tags_follow_the_related_files(repo, project):
    repo.write("pay.py", CODE)
    repo.write("fees.py", "")
    note = project.memorize("The table lives here", related_files=["pay.py"]).memory
    edited = project.edit(note.id, related_files=["fees.py"]).memory
    assert (names(edited), {"pay.py", "fees.py"} & set(edited.tags)) == (["fees.py"], {"fees.py"})
    assert names(project.edit(note.id, related_files=[]).memory) == []
    given = project.memorize("Rounding is done here", related_files=["pay.py"], anchors=["pay.py"]).memory
    project.edit(given.id, content="Rounding happens here")
    assert names(project.edit(given.id, related_files=["fees.py"]).memory) == ["pay.py", "fees.py"]
