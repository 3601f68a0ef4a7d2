import shutil
import subprocess

import pytest
from support import COMMAND, home, ids, note_file, stored_bytes

import codemoor
from codemoor.core import limits
from codemoor.core.errors import InputError, StorageError
from codemoor.ingest.records import Finding

LEDGER = "def settle_batch(rows):\n    return sum(row.amount for row in rows)\n"
RULES = "# Ledger\n\n- `settle_batch` must run before midnight.\n- Keep pull requests small.\n"
SETTLE, SMALL = "`settle_batch` must run before midnight.", "Keep pull requests small."


@pytest.fixture
def waiting(repo, project):
    repo.write("src/ledger.py", LEDGER)
    repo.write("CLAUDE.md", RULES)
    repo.commit()
    return project.ingest("CLAUDE.md").proposals


def contents(memories):
    return [memory.content for memory in memories]


def stored_files():
    return sorted(file.name for file in home().glob("state/proposals/*/*"))


def test_nothing_is_recalled_before_it_is_accepted(project, waiting):
    assert project.proposals().proposals == waiting
    assert project.remember("settle_batch midnight").memories == []
    assert project.search("settle_batch").notes == []
    assert project.verify().checked == 0
    before = next(home().glob(f"state/proposals/*/{waiting[0].id}.md")).read_text()

    result = project.proposals("accept", waiting[0].id.upper())

    assert (ids(result.accepted), result.proposals) == ([waiting[0].id], waiting[1:])
    assert project.remember("settle_batch midnight").memories == result.accepted
    assert ids(project.search("settle_batch").notes) == [waiting[0].id]
    texts = (note_file(waiting[0].id).read_text(), before)
    kept, proposed = (
        [line for line in text.split("\n") if not line.startswith(("tags:", "derived:", "lineage:"))] for text in texts
    )
    assert kept == proposed
    assert stored_files() == sorted([f"{waiting[0].id}.accepted", f"{waiting[1].id}.md"])


def test_an_accepted_one_goes_stale_and_revives(repo, project, waiting):
    project.proposals("accept", all_=True)
    statuses = []
    for code in ("", LEDGER):
        repo.write("src/ledger.py", code)
        statuses.append([project.show(one.id).status for one in waiting])
    assert statuses == [["stale", "active"], ["active", "active"]]


def test_code_that_changed_while_it_waited_shows(repo, project, waiting):
    repo.replace("src/ledger.py", "sum(", "max(")
    assert [one.status for one in project.proposals("accept", all_=True).accepted] == ["changed", "active"]


@pytest.mark.parametrize("fate", ["wait", "edit", "accept", "reject", "forget"])
def test_ingesting_again_adds_only_new_text(repo, project, waiting, fate):
    if fate == "edit":
        project.proposals("edit", waiting[0].id, content="Something else entirely.")
    elif fate != "wait":
        project.proposals("reject" if fate == "reject" else "accept", all_=True)
    if fate == "forget":
        project.forget(waiting[0].id, confirm=True)
        assert b"before midnight" not in b"".join(file.read_bytes() for file in home().glob("state/proposals/*/*"))
    repo.write(
        "CLAUDE.md", f"# Notes\n\n* {SMALL}\n\n## Moved\n\n* `settle_batch` must run\n  before midnight.\n* Be brief.\n"
    )
    result = project.ingest([str(repo.root / "src/../CLAUDE.md"), "."])
    assert (contents(result.proposals), result.known) == (["Be brief."], 2)


def test_what_was_decided_rule_by_rule_does_not_return_in_a_section(repo, project, waiting):
    project.proposals("accept", waiting[0].id)
    project.proposals("reject", waiting[1].id)
    more = [f"Rule number {number} holds." for number in range(9)]
    repo.write("CLAUDE.md", RULES + "".join(f"- {rule}\n" for rule in more))
    (section,) = project.ingest(".").proposals
    assert section.content.split("\n\n") == more
    project.proposals("reject", section.id)
    repo.replace("CLAUDE.md", "number 4 holds", "number 4 is new")
    assert contents(project.ingest(".").proposals) == ["Rule number 4 is new."]
    next(home().glob(f"state/proposals/*/{section.id}.rejected")).unlink()
    assert project.ingest(".").proposals[0].content.split("\n\n") == more[:4] + more[5:]


def test_ids_are_the_same_in_every_release(repo, project):
    folder = home() / "memories/repo-fixed"
    folder.mkdir(parents=True)
    (folder / "workspace.yaml").write_text(f"id: fixed\npins: [{repo.root}]\n")
    repo.write("CLAUDE.md", SMALL)
    project.ingest(".")
    assert [file.relative_to(home()).as_posix() for file in home().glob("state/proposals/*/*")] == [
        "state/proposals/fixed/r1dcrftarbqe.md"
    ]


def test_a_note_that_says_the_same_is_not_saved_again(project, waiting):
    known = project.memorize("keep pull requests small").memory
    result = project.proposals("accept", waiting[1].id)
    assert result.accepted == project.remember().memories == [known]
    assert result.warnings == [f"{waiting[1].id} says the same as {known.id}, so it was not saved again."]


def test_the_same_words_under_two_headings_are_two_notes(repo, project):
    repo.write("AGENTS.md", "## Go\n- Indent with tabs.\n## Makefiles\n- Indent with tabs.\n")
    project.ingest(".")
    titles = [one.title for one in project.proposals("accept", all_=True).accepted]
    assert titles == ["Go: Indent with tabs.", "Makefiles: Indent with tabs."]


def test_a_crash_while_accepting_loses_and_doubles_nothing(project, waiting, monkeypatch):
    def full_disk(*_):
        raise StorageError("No space.")

    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr("codemoor.ingest.store.write_durably", full_disk)
        project.proposals("accept", all_=True)
    assert project.proposals().proposals == []
    assert sorted(ids(project.remember().memories)) == sorted(ids(waiting))
    assert stored_files() == sorted(f"{one.id}.accepted" for one in waiting)


def test_two_processes_at_once(repo, project):
    repo.write("CLAUDE.md", "".join(f"## Part {number}\nRule number {number} holds.\n" for number in range(40)))
    for arguments, each in ((["ingest", "."], "{} new"), (["proposals", "accept", "--all"], "Accepted {}")):
        runs = [subprocess.Popen([*COMMAND, *arguments], cwd=repo.root, stdout=subprocess.PIPE) for _ in range(2)]
        replies = sorted(run.communicate()[0].decode() for run in runs)
        assert [reply.startswith(each.format(count)) for reply, count in zip(replies, (0, 40), strict=True)] == [
            True
        ] * 2
    assert len(project.remember(limit=50).memories) == 40


def test_they_survive_an_export_and_the_loss_of_the_cache(repo, project, waiting, tmp_path, monkeypatch):
    project.export(older := tmp_path / "older.jsonl")
    project.proposals("reject", waiting[1].id)
    project.export(newer := tmp_path / "newer.jsonl")
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / "second"))
    with codemoor.open(repo.root) as second:
        second.restore(newer)
        edited = second.proposals("edit", waiting[0].id, title="Cut-off").proposals
        second.restore(older)
        assert second.proposals().proposals == edited
    shutil.rmtree(home() / "cache")
    with codemoor.open(repo.root) as second:
        assert (second.proposals().proposals, second.ingest(".").proposals) == (edited, [])
        second.proposals("accept", all_=True)
    assert stored_files() == sorted([f"{waiting[0].id}.accepted", f"{waiting[1].id}.rejected"])


def test_a_damaged_file_is_named_and_kept(project, waiting):
    (file := next(home().glob(f"state/proposals/*/{waiting[0].id}.md"))).write_text("half a")
    result = project.proposals("accept", all_=True)
    assert (contents(result.accepted), project.ingest(".").proposals) == ([SMALL], [])
    assert str(file) in result.warnings[0] and file.read_text() == "half a"


def test_secrets_are_masked_before_any_write(repo, project, tmp_path):
    token = "ghp_" + "a1B2" * 9
    (notes := tmp_path / "notes.md").write_text(f"# Key {token}\n\n- Publish with the key {token} from the vault.\n")
    (proposal,) = project.ingest(str(notes)).proposals
    project.proposals("edit", proposal.id, content=f"Now it is {token}.")
    assert proposal.content == "Publish with the key [secret] from the vault."
    assert b"ghp_" not in stored_bytes()


def test_a_thread_is_bound_to_what_it_names_and_then_to_its_files(repo, project, monkeypatch):
    files = [f"src/part{number:02}.py" for number in range(15)]
    for path in files:
        repo.write(path, LEDGER if path == files[-1] else "x = 1\n")
    repo.write("old/ledger.py", LEDGER)
    address = "https://github.com/acme/pay/pull/12#issuecomment-3"
    finding = Finding(SETTLE, "decision", address, "acme/pay#12", author="ada", files=("not/here.py", "../up", *files))
    monkeypatch.setattr("codemoor.ingest.github_threads.thread_findings", lambda *_: [finding])
    (proposal,) = project.ingest("#12").proposals
    assert [one.ref for one in proposal.anchors] == [
        f"{files[-1]}::settle_batch",
        *files[: limits.AUTOMATIC_ANCHORS - 1],
    ]
    project.proposals("accept", proposal.id)
    assert f"\n  from #12 {address}\n" in (shown := repo.text("show", proposal.id)) and "· ada ·" in shown


@pytest.mark.parametrize(
    ("action", "arguments", "message"),
    [
        ("accept", {}, "either ids or --all"),
        ("reject", {"ids": "abc", "all_": True}, "either ids or --all"),
        ("accept", {"all_": True, "title": "x"}, "does not take title"),
        ("edit", {"title": "x"}, "one proposal"),
        ("approve", {}, "Use one of"),
    ],
)
def test_bad_requests_change_nothing(project, waiting, action, arguments, message):
    with pytest.raises(InputError, match=message):
        project.proposals(action, **arguments)
    with pytest.raises(InputError, match="No waiting proposal has the id 'nothing'"):
        project.proposals("accept", [waiting[0].id, "nothing"])
    assert project.proposals().proposals == waiting


def test_commas_part_the_tags_and_anchors_of_an_edit(repo, waiting):
    flags = ("--tags", "money,style", "--anchors", "src/ledger.py,CLAUDE.md")
    (edited,) = repo.json("proposals", "edit", waiting[0].id, *flags)["proposals"]
    assert edited["tags"] == ["money", "style"]
    assert [anchor["path"] for anchor in edited["anchors"]] == ["src/ledger.py", "CLAUDE.md"]


def test_a_dash_reads_the_new_text_and_commas_part_ids(repo, waiting):
    repo.text("proposals", "edit", waiting[1].id, "--content", "-", input="Keep commits small.\n")
    accepted = repo.json("proposals", "accept", ",".join(ids(waiting)))["accepted"]
    assert [memory["content"] for memory in accepted] == [SETTLE, "Keep commits small."]


def test_an_empty_edit_names_what_a_proposal_can_change(project, waiting):
    with pytest.raises(InputError, match=r"one of: content, title, memory_type, tags, anchors\.$"):
        project.proposals("edit", waiting[0].id)


def test_bullets_pasted_with_no_break_spaces_are_bullets(repo, project):
    repo.write("CLAUDE.md", RULES.replace("- ", "-\xa0").replace("# ", "#\xa0"))
    assert [one.title for one in project.ingest("CLAUDE.md").proposals] == [f"Ledger: {SETTLE}", f"Ledger: {SMALL}"]


def test_the_commands(repo, waiting):
    first, second = ids(waiting)
    repo.text("proposals", "edit", second, "--content", "Keep commits small.", "--anchors", "src/ledger.py")
    listed = repo.text("proposals", "--offset", "1").split("\n")
    assert listed[3:] == ["> Ledger", "> Keep commits small.", "  from CLAUDE.md:4", "  bound to src/ledger.py", ""]
    assert repo.text("proposals", "reject", first) == "Rejected 1; 1 proposal left.\n"
    assert [one["title"] for one in repo.json("proposals", "accept", "--all")["accepted"]] == [
        "Ledger: Keep commits small."
    ]
    repo.write("AGENTS.md", "Start at `src/gone.py`.")
    assert "\nAGENTS.md:1 > Start at `src/gone.py`.\n" in repo.text("ingest", ".")


def test_an_accepted_proposal_is_checked_for_conflicts_on_its_own_code(repo, project):
    repo.write("net.py", "def send_mail():\n    pass\n\n\ndef send_text():\n    pass\n")
    rule = "Delivery through {} is retried {} times before the queue gives up on it."
    old = project.memorize(rule.format("send_mail", 3)).memory.id
    repo.write("AGENTS.md", f"- {rule.format('send_mail', 5)}\n- {rule.format('send_text', 7)}\n")
    repo.commit()
    project.ingest("AGENTS.md")
    result = project.proposals("accept", all_=True)
    mail, text = result.accepted
    assert (mail.links, text.links) == ([codemoor.MemoryLink(old, "conflicts")], [])
    assert result.warnings == [f"{mail.id} may conflict with {old}. Read both."]
    project.memorize("Mail is never given up on.", supersedes=old)
    assert "may conflict" not in repo.text("show", mail.id)


def test_a_proposal_on_missing_code_is_marked_and_follows_its_new_text(repo, project):
    repo.write("src/old_mail.py", "def send_mail():\n    pass\n")
    repo.write("src/queue.py", "def drain_queue():\n    pass\n")
    repo.write("src/net.py", "def post_mail():\n    pass\n")
    repo.write("AGENTS.md", "- Mail goes through `send_mail()`, which `src/queue.py` feeds.\n")
    repo.commit()
    (proposal,) = project.ingest("AGENTS.md").proposals
    assert project.proposals().missing_code == {}
    repo.git("rm", "-q", "src/old_mail.py")
    repo.commit()
    assert "names code that no longer exists: send_mail()" in repo.text("proposals")
    for content, refs in {
        "Mail goes through `post_mail()`.": ["src/net.py::post_mail"],
        "Mail waits in `src/queue.py`.": ["src/queue.py"],
        "Mail is slow.": [],
    }.items():
        edited = project.proposals("edit", proposal.id, content=content)
        assert ([anchor.ref for anchor in edited.proposals[0].anchors], edited.missing_code) == (refs, {})
