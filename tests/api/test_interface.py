"""The command line's manners, and the library's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND

import codemoor


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", "x", "--sideways"], "No such option"),
        (["search", "x", "--max-results", "lots"], "whole number"),
        (["search", "x", "--path", "missing"], "does not exist"),
        (["signatures", "../x.py"], "outside the project"),
        (["remember", "how", "do", "we", "store", "the", "money"], "put a phrase in quotes"),
        (["team", "init", "postgresql://me:made-up@localhost/db"], "(postgresql://me:[secret]@localhost/db)\nPut a"),
        (["show", "nothing"], "No memory here"),
        (["mcp", "--tools", "sideways"], "'all', 'map', 'memory'"),
    ],
)
def test_bad_usage_exits_2_with_a_message(arguments, message, repo):
    done = repo.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("search", {"query": "x", "max_results": "lots"}, 'max_results must be a whole number, not "lots".'),
        ("search", {"query": None}, "query is missing. Up to 10 descriptions"),
        ("search", {"query": [" "]}, "query is empty. Describe"),
        ("remember", {"memory_types": ["decision", "gossip"]}, "memory_types cannot be 'gossip'. Use one of: code"),
        ("memorize", {"content": {"a": 1}}, 'content must be text, not {"a": 1}.'),
        ("memorize", {"content": "x", "importance": float("nan")}, "importance cannot be nan. Use a number from 0"),
        ("memorize", {"content": "x", "relations": [7]}, "Each item of relations must be an object with from_entity"),
        ("forget", {"memory_id": "x", "confirm": "perhaps"}, "confirm must be true or false"),
        ("purge", {"older_than": -1}, "older_than cannot be -1. Use a number from 0"),
    ],
)
def test_the_library_checks_its_arguments_as_the_other_front_ends_do(method, arguments, message, project):
    with pytest.raises(codemoor.InputError) as refusal:
        getattr(project, method)(**arguments)
    assert message in str(refusal.value)


def test_the_library_splits_no_text_at_commas_and_takes_no_word_for_true(project):
    note = project.memorize("Retry twice", tags="a, b").memory
    assert note.tags == ["a, b"]
    assert project.forget(note.id, confirm="false").deleted == []


def test_a_closed_pipe_is_no_failure(payments):
    with subprocess.Popen([*COMMAND, "signatures", "src"], cwd=payments.root, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0


@pytest.mark.skipif(os.name == "nt", reason="preexec_fn needs fork")
def test_a_closed_input_reads_as_empty(repo):
    done = repo.run("memorize", "-", preexec_fn=lambda: os.close(0))
    assert (done.returncode, done.stderr) == (2, "Error: memorize needs content. The conclusion, and why it holds.\n")


def test_long_work_reports_progress(repo):
    for number in range(40):
        repo.write(f"m{number}.py", f"def function_{number}(): ...\n")
    steps = []
    with codemoor.open(repo.root, progress=lambda *step: steps.append(step)) as project:
        project.search("function")
    assert steps == [("Reading", 16, 40), ("Reading", 32, 40), ("Reading", 40, 40)]


def test_importing_the_library_imports_nothing_else():
    probe = "import sys, codemoor; print([name for name in sys.modules if name.startswith('codemoor')])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "['codemoor']\n"


def test_every_package_that_codemoor_imports_is_declared():
    with codemoor.open(Path(__file__).parents[2]) as project:
        found = project.drift("dependencies")
    assert [alert.message for alert in found.alerts] == []
    assert found.checked["dependencies"] > 1_000
