"""Seeds one-line faults in a Python package, and records which test files catch each."""

import json
import os
import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_SEED = 20
_SECONDS = 30
_MUTATIONS = (
    (r" == ", " != "),
    (r" != ", " == "),
    (r" is not None", " is None"),
    (r" is None", " is not None"),
    (r" <=? ", " > "),
    (r" >=? ", " < "),
    (r" and ", " or "),
    (r" or ", " and "),
    (r"\bnot ", ""),
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r" \+= ", " -= "),
    (r"\bTrue\b", "False"),
    (r"\bFalse\b", "True"),
    (r"^(\s+)if (.+):$", r"\1if not (\2):"),
    (r"^(\s+)return (?!None).*[^(\[{]$", r"\1return None"),
)


class Fault(NamedTuple):
    path: str
    line: int
    text: str
    caught_by: list[str]


def with_line(source: str, line: int, text: str) -> str:
    lines = source.split("\n")
    lines[line - 1] = text
    return "\n".join(lines)


def seeded(root: Path, package: str, python: str) -> Iterator[Fault]:
    """On random lines that some passing test runs. Only those tests can catch the fault, so only they are run."""
    covering = _covering_tests(root, package, python)
    places, chance = sorted(covering), random.Random(_SEED)
    chance.shuffle(places)
    for path, line in places:
        file = root / path
        source, times = file.read_text(encoding="utf-8"), file.stat()
        old = source.split("\n")[line - 1]
        options = sorted({re.sub(pattern, new, old, count=1) for pattern, new in _MUTATIONS} - {old})
        if not options:
            continue
        text = chance.choice(options)
        file.write_text(with_line(source, line, text), encoding="utf-8")
        caught_by = _failing_files(root, python, covering[path, line])
        file.write_text(source, encoding="utf-8")
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))  # So that its bytecode is valid again.
        yield Fault(path, line, text, caught_by)


def _covering_tests(root: Path, package: str, python: str) -> dict[tuple[str, int], set[str]]:
    options = (f"--cov={package}", "--cov-context=test", "--cov-report=", "--tb=no", "-rfE")
    report = subprocess.run([python, "-m", "pytest", *options], cwd=root, capture_output=True, text=True).stdout
    failing = set(re.findall(r"^(?:FAILED|ERROR) ([^\s\[]+)", report, re.MULTILINE))
    print(report.splitlines()[-1], flush=True)
    subprocess.run([python, "-m", "coverage", "json", "-q", "--show-contexts"], cwd=root, check=True)
    covering = defaultdict(set)
    for path, measured in json.loads((root / "coverage.json").read_bytes())["files"].items():
        for line, contexts in measured["contexts"].items():
            for test in (context.rpartition("|")[0] for context in contexts if context):
                if test.partition("[")[0] not in failing:
                    covering[path, int(line)].add(test)
    return covering


def _failing_files(root: Path, python: str, tests: set[str]) -> list[str]:
    """None are known for a fault that hangs the suite, or that keeps it from starting."""
    (root / "wanted").write_text("\n".join(tests), encoding="utf-8")
    files = sorted({test.partition("::")[0] for test in tests})
    environment = os.environ | {
        "WANTED": "wanted",
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [python, "-m", "pytest", "-q", "--tb=no", "--rootdir=.", "-p", "reviewing.first_failure", *files]
    try:
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        return []
    return re.findall(r"^CAUGHT (.+)", done.stdout, re.MULTILINE)
