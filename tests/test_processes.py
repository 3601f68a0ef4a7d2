"""Many processes on one store, and processes that die."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
from support import COMMAND, RawServer, home, ids, start_writer

import codemoor


def everything(folder):
    with codemoor.open(folder.root) as project:
        pages = [project.remember(limit=50)]
        while pages[-1].next_offset:
            pages.append(project.remember(limit=50, offset=pages[-1].next_offset))
    assert [warning for page in pages for warning in page.warnings] == []
    return {note for page in pages for note in ids(page.memories)}


def test_ten_processes_start_at_once_on_an_empty_store(payments):
    writers = [start_writer(payments, f"Writer {number}", 3) for number in range(10)]
    saved = {note for writer in writers for note in writer.communicate()[0].split()}
    assert (len(saved), everything(payments)) == (30, saved)
    assert len(list(home().glob("memories/*"))) == 1


def test_two_servers_and_a_script_save_while_an_index_runs(payments):
    for number in range(300):
        payments.write(f"generated/m{number}.py", f"def function_{number}(): ...\n")
    with RawServer(payments) as first, RawServer(payments) as second:
        writer, indexer = (
            start_writer(payments, "Script", 200),
            subprocess.Popen([*COMMAND, "index"], cwd=payments.root),
        )
        saved = {
            server.call("memorize", content=f"{name} says {number}")["memory"]["id"]
            for number in range(200)
            for name, server in (("First", first), ("Second", second))
        }
        saved.update(writer.communicate()[0].split())
        assert indexer.wait() == 0
    assert (len(saved), everything(payments)) == (600, saved)
    for cache in home().glob("cache/**/*.sqlite"):
        with closing(sqlite3.connect(cache)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert sum(file.stat().st_size for file in home().rglob("*") if file.is_file()) < 15_000_000


def test_a_killed_writer_loses_no_acknowledged_save(payments):
    acknowledged = set()
    for round_number in range(4):
        writer = start_writer(payments, f"Round {round_number}", 100_000)
        acknowledged.update(writer.stdout.readline().strip() for _ in range(5))
        time.sleep(round_number * 0.003)
        writer.kill()
        acknowledged.update(writer.communicate()[0].split())
    assert acknowledged <= everything(payments)


def test_servers_see_each_others_saves_and_outlive_each_other(payments):
    with RawServer(payments) as second:
        assert second.call("remember")["memories"] == []
        with RawServer(payments) as first:
            one = first.call("memorize", content="One")["memory"]["id"]
            two = second.call("memorize", content="Two")["memory"]["id"]
            assert ids(first.call("remember")["memories"]) == [two, one]
        three = second.call("memorize", content="Three")["memory"]["id"]
    assert everything(payments) == {one, two, three}


def test_a_backup_can_be_put_back_under_a_live_server(payments, tmp_path):
    with RawServer(payments) as server:
        kept = server.call("memorize", content="legacy_settle is in the backup")["memory"]["id"]
        shutil.copytree(home() / "memories", tmp_path / "backup")
        server.call("memorize", content="Made after the backup")
        shutil.rmtree(home())
        shutil.copytree(tmp_path / "backup", home() / "memories")
        added = server.call("memorize", content="dedupe_key came after the restore")["memory"]["id"]
        assert ids(server.call("remember")["memories"]) == [added, kept]
    assert everything(payments) == {kept, added}


def test_servers_exit_when_their_input_closes_even_in_the_middle_of_work(repo):
    for number in range(400):
        repo.write(f"m{number}.py", f"def function_{number}(): ...\n" * 100)
    with ExitStack() as stack:
        servers = [stack.enter_context(RawServer(repo)) for _ in range(3)]
        for server in servers[1:]:
            server.send("tools/call", name="semantic_search", arguments={"query": "function"})
        for server in servers:
            server.process.stdin.close()
        assert [server.process.wait(60) for server in servers] == [0, 0, 0]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def children(pid):
    with suppress(OSError):
        return [child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]
    return []


def wakings(pid):
    statuses = (file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/status"))
    return [line for status in statuses for line in status.splitlines() if "ctxt_switches" in line]


def soon(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs /proc and two cores")
def test_a_server_and_its_workers_end_when_the_client_is_killed(repo):
    for number in range(400):
        repo.write(f"m{number}.py", f"def function_{number}(): ...\n" * 100)
    with RawServer(repo) as server, subprocess.Popen(["sleep", "600"], stdout=server.process.stdin) as client:
        try:
            server.send("tools/call", name="semantic_search", arguments={"query": "function"})
            server.process.stdin.close()
            workers = soon(lambda: len(found := children(server.process.pid)) > 1 and found)
        finally:
            client.kill()
        assert server.process.wait(60) == 0
    soon(lambda: not any(map(is_running, workers)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_an_idle_server_does_not_wake(payments, model):
    def sleeps_through():
        before = wakings(server.process.pid)
        time.sleep(2)
        return before and before == wakings(server.process.pid)

    with RawServer(payments) as server:
        server.call("semantic_search", query="webhook")
        soon(sleeps_through)


def test_a_server_finishes_the_vectors_by_itself(repo, model):
    repo.write("many.py", "".join(f"def handler_{number}(): ...\n" for number in range(300)))
    with RawServer(repo) as server:
        server.call("semantic_search", query="handler")
        for _ in range(100):
            if not (pending := repo.json("status")["pending"]):
                break
        assert pending == 0
