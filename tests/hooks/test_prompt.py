"""What the prompt hook shows for each kind of prompt, with a server and without."""

import json
import os
import subprocess
import sys

from hook_events import Conversation
from support import COMMAND, RawServer

from codemoor.core.channel import servers

SHOP = """\
def settle(order):
    return order.total


def refund_order(order):
    return -order.total
"""
NOTES = {
    "timeout": "The HTTP client's timeout applies to each read. There is no overall deadline, so a download can hang.",
    "webhook": "Webhook retries are idempotent, because each delivery has a key.",
    "version": "The version number is in both pyproject.toml and the Helm chart, and a release must bump both.",
    "export": "The CSV export leaves out archived invoices, so it is not a full backup.",
}
LOG = "".join(
    f"2024-05-01 12:00:{second:02} INFO worker {second} picked up job {second * 7}\n" for second in range(200)
)


def shown_for(repo, ids, prompt):
    block = Conversation(repo, name=str(hash(prompt))).prompt(prompt)
    return [name for name, note_id in ids.items() if note_id in block]


def test_with_a_server_each_kind_of_prompt_gets_its_note(repo, model, project):
    ids = {name: project.memorize(text).memory.id for name, text in NOTES.items()}
    older = project.memorize("Webhook retries are never idempotent.").memory.id
    project.memorize(NOTES["webhook"], supersedes=[older])
    wanted = {
        "fetching a big file got stuck for an hour although I set a time limit of ten seconds": ["timeout"],
        "bump to 2.4.1 and release": ["version"],
        "are webhok retrys idempotnet?": ["webhook"],
        f"Here is last night's log.\n{LOG}\nAnyway, why are archived invoices missing from the CSV?": ["export"],
        "make the logo a bit smaller on mobile": [],
        "Did you really run that, or are you guessing?": [],
        LOG: [],
    }
    with RawServer(repo) as server:
        while not servers():
            server.ask("ping")
        server.call("remember", query="deadline")
        assert {prompt: shown_for(repo, ids | {"older": older}, prompt) for prompt in wanted} == wanted


def test_a_frame_of_a_traceback_leads_to_the_note_on_its_function(repo, project):
    repo.write("shop/billing.py", SHOP)
    repo.commit()
    cited = [{"path": "shop/billing.py", "lines": "2"}]
    ids = {
        "settle": project.memorize("Totals already include tax.", evidence=cited).memory.id,
        "refund": project.memorize("Amounts go negative here.", anchors=["refund_order"]).memory.id,
    }
    python = 'Traceback (most recent call last):\n  File "{}", line 2, in settle\nAttributeError: no such thing'
    for path in ("/srv/app/shop/billing.py", r"C:\app\shop\billing.py", "shop/billing.py"):
        assert shown_for(repo, ids, python.format(path)) == ["settle"]
    assert shown_for(repo, ids, "let's settle this tomorrow") == []
    assert shown_for(repo, ids, "speed up refund_order") == ["refund"]


def test_words_that_every_note_of_a_tiny_store_has_still_count(repo, project):
    texts = "Webhook retries are idempotent.", "Webhook retries stop after an hour."
    ids = {text: project.memorize(text).memory.id for text in texts}
    assert shown_for(repo, ids, "Debug webhook retries") == list(texts)


def test_without_a_server_no_model_is_loaded_and_small_talk_imports_no_numpy(repo, project):
    def heavy_imports(prompt):
        event = {"session_id": "one", "cwd": str(repo.root), "hook_event_name": "UserPromptSubmit", "prompt": prompt}
        done = subprocess.run(
            [sys.executable, *COMMAND[1:], "hook", "claude"],
            input=json.dumps(event),
            env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
            capture_output=True,
            text=True,
        )
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        return imported & {"codemoor.hooks.prompt", "numpy", "onnxruntime", "tokenizers"}

    project.memorize("Webhook retries are idempotent.")
    assert heavy_imports("Yes, please continue") == {"codemoor.hooks.prompt"}
    assert heavy_imports("Count webhook retries") == {"codemoor.hooks.prompt", "numpy"}
