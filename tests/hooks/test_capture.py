"""Captured conversations: off by default, masked, apart from the notes, and kept for a while."""

import json

import pytest
from support import configure, home, stored_bytes

TOKEN = "ghp_" + "k4Zp" * 9


def converse(repo):
    for event in (
        {"hook_event_name": "UserPromptSubmit", "prompt": f"Why does the xylophone export fail? Use {TOKEN}"},
        {
            "hook_event_name": "Stop",
            "last_assistant_message": "The xylophone export lacks an index.",
            "stop_hook_active": False,
        },
    ):
        repo.text("hook", "claude", input=json.dumps({"session_id": "one", "cwd": str(repo.root), **event}))


def origins(repo, *options):
    return sorted(memory["origin"] for memory in repo.json("remember", "xylophone", *options)["memories"])


@pytest.fixture
def captured(repo):
    configure("capture = true")
    converse(repo)
    return repo


def test_nothing_is_captured_by_default(repo):
    converse(repo)
    assert b"xylophone" not in stored_bytes()
    assert "Capture is off" in repo.text("remember", "xylophone", "--sources", "messages")


def test_messages_are_masked_and_found_only_when_asked_for(captured):
    captured.text("memorize", "The xylophone export runs nightly")
    assert origins(captured) == ["memorize"]
    assert origins(captured, "--sources", "messages") == ["capture:agent", "capture:user"]
    assert origins(captured, "--sources", "all") == ["capture:agent", "capture:user", "memorize"]
    assert "[MESSAGE from the user]" in captured.text("remember", "xylophone", "--sources", "all")
    assert TOKEN.encode() not in stored_bytes()


def test_old_messages_expire(captured):
    file = min(home().glob("state/captures/*/*.md"))
    file.rename(file.with_name("2020" + file.name[4:]))
    assert len(origins(captured, "--sources", "messages")) == 1
    assert len(list(home().glob("state/captures/*/*.md"))) == 1


def test_purge_and_forget_take_the_text_from_the_caches_too(captured):
    first = captured.json("remember", "xylophone", "--sources", "messages")["memories"][0]["id"]
    assert captured.json("forget", first, "--confirm")["deleted"] == [first]
    assert captured.json("purge", "--older-than", "1")["kept"] == captured.json("purge")["deleted"] == 1
    assert not any(b"xylophone" in file.read_bytes() for file in home().rglob("*") if file.is_file())
