"""The HTTP transport, on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from support import COMMAND, Agent, Folder, agent_in, answering, home, ids

TOKEN = "made-up-token"
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})


class HttpServer:
    def __init__(self, folder, *arguments, token=TOKEN):
        self.process = subprocess.Popen(
            [*COMMAND, "mcp", "--json", "--bind", "127.0.0.1:0", *arguments],
            cwd=folder.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | {"CODEMOOR_TOKEN": token, "CLAUDE_PROJECT_DIR": ""},
        )
        self.banner = self.process.stderr.readline() + self.process.stderr.readline()
        self.url = re.search(r"http://127\.0\.0\.1:[1-9]\d*/mcp", self.banner)[0]

    def request(self, method="POST", path="/mcp", content=INITIALIZE, **headers):
        usual = {
            "authorization": f"Bearer {TOKEN}",
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
        }
        sent = {name: value for name, value in (usual | headers).items() if value is not None}
        url = self.url.removesuffix("/mcp") + path
        return httpx2.request(method, url, content=content, headers=sent, trust_env=False, timeout=60)

    @asynccontextmanager
    async def agent(self, mode="auto", roots=None):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=120) as http,
            Client(
                streamable_http_client(self.url, http_client=http), mode=mode, list_roots_callback=answering(roots)
            ) as client,
        ):
            yield Agent(client)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)


@pytest.mark.anyio
@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_both_transports_give_the_same_answers(mode, version, payments):
    with HttpServer(payments) as server:
        async with server.agent(mode) as remote, agent_in(payments, "--json", mode=mode) as local:
            assert remote.client.protocol_version == local.client.protocol_version == version
            for fact in ("server_info", "server_capabilities", "instructions"):
                assert getattr(remote.client, fact) == getattr(local.client, fact)
            assert await remote.client.list_tools() == await local.client.list_tools()
            note = (await remote.json("memorize", content="legacy_settle must stay"))["memory"]
            assert ids((await local.json("remember"))["memories"]) == [note["id"]]
            assert await remote.json("view_signatures", files="src") == await local.json("view_signatures", files="src")
            assert "memorize needs content" in await remote.error("memorize")


@pytest.mark.anyio
async def test_each_client_gets_its_own_root(tmp_path):
    first, second = Folder(tmp_path / "first"), Folder(tmp_path / "second")
    first.write("first.py", "def one(): ...\n")
    second.write("second.py", "def two(): ...\n")
    with HttpServer(Folder(Path.home())) as server:
        async with server.agent("legacy", [first]) as old, server.agent("auto", [second]) as new:
            for agent, path in ((old, "first.py"), (new, "second.py"), (old, "first.py")):
                assert [one["path"] for one in (await agent.json("view_signatures", files="*.py"))["files"]] == [path]


def test_requests_need_the_token_a_known_host_and_origin_and_a_small_body(repo):
    with HttpServer(repo) as server:
        assert TOKEN not in server.banner and "The token is in CODEMOOR_TOKEN" in server.banner
        for status, request in [
            (200, {}),
            (200, {"authorization": f"bearer {TOKEN}", "host": "LOCALHOST:1", "origin": "http://[::1]:6274"}),
            (401, {"authorization": None}),
            (401, {"authorization": None, "method": "GET"}),
            (401, {"authorization": None, "method": "DELETE"}),
            (401, {"authorization": None, "path": f"/mcp?access_token={TOKEN}"}),
            (401, {"authorization": "Bearer"}),
            (401, {"authorization": f"Bearer {TOKEN[:-1]}"}),
            (401, {"authorization": f"Basic {TOKEN}"}),
            (401, {"authorization": "Bearer é".encode()}),
            (421, {"host": "other.example"}),
            (421, {"host": "localhost.other.example"}),
            (403, {"origin": "https://other.example"}),
            (403, {"origin": "http://localhost@other.example"}),
            (403, {"origin": "null"}),
            (404, {"path": "/"}),
            (400, {"content": "{"}),
            (413, {"content": " " * 4_200_000}),
            (413, {"content": iter([b" " * 4_200_000])}),
        ]:
            assert server.request(**request).status_code == status, str(request)[:200]
        assert server.request(authorization=None).headers["www-authenticate"] == "Bearer"
        assert "--allow-host" in server.request(host="other.example").json()["error"]


@pytest.mark.anyio
async def test_another_host_name_brings_a_warning_and_turns_roots_off(repo, tmp_path):
    elsewhere = Folder(tmp_path / "elsewhere")
    with HttpServer(repo, "--allow-host", "Devbox.example") as server:
        assert "plain HTTP" in server.process.stderr.readline()
        assert server.request(host="devbox.example", origin="https://devbox.example").status_code == 200
        assert server.request(host="other.example").status_code == 421
        async with server.agent(roots=[elsewhere]) as agent:
            assert "no known project" in await agent.error("remember", project=str(elsewhere.root))


def test_the_token_is_made_once_kept_private_and_never_exported(repo, tmp_path):
    file = home() / "state" / ".http-token"
    with HttpServer(repo, token="") as first, HttpServer(repo, token="") as second:
        token = file.read_text().strip()
        assert len(token) == 43 and file.stat().st_mode & 0o777 == 0o600
        for server in (first, second):
            assert str(file) in server.banner and token not in server.banner
            assert server.request(authorization=f"Bearer {token}").status_code == 200
            assert server.request(authorization="Bearer").status_code == 401
    repo.text("memorize", "A note")
    repo.text("export", str(tmp_path / "export.json"))
    exported = (tmp_path / "export.json").read_text()
    assert "A note" in exported and token not in exported and file.name not in exported


@pytest.mark.anyio
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_ends_it_cleanly_with_a_client_connected(number, repo):
    with HttpServer(repo) as server:
        async with server.agent("legacy") as agent:
            await agent.json("remember")
            server.process.send_signal(number)
            assert await anyio.to_thread.run_sync(server.process.communicate, None, 30) == ("", "")
        assert server.process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "token", "message"),
    [
        (["--bind", "8765"], TOKEN, "must be HOST:PORT"),
        (["--bind", "127.0.0.1:70000"], TOKEN, "at most 65535"),
        (["--bind", "127.0.0.1:{busy}"], TOKEN, "the port is in use"),
        (["--bind", "127.0.0.1:0", "--allow-host", "*"], TOKEN, "one host name"),
        (["--bind", "127.0.0.1:0"], "two words", "CODEMOOR_TOKEN cannot go in an HTTP header"),
        (["--allow-host", "devbox"], TOKEN, "Add --bind"),
    ],
)
def test_bad_usage_exits_2_with_the_next_step(arguments, token, message, repo):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        arguments = [argument.format(busy=busy.getsockname()[1]) for argument in arguments]
        done = repo.run("mcp", *arguments, env=os.environ | {"CODEMOOR_TOKEN": token})
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "Traceback" not in done.stderr
