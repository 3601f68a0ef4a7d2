"""Large repositories of real code, made once from public packages and kept in the work folder."""

import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

from harness.packages import WORK, fetch, run

PYTHON = (
    ("pypi-source", "django", "5.2.7"),
    ("pypi-source", "cognee", "1.6.6"),
    ("pypi-source", "optuna", "5.1.0"),
    ("pypi-source", "kinto", "26.5.0"),
    ("pypi-source", "pygithub", "2.8.1"),
    ("pypi-source", "serena-agent", "2.1.0"),
    ("pypi-source", "github3.py", "4.0.1"),
    ("pypi-source", "httpie", "3.2.4"),
    ("pypi-source", "datasette", "0.65.7"),
    ("pypi", "networkx", "3.5"),
    ("pypi-source", "jupyterhub", "6.1.1"),
)
TYPESCRIPT = (
    ("npm", "viem", "2.37.6"),
    ("npm", "rxjs", "7.8.2"),
    ("npm", "@tiptap/core", "2.26.1"),
    ("npm", "@wagmi/core", "2.21.0"),
)
LARGE_FILES, WIDE_FILES = 10_000, 50_000

_Files = Iterable[tuple[str, bytes]]


class Tree(NamedTuple):
    folder: Path

    @property
    def root(self) -> Path:
        return self.folder / "project"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    def sources(self) -> list[str]:
        return run("git", "ls-files", "-z", cwd=self.root).split("\0")[:-1]

    def size(self) -> str:
        paths = self.sources()
        lines = sum((self.root / path).read_bytes().count(b"\n") for path in paths)
        return f"{len(paths):,} files, {lines:,} lines"


def large() -> Tree:
    return _kept("large", _distinct_files())


def tenth() -> Tree:
    return _kept("tenth", islice(_distinct_files(), 0, None, 10))


def wide() -> Tree:
    """Half TypeScript and half Python, each repeated as often as it takes."""
    halves = (_copies(TYPESCRIPT, "ts", b"//"), _copies(PYTHON, "py", b"#"))
    return _kept("wide", chain.from_iterable(islice(half, WIDE_FILES // 2) for half in halves))


def _distinct_files() -> _Files:
    return islice(chain(_files(TYPESCRIPT, "ts"), _files(PYTHON, "py")), LARGE_FILES)


def _files(packages: Iterable[tuple[str, str, str]], suffix: str) -> _Files:
    for registry, name, version in packages:
        top = fetch(registry, name, version)
        for file in sorted(top.rglob(f"*.{suffix}")):
            if file.is_file() and not file.name.endswith(".d.ts"):
                yield f"{name.replace('/', '-')}/{file.relative_to(top).as_posix()}", file.read_bytes()


def _copies(packages: Iterable[tuple[str, str, str]], suffix: str, comment: bytes) -> Iterator[tuple[str, bytes]]:
    """Parses and vectors are cached by content, so each file gets a comment, and each block spaces, of its own."""
    for copy in count():
        for path, content in _files(packages, suffix):
            padded = re.sub(rb"(?<=[:{])\n", b" " * copy + b"\n", content)
            yield f"{suffix}{copy}/{path}", b"%s\n%s copy %d\n" % (padded, comment, copy)


def _kept(name: str, files: _Files) -> Tree:
    tree = Tree(WORK / "scale" / name)
    if not (finished := tree.folder / "finished").exists():
        shutil.rmtree(tree.folder, ignore_errors=True)
        for path, content in files:
            (tree.root / path).parent.mkdir(parents=True, exist_ok=True)
            (tree.root / path).write_bytes(content)
        git = "git", "-c", "user.name=Benchmark", "-c", "user.email=b@example.com", "-c", "gc.auto=0"
        for command in (("init", "-q"), ("add", "-Af"), ("commit", "-qm", name)):
            run(*git, *command, cwd=tree.root)
        finished.touch()
    return tree
