"""Sets Codemoor up for one client, runs the session, and checks what reached the model."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness.measuring import CODEMOOR
from harness.packages import run
from harness.sandbox import write
from harness.scratch_user import scratch_user

from clients import script
from clients.drivers import OWN_HOOK, OWN_RULE, Driver
from clients.fixtures import write_fixture
from clients.model import SUMMARY, Model
from codemoor import Project

_PROGRAMS = ("node", "sh", "bash", "cat", "env")
_RUN_SECONDS = 300
# Codex names only the server, and the model looks its tools up.
_TOOLS = re.compile(r'"name": "(mcp_)?codemoor_memorize"|- mcp__codemoor: ')
_FAILURE = re.compile(r"Agent execution blocked|hook: \w+ Failed|Hook\(s\) .* failed")


def run_session(kind: type[Driver], folder: Path, is_recording: bool) -> dict[str, bool]:
    """Each check, and whether it passed. The requests and the client's output stay in the folder."""
    programs = {name: shutil.which(name) for name in _PROGRAMS}
    with scratch_user(folder):
        _furnish(folder, programs)
        driver = kind(Path.home(), _project(folder / "shop"))
        model = Model(driver, script.STEPS)
        with model.serving() as address:
            driver.configure(address)
            setup = [*CODEMOOR, "setup", "--yes", "--client", driver.name, *driver.setup_options]
            run(*setup, cwd=driver.project)
            driver.add_own_hook()
            driver.trust_hooks()
            run(*setup, cwd=driver.project)
            if is_recording:
                os.environ["PYTHONPATH"] = str(Path(__file__).with_name("recording"))
            options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": _RUN_SECONDS}
            runs = [subprocess.run(command, cwd=driver.project, **options) for command in driver.commands()]
        doctor = subprocess.run([*CODEMOOR, "doctor"], cwd=driver.project, **options)
    (folder / "output").write_text("".join(one.stderr + one.stdout for one in (*runs, doctor)))
    (folder / "requests.json").write_text(json.dumps(model.requests, indent=1))
    requests = [json.dumps(request, ensure_ascii=False) for request in model.requests]
    if any(one.returncode for one in runs) or len(requests) != len(script.STEPS):
        return {"The session runs to its end, and the model is not called after an answer": False}
    checks = dict(_checks(requests, runs)) | {"Doctor finds no fault": doctor.returncode == 0}
    if is_recording and all(checks.values()):
        write_fixture(driver, folder)
    return checks


def _furnish(folder: Path, programs: dict[str, str]) -> None:
    for name, program in programs.items():
        (folder / "programs" / name).symlink_to(program)
    write(folder / "programs/npm", b"#!/bin/sh\necho added 0 packages\n").chmod(0o755)
    (folder / "tmp").mkdir()
    os.environ.update(XDG_DATA_HOME=str(folder / "data"), TMPDIR=str(folder / "tmp"), TERM="xterm-256color")


def _project(root: Path) -> Path:
    for path, text in script.FILES.items():
        write(root / path, text.encode())
    for arguments in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Start"]):
        run("git", *arguments, cwd=root)
    with Project(root) as project:
        for note in script.NOTES:
            project.memorize(**note)
    return root


def _checks(requests: list[str], runs: list[subprocess.CompletedProcess[str]]) -> Iterator[tuple[str, bool]]:
    def brings(turn: int, text: str) -> bool:
        return requests[turn + 1].count(text) > requests[turn].count(text)

    first = requests[0]
    compaction = next(turn for turn, step in enumerate(script.STEPS) if step.fills_context)
    before, after = requests[compaction - 1], requests[compaction + 2]
    since_compaction = re.split(f"{SUMMARY}|{script.LAST_BEFORE_COMPACTION}", after)[-1]
    yield "The tools are there on the first turn", bool(_TOOLS.search(first))
    yield "The user's own rule and hook are there", OWN_RULE in first and OWN_HOOK in first
    yield "Codemoor's rule is there", "in several phrasings" in first
    yield "The opening has the confirmed rules", all(one in first for one in (script.RULE, script.TRIGGERED))
    yield "The opening comes once", before.count(script.BANNER) == 1
    yield "The prompt shows its note", script.ON_PROMPT in first
    yield "The prompt shows no other note", not any(text in first for text in (script.ON_READ, script.ON_EDIT))
    for turn, step in enumerate(script.STEPS):
        if step.check:
            is_shown = all(brings(turn, text) for text in step.shows)
            yield step.check, is_shown and not any(brings(turn, text) for text in step.hides)
    yield "The reminder comes once, before the answer", before.count(script.REMINDER) == 1
    yield "No text arrives escaped", before.count("&lt;") == first.count("&lt;") and "&lt;=" not in first
    yield "After compaction, the opening is there", SUMMARY in after and script.BANNER in since_compaction
    yield "The final answer is printed last", all(one.stdout.strip().endswith(script.ANSWER) for one in runs)
    yield "The client reports no failed hook", not any(_FAILURE.search(one.stderr) for one in runs)
