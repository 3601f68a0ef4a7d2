"""Decides what the file list leaves out, by git's rules."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from codemoor import limits
from codemoor.repo.checkout import common_dir_of, git_dir_of
from codemoor.repo.git import git, git_fields
from codemoor.repo.globs import ignore_patterns
from codemoor.storage.freshness import Signature, signature, unchanged
from codemoor.text import decode

_RULE_NAMES = (".git", ".gitignore")
_NEVER_ENTERED = frozenset({".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__"})
# A virtual environment or a build cache, whatever its folder is called.
_INSTALLED_MARKS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})


class _Rules(NamedTuple):
    """What the rule files of one folder say."""

    names: tuple[str, ...]
    ignored: tuple[str, ...]
    is_repository: bool
    tracked: frozenset[str]
    """Git does not ignore what it tracks: the tracked files that a line matches, and their folders."""


class Ignores:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._rules: dict[str, _Rules] = {}
        self._signatures: dict[str, dict[str, Signature]] = {}

    def enter(self, folder: str, names: Collection[str]) -> bool:
        """Takes note of the rule files among a folder's entries. True when they are others than before."""
        present = tuple(name for name in (*_RULE_NAMES, *sorted(_INSTALLED_MARKS)) if name in names)
        if present == (self._rules[folder].names if folder in self._rules else ()):
            return False
        self.leave(folder)
        if present:
            self._load(folder, present)
        return True

    def leave(self, folder: str) -> None:
        self._rules.pop(folder, None)
        self._signatures.pop(folder, None)

    def reload(self) -> list[tuple[str, bool]]:
        """Each folder whose rule files were written since they were read, and whether they now say something else."""
        reloaded = []
        for folder, signatures in sorted(self._signatures.items()):
            if not all(unchanged(file, known) for file, known in signatures.items()):
                before = self._rules[folder]
                reloaded.append((folder, self._load(folder, before.names) != before))
        return reloaded

    def kept(self, folder: str, entries: Mapping[str, bool]) -> Iterator[str]:
        """The entries that are not ignored. Each comes with whether it is a folder."""
        if folder and not _INSTALLED_MARKS.isdisjoint(entries):
            return
        chain = self._chain(folder)
        prefix, nearest = chain[-1] if chain else ("", None)
        tracked = nearest.tracked if nearest else frozenset()
        tracked_alone = prefix.rstrip("/") in tracked and self._is_ignored_folder(folder)
        for name, is_folder in entries.items():
            if name not in _NEVER_ENTERED and (
                prefix + name in tracked or not (tracked_alone or _ignored(chain, name, is_folder))
            ):
                yield name

    def _chain(self, folder: str) -> list[tuple[str, _Rules]]:
        """The rules that apply inside a folder, strongest first, each with the way from its own folder to this one."""
        chain, way = [], ""
        while True:
            if rules := self._rules.get(folder):
                chain.append((way, rules))
            if not folder or (rules and rules.is_repository):
                return chain
            folder, _, name = folder.rpartition("/")
            way = f"{name}/{way}"

    def _is_ignored_folder(self, folder: str) -> bool:
        while folder and not (folder in self._rules and self._rules[folder].is_repository):
            folder, _, name = folder.rpartition("/")
            if _ignored(self._chain(folder), name, True):
                return True
        return False

    def _load(self, folder: str, names: tuple[str, ...]) -> _Rules:
        here = self._root / folder
        git_dir = git_dir_of(here) if ".git" in names else None
        files = [*(_repository_files(here, git_dir) if git_dir else ()), here / ".gitignore"]
        watched = [*files, *([git_dir / "HEAD", git_dir / "index"] if git_dir else [])]
        if ".git" in names and not git_dir:
            watched.append(here / ".git")  # `git init` is not done yet.
        self._signatures[folder] = {str(file): signature(str(file)) for file in watched}
        ignored = tuple(line for file in files for line in _lines(file))
        tracked = _tracked_though_ignored(here) if git_dir else frozenset()
        self._rules[folder] = _Rules(names, ignored, git_dir is not None, tracked)
        return self._rules[folder]


def _ignored(chain: list[tuple[str, _Rules]], name: str, is_folder: bool) -> bool:
    for way, rules in chain:
        if (verdict := ignore_patterns(rules.ignored).verdict(way + name, is_folder)) is not None:
            return verdict
    return False


def _repository_files(top: Path, git_dir: Path) -> list[Path]:
    """The user's and the repository's own ignore files, weakest first."""
    default = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git", "ignore")
    users = git(top, "config", "--path", "core.excludesFile") or default
    return [top / users, common_dir_of(git_dir) / "info" / "exclude"]


def _tracked_though_ignored(top: Path) -> frozenset[str]:
    tracked = set()
    for path in git_fields(top, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"):
        while path and path not in tracked:
            tracked.add(path)
            path = path.rpartition("/")[0]
    return frozenset(tracked)


def _lines(file: Path) -> list[str]:
    if not os.path.isfile(file):
        return []
    try:
        with file.open("rb") as source:
            return (decode(source.read(limits.FILE_BYTES)) or "").split("\n")
    except OSError:
        return []
