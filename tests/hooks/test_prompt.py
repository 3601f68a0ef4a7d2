"""The prompt hook's bar, and what reaching the ranker costs it."""

import json
import os
import subprocess
import sys

from hook_events import Conversation
from support import COMMAND


def test_words_that_every_note_of_a_tiny_store_has_still_count(repo, project):
    texts = "Webhook retries are idempotent.", "Webhook retries stop after an hour."
    ids = [project.memorize(text).memory.id for text in texts]
    shown = Conversation(repo).prompt("Debug webhook retries")
    assert [note_id in shown for note_id in ids] == [True, True]


def test_only_a_prompt_that_a_note_could_answer_imports_numpy(repo, project):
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
    assert heavy_imports("Count webhook retries on the billing dashboard") == {"codemoor.hooks.prompt"}
    assert heavy_imports("Count webhook retries") == {"codemoor.hooks.prompt", "numpy"}
