"""Hooks beside a bare interpreter, with a server and without, and what a 50-edit session is told.

`python benchmarks/hooks.py`
"""

import argparse
import ast
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from harness.generated_notes import generated_notes
from harness.measuring import CODEMOOR, Server, milliseconds, processor_seconds, row
from harness.packages import django, run

import codemoor
from codemoor.core.config import load_config
from codemoor.core.errors import Notices
from codemoor.core.outcomes import recent_outcomes

NOTES = 200
SESSION_EDITS, SESSION_FILES, EDITS_TO_A_PROMPT = 50, 10, 10
NOTED_FILES = ("db/transaction.py", "db/models/query.py", "db/models/fields/__init__.py")
"""The last is the largest of the Python files."""
PLAIN_FILE = "utils/text.py"
PROMPTS = ("Add tracing to these functions", "Go on", "Now the next ones", "Looks good, continue", "Finish the rest")
# The installed command, as `setup` registers it.
HOOK = [shutil.which("codemoor", path=Path(sys.executable).parent), "hook", "claude"]
BARE = [sys.executable, "-c", "pass"]

_sessions = count()


class Function(NamedTuple):
    path: str
    line: int


def functions_in(root: Path, path: str) -> list[Function]:
    nodes = ast.walk(ast.parse((root / path).read_text()))
    return [Function(path, node.lineno) for node in nodes if isinstance(node, ast.FunctionDef)]


def edit_of(root: Path, function: Function) -> dict[str, str]:
    """Adds a call to the function's last line, which keeps all line numbers as they are."""
    text = (root / function.path).read_text()
    nodes = (one for one in ast.walk(ast.parse(text)) if isinstance(one, ast.FunctionDef))
    node = next(one for one in nodes if one.lineno == function.line)
    lines = text.split("\n")[: node.end_lineno]
    quotes = ("\n".join(lines[start:]) + "\n" for start in range(node.lineno - 1, -1, -1))
    old = next(quote for quote in quotes if text.count(quote) == 1)
    code, sign, comment = lines[-1].partition("  # ")
    new = old.removesuffix(f"{lines[-1]}\n") + f"{code}; trace(){sign}{comment}\n"
    return {"file_path": str(root / function.path), "old_string": old, "new_string": new}


def timed(command: list[str], event: dict[str, object]) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True, check=True)
    seconds, reply = time.perf_counter() - started, json.loads(done.stdout or "{}")
    return seconds, reply.get("reason") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def event_of(root: Path, session: int, name: str, **fields: object) -> dict[str, object]:
    return {"session_id": str(session), "cwd": str(root), "hook_event_name": name, **fields}


def move_home(home: Path) -> None:
    """Not by CODEMOOR_HOME, which would spare each hook the search for the platform's folders."""
    os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")))
    for name in [name for name in os.environ if name.startswith(("XDG_", "CODEMOOR_"))]:
        del os.environ[name]
    os.environ["HOME"] = str(home)
    if not load_config(Notices()).memories_dir.is_relative_to(home):
        sys.exit("This benchmark needs Linux or macOS, where HOME keeps it away from your own notes.")


def prepare(root: Path) -> list[Function]:
    """A repository of Django with notes on functions of its database layer, which are returned."""
    run("git", "init", "-q", cwd=root)
    run("git", "add", "-A", cwd=root)
    run("git", "-c", "user.name=Benchmark", "-c", "user.email=b@example.com", "commit", "-qm", "Django", cwd=root)
    paths = sorted(file.relative_to(root).as_posix() for file in root.glob("db/**/*.py"))
    noted = [functions_in(root, path)[0] for path in NOTED_FILES]
    noted += random.Random(0).sample([one for path in paths for one in functions_in(root, path)], NOTES - len(noted))
    with codemoor.open(root) as project:
        for function, note in zip(noted, generated_notes(), strict=False):
            project.memorize(note.content, anchors=[f"{function.path}:{function.line}"])
    return noted


class Indexer:
    """Indexes the project from nothing, again whenever it has finished."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._process: subprocess.Popen[bytes] | None = None

    def keep_busy(self) -> None:
        if self._process is None or self._process.poll() is not None:
            shutil.rmtree(load_config(Notices()).cache_dir / "code", ignore_errors=True)
            quiet = subprocess.DEVNULL
            self._process = subprocess.Popen([*CODEMOOR, "index", "--path", self._root], stdout=quiet, stderr=quiet)

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()


def edit_events(root: Path, path: str, runs: int) -> Iterator[tuple[str, dict[str, object]]]:
    """Each edit is really made, so that every hook meets a version of the file that is new to it."""
    file, functions = root / path, functions_in(root, path)
    original = file.read_text()
    for function in islice(cycle([functions[0], *random.Random(2).sample(functions, 9)]), runs):
        session, edit = next(_sessions), edit_of(root, function)
        yield "Before an edit", event_of(root, session, "PreToolUse", tool_name="Edit", tool_input=edit)
        file.write_text(file.read_text().replace(edit["old_string"], edit["new_string"]))
        yield "After an edit", event_of(root, session, "PostToolUse", tool_name="Edit", tool_input=edit)
    file.write_text(original)


def prompt_events(root: Path, runs: int) -> Iterator[tuple[str, dict[str, object]]]:
    """Each is about a note, and follows an edit."""
    file = root / NOTED_FILES[0]
    original = file.read_text()
    for number, note in enumerate(islice(generated_notes(), runs)):
        file.write_text(f"{original}# {number}\n")
        yield "A prompt", event_of(root, next(_sessions), "UserPromptSubmit", prompt=f"Look into this: {note.content}")
    file.write_text(original)


def time_events(
    subject: str, events: Iterator[tuple[str, dict[str, object]]], condition: str, indexer: Indexer | None
) -> None:
    bare, seconds, answers = [], dict[str, list[float]](), Counter[str]()
    for kind, event in events:
        if indexer:
            indexer.keep_busy()
        bare.append(timed(BARE, {})[0])
        took, text = timed(HOOK, event)
        seconds.setdefault(kind, []).append(took)
        answers[kind] += bool(text)
    for kind, samples in seconds.items():
        ratio, share = f"{median(samples) / median(bare):.1f}", f"{answers[kind]}/{len(samples)}"
        row(condition, f"{kind}{subject}", milliseconds(bare), milliseconds(samples), ratio, share)


def time_hooks(root: Path, runs: int, condition: str, indexer: Indexer | None = None) -> None:
    for path in (PLAIN_FILE, *NOTED_FILES):
        lines = (root / path).read_text().count("\n")
        subject = f": {lines:,} lines, {'no notes' if path == PLAIN_FILE else 'with notes'}"
        time_events(subject, edit_events(root, path, runs), condition, indexer)
    time_events("", prompt_events(root, runs), condition, indexer)


def wait_until_idle(server: Server) -> None:
    used = -1.0
    while used != (used := processor_seconds(server.process.pid)):
        time.sleep(1)


def replay(root: Path, noted: list[Function]) -> None:
    chance, session = random.Random(1), next(_sessions)
    paths = chance.sample(sorted({function.path for function in noted}), SESSION_FILES)
    functions = [one for path in paths for one in functions_in(root, path)]
    edited = sorted(chance.choices(functions, k=SESSION_EDITS))
    events, interruptions, characters, read = Counter[str](), Counter[str](), Counter[str](), set[str]()

    def send(kind: str, name: str, **fields: object) -> None:
        text = timed(HOOK, event_of(root, session, name, **fields))[1]
        events[kind] += 1
        interruptions[kind] += bool(text)
        characters[kind] += len(text)

    send("start", "SessionStart", source="startup")
    for number, function in enumerate(edited):
        file = root / function.path
        if number % EDITS_TO_A_PROMPT == 0:
            send("prompt", "UserPromptSubmit", prompt=PROMPTS[number // EDITS_TO_A_PROMPT])
        if function.path not in read:
            read.add(function.path)
            send("read", "PreToolUse", tool_name="Read", tool_input={"file_path": str(file)})
        edit = edit_of(root, function)
        send("edit", "PreToolUse", tool_name="Edit", tool_input=edit)
        file.write_text(file.read_text().replace(edit["old_string"], edit["new_string"]))
        send("edit", "PostToolUse", tool_name="Edit", tool_input=edit)
        if (number + 1) % EDITS_TO_A_PROMPT == 0:
            send("stop", "Stop", stop_hook_active=False)
    print(
        f"\n{len(edited)} edits in {len(read)} files; {sum(one in noted for one in edited)} are of a noted function.\n"
    )
    print("| Hook | Events | Interruptions | Characters |\n|---|---|---|---|")
    for kind in events:
        print(f"| {kind} | {events[kind]} | {interruptions[kind]} | {characters[kind]:,} |")
    print(f"| all | {events.total()} | {interruptions.total()} | {characters.total():,} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    runs = parser.parse_args().runs
    with TemporaryDirectory() as scratch:
        root = Path(scratch, "django").resolve()
        shutil.copytree(django(), root)
        move_home(Path(scratch, "home"))
        noted = prepare(root)
        timed(HOOK, event_of(root, next(_sessions), "SessionStart", source="startup"))
        print("| Server | Hook | `python -c pass` | The hook | Ratio | Gave notes |\n|---|---|---|---|---|---|")
        with Server([*CODEMOOR, "mcp"], dict(os.environ), root) as server:
            server.ask("tools/list")
            wait_until_idle(server)
            time_hooks(root, runs, "running")
        time_hooks(root, runs, "none")
        with closing(Indexer(root)) as indexer:
            time_hooks(root, runs, "none, while indexing", indexer)
        print(f"\nOutcomes: {dict(recent_outcomes())}")
        replay(root, noted)


if __name__ == "__main__":
    main()
