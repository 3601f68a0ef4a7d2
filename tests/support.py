"""Real repositories, and the front ends as a user reaches them."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path
from textwrap import dedent

from mcp import Client, StdioServerParameters
from mcp_types import ListRootsResult, Root

FIXTURES = Path(__file__).parent / "fixtures"
COMMAND = [sys.executable, "-P", "-m", "codemoor"]


class Folder:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return file

    def read(self, path):
        return (self.root / path).read_text()

    def replace(self, path, old, new):
        assert old in self.read(path)
        (self.root / path).write_text(self.read(path).replace(old, new))

    def copy_fixture(self, name):
        shutil.copytree(FIXTURES / name, self.root, dirs_exist_ok=True)
        return self

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def init(self, remote=None):
        self.git("init", "-q", "-b", "main")
        if remote:
            self.git("remote", "add", "origin", remote)
        return self

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self

    def run(self, *arguments, **options):
        return subprocess.run(
            [*COMMAND, *arguments], cwd=self.root, capture_output=True, encoding="utf-8", timeout=120, **options
        )

    def text(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))


class Home(Folder):
    def load(self, path):
        return json.loads((self.root / path).read_bytes())

    def snapshot(self):
        return {str(path): path.is_file() and path.read_bytes() for path in self.root.rglob("*")}


class Agent:
    """The official client, on a server process of its own."""

    def __init__(self, client):
        self.client = client

    async def text(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    async def json(self, tool, **arguments):
        return json.loads(await self.text(tool, **arguments))

    async def error(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


def answering(roots):
    """A client's callback for a list of folders, which the test may change later. A function is the callback itself."""

    async def list_roots(_context):
        return ListRootsResult(roots=[Root(uri=folder.root.as_uri()) for folder in roots])

    return list_roots if isinstance(roots, list) else roots


@asynccontextmanager
async def agent_in(folder, *arguments, mode="auto", roots=None):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", *arguments], cwd=folder.root, env=dict(os.environ)
    )
    async with Client(server, mode=mode, read_timeout_seconds=120, list_roots_callback=answering(roots)) as client:
        yield Agent(client)


class RawServer:
    """A server spoken to line by line, for what a well-behaved client would hide."""

    def __init__(self, folder, environment=None):
        self.process = subprocess.Popen(
            [*COMMAND, "mcp", "--json"],
            cwd=folder.root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | (environment or {}),
        )
        self.requests = 0
        client = {"name": "test", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.write({"method": "notifications/initialized"})

    def write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def send(self, method, **parameters):
        self.requests += 1
        self.write({"id": self.requests, "method": method, "params": parameters})

    def receive(self):
        return json.loads(self.process.stdout.readline())["result"]

    def ask(self, method, **parameters):
        self.send(method, **parameters)
        return self.receive()

    def call(self, tool, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)


def home():
    return Path(os.environ["CODEMOOR_HOME"])


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def configure(text):
    home().mkdir(exist_ok=True)
    (home() / "config.toml").write_text(text)


def note_file(memory_id):
    (file,) = (home() / "memories").glob(f"*/{memory_id}.md")
    return file


def stored_bytes():
    """Everything that Codemoor keeps, caches included."""
    return b"".join(file.read_bytes() for file in home().rglob("*") if file.is_file())


def ids(memories):
    return [memory["id"] if isinstance(memory, dict) else memory.id for memory in memories]


def symbols(project, files="**"):
    return [symbol.symbol for file in project.signatures(files).files for symbol in file.symbols]


def tiny_model(folder, width, seed):
    """A real ONNX graph: each word's vector is a row of a random table."""
    import numpy as np
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    words = ["[UNK]", "retry", "webhook", "ledger", "cron", "settle"]
    table = numpy_helper.from_array(np.random.default_rng(seed).normal(size=(len(words), width)).astype("f"), "table")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["hidden"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("hidden", TensorProto.FLOAT, [1, None, width])],
        [table],
    )
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "model.onnx"
    )
    model = {"type": "WordLevel", "vocab": {word: index for index, word in enumerate(words)}, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


_WRITER = """
import sys, codemoor
with codemoor.open() as project:
    for number in range(int(sys.argv[2])):
        print(project.memorize(f"{sys.argv[1]} says {number} of legacy_settle").memory.id, flush=True)
"""


def start_writer(folder, name, count):
    """A process that saves notes, and prints the id of each."""
    return subprocess.Popen(
        [sys.executable, "-c", _WRITER, name, str(count)], cwd=folder.root, stdout=subprocess.PIPE, text=True
    )
