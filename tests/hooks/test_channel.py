"""Hooks and commands that ask a running server, and what they do when it cannot answer."""

import json
import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from hook_events import BILLING, Conversation
from support import COMMAND, Folder, RawServer, configure, home

import codemoor
from codemoor.core.channel import servers
from codemoor.core.outcomes import recent_outcomes

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="They use Unix's signals and modes.")

LISTING_IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}


@pytest.fixture
def charge(repo):
    configure('embedding_model = "none"\n')
    repo.write("shop/billing.py", BILLING)
    repo.commit()
    with codemoor.open(repo.root) as project:
        return project.memorize("Amounts are whole cents, never floats.", anchors=["charge"]).memory.id


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def serving(folder, environment=None):
    earlier = set(servers())
    with RawServer(folder, environment) as server:
        wait_until(lambda: set(servers()) - earlier)
        server.call("remember", query="cents")
        yield server
        server.process.stdin.close()
        server.process.wait(60)


def traced(folder, *arguments, environment=None, **options):
    """The finished process, and the modules that it imported."""
    done = folder.run(*arguments, env=os.environ | LISTING_IMPORTS | (environment or {}), **options)
    lines = done.stderr.splitlines(keepends=True)
    done.stderr = "".join(line for line in lines if not line.startswith("import time:"))
    return done, {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time:")}


def hook(folder, session, name="PreToolUse", environment=None, **fields):
    """What the hook printed, and whether a server worked that out. By default, the event is a read of the notes."""
    fields = fields or {"tool_name": "Read", "tool_input": {"file_path": "shop/billing.py"}}
    event = {"session_id": session, "cwd": str(folder.root), "hook_event_name": name, **fields}
    done, imported = traced(folder, "hook", "claude", input=json.dumps(event), environment=environment)
    assert (done.returncode, done.stderr) == (0, "")
    is_served = "codemoor.hooks.respond" not in imported
    assert not is_served or imported.isdisjoint({"pathlib", "typing", "sqlite3", "platformdirs", "click"})
    return done.stdout, is_served


def test_a_server_gives_a_hooks_own_answer_once_and_leaves_nothing_behind(repo, charge):
    alone, is_served = hook(repo, "alone")
    assert (charge in alone, is_served) == (True, False)
    with serving(repo):
        assert [hook(repo, "one"), hook(repo, "one"), hook(repo, "alone")] == [(alone, True), ("", True), ("", True)]
        with ThreadPoolExecutor(4) as pool:
            assert sorted(pool.map(lambda _: hook(repo, "racing")[0], range(4))) == ["", "", "", alone]
        ((file, server),) = servers().items()
        for private in (Path(file).parent, Path(server["address"]).parent):
            assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert (os.path.exists(file), os.path.exists(server["address"])) == (False, False)
    assert hook(repo, "one") == ("", False)
    assert +recent_outcomes() == {"answered": 9}


def test_a_session_reads_the_same_with_a_server(repo, charge, monkeypatch):
    def session(name):
        talk = Conversation(repo, name=name)
        said = [talk.start(), talk.edit("shop/billing.py", "amount * RATE", "amount / RATE"), talk.stop()]
        repo.git("checkout", "--", ".")
        return [*said, talk.start("compact")]

    alone = session("alone")
    assert [charge in text for text in alone] == [True] * 4
    with serving(repo):
        assert session("served") == alone


def test_a_server_follows_a_rename_so_that_it_raises_no_alarm_and_keeps_its_note(repo, charge):
    with serving(repo):
        talk = Conversation(repo)
        assert charge in talk.edit("shop/billing.py", "def charge", "def bill")
        assert talk.stop() == ""
        assert charge in Conversation(repo, name="two").edit("shop/billing.py", "amount * RATE", "amount / RATE")


def test_a_prompt_is_answered_while_the_model_loads(repo, model):
    note = repo.json("memorize", "Amounts are whole cents, never floats.")["memory"]["id"]
    with RawServer(repo):
        wait_until(servers)
        assert note in hook(repo, "one", "UserPromptSubmit", prompt="Why are amounts whole cents, never floats?")[0]


def test_a_stopped_server_is_passed_over_and_a_dead_one_cleared_away(repo, charge):
    with RawServer(repo) as stopped:
        wait_until(servers)
        ((file, server),) = servers().items()
        stopped.process.send_signal(signal.SIGSTOP)
        text, is_served = hook(repo, "one")
        assert (charge in text, is_served, recent_outcomes()["fell back"]) == (True, False, 1)
        assert charge in repo.text("remember", "cents")
        with serving(repo):
            assert [hook(repo, "two"), hook(repo, "one")] == [(text, True), ("", True)]
    assert (hook(repo, "three"), recent_outcomes()["fell back"]) == ((text, False), 1)
    with serving(repo):
        assert (os.path.exists(file), os.path.exists(server["address"])) == (False, False)


def test_an_answer_that_comes_too_late_marks_nothing_and_captures_nothing_twice(repo, charge):
    configure('embedding_model = "none"\ncapture = true\n')
    with serving(repo) as server, closing(sqlite3.connect(home() / "cache" / "memories.sqlite")) as other:
        repo.text("memorize", "Refunds go back to the same card.", "--anchors", "refund")
        other.execute("BEGIN IMMEDIATE")  # A server waits to write to the cache, and a hook does without.
        late, is_served = hook(repo, "one", "UserPromptSubmit", prompt="Why are amounts in whole cents, never floats?")
        assert (charge in late, is_served) == (True, False)
        other.rollback()
        assert len(server.call("remember", query="amounts cents", sources="messages")["memories"]) == 1


def test_only_a_server_of_the_same_installation_store_and_project_answers(repo, charge, tmp_path):
    copy = tmp_path / "installed" / "codemoor"
    shutil.copytree(Path(codemoor.__file__).parent, copy)
    from_copy = {"PYTHONPATH": str(copy.parent)}
    with serving(repo, from_copy):
        text, is_served = hook(repo, "one", environment=from_copy)
        assert (charge in text, is_served) == (True, True)
        assert hook(repo, "two") == (text, False)
        assert hook(repo, "three", environment=from_copy | {"CODEMOOR_HOME": str(tmp_path / "other")}) == ("", False)
        assert hook(Folder(tmp_path / "repo-two").init(), "four", environment=from_copy) == ("", False)
        (copy / "hooks" / "new.py").write_text("")
        wait_until(lambda: hook(repo, os.urandom(4).hex(), environment=from_copy) == (text, False))


def test_a_server_answers_for_a_worktree_and_again_after_the_cache_was_deleted(repo, charge, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "branch"))
    with serving(repo) as server:
        shutil.rmtree(home() / "cache")
        server.call("remember", query="cents")
        prompt = "Why are amounts in whole cents, never floats?"
        opened = {"CLAUDE_PROJECT_DIR": str(repo.root)}
        text, is_served = hook(Folder(tmp_path / "branch"), "one", "UserPromptSubmit", opened, prompt=prompt)
        assert (charge in text, is_served) == (True, True)


def test_a_store_with_a_long_path_and_a_folder_that_others_can_open(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / ("long" * 30)))
    with serving(repo):
        assert hook(repo, "one") == ("", True)
        Path(*servers()).parent.chmod(0o777)
        assert hook(repo, "one") == ("", False)


def test_commands_that_read_give_the_same_with_a_server(repo, charge, monkeypatch):
    def outcome(folder, *arguments):
        done, imported = traced(folder, *arguments)
        return (done.returncode, done.stdout, done.stderr), "click" not in imported

    configure('embedding_model = "none"\nmisspelt = 1\n')
    repo.replace("shop/billing.py", "def charge", "def bill(): ...\n\n\ndef other")
    repo.text("verify")
    inside = Folder(repo.root / "shop")
    served = [
        (inside, "signatures", "billing.py"),
        (Folder(repo.root.parent), "search", "refund amount", "--path", "repo/shop", "--json"),
        (repo, "remember", "cents"),
        (repo, "verify", "--check"),
    ]
    left_to_itself = [(repo, "signatures", "nothing.py"), (repo, "search", "--help"), (repo, "search", "--nonsense")]
    alone = [outcome(*command)[0] for command in (*served, *left_to_itself)]
    with serving(repo) as server:
        expected = [(one, position < len(served)) for position, one in enumerate(alone)]
        assert [outcome(*command) for command in (*served, *left_to_itself)] == expected
        assert server.ask("tools/call", name="view_signatures", arguments={"files": ["billing.py"]})["isError"]
        with monkeypatch.context() as changed:
            changed.setenv("CODEMOOR_INDEX_SECONDS", "600")
            assert outcome(*served[0]) == (alone[0], False)
        configure(f'embedding_model = "none"\nmemories_dir = "{home() / "elsewhere"}"\n')
        assert charge not in repo.text("remember", "cents")


def test_a_hook_that_gives_up_or_fails_is_counted(repo):
    impatient = os.environ | {"CODEMOOR_HOOK_SECONDS": "0.1"}
    with subprocess.Popen([*COMMAND, "hook", "claude"], stdin=subprocess.PIPE, env=impatient) as waiting:
        assert waiting.wait(60) == 0
    configure("hooks_off = 3\n")
    assert hook(repo, "one") == ("", False)
    assert +recent_outcomes() == {"gave up": 1, "failed": 1}
