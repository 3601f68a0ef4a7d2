"""With this folder on PYTHONPATH, each hook logs its event before it reads it, and the state of the files."""

import json
import os
import sys
import tempfile
from pathlib import Path

if "hook" in sys.orig_argv:
    data = sys.stdin.buffer.raw.readall()
    event = json.loads(data)
    files = {file.name: file.read_text() for file in Path(event["cwd"]).glob("*.py")}
    record = {"event": event, "files": files}
    if sys.orig_argv[-1] == "gemini" and os.path.isfile(event["transcript_path"]):
        lines = Path(event["transcript_path"]).read_text().splitlines()
        record["transcript"] = [line for line in lines if "Thanks for the additional context" in line]
    with open(Path.home().with_name("events.jsonl"), "a") as log:
        log.write(json.dumps(record) + "\n")
    with tempfile.TemporaryFile() as again:
        again.write(data)
        again.seek(0)
        os.dup2(again.fileno(), 0)
