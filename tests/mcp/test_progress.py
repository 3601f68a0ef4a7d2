"""Progress notifications, during a call that waits for another process's indexing."""

import json
from contextlib import contextmanager

import pytest
from filelock import FileLock
from support import RawServer, agent_in, home
from test_http import HttpServer

from codemoor.code.file_cache import WORTH_WORKERS


@contextmanager
def another_indexer(repo):
    repo.write("first.py", "def first(): ...\n")
    repo.text("search", "first")
    (cache,) = home().glob("cache/code/*.sqlite")
    for number in range(WORTH_WORKERS):
        repo.write(f"m{number}.py", f"def f{number}(): ...\n")
    with FileLock(cache.with_suffix(".indexing"), thread_local=False) as lock:
        yield lock


def test_progress_rises_and_ends_before_the_reply(repo):
    with another_indexer(repo) as lock, RawServer(repo) as server:
        server.send("tools/call", name="semantic_search", arguments={"query": "f7"}, _meta={"progressToken": 0})
        told = []
        while "id" not in (message := json.loads(server.process.stdout.readline())):
            assert message["method"] == "notifications/progress"
            told.append(message["params"])
            if len(told) == 2:
                lock.release()
        assert "m7.py::f7" in message["result"]["content"][0]["text"]
        assert [(one["progressToken"], one["progress"]) for one in told[:2]] == [(0, 1), (0, 2)]
        assert server.ask("ping") == {}


@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["stdio", "http", "http with a handshake"])
async def test_the_official_client_hears_of_progress(repo, transport):
    told = []

    async def ask(agent):
        async def on_progress(progress, _total, _message):
            told.append(progress)
            lock.release()

        await agent.client.call_tool("semantic_search", {"query": "f7"}, progress_callback=on_progress)

    with another_indexer(repo) as lock:
        if transport == "stdio":
            async with agent_in(repo) as agent:
                await ask(agent)
        else:
            with HttpServer(repo) as server:
                async with server.agent("auto" if transport == "http" else "legacy") as agent:
                    await ask(agent)
    assert told[0] == 1
