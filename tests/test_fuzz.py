"""The quick form of benchmarks/fuzz.py, and what it found."""

import signal

import pytest
from fuzzing.running import fuzz
from fuzzing.scene import scene
from fuzzing.targets import TARGETS
from support import configure, note_file, symbols

import codemoor


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="The time limit needs POSIX timers")
@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_causes_no_traceback_hang_or_loss(name):
    with scene() as prepared:
        assert list(fuzz(TARGETS[name], prepared, range(12))) == []


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="The time limit needs POSIX timers")
@pytest.mark.parametrize(("name", "seed"), [("settings with paths", 250), ("manifests", 421), ("team state", 315)])
def test_an_endless_path_endless_blank_lines_and_an_infinite_number(name, seed):
    with scene() as prepared:
        assert list(fuzz(TARGETS[name], prepared, [seed])) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"hook_budget = {'9' * 5000}", "not valid TOML"),
        ('memories_dir = "~nobody-here/notes"', "memories_dir starts with no known home folder"),
        (r'memories_dir = "D:\notes"', "memories_dir holds a control character"),
        (r'knowledge_folders = ["a\u0000"]', "knowledge_folders holds a control character"),
    ],
    ids=lambda value: value[:20],
)
def test_a_setting_that_cannot_be_used_names_its_cause(line, cause, repo):
    configure(line)
    with pytest.raises(codemoor.InputError, match=cause):
        codemoor.open(repo.root)


def test_a_rule_whose_header_lacks_a_space_is_proposed(repo, project):
    rule = "Always keep amounts in cents, because floats round."
    file = repo.write(".cursor/rules/pay.mdc", f"---\ndescription:Money: cents\nalwaysApply: true\n---\n{rule}\n")
    assert [proposal.content for proposal in project.ingest(str(file)).proposals] == [rule]


def test_an_endless_ignore_line_is_passed_over(repo, project):
    repo.write(".gitignore", f"{'a[' * 200_000}\nbuild/\n")
    for path in ("a.py", "build/b.py"):
        repo.write(path, "def run(): pass\n")
    assert symbols(project, "**/*.py") == ["a.py::run"]


@pytest.mark.parametrize("anchor", ["./ pay/", "./ /"])
def test_an_anchor_with_a_stray_space_reads_back(anchor, repo, project):
    saved = project.memorize("Amounts are in cents", anchors=anchor).memory
    with codemoor.open(repo.root) as reopened:
        assert reopened.remember().memories == [saved]


def test_a_workspace_path_that_no_disk_can_hold_is_just_gone(repo):
    repo.commit()
    with codemoor.open(repo.root) as project:
        saved = project.memorize("Amounts are in cents").memory
    file = note_file(saved.id).with_name("workspace.yaml")
    file.write_text(file.read_text().replace(repo.root.as_posix(), r'"a\u0000"'))
    with codemoor.open(repo.root) as reopened:
        assert reopened.remember().memories == [saved]
