"""The server's start, and the length of its replies about notes: `python benchmarks/server.py`.

An application's notes are saved at its base version, asked for by their first words, and checked at a later version.
No model is used. `--replies FILE` keeps the replies, for reading.
"""

import argparse
import json
import os
import re
from collections import defaultdict
from pathlib import Path
from statistics import median

from harness.measuring import CODEMOOR, Server, processor_seconds, row
from harness.sandbox import Sandbox, sandbox
from note_truth import commit, releases

NOTES = Path(__file__).parent / "data" / "notes" / "linkding.json"
STARTS = 9
_QUERY_WORDS = 6


def starts(box: Sandbox) -> None:
    for place, folder in (("in a project", box.repo), ("outside any", box.user)):
        seconds = []
        for _ in range(STARTS):
            with Server([*CODEMOOR, "mcp"], dict(os.environ), folder) as server:
                listed = server.ask("tools/list")
                seconds.append(processor_seconds(server.process.pid))
        row(f"Processor time until the tools are listed, {place}", f"{median(seconds):.2f} s")
    row("The list of tools", f"{len(json.dumps(listed)):,} characters")


def replies(box: Sandbox, notes: dict, later: Path) -> dict[str, list[str]]:
    found = defaultdict(list)
    queries = [" ".join(note["content"].split()[:_QUERY_WORDS]) for note in notes["notes"]]
    with Server([*CODEMOOR, "mcp"], dict(os.environ), box.repo) as server:

        def call(label: str, tool: str, **arguments: object) -> None:
            found[label].append(server.call(tool, **arguments)[1])

        for note in notes["notes"]:
            call("`memorize`", "memorize", content=note["content"], evidence=note["evidence"])
        ids = [re.match(r"Saved (\w+)", reply)[1] for reply in found["`memorize`"]]
        for query in queries:
            call("`remember`", "remember", query=query)
        commit(later, box)
        call("`verify`, of the project", "verify")
        for query, memory_id in zip(queries, ids, strict=True):
            call("`remember`, at the later version", "remember", query=query)
            call("`verify`, of one note", "verify", memory_ids=memory_id)
        for memory_id in ids:
            call("`verify`, confirming", "verify", memory_ids=memory_id, confirm=True)
            call("`forget`", "forget", memory_id=memory_id, confirm=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=Path)
    options = parser.parse_args()
    notes = json.loads(NOTES.read_text(encoding="utf-8"))
    base, later, *_ = releases(notes)
    with sandbox() as box:
        commit(base, box)
        print("| | Median |\n|---|---|")
        starts(box)
        found = replies(box, notes, later)
    for label, texts in found.items():
        row(f"A reply of {label}", f"{median(map(len, texts)):,.0f} characters")
    if options.replies:
        options.replies.write_text(json.dumps(found, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
