"""First calls on 50,000 files, each from an empty cache: how soon they answer, and whether with the right code."""

import re
import shutil
import subprocess
import time

from harness.measuring import CODEMOOR, Server, ours, row

from codemoor.api.render.reply import PARTIAL
from scaling import trees
from scaling.trees import Tree

# Model-labelled from the packages' source. The tree has several copies of each, and any of them counts.
_SEARCHES = {
    "parse_duration": "utils/dateparse.py::parse_duration",
    "salted hmac of a value with a secret": "utils/crypto.py::salted_hmac",
    "wait for a transaction receipt": "waitForTransactionReceipt.ts::waitForTransactionReceipt",
    "shortest path with negative edge weights, Bellman-Ford": "shortest_paths/weighted.py::",
}
_SYMBOL = "py0/django/django/utils/dateparse.py::parse_duration"
_CALLER = "DurationField::to_python"
_POLL_SECONDS = 15


def measure() -> None:
    tree = trees.wide()
    print(f"| A first call; {tree.size()} | Seconds | Right answer | Files not indexed yet |\n|---|---|---|---|")
    for query, wanted in _SEARCHES.items():
        _command(tree, wanted, "search", query)
    _command(tree, _CALLER, "graph", "impact", "--node-id", _SYMBOL)
    _command(tree, _SYMBOL, "grep", "--symbol", "parse_duration")
    _command(tree, _SYMBOL, "memorize", "`parse_duration` in py0/django/django/utils/dateparse.py accepts ISO 8601.")
    query, wanted = list(_SEARCHES.items())[1]
    started = time.perf_counter()
    with Server([*CODEMOOR, "mcp", "--path", tree.root], _afresh(tree)) as server:
        _report(f"Over MCP: {query}", *server.call("semantic_search", query=query), wanted)
        for query, wanted in list(_SEARCHES.items())[2:]:
            time.sleep(2)
            _report(f"Then, while it indexes: {query}", *server.call("semantic_search", query=query), wanted)
        row("Until the server's answers are whole", f"{whole_after(server, started):.0f}", "", "0")
    print()


def environment(tree: Tree) -> dict[str, str]:
    """With the deadline that users have."""
    return ours(tree.home) | {"CODEMOOR_INDEX_SECONDS": ""}


def whole_after(server: Server, started: float) -> float:
    """The seconds since `started`. Asking more often would slow the indexing."""
    while PARTIAL in server.call("semantic_search", query="parse a date")[1]:
        time.sleep(_POLL_SECONDS)
    return time.perf_counter() - started


def _afresh(tree: Tree) -> dict[str, str]:
    """A home of its own, so that the one which `four_servers` has filled stays."""
    home = tree.folder / "first-home"
    shutil.rmtree(home, ignore_errors=True)
    return environment(tree) | {"CODEMOOR_HOME": str(home)}


def _command(tree: Tree, wanted: str, *arguments: str) -> None:
    variables, started = _afresh(tree), time.perf_counter()
    done = subprocess.run([*CODEMOOR, *arguments], cwd=tree.root, env=variables, capture_output=True, text=True)
    _report(f"`{' '.join(arguments)}`", time.perf_counter() - started, done.stdout, wanted)


def _report(label: str, seconds: float, reply: str, wanted: str) -> None:
    missing = re.search(rf"{PARTIAL} (\S+)", reply)
    if not reply:
        row(label, f"{seconds:.1f}", "no: it failed", "")
    else:
        row(label, f"{seconds:.1f}", "yes" if wanted in reply else "no", missing[1] if missing else "none needed")
