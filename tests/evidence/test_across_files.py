"""A note's lines in other files, the code there that they depend on, and checkouts that lack the past."""

import re
import shutil

import pytest
from support import Folder, home, note_file

import codemoor

SETTINGS = "MAX_ATTEMPTS = 3\nCOLOUR = 'red'\n\n\ndef pause(attempt):\n    return 2 * attempt\n"
SENDER = """
    from settings import MAX_ATTEMPTS, pause


    def deliver(message, line):
        message.seal()
        for attempt in range(MAX_ATTEMPTS):
            line.send(message, timeout=15, wait=pause(attempt))
        line.close()


    def flush(queue, line):
        deliver(queue.pop(), line)
"""
SEND = "line.send(message, timeout=15, wait=pause(attempt))"
TIMEOUT = "A message is sent with a timeout of 15 seconds"


@pytest.fixture
def sender(repo):
    repo.write("settings.py", SETTINGS)
    repo.write("sender.py", SENDER)
    return repo.commit()


def judged(project, memory):
    return project.verify([memory.id]).memories[0]


def test_a_version_in_the_files_that_a_note_names(repo, project):
    repo.write("package.json", '{\n  "name": "shop",\n  "engines": {\n    "node": ">=22.11"\n  }\n}\n')
    repo.write(".nvmrc", "22.11\n")
    repo.commit()
    note = project.memorize("needs Node 22.11", related_files=["package.json", ".nvmrc"]).memory
    assert (note.checked_by, {one.path for one in note.evidence}) == ("inferred", {"package.json", ".nvmrc"})
    repo.write("package.json", b'\xef\xbb\xbf{"engines": {"node": ">=22.11"},\r\n "name": "store"}\r\n')
    assert judged(project, note).status == "active"
    repo.write(".nvmrc", "24\n")
    memory = judged(project, note)
    assert (memory.status, memory.evidence[0].diff) == ("changed", "-22.11\n+24")


@pytest.mark.parametrize(
    ("old", "before", "new", "after"),
    [
        ("setup.cfg", "[lint]\nmax-line-length = 110\n", "pyproject.toml", "[tool.lint]\nmax_line_length = 110\n"),
        (".lintrc.json", '{\n  "maxLineLength": 110\n}\n', "lint.yaml", "# Ours\nmaxLineLength: 110\n"),
        (
            ".lintrc.yml",
            "tabs: no\nmaxLineLength: 110\n",
            "lint.config.js",
            "export default {\n  maxLineLength: 110,\n}\n",
        ),
    ],
)
def test_a_setting_moves_with_its_value(old, before, new, after, repo, project):
    repo.write(old, before)
    repo.commit()
    cited = project.memorize("Code may be 110 columns wide", evidence=[f"{old}:2"]).memory
    inferred = project.memorize("The max line length is 110", related_files=[old]).memory
    naming = project.memorize(f"The linter reads {old}, which allows 110").memory
    repo.git("rm", "-q", old)
    repo.write(new, after)
    assert [judged(project, one).status for one in (cited, inferred, naming)] == ["moved", "moved", "changed"]
    repo.commit().replace(new, "110", "80")
    assert all(judged(project, one).status in ("changed", "stale") for one in (cited, inferred))


def test_what_the_lines_use_in_another_file(sender, project):
    note = project.memorize("Delivery is attempted just a few times", evidence=["sender.py:6-7"]).memory
    sender.replace("settings.py", "'red'", "'blue'")
    assert judged(project, note).status == "active"
    for old, new in (("= 3", "= 300"), ("2 * attempt", "2 ** attempt")):
        sender.replace("settings.py", old, new)
        memory = project.show(note.id)
        assert (memory.status, memory.evidence[0].path) == ("changed", "settings.py")
        assert new in memory.evidence[0].diff
        assert project.verify([note.id], confirm=True).memories[0].status == "active"
        sender.commit()
        assert judged(project, note).status == "active"


def test_a_stated_number_that_is_a_constant_of_the_function(sender, project):
    sender.write("lib.rs", "const MOST: usize = 512;\n\nfn cut(s: &str) -> &str {\n    &s[..s.len().min(MOST)]\n}\n")
    notes = [project.memorize(text).memory for text in ("`deliver` tries 3 times", "`cut` keeps 512 bytes")]
    sender.commit().replace("settings.py", "= 3", "= 4")
    sender.replace("lib.rs", "512", "1024")
    assert [judged(project, note).evidence[0].start_line for note in notes] == [1, 1]
    assert [judged(project, note).status for note in notes] == ["changed", "changed"]


def test_code_that_went_into_another_file(sender, project):
    cited = project.memorize(TIMEOUT, evidence=["sender.py:7"]).memory
    inferred = project.memorize("`deliver` has timeout=15").memory
    sender.replace("sender.py", SEND, "transmit(line, message, attempt)")
    sender.write("wire.py", f"def transmit(line, message, attempt):\n    {SEND}\n")
    assert [judged(project, one).status for one in (cited, inferred)] == ["moved", "moved"]
    sender.commit().replace("wire.py", "15", "60")
    assert [judged(project, one).status for one in (cited, inferred)] == ["changed", "changed"]


def test_a_renamed_function_moves_and_a_deleted_one_is_stale(sender, project):
    note = project.memorize("`deliver` has timeout=15").memory
    sender.replace("sender.py", "deliver", "post")
    assert judged(project, note).status == "moved"
    sender.write("sender.py", "def flush(queue):\n    queue.clear()\n")
    assert judged(project, note).status == "stale"
    sender.write("sender.py", SENDER)
    assert judged(project, note).status == "active"


def test_a_new_caller_breaks_only_a_note_that_allows_none(sender, project):
    only = project.memorize("`deliver` is only called from `flush`").memory
    other = project.memorize("`deliver` has timeout=15").memory
    sender.write("cron.py", "from sender import flush\n\n\ndef nightly(queue):\n    flush(queue, None)\n")
    assert judged(project, only).status == "active"
    sender.write("admin.py", "from sender import deliver\n\n\ndef resend(message):\n    deliver(message, None)\n")
    memory = judged(project, only)
    assert (memory.status, memory.evidence[0].path, memory.evidence[0].start_line) == ("changed", "admin.py", 5)
    assert judged(project, other).status == "active"
    assert project.verify([only.id], confirm=True).memories[0].status == "active"


def test_a_note_with_nothing_to_go_on(sender, project):
    vague = project.memorize("`deliver` is tricky; ask Ana first").memory
    unchecked = project.memorize("Finance owns this", related_files=["sender.py"]).memory
    assert (vague.checked_by, unchecked.checked_by) == ("anchor", "nothing")
    sender.replace("sender.py", "line.close()", "line.release()")
    assert [judged(project, one).status for one in (vague, unchecked)] == ["changed", "active"]


def test_a_note_that_stores_no_lines_gets_them_from_its_stamp(sender, project):
    note = project.memorize("`deliver` has timeout=15").memory
    file = note_file(note.id)
    file.write_text(re.sub(r"(?m)^evidence:\n(?:[- ] .*\n)+", "", file.read_text()))
    stored = file.read_text()
    assert "evidence:" not in stored
    sender.replace("sender.py", "line.close()", "line.release()")
    memory = project.show(note.id)
    assert (memory.status, memory.checked_by) == ("active", "inferred")
    sender.replace("sender.py", "15", "60")
    assert project.show(note.id).status == "changed"
    assert file.read_text() == stored


@pytest.mark.parametrize("keeps_cache", [True, False])
def test_without_git(keeps_cache, tmp_path):
    folder = Folder(tmp_path / "plain")
    folder.write("sender.py", SENDER)
    with codemoor.open(folder.root) as project:
        note = project.memorize(TIMEOUT, evidence=["sender.py:7"]).memory
    if not keeps_cache:
        shutil.rmtree(home() / "cache")
    folder.replace("sender.py", "line.close()", "line.release()")
    folder.replace("sender.py", "message", "letter")
    with codemoor.open(folder.root) as project:
        assert judged(project, note).status == "active"
        folder.replace("sender.py", "15", "60")
        memory = judged(project, note)
        assert memory.status == "changed" and "timeout=60" in memory.evidence[0].diff
