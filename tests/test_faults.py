"""Kills, full disks, damaged caches and broken downloads: the quick form of benchmarks/faults.py, and what it found."""

import errno
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from support import home, ids, note_file, stored_bytes

import codemoor
from codemoor.core.cache import Cache
from codemoor.core.errors import Notices

TRIAL = Path(__file__).parent.parent / "benchmarks" / "faults.py"


@pytest.mark.skipif(sys.platform != "linux", reason="The trial needs Linux.")
@pytest.mark.parametrize("trial", ["kills", "full", "read-only", "caches", "download"])
def test_the_quick_trial_finds_no_fault(trial):
    done = subprocess.run([sys.executable, TRIAL, trial, "--quick"], capture_output=True, text=True, timeout=300)
    if "cannot run here" in done.stderr:
        pytest.skip(done.stderr)
    assert (done.returncode, done.stdout.partition(";")[0]) == (0, f"{trial}: 0 faults"), done.stdout + done.stderr


def test_noise_in_a_cache_gives_no_wrong_value_and_heals(tmp_path):
    values = {f"key{number}": number for number in range(100)}
    cache = Cache(file := tmp_path / "sound.sqlite", notices := Notices())
    cache.put("space", values)
    cache.close()
    for seed in range(100):
        chance, content = random.Random(seed), bytearray(file.read_bytes())
        for _ in range(30):
            content[chance.randrange(len(content))] = chance.randrange(256)
        (damaged := tmp_path / f"{seed}.sqlite").write_bytes(content)
        cache = Cache(damaged, notices)
        assert cache.get_many("space", values).items() <= values.items()
        assert cache.news("space").items() <= values.items()
        cache.prune(())
        cache.put("space", values)
        cache.close()
    assert [warning for warning in notices.take() if "is being rebuilt" not in warning] == []


def test_forgetting_reaches_a_killed_edit_and_a_damaged_cache(project):
    note, other = (project.memorize(text).memory.id for text in ("The vault code is zanzibar", "Keep this"))
    drafts = [note_file(one).with_name(f".{one}.md.0123abcd.codemoor.tmp") for one in (note, other)]
    for draft, one in zip(drafts, (note, other), strict=True):
        draft.write_bytes(note_file(one).read_bytes())
    (home() / "cache" / "memories.sqlite.damaged-1").write_text("zanzibar")
    project.forget(note, confirm=True)
    assert (b"zanzibar" in stored_bytes(), [draft.exists() for draft in drafts]) == (False, [False, True])


def test_a_write_removes_only_abandoned_drafts(project, tmp_path):
    (folder := tmp_path / "exports").mkdir()
    for name, is_old in {".a.1.codemoor.tmp": True, ".b.2.codemoor.tmp": False, ".c.20240101.tmp": True}.items():
        (folder / name).touch()
        os.utime(folder / name, (0, 0) if is_old else None)
    project.export(folder / "all.jsonl")
    assert sorted(os.listdir(folder)) == [".b.2.codemoor.tmp", ".c.20240101.tmp", "all.jsonl"]


@pytest.mark.parametrize("is_repository_full", [False, True])
def test_a_share_that_runs_out_of_room_shares_nothing(is_repository_full, project, monkeypatch):
    note, replace = project.memorize("Refunds skip the lock").memory.id, Path.replace

    def replace_unless_full(draft, target):
        if target.is_relative_to(project.root) == is_repository_full:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_unless_full)
        with pytest.raises(codemoor.StorageError, match="No space left"):
            project.share(note)
    recall = project.remember()
    assert (ids(recall.memories), recall.warnings, list(project.root.glob(".codemoor/*/*"))) == ([note], [], [])
    assert "shared_in" not in note_file(note).read_text()
    assert project.share(note).written == [note]


def test_a_cache_heals_when_its_log_is_emptied_under_two_users(tmp_path):
    first, second = (Cache(tmp_path / "cache.sqlite", Notices()) for _ in range(2))
    first.put("space", {"old": 1})
    assert second.get("space", "old") == 1
    first.put("space", {"older": 0})
    os.truncate(tmp_path / "cache.sqlite-wal", 0)
    second.put("space", {"new": 2})
    assert (first.get("space", "new"), second.get("space", "new")) == (2, 2)
    first.close()
    second.close()
