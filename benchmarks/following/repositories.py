"""A scratch project with a home of its own, whose files go from one version to the next."""

import os
import random
import string
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.packages import run

import codemoor
from following.trees import Tree

# It only names the project, and is never contacted.
_REMOTE = "https://example.invalid/benchmark.git"
_GIT_SETTINGS = ("user.name=Benchmark", "user.email=benchmark@example.invalid", "commit.gpgsign=false", "gc.auto=0")


class Repository:
    def __init__(self, root: Path, home: Path) -> None:
        self.root = root
        self.home = home
        self._tree: Tree = {}

    def initialise(self) -> None:
        self._git("init", "--initial-branch=main")
        self._git("remote", "add", "origin", _REMOTE)

    def write(self, tree: Tree) -> None:
        for path in self._tree.keys() - tree.keys():
            (self.root / path).unlink()
        for path, source in tree.items() - self._tree.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(source)
        self._tree = tree

    def commit(self) -> None:
        self._git("add", "--all")
        self._git("commit", "--quiet", "--allow-empty", "--no-verify", "--message=Update")

    def become_shallow_clone(self) -> None:
        original, clone = self.root, self.root.with_name("clone")
        self._git("clone", "--depth=1", original.as_uri(), str(clone))
        self.root = clone
        self._git("remote", "set-url", "origin", _REMOTE)
        original.rename(original.with_name("out-of-reach"))

    def _git(self, *arguments: str) -> None:
        run("git", *(word for setting in _GIT_SETTINGS for word in ("-c", setting)), *arguments, cwd=self.root)


@contextmanager
def scratch_repository(embeddings: bool = False) -> Iterator[Repository]:
    with TemporaryDirectory() as scratch:
        root, home = Path(scratch, "project"), Path(scratch, "home")
        root.mkdir()
        home.mkdir()
        if not embeddings:
            (home / "config.toml").write_text('embedding_model = "none"')
        os.environ["CODEMOOR_HOME"] = str(home)
        yield Repository(root, home)


def anchor_notes(project: codemoor.Project, symbol_ids: list[str]) -> list[str]:
    """A note for each symbol, in nonsense words: they give no hint, and no two notes are alike."""
    note_ids = []
    for symbol_id in symbol_ids:
        rng = random.Random(symbol_id)
        words = " ".join("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(5))
        note_ids.append(project.memorize(words, anchors=[symbol_id]).memory.id)
    return note_ids
