"""Times commands and MCP calls, and weighs processes. Memory figures need Linux."""

import compileall
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

CODEMOOR = [sys.executable, "-P", "-m", "codemoor"]
_SAMPLE_SECONDS = 0.05

# As in an installed package, whatever PYTHONDONTWRITEBYTECODE says.
compileall.compile_dir(Path(__file__).parents[2] / "src", quiet=2)


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def ours(home: Path) -> dict[str, str]:
    """The environment of a Codemoor that keeps everything in that folder."""
    return os.environ | {"CODEMOOR_HOME": str(home)}


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def timed_command(command: list[object], environment: dict[str, str]) -> Cost:
    """The wall time, and the peak of the resident memory of the process and its children together."""
    started, peak = time.perf_counter(), [0.0]
    process = subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )

    def sample() -> None:
        while process.returncode is None:
            peak[0] = max(peak[0], resident(process.pid))
            time.sleep(_SAMPLE_SECONDS)

    threading.Thread(target=sample, daemon=True).start()
    errors = process.communicate()[1]
    if process.returncode:
        sys.exit(errors.decode())
    return Cost(time.perf_counter() - started, peak[0])


def resident(pid: int, field: str = "VmRSS") -> float:
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024
        return own + sum(map(resident, _children(pid)))
    return 0.0


def processor_seconds(pid: int) -> float:
    """With its children, ended or not."""
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / 100 + sum(map(processor_seconds, _children(pid)))
    return 0.0


def _children(pid: int) -> list[int]:
    children = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):  # The thread has ended.
            children += map(int, (task / "children").read_text().split())
    return children


def milliseconds(samples: list[float]) -> str:
    return f"{median(samples) * 1000:.1f} ms (p95 {quantiles(samples, n=20)[-1] * 1000:.1f})"


class Server:
    """An MCP server over stdio, with no client library in the measurement."""

    def __init__(self, command: list[object], environment: dict[str, str], folder: Path | None = None) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        self._requests = 0
        client = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})

    def call(self, tool: str, **arguments: object) -> tuple[float, str]:
        """The seconds that the call took, and its text."""
        started = time.perf_counter()
        result = self.ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            sys.exit(str(result))
        return time.perf_counter() - started, result["content"][0]["text"]

    def ask(self, method: str, **parameters: object) -> dict:
        self._requests += 1
        self._send({"id": self._requests, "method": method, "params": parameters})
        while (message := json.loads(self.process.stdout.readline())).get("id") != self._requests:
            pass
        return message["result"]

    def _send(self, message: dict) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
