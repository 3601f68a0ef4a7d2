"""Which project a server answers for: its folder, the client's roots, or none."""

import json
import time
from pathlib import Path

import anyio
import pytest
from mcp_types import ErrorData
from support import Folder, RawServer, agent_in, configure, ids

pytestmark = pytest.mark.anyio
both_protocols = pytest.mark.parametrize("mode", ["legacy", "auto"])


@pytest.fixture
def user(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return Folder(Path.home())


@pytest.fixture
def shop(tmp_path):
    folder = Folder(tmp_path / "my shop").init()
    folder.write("cart.py", "def add_item(): ...\n")
    return folder


async def files(agent, **arguments):
    return [file["path"] for file in (await agent.json("view_signatures", files="**/*.py", **arguments))["files"]]


@both_protocols
async def test_project_accepts_a_root_and_nothing_beside_it(mode, repo, shop, user, tmp_path):
    repo.write("own.py", "def own(): ...\n")
    private = Folder(user.root / "private")
    async with agent_in(repo, "--json", mode=mode, roots=[shop, user]) as agent:
        assert await files(agent) == ["own.py"]
        assert await files(agent, project="my shop") == await files(agent, project=str(shop.root)) == ["cart.py"]
        for outside in (private.root, f"{shop.root}/.."):
            refusal = await agent.error("remember", project=str(outside))
            assert f"Open in the client: my shop ({shop.root}). Known projects: none yet." in refusal


@both_protocols
async def test_outside_a_project_the_single_root_is_the_project(mode, user, shop, repo):
    repo.write("own.py", "def own(): ...\n")
    roots = [shop]
    async with agent_in(user, "--json", mode=mode, roots=roots) as agent:
        assert await files(agent) == ["cart.py"]
        note = (await agent.json("memorize", content="add_item must stay"))["memory"]
        roots[:] = [repo]
        assert await files(agent) == ["own.py"]
        roots.append(shop)
        assert f"Open in the client: repo ({repo.root}), my shop" in await agent.error("semantic_search", query="x")
    assert ids(shop.json("remember")["memories"]) == [note["id"]]


async def test_path_and_folder_come_before_the_variable_and_that_before_roots(user, shop, repo, monkeypatch):
    repo.write("own.py", "def own(): ...\n")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.root))
    async with agent_in(user, "--json", roots=[repo]) as agent:
        assert await files(agent) == ["cart.py"]
        assert "outside any project" not in agent.client.instructions
    for folder, arguments in ((repo, ()), (user, ("--path", str(repo.root)))):
        async with agent_in(folder, "--json", *arguments, roots=[shop]) as agent:
            assert await files(agent) == ["own.py"]


async def test_a_root_counts_in_any_spelling_of_a_local_folder(user, shop):
    path = shop.root.as_uri().removeprefix("file://")
    with RawServer(user) as server:
        server.ask("initialize", protocolVersion="2025-06-18", capabilities={"roots": {}})
        for start in ("file://", "file:", "FILE://localhost", "file://elsewhere", "vscode-remote://"):
            server.send("tools/call", name="view_signatures", arguments={"files": "cart.py"})
            question = json.loads(server.process.stdout.readline())
            server.write({"id": question["id"], "result": {"roots": [{"uri": start + path}, {}, "no root"]}})
            assert server.receive()["isError"] == (start in ("file://elsewhere", "vscode-remote://"))


@pytest.mark.parametrize("manner", ["silent", "refusing"])
async def test_a_client_that_gives_no_roots_hangs_nothing(manner, user):
    asked = []

    async def list_roots(_context):
        asked.append(True)
        await anyio.sleep(600 if manner == "silent" else 0)
        return ErrorData(code=-32601, message="No roots")

    async with agent_in(user, mode="legacy", roots=list_roots) as agent:
        await agent.client.list_tools()
        assert asked == []
        started = time.monotonic()
        assert "needs a project" in await agent.error("semantic_search", query="x")
        assert asked == [True] and time.monotonic() - started < 30


async def test_with_no_project_memory_works_and_the_map_says_how_to_name_one(user, shop):
    async with agent_in(Folder(Path(user.root.anchor)), "--json") as agent:
        assert "Known projects: none yet. The user makes a project known" in agent.client.instructions
        note = (await agent.json("memorize", content="Invoices go out on Fridays"))["memory"]
    shop.text("memorize", "What it is for")
    async with agent_in(user, "--json") as agent:
        assert "pass `project`" in agent.client.instructions
        assert "Known projects: my shop." in agent.client.instructions
        assert ids((await agent.json("remember", query="invoices"))["memories"]) == [note["id"]]
        refusal = await agent.error("graphrag", operation="overview")
        assert f"with `project`, a name or folder. Known projects: my shop ({shop.root}). The user makes" in refusal
        assert await files(agent, project="my shop") == ["cart.py"]


async def test_a_broken_configuration_does_not_break_the_handshake(user):
    configure("author = ")
    async with agent_in(user) as agent:
        assert "not valid TOML" in await agent.error("remember")


async def test_what_the_agent_is_told_fits_what_clients_keep(user, tmp_path):
    for number in range(3):
        Folder(tmp_path / f"{number}{'é' * 100}").text("memorize", "A note")
    async with agent_in(user) as agent:
        assert len(agent.client.instructions.encode()) < 2_000
    with RawServer(user) as server:
        listed = server.ask("tools/list")
    assert max(len(tool["description"].encode()) for tool in listed["tools"]) < 2_000
    assert {tool["name"]: tool["_meta"] for tool in listed["tools"] if "_meta" in tool} == {
        "semantic_search": {"anthropic/alwaysLoad": True},
        "remember": {"anthropic/alwaysLoad": True},
    }
