"""An upgrade derives everything anew, and what earlier versions derived does not stay for ever."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import tree_sitter
from support import note_file, stored_bytes

import codemoor
from codemoor.core.cache import Cache
from codemoor.core.errors import Notices
from codemoor.core.installation import cache_version

WAS_PARSED = """
import sys, codemoor
with codemoor.open(".") as project:
    project.search("settle")
print(any(name.startswith("tree_sitter_") for name in sys.modules))
"""


def test_code_is_parsed_anew_after_the_package_or_a_grammar_changes(repo, tmp_path):
    site = tmp_path / "site"
    for package in (codemoor, tree_sitter):
        shutil.copytree(Path(package.__file__).parent, site / package.__name__)
    (grammar := site / "tree_sitter_python-1.0.dist-info").mkdir()
    repo.write("ledger.py", "def settle(): ...\n")

    def was_parsed():
        variables = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, "-c", WAS_PARSED], cwd=repo.root, env=variables).strip()

    assert [was_parsed(), was_parsed()] == [b"True", b"False"]
    with next(site.glob("codemoor/**/*.scm")).open("a") as query:
        query.write("\n")
    assert was_parsed() == b"True"
    grammar.rename(site / "tree_sitter_python-1.1.dist-info")
    assert was_parsed() == b"True"


def test_only_the_last_other_version_is_kept(tmp_path, monkeypatch):
    cache = Cache(tmp_path / "cache.sqlite", Notices())
    cache.put("last use", {"key": 1})
    versions = [f"build-{number:08}" for number in (3, 1, 4, 2)]
    for version in versions:
        monkeypatch.setattr("codemoor.core.cache.cache_version", lambda version=version: version)
        cache.put(f"notes:{version}:folder", {"key": 1})
        cache.put(f"graph:{version}", {"key": 1})
    assert [cache.get(f"notes:{version}:folder", "key") for version in versions] == [None, None, 1, 1]
    assert [cache.get(f"graph:{version}", "key") for version in versions] == [None, None, 1, 1]
    assert cache.get("last use", "key") == 1
    cache.close()


def test_forgotten_text_leaves_every_version_though_its_file_was_renamed(repo, monkeypatch):
    cache_version.cache_clear()
    try:
        with monkeypatch.context() as earlier:
            earlier.setattr("codemoor.core.installation._installed_version", lambda: "build-00000001")
            with codemoor.open(repo.root) as project:
                note = project.memorize("The quokka ledger is settled nightly").memory.id
                project.remember("ledger")
    finally:
        cache_version.cache_clear()
    file = note_file(note)
    file.rename(file.with_name("renamed.md"))
    with codemoor.open(repo.root) as project:
        project.forget(note, confirm=True)
    assert b"quokka ledger" not in stored_bytes()
