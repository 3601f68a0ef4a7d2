"""Four servers on one tree of 50,000 files, without inotify."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

from harness.measuring import CODEMOOR, Server, milliseconds, processor_seconds, resident, row
from hooks import Function, edit_of

from scaling import first_calls, stores, timings, trees
from scaling.trees import Tree

SERVERS = 4
MEMORIES = 1_000
_HOOK_RUNS = 20
_WITHOUT_INOTIFY = [sys.executable, "-P", Path(__file__).with_name("without_inotify.py")]


def first_answers() -> None:
    """From an empty cache. It leaves the tree ready for `warm`."""
    tree = trees.wide()
    stores.start_afresh(tree)
    print(f"| {SERVERS} servers; {tree.size()} | From an empty cache, without vectors |\n|---|---|")
    with _servers(tree) as servers:
        started = time.perf_counter()
        _ask_at_once(servers)
        row(
            "Until all their answers are whole",
            f"{max(first_calls.whole_after(one, started) for one in servers):.0f} s",
        )
    stores.write_notes(tree, MEMORIES)
    stores.use_model(tree, True)
    stores.fill_with_random_vectors(tree)
    print()


def warm() -> None:
    tree = trees.wide()
    file, line = stores.noted_function(tree)
    print(f"| {SERVERS} servers | From a full cache |\n|---|---|")
    with _servers(tree) as servers:
        _ask_at_once(servers)
        for server in servers:
            first_calls.whole_after(server, 0)
            timings.warm_up(server)
        row("A warm search", timings.searches(servers))
        seconds, answers = zip(*(_hook(tree, file, line) for _ in range(_HOOK_RUNS)), strict=True)
        row("The edit hook", f"{milliseconds(seconds)}; gave its note {sum(answers)} times in {_HOOK_RUNS}")
        row("A search that finds an edit", timings.searches_after_edits(servers[0], file))
        row("Memory of all the servers", f"{sum(resident(server.process.pid) for server in servers):.0f} MiB")
        row("CPU while idle", timings.idle(servers))
    print()


@contextmanager
def _servers(tree: Tree) -> Iterator[list[Server]]:
    command = [*_WITHOUT_INOTIFY, "mcp", "--path", tree.root]
    with ExitStack() as stack:
        yield [stack.enter_context(Server(command, first_calls.environment(tree))) for _ in range(SERVERS)]


def _ask_at_once(servers: list[Server]) -> None:
    with ThreadPoolExecutor(SERVERS) as pool:
        seconds = list(pool.map(lambda server: server.call("semantic_search", query="parse a date")[0], servers))
    row("The first answer, all asked at once", f"{min(seconds):.1f} to {max(seconds):.1f} s")
    row("CPU of all the servers by then", f"{sum(processor_seconds(one.process.pid) for one in servers):.0f} s")
    row("Their peak memory by then", f"{sum(resident(one.process.pid, 'VmHWM') for one in servers):.0f} MiB")


def _hook(tree: Tree, file: Path, line: int) -> tuple[float, bool]:
    """A hook that runs out of time says nothing."""
    edit = edit_of(tree.root, Function(str(file), line))
    event = {"session_id": uuid4().hex, "cwd": str(tree.root), "hook_event_name": "PreToolUse", "tool_name": "Edit"}
    started = time.perf_counter()
    done = subprocess.run(
        [*CODEMOOR, "hook", "claude"],
        input=json.dumps(event | {"tool_input": edit}),
        env=stores.environment(tree) | {"HOME": str(tree.home)},
        capture_output=True,
        text=True,
    )
    return time.perf_counter() - started, "has notes" in done.stdout
