"""A real PDF, from an empty cache to the first answer, and later queries: `python benchmarks/knowledge.py`."""

import itertools
import json
import os
import shutil
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pypdfium2
from harness.measuring import CODEMOOR, Server, milliseconds, timed_command
from harness.packages import fetch

RUNS = 3
_ACTIONS = ("how to configure", "troubleshoot", "list", "back up", "remove", "secure", "tools for")
_THINGS = ("network interfaces", "installed packages", "user passwords", "disk partitions", "system logs", "locales")
QUERIES = [f"{action} {thing}" for action, thing in itertools.product(_ACTIONS, _THINGS)]


def main() -> None:
    original = next(fetch("debian", "debian-reference-en").glob("usr/share/debian-reference/*.pdf"))
    with TemporaryDirectory() as folder:
        (root := Path(folder, "project")).mkdir()
        pdf = shutil.copy(original, root)

        def home(name: object) -> dict[str, str]:
            return os.environ | {"CODEMOOR_HOME": f"{folder}/{name}"}

        def ask(server: Server, query: str) -> float:
            seconds, reply = server.call("knowledge", command="search", query=query, source=pdf)
            assert json.loads(reply)["hits"] and "Keywords only" not in reply, reply
            return seconds

        index, serve = [*CODEMOOR, "index", "--path", root], [*CODEMOOR, "mcp", "--json", "--path", root]
        timed_command(index, home("download"))
        print(f"| {original.name}, {len(pypdfium2.PdfDocument(original))} pages | |\n|---|---|")
        search = [*CODEMOOR, "knowledge", "search", QUERIES[0], pdf, "--path", root]
        first = median(timed_command(search, home(run)).seconds for run in range(RUNS))
        print(f"| First answer, from an empty cache | {first:.1f} s |")
        with Server(serve, home("server")) as server:
            opening, *later = (ask(server, query) for query in QUERIES)
        print(f"| First answer over MCP | {opening:.1f} s |")
        print(f"| The next {len(later)} queries, at once | {milliseconds(later)} |")
        timed_command(index, home("server"))
        with Server(serve, home("server")) as server:
            _, *later = (ask(server, query) for query in QUERIES)
        print(f"| A new query, once all passages have vectors | {milliseconds(later)} |")


if __name__ == "__main__":
    main()
