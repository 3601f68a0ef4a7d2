"""The library, the command line and an MCP server, behind the library's own method names."""

import json
import subprocess
from pathlib import Path

from harness.measuring import CODEMOOR

import codemoor
from codemoor.api.render.reply import as_json


class Refused(Exception):
    """The product answered with an error."""


class Library:
    can = ("save", "edit", "forget", "tag", "share", "propose", "accept", "scratch", "box")

    def __init__(self, repo: Path) -> None:
        self._project = codemoor.open(repo)

    def call(self, method: str, *first: str, **options: object) -> dict:
        try:
            return json.loads(as_json(getattr(self._project, method)(*first, **options)))
        except codemoor.CodemoorError as error:
            raise Refused(str(error)) from error

    def close(self) -> None:
        self._project.close()


class Commands:
    can = ("save", "edit", "forget", "tag", "share", "propose", "scratch")

    def __init__(self, repo: Path) -> None:
        self._repo = repo

    def call(self, method: str, *first: str, **options: object) -> dict:
        flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()]
        done = subprocess.run(
            [*CODEMOOR, method, *first, *flags, "--json"], cwd=self._repo, capture_output=True, text=True
        )
        if done.returncode:
            raise Refused(done.stderr)
        return json.loads(done.stdout)

    def close(self) -> None:
        """Each command has ended by itself."""


class Server:
    can = ("save", "forget", "tag")

    def __init__(self, repo: Path) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen([*CODEMOOR, "mcp", "--json"], cwd=repo, stdin=pipe, stdout=pipe, bufsize=-1)
        self._requests = 0
        client = {"name": "trial", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, method: str, *first: str, **options: object) -> dict:
        tool, *names = {
            "memorize": ("memorize", "content"),
            "forget": ("forget", "memory_id"),
            "search": ("semantic_search", "query"),
            "knowledge": ("knowledge", "command"),
        }.get(method, (method,))
        result = self._ask("tools/call", name=tool, arguments=dict(zip(names, first, strict=True)) | options)
        if result.get("isError"):
            raise Refused(result["content"][0]["text"])
        return json.loads(result["content"][0]["text"])

    def close(self) -> None:
        with self._process:
            self._process.kill()

    def _ask(self, method: str, **parameters: object) -> dict:
        self._requests += 1
        self._send(id=self._requests, method=method, params=parameters)
        for line in self._process.stdout:
            if (message := json.loads(line)).get("id") == self._requests:
                return message["result"]
        raise ChildProcessError(f"The server ended with code {self._process.wait()}")

    def _send(self, **message: object) -> None:
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()


FrontEnd = Library | Commands | Server
