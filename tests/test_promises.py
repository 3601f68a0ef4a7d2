"""A program that follows the user docs keeps working, and whatever a release has stored still opens."""

import json
import os
import shutil
import subprocess

import pytest
import surface
from releases import RELEASES, REMOTE, SETTINGS, answers
from support import Folder, configure, home, start_writer

import codemoor

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)


def test_what_the_released_docs_show_still_works_or_has_an_upgrade_step():
    breaks = surface.broken(surface.promised(), surface.present())
    assert surface.unannounced(breaks, (surface.ROOT / "CHANGELOG.md").read_text(encoding="utf-8")) == []


def test_a_break_needs_an_upgrade_step_in_the_newest_release():
    changelog = (
        "# Changelog\n\n## Unreleased\n\n### Upgrade steps\n\n- `search --top` is now `--max-results`.\n\n"
        "### Changed\n\n- `limit` is faster.\n\n## 0.1.0\n\n### Upgrade steps\n\n- `tags` is gone.\n"
    )
    breaks = ["codemoor search --top is gone", "tool remember limit is gone", "library Memory.tags is gone"]
    assert surface.unannounced(breaks, changelog) == breaks[1:]


def test_a_name_that_the_docs_do_not_show_is_not_promised():
    assert list(surface.documented({"library Memory.status": [], "library Memory.undocumented": []})) == [
        "library Memory.status"
    ]


@pytest.mark.parametrize(
    ("change", "problems"),
    [
        ({"tool a b": None}, ["tool a b is gone"]),
        ({"tool a b": ["integer", "takes x"]}, ["tool a b is no longer: string"]),
        ({"tool a b": ["string"]}, ["tool a b is no longer: takes x"]),
        ({"tool a b": ["string", "takes x", "required"]}, ["tool a b is newly required"]),
        ({"tool a d": ["required"]}, ["tool a d is newly required"]),
        ({"tool a c": [], "tool a d": [], "tool e": [], "tool e f": ["required"]}, []),
    ],
)
def test_what_breaks_a_promise(change, problems):
    before = {"tool a": [], "tool a b": ["string", "takes x"], "tool a c": ["required"]}
    assert surface.broken(before, {part: facts for part, facts in (before | change).items() if facts is not None}) == (
        problems
    )


def checkout(release, tmp_path):
    configure(SETTINGS)
    repo = Folder(tmp_path / "payments").init(REMOTE)
    history = (release / "repository.git-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.root, input=history, check=True)
    repo.git("reset", "-q", "--hard")
    return repo


def as_promised(answer, recorded):
    """A later release may add fields, and may word its explanations anew."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {key: as_promised(answer[key], recorded[key]) for key in recorded if key not in ("warnings", "reason")}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(as_promised, answer, recorded))
    return answer


def files(store):
    """Opening a project adds its path to `workspace.yaml`."""
    found = (file for part in ("memories", "state") for file in (store / part).rglob("*") if file.is_file())
    kept = (file for file in found if file.name != "workspace.yaml" and file.parent.name != "locks")
    return {file.relative_to(store): file.read_bytes() for file in kept}


def check_whole(project, release):
    questions, recorded = zip(*map(json.loads, (release / "answers.jsonl").read_bytes().splitlines()), strict=True)
    for answer, expected in zip(answers(project, questions), recorded, strict=True):
        assert as_promised(answer, expected) == as_promised(expected, expected)
        assert len(answer.get("warnings", ())) <= len(expected.get("warnings", ())), answer["warnings"]
    assert files(home()) == files(release / "store")
    notes = [note for note in recorded if "status" in note]
    assert {note["status"] for note in notes} == {"active", "moved", "changed", "stale", "unknown"}
    project.edit(notes[1]["id"], tags=["later"])
    assert (project.show(notes[1]["id"]).content, project.show(notes[1]["id"]).tags) == (notes[1]["content"], ["later"])


@each_release
def test_a_released_store_opens_whole(release, tmp_path):
    shutil.copytree(release / "store", home())
    with codemoor.open(checkout(release, tmp_path).root) as project:
        check_whole(project, release)


@each_release
def test_a_released_export_restores_whole(release, tmp_path):
    with codemoor.open(checkout(release, tmp_path).root) as project:
        assert project.restore(release / "export.jsonl").warnings == []
        check_whole(project, release)


def test_ten_processes_start_at_once_on_the_oldest_released_store(tmp_path):
    release = RELEASES / "0e9022a"
    shutil.copytree(release / "store", home())
    repo = checkout(release, tmp_path)
    writers = [start_writer(repo, f"Writer {number}", 1) for number in range(10)]
    saved = [writer.communicate()[0].strip() for writer in writers]
    with codemoor.open(repo.root) as project:
        assert [project.show(note).content for note in saved] == [
            f"Writer {number} says 0 of legacy_settle" for number in range(10)
        ]
    assert files(release / "store").items() <= files(home()).items()
    assert sorted(os.listdir(home() / "memories")) == sorted(os.listdir(release / "store/memories"))


def test_a_released_shared_file_is_read_without_its_store(tmp_path):
    with codemoor.open(checkout(RELEASES / "0.1.0", tmp_path).root) as project:
        (note,) = project.remember().memories
    assert (note.content, note.status) == ("legacy_settle is called by the nightly cron; keep it", "changed")
