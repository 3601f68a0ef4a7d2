"""Decides what the file list leaves out, by git's rules and the user's own."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from codemoor import limits
from codemoor.config import read_settings
from codemoor.notices import Notices
from codemoor.repo.checkout import common_dir_of, git_dir_of
from codemoor.repo.git import git, git_fields
from codemoor.repo.globs import ignore_patterns
from codemoor.repo.shared_folder import SHARED_FOLDER
from codemoor.storage.freshness import Signature, signature, unchanged
from codemoor.text import decode

PROJECT_SETTINGS = ".codemoor.toml"

_RULE_NAMES = (".git", ".gitignore", ".gitattributes", ".cursorignore", PROJECT_SETTINGS)
_GENERATED = re.compile(r'\s*(?:"([^"]+)"|([^\s#]\S*))\s(?:.*\s)?([-!]?)linguist-generated(?:=(\S+))?(?:\s|$)')
_NEVER_ENTERED = frozenset({".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__"})
# A virtual environment or a build cache, whatever its folder is called.
_INSTALLED_MARKS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})


class _Rules(NamedTuple):
    """What the rule files of one folder say."""

    names: tuple[str, ...]
    ignored: tuple[str, ...]
    excluded: tuple[str, ...]
    """Unlike git's own, these hold for tracked files and nested repositories too."""
    generated: tuple[str, ...]
    is_repository: bool
    tracked: frozenset[str]
    """Git does not ignore what it tracks: the tracked files that a line matches, and their folders."""


class Ignores:
    def __init__(self, root: Path, exclude: tuple[str, ...]) -> None:
        self.notices = Notices()
        self._root = root
        self._exclude = exclude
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
        excluded = [(way, rules.excluded) for way, rules in chain if rules.excluded]
        excluded += [(f"{folder}/" if folder else "", self._exclude)] if self._exclude else []
        ignored = _own_repository(chain)
        way, repository = next((link for link in chain if link[1].is_repository), ("", None))
        tracked = repository.tracked if repository else frozenset()
        tracked_alone = way.rstrip("/") in tracked and self._is_ignored_folder(folder)
        for name, is_folder in entries.items():
            if name in _NEVER_ENTERED or _matches(excluded, name, is_folder):
                continue
            if is_folder and f"/{folder}/{name}".endswith(f"/{SHARED_FOLDER}"):
                continue
            if way + name in tracked or not (tracked_alone or _matches(ignored, name, is_folder)):
                yield name

    def is_generated(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return _matches([(way, rules.generated) for way, rules in self._chain(folder) if rules.generated], name, False)

    def _chain(self, folder: str) -> list[tuple[str, _Rules]]:
        """The rules at and above a folder, nearest first, each with the way from its own folder to this one."""
        chain, way = [], ""
        while True:
            if rules := self._rules.get(folder):
                chain.append((way, rules))
            if not folder:
                return chain
            folder, _, name = folder.rpartition("/")
            way = f"{name}/{way}"

    def _is_ignored_folder(self, folder: str) -> bool:
        while folder and not (folder in self._rules and self._rules[folder].is_repository):
            folder, _, name = folder.rpartition("/")
            if _matches(_own_repository(self._chain(folder)), name, True):
                return True
        return False

    def _load(self, folder: str, names: tuple[str, ...]) -> _Rules:
        here = self._root / folder
        git_dir = git_dir_of(here) if ".git" in names else None
        outside = _repository_files(here, git_dir) if git_dir else []
        watched = [*outside, *(here / name for name in names if name != ".git")]
        if ".git" in names:
            # Without a git folder yet, `git init` is still at work.
            watched += [git_dir / "HEAD", git_dir / "index"] if git_dir else [here / ".git"]
        self._signatures[folder] = {str(file): signature(str(file)) for file in watched}
        settings = project_settings(here / PROJECT_SETTINGS, self.notices) if PROJECT_SETTINGS in names else {}
        self._rules[folder] = _Rules(
            names,
            ignored=tuple(line for file in (*outside, here / ".gitignore") for line in _lines(file)),
            excluded=(*_lines(here / ".cursorignore"), *settings.get("exclude", ())),
            generated=tuple(_generated_patterns(_lines(here / ".gitattributes"))),
            is_repository=git_dir is not None,
            tracked=_tracked_though_ignored(here) if git_dir else frozenset(),
        )
        return self._rules[folder]


def project_settings(file: Path, notices: Notices) -> dict[str, list[str]]:
    return {} if os.path.islink(file) else read_settings(file, {"exclude": list, "silence": list}, notices)


def _own_repository(chain: list[tuple[str, _Rules]]) -> list[tuple[str, tuple[str, ...]]]:
    """Git's ignore lines do not reach into a nested repository."""
    top = next((index for index, (_, rules) in enumerate(chain) if rules.is_repository), len(chain))
    return [(way, rules.ignored) for way, rules in chain[: top + 1] if rules.ignored]


def _matches(patterns: list[tuple[str, tuple[str, ...]]], name: str, is_folder: bool) -> bool:
    for way, lines in patterns:
        if (verdict := ignore_patterns(lines).verdict(way + name, is_folder)) is not None:
            return verdict
    return False


def _generated_patterns(attributes: list[str]) -> Iterator[str]:
    for match in filter(None, map(_GENERATED.match, attributes)):
        quoted, bare, unset, value = match.groups()
        yield ("!" if unset or (value or "").lower() == "false" else "") + (quoted or bare)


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
            data = source.read(limits.FILE_BYTES)
    except OSError:
        return []
    # PowerShell's `>>` appends UTF-16 to any file. That must not lay open all that the other lines hide.
    return (decode(data) or decode(data.replace(b"\0", b"")) or "").split("\n")
