"""What is measured on a server of either tree."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from harness.measuring import Server, milliseconds, processor_seconds
from search_speed import IDLE_SECONDS, QUERIES, edits

_WARMING_CALLS = 5


def search(server: Server, query: str) -> float:
    seconds, reply = server.call("semantic_search", query=query)
    if "Keywords only" in reply or "not embedded yet" in reply:
        sys.exit(f"The server lacks vectors, so its times would mislead. Run the first measurement again.\n{reply}")
    return seconds


def warm_up(server: Server) -> None:
    for _ in range(_WARMING_CALLS):
        server.call("semantic_search", query="warm up")


def with_processor_time(servers: Sequence[Server], calls: Callable[[], Iterable[float]]) -> str:
    """Other work on the machine lengthens the first figure, and hardly the second."""
    before = _processor_seconds(servers)
    seconds = list(calls())
    return f"{milliseconds(seconds)}; CPU {(_processor_seconds(servers) - before) / len(seconds) * 1000:.0f} ms"


def searches(servers: Sequence[Server]) -> str:
    """The servers are asked in turn."""
    return with_processor_time(
        servers, lambda: (search(servers[turn % len(servers)], query) for turn, query in enumerate(QUERIES))
    )


def searches_after_edits(server: Server, file: Path) -> str:
    original = file.read_bytes()
    try:
        return with_processor_time([server], lambda: edits(server, file))
    finally:
        file.write_bytes(original)


def idle(servers: Sequence[Server]) -> str:
    time.sleep(1)
    before = _processor_seconds(servers)
    time.sleep(IDLE_SECONDS)
    return f"{_processor_seconds(servers) - before:.2f} s in {IDLE_SECONDS} s"


def _processor_seconds(servers: Sequence[Server]) -> float:
    return sum(processor_seconds(server.process.pid) for server in servers)
