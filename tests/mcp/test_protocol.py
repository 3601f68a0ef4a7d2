"""What MCP clients need of the server."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from mcp_types import CLIENT_CAPABILITIES_META_KEY, PROTOCOL_VERSION_META_KEY
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from support import Folder, RawServer, agent_in, home, ids

import codemoor
from codemoor.core import limits
from codemoor.mcp.protocol import HANDSHAKE_VERSIONS, STATELESS_VERSIONS


def nested(value):
    yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from nested(child)


def read(server):
    return json.loads(server.process.stdout.readline())


def with_startup_code(tmp_path, code):
    Folder(tmp_path / "site").write("sitecustomize.py", code)
    return {"PYTHONPATH": str(tmp_path / "site")}


def test_schemas_are_flat_and_the_list_is_small(repo):
    with RawServer(repo) as server:
        listed = server.ask("tools/list")
    assert len(json.dumps(listed)) < 14_000
    for node in nested([tool["inputSchema"] for tool in listed["tools"]]):
        if isinstance(node, dict):
            assert not {"anyOf", "oneOf", "allOf", "$ref"} & node.keys()
            assert isinstance(node.get("type", ""), str)
            assert node.get("type") != "array" or "items" in node
    hints = {tool["name"]: tool["annotations"] for tool in listed["tools"]}
    assert [name for name in hints if hints[name]["destructiveHint"]] == ["forget"]
    assert [name for name in hints if not hints[name]["readOnlyHint"]] == ["memorize", "forget", "knowledge", "verify"]
    assert [name for name in hints if hints[name]["openWorldHint"] is not False] == ["knowledge"]


@pytest.mark.anyio
async def test_a_profile_offers_only_its_tools(repo):
    async with agent_in(repo, "--tools", "memory") as agent:
        assert [tool.name for tool in (await agent.client.list_tools()).tools] == [
            "memorize",
            "remember",
            "forget",
            "knowledge",
            "verify",
        ]
        assert "Before planning" in agent.client.instructions
        assert "The tools are: memorize" in await agent.error("semantic_search", query="x")


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ("all", "remember memorize evidence CHANGED verify supersedes."),
        ("memory", "remember memorize evidence CHANGED verify supersedes."),
        ("notes", "search_notes save_note CHANGED"),
        ("map", "semantic_search view_signatures graphrag review drift."),
    ],
)
async def test_the_instructions_open_with_the_loop_outside_a_project_too(profile, words, repo):
    for folder in (repo, Folder(Path.home())):
        async with agent_in(folder, "--tools", profile) as agent:
            assert [word for word in words.split() if word not in agent.client.instructions[:250]] == []


@pytest.mark.anyio
async def test_arguments_that_a_client_adds_are_passed_over_and_a_misspelt_one_is_refused(repo):
    async with agent_in(repo, "--json") as agent:
        added = {"wait_for_previous": True, "task_progress": "- [x] Save", "_trace": {"id": 1}}
        note = (await agent.json("memorize", content="Totals are in cents", **added))["memory"]
        assert ids((await agent.json("remember", wait_for_previous=False))["memories"]) == [note["id"]]
        assert "remember has no argument limt. It accepts" in await agent.error("remember", limt=1, **added)


def test_each_version_is_answered_in_its_own_terms(repo):
    assert (HANDSHAKE_VERSIONS, STATELESS_VERSIONS) == (HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS)
    with RawServer(repo) as server:
        for wanted, agreed in (*zip(HANDSHAKE_VERSIONS, HANDSHAKE_VERSIONS, strict=True), ("2099-01-01", "2025-11-25")):
            assert server.ask("initialize", protocolVersion=wanted, capabilities={})["protocolVersion"] == agreed
        later = {PROTOCOL_VERSION_META_KEY: "2099-01-01", CLIENT_CAPABILITIES_META_KEY: {}}
        server.send("server/discover", _meta=later)
        error = read(server)["error"]
        assert (error["code"], error["data"]) == (-32022, {"supported": ["2026-07-28"], "requested": "2099-01-01"})


def test_a_faulty_message_gets_its_error_and_ends_nothing(repo):
    with RawServer(repo) as server:
        server.process.stdin.write("\r\nnot JSON\n[]\n7\n" + "[" * 100_000 + "\n")
        for unanswered in ({"method": "notifications/unknown"}, {"id": 99, "result": {}}, {"id": [], "error": 1}):
            server.write(unanswered)
        for code, message in [
            (-32601, {"method": "resources/list"}),
            (-32601, {"method": "server/discover"}),
            (-32600, {"method": 7}),
            (-32602, {"method": "tools/call", "params": []}),
            (-32602, {"method": "tools/call", "params": {"name": "remember", "arguments": "query"}}),
            (-32602, {"method": "tools/list", "params": {"_meta": {PROTOCOL_VERSION_META_KEY: "2026-07-28"}}}),
        ]:
            server.write({"id": "a", **message})
            reply = read(server)
            assert (reply["id"], reply["error"]["code"]) == ("a", code)
        assert server.ask("ping") == {}
        assert server.call("memorize", content="Half a pair: \ud83d, and é")["memory"]["content"].endswith("?, and é")


def test_a_cancelled_call_gets_no_reply_and_is_not_begun(repo):
    with RawServer(repo) as server:
        server.ask("initialize", protocolVersion="2025-06-18", capabilities={"roots": {}})
        server.send("tools/call", name="memorize", arguments={"content": "Never saved", "project": str(repo.root)})
        question = read(server)
        assert question["method"] == "roots/list"
        server.write({"method": "notifications/cancelled", "params": {"requestId": server.requests}})
        server.write({"id": question["id"], "result": {"roots": []}})
        assert server.call("memorize", content="Saved")["memory"]["content"] == "Saved"
        assert [memory["content"] for memory in server.call("remember")["memories"]] == ["Saved"]


def test_the_handshake_loads_and_scans_nothing(payments, model, tmp_path):
    log = tmp_path / "imports"
    spy = f"""
        import sys
        log = open({str(log)!r}, "w")
        sys.addaudithook(lambda name, values: name == "import" and print(values[0], file=log, flush=True))
    """
    with RawServer(payments, with_startup_code(tmp_path, spy)):
        imported = set(log.read_text().split())
    assert "codemoor.mcp.stdio" in imported
    assert not imported & {"mcp", "mcp_types", "pydantic", "anyio"}
    assert not imported & {"numpy", "onnxruntime", "tokenizers", "huggingface_hub", "tree_sitter", "sqlite3"}
    assert not home().exists()


def test_a_slow_noisy_model_neither_blocks_a_call_nor_reaches_stdout(payments, model, tmp_path):
    slow = """
        import os, sys, time
        def hook(name, values):
            if name == "import" and values[0] in ("onnxruntime", "tree_sitter"):
                os.write(1, b"noise\\n")
                print("more noise", flush=True)
                time.sleep(600 * (values[0] == "onnxruntime"))
        sys.addaudithook(hook)
    """
    with RawServer(payments, with_startup_code(tmp_path, slow)) as server:
        assert server.call("memorize", content="legacy_settle must stay")["created"]
        found = server.call("semantic_search", query="dedupe")
        assert found["hits"][0]["symbol"].endswith("dedupe_key")
        assert found["warnings"] == ["Keywords only: the embedding model is still loading."]
        server.process.stdin.close()
        assert (server.process.wait(60), server.process.stdout.read()) == (0, "")


def test_git_cannot_eat_requests(payments, tmp_path):
    Folder(tmp_path / "bin").write("git", f'#!/bin/sh\ncat >/dev/null\nexec {shutil.which("git")} "$@"\n').chmod(0o755)
    with RawServer(payments, {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}) as server:
        for number in range(3):
            server.send("tools/call", name="memorize", arguments={"content": f"Note {number} on dedupe_key"})
        assert [server.receive()["isError"] for _ in range(3)] == [False] * 3


def test_a_git_that_hangs_is_given_up(payments, tmp_path, monkeypatch):
    Folder(tmp_path / "bin").write("git", "#!/bin/sh\nexec sleep 600\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setattr(limits, "GIT_SECONDS", 0.05)
    with codemoor.open(payments.root) as project:
        assert project.memorize("legacy_settle must stay").memory.anchors[0].status == "active"


@pytest.mark.anyio
async def test_input_is_forgiving(repo):
    async with agent_in(repo, "--json") as agent:
        for number, (tags, expected) in enumerate(
            [("a", ["a"]), ("a, b", ["a", "b"]), ('["a", "b"]', ["a", "b"]), (["a,b", 7], ["a,b", "7"])]
        ):
            note = (await agent.json("memorize", content=f"Note {number}", tags=tags, importance="0.7", title=None))[
                "memory"
            ]
            assert (note["tags"], note["importance"]) == (expected, 0.7)
        for number, link in enumerate([note["id"], {"target_id": note["id"]}, json.dumps([{"target_id": note["id"]}])]):
            linked = (await agent.json("memorize", content=f"Link {number}", related_to=link))["memory"]
            assert linked["links"][0] == {"target_id": note["id"], "relationship_type": "related_to"}
        assert len((await agent.json("remember", limit="2"))["memories"]) == 2
        assert (await agent.json("forget", memory_id=note["id"], confirm="false"))["deleted"] == []


@pytest.mark.anyio
async def test_errors_are_tool_errors_that_say_what_to_do(repo):
    async with agent_in(repo) as agent:
        first = "content, evidence, source, supersedes, memory_type"
        assert f"no argument text. It accepts: {first}" in await agent.error("memorize", text="x")
        assert "memorize needs content" in await agent.error("memorize")
        assert "limit must be a whole number" in await agent.error("remember", limit="many")
        assert "true or false" in await agent.error("forget", memory_id="x", confirm="perhaps")
        assert "No file matches" in await agent.error("view_signatures", files="missing.py")
        assert "no known project" in await agent.error("remember", project="elsewhere")
    async with agent_in(repo, "--path", "missing") as agent:
        assert "does not exist" in await agent.error("remember")


@pytest.mark.anyio
async def test_a_long_reply_is_cut_and_offsets_give_all_of_it(repo):
    repo.write("many.py", "".join(f"def function_{number}(first, second): ...\n" for number in range(900)))
    async with agent_in(repo) as agent:
        seen, offset = [], 0
        while offset is not None:
            reply = await agent.text("view_signatures", files="many.py", offset=offset)
            assert len(reply) < 16_000
            seen += re.findall(r"::function_(\d+)", reply)
            offset = (more := re.search(r"offset=(\d+)\.$", reply)) and int(more[1])
        assert seen == [str(number) for number in range(900)]
        for number in range(12):
            await agent.text("memorize", content=f"Long note {number}\n" + "line\n" * 9000)
        reply = await agent.text("remember", limit=50)
        assert len(reply) < 16_000
        assert "codemoor show" in reply and re.search(r"offset=\d+\.$", reply)


@pytest.mark.anyio
async def test_json_is_the_same_on_the_command_line(payments):
    payments.text("memorize", "legacy_settle must stay")
    async with agent_in(payments, "--json") as agent:
        assert await agent.json("view_signatures", files="src") == payments.json("signatures", "src")
        assert await agent.json("remember") == payments.json("remember")
