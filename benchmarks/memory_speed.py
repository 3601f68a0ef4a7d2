"""Saves and recalls over MCP, beside the peer and in a large store: `python benchmarks/memory_speed.py`."""

import argparse
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from harness import memory_peer
from harness.generated_notes import generated_notes, write_note_files
from harness.measuring import CODEMOOR, Server, milliseconds, ours, resident, row, timed_command
from harness.memory_sets import engineering
from harness.packages import WORK

BESIDE_PEER = 1_000
TIMED_SAVES = 100
LIMIT = 5
QUERIES = [one.question for one in engineering().questions if one.evidence]
PROBE_NOTE = "The physician prescribed antibiotics."
PROBE_QUERY = "doctor gave medicine"

Call = Callable[[str], tuple[float, str]]


class Timings(NamedTuple):
    saves: list[float]
    recalls: list[float]
    mebibytes: float


def require_meaning(recall: Call) -> None:
    """The probe's query shares no word with its note, so only real vectors find it."""
    if PROBE_NOTE not in (reply := recall(PROBE_QUERY)[1]):
        sys.exit(f"A server does not search by meaning, so its times would mislead. It replied:\n{reply}")


def fill_and_time(server: Server, save: Call, recall: Call) -> Timings:
    texts = [PROBE_NOTE, *(note.content for note in islice(generated_notes(), BESIDE_PEER - 1))]
    saves = [save(text)[0] for text in texts][-TIMED_SAVES:]
    require_meaning(recall)
    return Timings(saves, [recall(query)[0] for query in QUERIES], resident(server.process.pid, "VmHWM"))


def beside_peer(scratch: Path) -> None:
    root, environment = scratch / "project", ours(scratch / "ours")
    root.mkdir()
    timed_command([*CODEMOOR, "index", "--path", root], environment)
    with Server([*CODEMOOR, "mcp", "--path", root], environment) as server:
        mine = fill_and_time(
            server,
            lambda text: server.call("memorize", content=text),
            lambda query: server.call("remember", query=[query], limit=LIMIT),
        )
    with memory_peer.serve(scratch / "peer") as other:
        theirs = fill_and_time(
            other,
            lambda text: other.call("memory_store", content=text),
            lambda query: other.call("memory_search", query=query, limit=LIMIT),
        )
    print(f"| {BESIDE_PEER:,} memories | Codemoor | mcp-memory-service {memory_peer.VERSION} | Ratio |\n{'|---' * 4}|")
    for label, first, second in (("A save", mine.saves, theirs.saves), ("A recall", mine.recalls, theirs.recalls)):
        row(label, milliseconds(first), milliseconds(second), f"{median(first) / median(second):.2f}")
    row("Peak memory of the server", f"{mine.mebibytes:.0f} MiB", f"{theirs.mebibytes:.0f} MiB", "")
    print()


def prepare_large_store(root: Path, home: Path, memories: int) -> None:
    """Embedding takes minutes, so the store is kept between runs."""
    root.mkdir(parents=True, exist_ok=True)
    timed_command([*CODEMOOR, "memorize", PROBE_NOTE, "--path", root], ours(home))
    workspace = next(home.glob("memories/*/workspace.yaml")).parent
    notes = list(islice(generated_notes(), memories - 1))
    if not (workspace / f"{notes[-1].id}.md").exists():
        write_note_files(notes, workspace)
    timed_command([*CODEMOOR, "index", "--path", root], ours(home))


def large_store(memories: int) -> None:
    root, home = (WORK / f"memories-{memories}" / name for name in ("project", "home"))
    prepare_large_store(root, home, memories)
    print(f"| {memories:,} memories | Codemoor |\n|---|---|")
    started = time.perf_counter()
    with Server([*CODEMOOR, "mcp", "--path", root], ours(home)) as server:

        def recall(query: str) -> tuple[float, str]:
            return server.call("remember", query=[query], limit=LIMIT)

        first = recall(QUERIES[0])[0]
        row("The first recall of a new server", f"{first:.2f} s ({time.perf_counter() - started:.2f} s with its start)")
        require_meaning(recall)
        row("A recall", milliseconds([recall(query)[0] for query in QUERIES[1:]]))
        stored, saves, recalls = set(home.glob("memories/*/*.md")), [], []
        try:
            for note, query in zip(islice(generated_notes(), memories, None), QUERIES, strict=False):
                saves.append(server.call("memorize", content=note.content)[0])
                recalls.append(recall(f"Remind me: {query}")[0])
        finally:
            for file in set(home.glob("memories/*/*.md")) - stored:
                file.unlink()
        row("A save", milliseconds(saves))
        row("A recall straight after a save", milliseconds(recalls))
        row("Peak memory of the server", f"{resident(server.process.pid, 'VmHWM'):.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=50_000, metavar="N", help="the size of the large store")
    parser.add_argument("--only", choices=("peer", "large"))
    arguments = parser.parse_args()
    if arguments.only != "large":
        with TemporaryDirectory() as scratch:
            beside_peer(Path(scratch))
    if arguments.only != "peer":
        large_store(arguments.memories)


if __name__ == "__main__":
    main()
