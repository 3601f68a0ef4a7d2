"""Nothing leaves the machine by default, and no function's body is kept with the notes."""

import json
import os
import subprocess
import sys

import pytest
import tour
from support import Folder, configure, home, symbols

from codemoor.cli.commands import commands

GUARD = """
    import json, os, sys

    LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo")
    SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")

    def record(*entry):
        with open(os.environ["GUARD_LOG"], "a") as log:
            print(json.dumps(entry, default=str), file=log)

    def is_the_browser(frame):
        while frame and frame.f_code.co_qualname != "Tour._page":
            frame = frame.f_back
        return bool(frame)

    def guard(event, arguments):
        if event == "subprocess.Popen":
            record("program", arguments[1])
        elif event == "socket.connect" and isinstance(arguments[1], str):
            record("socket file", arguments[1])
        elif event in SENDS or (event in LOOKUPS and arguments[0] != "127.0.0.1"):
            if not is_the_browser(sys._getframe()):
                record("network", [event, arguments[event in SENDS]])
                raise OSError("The test allows no network.")

    record("guarded", sys.orig_argv)
    sys.addaudithook(guard)
"""
GIT_THAT_CONNECTS = {"clone", "fetch", "pull", "push", "ls-remote", "submodule"}
BODY = "zq_body"
SOURCES = {
    "a.py": """
        def block(a):
            return zq_body(a, "zq_body text")
        def inline(a): return zq_body(a)
        short = lambda a: zq_body(a)
        def ordered(rows, key=lambda row: zq_body(row)): ...
        class Box:
            def method(self): return zq_body(self)
        @app.get("/x")
        def route(): return zq_body()
    """,
    "a.ts": """
        export function block(a: number) { return zq_body(a); }
        export const arrow = (a: number) => zq_body(a);
        export const curried = (a) => (b) => zq_body(a, b);
        export const wrapped = memo((a) => { return zq_body(a); });
        export const called = (function () { return zq_body(); })();
        export const table = { method() { return zq_body(); }, field: () => zq_body() };
        class Box { field = () => zq_body(); get size() { return zq_body(); } }
        function fallback(a = () => { zq_body(); }, { b = function () { zq_body(); } }) {}
        class Mixed extends mixin(() => zq_body()) {}
        export default () => zq_body();
    """,
    "a.js": """
        const app = require("express")();
        app.get("/x", (request, reply) => zq_body(reply));
        exports.old = function (a) { return zq_body(a); };
    """,
    "a.rs": "fn block() { zq_body() }\nconst SHORT: fn() = || zq_body();\nmacro_rules! m { () => { zq_body() } }\n",
    "a.go": "package a\nfunc Block() { zq_body() }\nvar Short = func() { zq_body() }\n",
    "A.java": "class A { A() { zq_body(); } int block() { return zq_body(); } Runnable r = () -> zq_body(); }\n",
    "A.cs": "class A { int Short() => zq_body(); int Size => zq_body(); int P { get { return zq_body(); } } }\n",
    "a.kt": "fun short(a: Int) = zq_body(a)\nval f = { a: Int -> zq_body(a) }\nfun g(h: F = { zq_body() }) {}\n",
    "a.scala": "object A {\n  def short(a: Int) = zq_body(a)\n  val f = (a: Int) => zq_body(a)\n}\n",
    "a.swift": "func block() { zq_body() }\nvar size: Int { zq_body() }\nfunc g(h: F = { zq_body() }) {}\n",
    "a.c": "int block(void) { return zq_body(); }\n#define SHORT(a) zq_body(a)\n",
    "a.cpp": "struct A { int n; A() : n(1) { zq_body(); } };\nauto f = [](int a) { return zq_body(a); };\n",
    "a.rb": "def block(a)\n  zq_body(a)\nend\ndef short(a) = zq_body(a)\ndef g(h = ->(a) { zq_body(a) }) = 1\n",
    "a.php": "<?php\nfunction block($a) { return zq_body($a); }\n",
    "a.lua": "function block(a) return zq_body(a) end\nlocal short = function(a) return zq_body(a) end\n",
    "a.ex": "defmodule A do\n  def short(a), do: zq_body(a)\n  def block(a) do\n    zq_body(a)\n  end\nend\n",
    "a.hs": "short a = zq_body a\nguarded a\n  | a > 0 = zq_body a\nf = \\a -> zq_body a\n",
    "a.zig": "pub fn block() void { zq_body(); }\n",
    "a.sh": "block() { zq_body; }\n",
    "a.sql": "CREATE FUNCTION block() RETURNS int AS $$ SELECT zq_body() $$ LANGUAGE sql;\n",
}


@pytest.fixture
def guarded(code_model, user, tmp_path, monkeypatch):
    """Gives what the guard has recorded of a kind, in all Python processes."""
    site = Folder(tmp_path / "site")
    site.write("sitecustomize.py", GUARD)
    monkeypatch.setenv("PYTHONPATH", str(site.root), prepend=os.pathsep)
    monkeypatch.setenv("GUARD_LOG", str(site.root / "log"))
    for name in [name for name in os.environ if name.endswith(("_OFFLINE", "_TELEMETRY")) or name == "DO_NOT_TRACK"]:
        monkeypatch.delenv(name)
    return lambda kind: [entry for its, entry in map(json.loads, site.read("log").splitlines()) if its == kind]


def test_no_default_command_tool_hook_or_page_uses_the_network(guarded, repo):
    done = subprocess.run([sys.executable, tour.__file__], cwd=repo.root, capture_output=True, text=True)
    assert guarded("network") == []
    assert all(path.startswith((str(home()), "/tmp/codemoor-")) for path in guarded("socket file"))
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == sorted(commands.commands), "Add the new command to tests/tour.py."
    assert {"mcp", "hook", "ui"} <= {word for command in guarded("guarded") for word in command}
    others = [command for command in guarded("program") if command[0] != sys.executable]
    assert {os.path.basename(command[0]) for command in others} - {"ldconfig"} == {"git"}  # ctypes runs it
    assert [command for command in others if GIT_THAT_CONNECTS.intersection(command)] == []


@pytest.mark.parametrize(("host", "event"), [("127.0.0.1", "socket.connect"), ("localhost", "socket.getaddrinfo")])
def test_the_guard_sees_and_stops_an_endpoint_that_the_user_set(host, event, guarded, repo, service):
    configure(f'embedding_model = "mock"\nembedding_url = "{service.url.replace("127.0.0.1", host)}"')
    repo.text("memorize", "Refunds take five days")
    assert ({seen for seen, _ in guarded("network")}, service.requests) == ({event}, [])


def test_no_body_is_stored_shared_exported_or_uploaded_unless_the_user_wrote_it(repo, project, database, tmp_path):
    for path, source in SOURCES.items():
        repo.write(path, source)
    repo.write("CLAUDE.md", "# Rules\n\n- `inline` must stay pure.\n- `arrow` must never throw.\n")
    repo.commit()
    notes = [project.memorize(path, anchors=symbols(project, path)).memory.id for path in SOURCES]
    assert all(project.show(note).anchors for note in notes)
    project.memorize("On a file", related_files=["a.py"])
    for path in SOURCES:
        repo.replace(path, BODY, f"{BODY}_2")
    assert BODY in "".join(str(memory.anchors) for memory in project.verify().memories)
    project.verify(notes, confirm=True)
    project.edit(notes[0], content="Edited")
    project.proposals("accept", project.ingest("CLAUDE.md").proposals[0].id)
    project.share(notes)
    project.team("init", database=database.dsn())
    project.team("add-member", "member", database=database.dsn())
    project.team("join", database=database.dsn("member"), confirm=True)

    def leaks():
        project.team("sync")
        project.export(tmp_path / "export")
        folders = (home() / "memories", home() / "state", repo.root / ".codemoor")
        kept = {folder.name: [one.read_text() for one in folder.rglob("*") if one.is_file()] for folder in folders}
        kept["export"] = [(tmp_path / "export").read_text()]
        tables = database.cluster.execute(
            "SELECT tablename FROM pg_tables WHERE schemaname = 'codemoor'", database.name
        )
        kept["team"] = [str(database.cluster.execute(f"TABLE codemoor.{name}", database.name)) for (name,) in tables]
        lines = ((place, line) for place, texts in kept.items() for text in texts for line in text.split("\n"))
        return [(place, line.strip()[:200]) for place, line in lines if BODY in line]

    assert leaks() == []
    project.share(project.memorize(f"It used to call {BODY}").memory.id)
    assert {place for place, _ in leaks()} == {"memories", ".codemoor", "export", "team"}
