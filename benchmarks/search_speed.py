"""Time and memory on Django beside the peer, and on a generated tree: `python benchmarks/search_speed.py`."""

import itertools
import shutil
import time
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from harness import peer
from harness.measuring import (
    CODEMOOR,
    Cost,
    Server,
    milliseconds,
    ours,
    processor_seconds,
    resident,
    row,
    timed_command,
)
from harness.packages import django

RUNS = 3
GENERATED_FILES = 15_000
IDLE_SECONDS = 10
_WARMING_CALLS = 5
_ACTIONS = ("how to validate", "where do we cache", "serialize", "compare", "delete expired", "render", "parse the")
_THINGS = ("session cookies", "a migration plan", "password hashes", "uploaded files", "query filters", "form errors")
QUERIES = [f"{action} {thing}" for action, thing in itertools.product(_ACTIONS, _THINGS)]


def commands(root: Path, scratch: Path) -> None:
    first: tuple[list[Cost], list[Cost]] = ([], [])
    second: tuple[list[Cost], list[Cost]] = ([], [])
    served: tuple[list[Cost], list[Cost]] = ([], [])
    serving = (
        ([*CODEMOOR, "mcp", "--path", root], "semantic_search", {}),
        ([peer.programs() / "semble"], "search", {"repo": str(root)}),
    )
    for run in range(RUNS):
        sides = (
            (lambda query: [*CODEMOOR, "search", query, "--path", root], ours(scratch / f"ours-{run}")),
            (
                lambda query: [peer.programs() / "semble", "search", query, root],
                peer.environment(scratch / f"peer-{run}"),
            ),
        )
        for side, (command, environment) in enumerate(sides):
            first[side].append(timed_command(command(QUERIES[run]), environment))
            second[side].extend(timed_command(command(query), environment) for query in QUERIES[7 + run : 30 : 8])
            # Each side's server runs alone, since ours is busy making vectors and would slow the other.
            serve, tool, arguments = serving[side]
            with Server(serve, environment) as server:
                server.call(tool, query="warm up", **arguments)
                served[side].extend(timed_command(command(query), environment) for query in QUERIES[30 + run :: 4])
    row("First answer, from an empty cache", *(f"{median(cost.seconds for cost in costs):.2f} s" for costs in first))
    row("A second search command", *(f"{median(cost.seconds for cost in costs):.2f} s" for costs in second))
    row("The same, while a server runs", *(f"{median(cost.seconds for cost in costs):.2f} s" for costs in served))
    row("Peak memory of the first answer", *(f"{max(cost.mebibytes for cost in costs):.0f} MiB" for costs in first))


def servers(root: Path, scratch: Path) -> None:
    serve = [*CODEMOOR, "mcp", "--path", root]
    with Server(serve, ours(scratch / "ours-1")) as server:
        early = [server.call("semantic_search", query=query)[0] for query in QUERIES][2:]
    row("A new query over MCP, while vectors are pending", milliseconds(early), "")
    finished = timed_command([*CODEMOOR, "index", "--path", root], ours(scratch / "ours-0"))
    row("`index`: all the vectors", f"{finished.seconds:.0f} s, {finished.mebibytes:.0f} MiB", "")
    with (
        Server(serve, ours(scratch / "ours-0")) as server,
        Server([peer.programs() / "semble"], peer.environment(scratch / "peer-0")) as other,
    ):
        asks = (partial(server.call, "semantic_search"), partial(other.call, "search", repo=str(root)))
        # Both load in the background at first, which would slow the other one down. Then they are asked in turn.
        for ask in asks * _WARMING_CALLS:
            ask(query="warm up")
        mine, theirs = zip(*([ask(query=query)[0] for ask in asks] for query in QUERIES), strict=True)
        row("A new query over MCP", milliseconds(mine), milliseconds(theirs))
        search = [*CODEMOOR, "search", "--path", root]
        served = [timed_command([*search, f"{query} again"], ours(scratch / "ours-0")).seconds for query in QUERIES[:9]]
        row("A search command beside a server, once all vectors are made", f"{median(served):.2f} s", "")
        row(
            "One edited file, until its new symbol is found",
            milliseconds(edits(server, root / "utils" / "http.py")),
            "",
        )
        row("Peak memory of the server", *(f"{resident(one.process.pid, 'VmHWM'):.0f} MiB" for one in (server, other)))
        before = processor_seconds(server.process.pid)
        time.sleep(IDLE_SECONDS)
        row(
            f"Processor time in {IDLE_SECONDS} idle seconds",
            f"{processor_seconds(server.process.pid) - before:.2f} s",
            "",
        )


def edits(server: Server, file: Path) -> list[float]:
    seconds = []
    for number in range(20):
        name = f"freshly_added_{number}"
        with file.open("a") as source:
            source.write(f"\n\ndef {name}(value):\n    return value\n")
        elapsed, reply = server.call("semantic_search", query=name, max_results=1)
        assert f"::{name} " in reply, reply
        seconds.append(elapsed)
    return seconds


def generated(scratch: Path) -> None:
    for number in range(GENERATED_FILES):
        file = scratch / "generated" / f"package_{number // 100}" / f"module_{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            "".join(f"def step_{number}_{step}(order):\n    return order.total * {step}\n\n" for step in range(10))
        )
    cost = timed_command([*CODEMOOR, "search", "order total", "--path", scratch / "generated"], ours(scratch / "large"))
    row(f"First answer on {GENERATED_FILES:,} generated files", f"{cost.seconds:.1f} s, {cost.mebibytes:.0f} MiB", "")


def main() -> None:
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        root = shutil.copytree(django(), scratch / "django")
        (scratch / "empty").mkdir()
        timed_command([*CODEMOOR, "index", "--path", scratch / "empty"], ours(scratch / "download"))
        print(f"| | Codemoor | semble{', stand-in model' if peer.stand_in_model() else ''} |\n|---|---|---|")
        commands(root, scratch)
        servers(root, scratch)
        generated(scratch)


if __name__ == "__main__":
    main()
