"""A team's database with 200,000 memories: the speed and recall of a search, and the time of a first sync."""

import argparse
import itertools
import multiprocessing
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from harness.measuring import CODEMOOR, milliseconds, timed_command
from teamwork import corpus
from teamwork.organisation import DATABASE, MEMBERS, REACHES, Organisation, notes_of, reached

import codemoor
from codemoor.notes.recall.candidates import TeamHits
from codemoor.notes.recall.index import NOTE_TOKENS
from codemoor.notes.store.format import format_note
from codemoor.team.search import FEWEST_CANDIDATES, TeamSearch, search

_SYNCED_WORKSPACES = range(50, 55)


def ask(database: str, request: TeamSearch) -> TeamHits:
    (answer,) = search([database], request)
    if not isinstance(answer, TeamHits):
        raise answer
    return answer


def measure_recall(cluster: Organisation, requests: list[TeamSearch]) -> None:
    asked = np.array([request.vectors[0] for request in requests])
    exact = np.stack([asked @ corpus.vectors(workspace).T for workspace in range(corpus.WORKSPACES)], axis=1)
    for member, step in REACHES.items():
        times, shares = [], []
        for request, similarities in zip(requests, exact, strict=True):
            started = time.perf_counter()
            found = ask(cluster.dsn(member, DATABASE), request).found
            times.append(time.perf_counter() - started)
            top = sorted(found, key=lambda hit: -hit.similarities[request.queries[0]])[:10]
            tenth = np.partition(similarities[list(reached(step))], -10, axis=None)[-10]
            shares.append(sum(similarities[int(one.note.id[1:4]), int(one.note.id[5:])] >= tenth for one in top) / 10)
        print(f"Reaching 1 in {step}: {np.mean(shares):.3f} of the exact top ten; alone {milliseconds(times)}")


def _member(database: str, plan: list[tuple[float, TeamSearch]], ready, results) -> None:
    ask(database, plan[0][1])
    ready.wait()
    started, times = time.perf_counter(), []
    for due, request in plan:
        time.sleep(max(started + due - time.perf_counter(), 0))
        ask(database, request)
        times.append(time.perf_counter() - started - due)
    results.put(times)


def measure_load(cluster: Organisation, requests: list[TeamSearch], rate: float, seconds: float) -> None:
    """Requests arrive at random whether or not earlier ones are answered, and each is timed from when it was due."""
    chance, processes = random.Random(0), multiprocessing.get_context("spawn")
    count = max(int(rate * seconds), len(MEMBERS))
    plan = list(zip(sorted(chance.uniform(0, seconds) for _ in range(count)), itertools.cycle(requests)))
    ready, results = processes.Barrier(len(MEMBERS), timeout=120), processes.Queue()
    for number, member in enumerate(MEMBERS):
        own = cluster.dsn(member, DATABASE), plan[number :: len(MEMBERS)], ready, results
        processes.Process(target=_member, args=own, daemon=True).start()
    times = [one for _ in MEMBERS for one in results.get(timeout=seconds + 120)]
    print(f"{len(MEMBERS)} members, {rate:g} searches a second, {len(times)} in all: {milliseconds(times)}")


def measure_sync(cluster: Organisation) -> None:
    notes = [note._replace(id=f"s{note.id}") for workspace in _SYNCED_WORKSPACES for note in notes_of(workspace)]
    cases = (
        ("up, with no model", "plain", notes, "none"),
        ("up, embedding on the way", "cold", notes, "cold"),
        ("up, with vectors at hand", "warm", notes, "warm"),
        ("down", "warm", [], "cold"),
    )
    for label, workspace, held, model in cases:
        with tempfile.TemporaryDirectory() as scratch:
            home, root = Path(scratch, "home"), Path(scratch, "project")
            subprocess.run(["git", "init", "-q", root], check=True)
            home.mkdir()
            (home / "config.toml").write_text('embedding_model = "none"' if model == "none" else "")
            os.environ["CODEMOOR_HOME"] = str(home)
            if held:
                with codemoor.open(root) as project:
                    first = project.memorize("This note makes the folder.").memory.id
                file = next(home.rglob(f"{first}.md"))
                file.unlink()
                for note in held:
                    file.with_name(f"{note.id}.md").write_text(format_note(note), encoding="utf-8")
            if model == "warm":
                timed_command([*CODEMOOR, "index", "--path", root], dict(os.environ))
            options = "--database", cluster.dsn(MEMBERS[0], DATABASE), "--yes", "--path", root
            cost = timed_command([*CODEMOOR, "team", "join", workspace, *options], dict(os.environ))
            files = len(list(home.rglob("sn*.md")))
        ((rows, vectors),) = cluster.execute(
            "SELECT count(*), count(v.id) FROM codemoor.workspaces w JOIN codemoor.memories m ON m.workspace_id = w.id"
            f" LEFT JOIN codemoor.vectors v ON (v.workspace_id, v.id) = (w.id, m.id) WHERE w.name = '{workspace}'",
            DATABASE,
        )
        print(f"First sync {label}: {cost.seconds:.1f} s ({files} files, {rows} rows, {vectors} vectors)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rates", type=float, nargs="+", default=[5], help="searches a second")
    parser.add_argument("--seconds", type=float, default=30, help="at each rate")
    parser.add_argument("--skip", nargs="+", choices=["recall", "load", "sync"], default=[])
    arguments = parser.parse_args()
    encoder = corpus.encoder()
    requests = [
        TeamSearch([question], encoder.identity, [encoder.encode_one(question, NOTE_TOKENS)], FEWEST_CANDIDATES, {})
        for question in random.Random(0).sample(corpus.questions(), 100)
    ]
    with Organisation() as cluster:
        if "recall" not in arguments.skip:
            measure_recall(cluster, requests)
        for rate in arguments.rates if "load" not in arguments.skip else ():
            measure_load(cluster, requests, rate, arguments.seconds)
        if "sync" not in arguments.skip:
            measure_sync(cluster)


if __name__ == "__main__":
    main()
