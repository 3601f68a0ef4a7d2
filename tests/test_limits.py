"""Every limit is used and documented, and input past it is refused quickly and in little memory."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import symbols

import codemoor
from codemoor.code import file_cache
from codemoor.core import limits

_TOP = Path(__file__).parent.parent
_LIMITS = {name: value for name, value in vars(limits).items() if name.isupper()}
_UNITS = {"MB": 10**6, "GB": 10**9, "MiB": 2**20, "million": 10**6, "hours": 3600}
_NUMBER = re.compile(rf"(\d[\d,]*(?:\.\d+)?)(?: ({'|'.join(_UNITS)}))?")


def test_every_limit_is_used():
    sources = (file.read_text(encoding="utf-8") for file in (_TOP / "src").rglob("*.py"))
    assert {name for source in sources for name in re.findall(r"\blimits\.([A-Z_]+)", source)} == set(_LIMITS)


def test_every_limit_is_on_the_page_with_its_value():
    rows = [line.split("|") for line in (_TOP / "docs" / "limits.md").read_text(encoding="utf-8").splitlines()]
    documented, wrong = set(), []
    for _, _, stated, _, names, _ in [row for row in rows if len(row) > 1][2:]:
        numbers = {float(digits.replace(",", "")) * _UNITS.get(unit, 1) for digits, unit in _NUMBER.findall(stated)}
        named = re.findall(r"`(\w+)`", names)
        documented.update(named)
        wrong += [name for name in named if _LIMITS.get(name) not in numbers]
    assert (documented, wrong) == (set(_LIMITS), [])


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS, and files with holes")
def test_input_past_a_limit_is_refused_under_caps_on_memory_and_processor_time(tmp_path):
    from past_limits import CASES

    # Each thread of the numeric library would reserve address space of its own.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, _TOP / "tests" / "past_limits.py", tmp_path], env=environment, capture_output=True, text=True
    )
    replies = dict(map(json.loads, done.stdout.splitlines()))
    assert done.returncode == 0, f"It failed after {list(replies)[-1:]}:\n{done.stderr}"
    assert {name: replies[name] for name, (_, words) in CASES.items() if words not in replies[name]} == {}


def test_too_many_files_are_refused_before_any_is_read(repo, project, monkeypatch):
    monkeypatch.setattr(limits, "PROJECT_FILES", 5)
    for number in range(6):
        repo.write(f"{number}/a.py", "")
    monkeypatch.delattr("codemoor.repo.files.read_source")
    with pytest.raises(codemoor.InputError, match="over 5 files"):
        project.search("a")


def test_an_indexer_is_waited_for_as_long_as_it_gets_on(repo, monkeypatch):
    """The other indexer reads ten files during each wait, and stalls after three."""
    for number in range(file_cache.WORTH_WORKERS):
        repo.write(f"{number // 10}/{number}.py", f"def f{number}(): ...\n")
    folders, progress = iter("012"), []

    @contextmanager
    def held_by_another(_path, _seconds):
        if folder := next(folders, None):
            with codemoor.open(repo.root) as other:
                other.signatures(folder)
        yield False

    monkeypatch.setattr("codemoor.code.file_cache.try_lock", held_by_another)
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0)
    with codemoor.open(repo.root, progress=lambda *step: progress.append(step)) as project:
        assert len(symbols(project)) == file_cache.WORTH_WORKERS
    assert progress[-1] == ("Reading", file_cache.WORTH_WORKERS - 30, file_cache.WORTH_WORKERS - 30)
