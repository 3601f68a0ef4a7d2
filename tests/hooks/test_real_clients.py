"""Replays the events that `benchmarks/real_clients.py --record` saw each client send."""

import json
import re
from pathlib import Path

import pytest
from hook_events import Conversation
from support import FIXTURES, Folder

from codemoor import Project
from codemoor.hooks.marks import apply_changes
from codemoor.hooks.respond import answer_event

_PHRASES = {
    "opening": "Codemoor: shop",
    "ledger": "a comma for a decimal point",
    "parcel": "the carrier refuses",
    "cents": "the bank rounds down",
    "reminder": "`verify` call",
    "npm": "Never use npm",
    "release": "Ask the release manager",
}


def replay(client, scratch):
    """Each event with the reply to it."""
    text = (FIXTURES / "clients" / f"{client}.jsonl").read_text().replace("{scratch}", scratch.as_posix())
    scene, *records = map(json.loads, text.splitlines())
    shop = Folder(scratch / "shop").init()
    for path, content in scene["files"].items():
        shop.write(path, content)
    with Project(shop.commit().root) as project:
        for note in scene["notes"]:
            project.memorize(**note)
    for number, record in enumerate(records):
        event = record["event"]
        for path, content in record.get("files", {}).items():
            shop.write(path, content)
        if "transcript" in record:
            Folder(Path(event["transcript_path"]).parent).write(
                event["transcript_path"], "\n".join(record["transcript"])
            )
        reply = answer_event({"client": client, "event": event, "id": str(number), "project_folder": ""}, {})
        assert apply_changes(**reply["changes"])
        yield event, reply["output"]


def summary(event, output):
    """Where the agent was, and what it was told."""
    call = json.dumps(event.get("tool_input", {}))
    places = ("step_27.py", "shipping.py", "billing.py", "&& npm install", "deploy.sh")
    place = next((one for one in places if one in call), event.get("source", "prompt" if "prompt" in event else call))
    told = [name for name, phrase in _PHRASES.items() if phrase in output] + ["stopped"] * ('"deny"' in output)
    return [(place, name) for name in told]


@pytest.mark.parametrize("client", ["gemini", "codex", "opencode"])
def test_each_note_comes_at_its_moment_in_a_recorded_session(client, tmp_path):
    replies = list(replay(client, tmp_path))
    told = [one for event, output in replies for one in summary(event, output)]
    assert [one for one in told if one[1] not in ("opening", "npm", "release")] == [
        ("prompt", "ledger"),
        ("shipping.py", "parcel"),
        ("billing.py", "cents"),
        ("billing.py", "reminder"),
        ("deploy.sh", "stopped"),
        ("shipping.py", "parcel"),
    ]
    openings = [place for place, name in told if name == "opening"]
    assert (len(openings), openings[-1]) == (3, "step_27.py" if client == "gemini" else "compact")
    assert [place for place, name in told if name == "npm" and place not in openings] == ["&& npm install"]
    assert not any(output for event, output in replies if event["hook_event_name"] in ("Stop", "AfterAgent"))
    assert any("<" in output for _, output in replies) == (client != "gemini")


def test_gemini_is_not_taken_to_have_compacted_until_it_has(repo):
    with Project(repo.root) as project:
        project.memorize("Never use npm.", source="user_confirmed")
    quoting = {"text": '"text":"Got it. Thanks for the additional context!"'}
    transcript = repo.write("chat.jsonl", json.dumps(quoting, separators=(",", ":")))
    agent = Conversation(repo, "gemini")
    assert agent.send("PreCompress", trigger="auto") == ""
    assert agent.send("BeforeAgent", prompt="Go on.", transcript_path=str(transcript)) == ""
    assert agent.send("PreCompress", trigger="manual") == ""
    assert "Never use npm." in agent.prompt("Go on.")


@pytest.mark.parametrize("client", ["claude", "codex", "opencode", "gemini", "cursor"])
def test_a_call_is_stopped_in_the_clients_own_words(client, repo):
    with Project(repo.root) as project:
        project.memorize("Ask before a release.", source="user_confirmed", triggers=[{"command": "make release"}])
    name = {"gemini": "BeforeTool", "cursor": "preToolUse"}.get(client, "PreToolUse")
    call = {"tool_name": "Shell", "tool_input": {"command": "make release"}}
    event = {"session_id": "one", "cwd": str(repo.root), "hook_event_name": name, **call}
    output = repo.text("hook", client, input=json.dumps(event))
    reason = json.loads(re.search(r'"Codemoor stopped.*?Ask before a release[^"]*"', output)[0])
    denial = {"hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": reason}
    shapes = {
        "gemini": {"decision": "deny", "reason": reason},
        "cursor": {"permission": "deny", "user_message": reason, "agent_message": reason},
    }
    assert json.loads(output) == shapes.get(client, {"hookSpecificOutput": denial})


def test_the_opening_that_gemini_puts_into_a_prompt_is_not_taken_for_the_users_words(payments):
    with Project(payments.root) as project:
        project.memorize("`legacy_settle` must stay for the old terminals.")
    agent = Conversation(payments, "gemini")
    assert (
        agent.prompt("<hook_context>Why must `legacy_settle` stay for the old terminals?</hook_context>\n\nHello") == ""
    )
    assert "old terminals" in agent.prompt("Why must `legacy_settle` stay for the old terminals?")
