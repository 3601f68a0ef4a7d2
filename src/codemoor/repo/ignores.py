"""Decides which files are left out of the project.

Git is asked about its own ignore rules. Where it cannot be asked, and for the rule files of agents and of Codemoor,
dulwich matches the patterns.
"""

import io
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from codemoor.core import limits
from codemoor.core.config import read_settings
from codemoor.core.errors import Notices
from codemoor.core.freshness import Signature, signature, unchanged
from codemoor.core.text import decode_unicode
from codemoor.repo.checkout import Checkout, common_dir_of, git_dir_of
from codemoor.repo.git import git, git_bytes, git_fields
from codemoor.repo.identity import Identity

if TYPE_CHECKING:
    from dulwich.ignore import Pattern

PROJECT_SETTINGS = ".codemoor.toml"

_AGENT_FILES = (".aiexclude", ".aiignore", ".clineignore", ".codeiumignore", ".cursorignore", ".geminiignore")
_RULE_NAMES = (".git", ".gitignore", ".gitattributes", PROJECT_SETTINGS, *_AGENT_FILES)
_GENERATED = re.compile(r'\s*(?:"([^"]+)"|([^\s#]\S*))\s(?:.*\s)?([-!]?)linguist-generated(?:=(\S+))?(?:\s|$)')


class FolderEntry(NamedTuple):
    """A name in a folder of the project."""

    folder: str
    name: str
    is_folder: bool


class _GitSettings(NamedTuple):
    ignore_files: tuple[Path, ...]
    """The user's and the repository's own, weakest first."""
    ignores_case: bool
    is_bare: bool
    sources: tuple[Path, ...]
    """The files that can change these settings. They need not exist."""


class _Rules(NamedTuple):
    """What the rule files of one folder say. Patterns are in `.gitignore` syntax."""

    names: tuple[str, ...]
    ignored: str
    git_misreads: bool
    """The `.gitignore` is saved in a way that git takes for no rules, such as PowerShell's UTF-16."""
    excluded: dict[str, str]
    """By file name. Unlike git's own, these hold for tracked files and nested repositories too."""
    generated: str
    is_repository: bool
    is_other_checkout: bool
    ignores_case: bool
    tracked: frozenset[str]


_Chain = list[tuple[str, _Rules]]
"""The rules at and above a folder, nearest first, each with the relative path from its own folder to that one."""


class Ignores:
    def __init__(self, root: Path, exclude: tuple[str, ...]) -> None:
        self.notices = Notices()
        self._root = root
        self._exclude = "\n".join(exclude)
        self._rules: dict[str, _Rules] = {}
        self._signatures: dict[str, dict[str, Signature]] = {}
        self._environment = _settings_environment()

    def enter(self, folder: str, names: Collection[str]) -> bool:
        """Takes note of the rule files among a folder's entries. True when they are others than before."""
        present = tuple(name for name in _RULE_NAMES if name in names)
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
        environment, self._environment = self._environment, _settings_environment()
        reloaded = []
        for folder, signatures in sorted(self._signatures.items()):
            if environment != self._environment or not all(unchanged(*known) for known in signatures.items()):
                before = self._rules[folder]
                reloaded.append((folder, self._load(folder, before.names) != before))
        return reloaded

    def left_out(self, entries: Iterable[FolderEntry]) -> set[FolderEntry]:
        """Their folders, and those above them, must have been entered. Git runs once for each repository."""
        by_folder = defaultdict(list)
        for entry in entries:
            by_folder[entry.folder].append(entry)
        left_out: set[FolderEntry] = set()
        for_git: dict[str, dict[str, FolderEntry]] = defaultdict(dict)
        for folder, inside in by_folder.items():
            chain = self._chain(folder)
            left_out.update(self._excluded(chain, inside))
            own = _own_repository(chain)
            prefix, top = own[-1] if own else ("", None)
            untracked = [entry for entry in inside if not (top and prefix + entry.name in top.tracked)]
            if top and top.is_repository and not any(rules.git_misreads for _, rules in own):
                for_git[f"{folder}/".removesuffix(prefix).rstrip("/")] |= {prefix + one.name: one for one in untracked}
            elif own:
                left_out.update(filter(self._is_ignored, untracked))
        for folder, asked in for_git.items():
            ignored = _ignored_by_git(self._root / folder, asked) if asked else set()
            if ignored is None:
                left_out.update(filter(self._is_ignored, asked.values()))
            else:
                left_out.update(asked[path] for path in ignored)
        return left_out

    def is_generated(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        chain = self._chain(folder)
        return _matches([(prefix, rules.generated) for prefix, rules in chain], FolderEntry(folder, name, False), chain)

    def is_excluded(self, entry: FolderEntry) -> bool:
        """By the rules of agents and of Codemoor. The entry need not exist."""
        return bool(self._excluded(self._chain(entry.folder), [entry]))

    def _excluded(self, chain: _Chain, entries: list[FolderEntry]) -> list[FolderEntry]:
        """The entries of one folder that agents' rules exclude. A `!` undoes only rules in files of the same name."""
        if any(rules.is_other_checkout for _, rules in chain):
            return entries
        kinds = defaultdict(list)
        for prefix, rules in chain:
            for name, patterns in rules.excluded.items():
                kinds[name].append((prefix, patterns))
        if self._exclude:
            kinds[""].append((f"{entries[0].folder}/".lstrip("/"), self._exclude))
        return [entry for files in kinds.values() for entry in entries if _matches(files, entry, chain)]

    def _is_ignored(self, entry: FolderEntry) -> bool:
        """What git would say, where it cannot be asked."""
        own = _own_repository(self._chain(entry.folder))
        if _matches([(prefix, rules.ignored) for prefix, rules in own], entry, own):
            return True
        # An ignored folder is entered for what git tracks in it.
        prefix, top = own[-1] if own else ("", None)
        above, _, name = entry.folder.rpartition("/")
        return bool(top and prefix.rstrip("/") in top.tracked and self._is_ignored(FolderEntry(above, name, True)))

    def _chain(self, folder: str) -> _Chain:
        chain, prefix = [], ""
        while True:
            if rules := self._rules.get(folder):
                chain.append((prefix, rules))
            if not folder:
                return chain
            folder, _, name = folder.rpartition("/")
            prefix = f"{name}/{prefix}"

    def _load(self, folder: str, names: tuple[str, ...]) -> _Rules:
        here = self._root / folder
        git_dir = git_dir_of(here) if ".git" in names else None
        config = _git_settings(here, git_dir) if git_dir else None
        outside = config.ignore_files if config else ()
        watched = [*outside, *(here / name for name in names if name != ".git")]
        if config and git_dir:
            watched += [git_dir / "HEAD", git_dir / "index", *config.sources]
        elif ".git" in names:
            watched.append(here / ".git")  # `git init` is still at work.
        self._signatures[folder] = {str(file): signature(str(file)) for file in watched}
        excluded = {name: _text(_read(here / name)) for name in _AGENT_FILES if name in names}
        if PROJECT_SETTINGS in names:
            settings = project_settings(here / PROJECT_SETTINGS, self.notices)
            excluded[PROJECT_SETTINGS] = "\n".join(settings.get("exclude", ()))
        is_repository = config is not None and not config.is_bare
        gitignore = _read(here / ".gitignore")
        self._rules[folder] = _Rules(
            names,
            ignored="\n".join(map(_text, (*map(_read, outside), gitignore))),
            git_misreads=b"\0" in gitignore or (b"\r" in gitignore and b"\n" not in gitignore),
            excluded=excluded,
            generated="\n".join(_generated_patterns(_text(_read(here / ".gitattributes")))),
            is_repository=is_repository,
            is_other_checkout=".git" in names and self._is_other_checkout(folder),
            ignores_case=config is not None and config.ignores_case,
            tracked=_tracked_though_ignored(here) if is_repository else frozenset(),
        )
        return self._rules[folder]

    def _is_other_checkout(self, folder: str) -> bool:
        here = self._root / folder
        tops = [
            here.parents[prefix.count("/") - 1]
            for prefix, rules in self._chain(folder)
            if prefix and rules.is_repository
        ]
        return any(_is_same_repository(here, top) for top in tops)


def excluded_among(root: Path, exclude: tuple[str, ...], files: Iterable[Path]) -> set[Path]:
    """Those of the absolute paths that ignore rules keep from agents. A file outside the root is never among them."""
    ignores = Ignores(root, exclude)
    steps_to: dict[Path, list[FolderEntry]] = {}
    for file in files:
        names = file.relative_to(root).parts if file.is_relative_to(root) else ()
        steps_to[file] = []
        for depth, name in enumerate(names):
            path = root.joinpath(*names[: depth + 1])
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            steps_to[file].append(FolderEntry("/".join(names[:depth]), name, is_folder))
            if not is_folder:
                break  # Git says nothing of what is beyond a link.
    entries = {entry for steps in steps_to.values() for entry in steps}
    for folder in sorted({entry.folder for entry in entries}):
        ignores.enter(folder, [name for name in _RULE_NAMES if os.path.lexists(root / folder / name)])
    left_out = ignores.left_out(entries)
    return {file for file, steps in steps_to.items() if not left_out.isdisjoint(steps)}


def project_settings(file: Path, notices: Notices) -> dict[str, list[str]]:
    return {} if os.path.islink(file) else read_settings(file, {"exclude": list, "silence": list}, notices)


def _own_repository(chain: _Chain) -> _Chain:
    """Git's ignore lines do not reach into a nested repository."""
    top = next((index for index, (_, rules) in enumerate(chain) if rules.is_repository), len(chain))
    return chain[: top + 1]


def _matches(files: list[tuple[str, str]], entry: FolderEntry, chain: _Chain) -> bool:
    """The last matching line of the nearest file decides."""
    for prefix, text in files:
        if text:
            path = os.fsencode(prefix + entry.name)
            for pattern in _patterns(text, any(rules.ignores_case for _, rules in chain)):
                if pattern.matches(path, entry.is_folder):
                    return pattern.is_exclude
    return False


@lru_cache(maxsize=4096)
def _patterns(text: str, ignores_case: bool) -> list["Pattern"]:
    """Last line first."""
    from dulwich.ignore import Pattern, read_ignore_patterns
    from dulwich.wildmatch import MalformedPattern

    patterns = []
    for line in read_ignore_patterns(io.BytesIO(text.encode(errors="replace"))):
        if len(line) <= limits.IGNORE_LINE_CHARACTERS:
            with suppress(MalformedPattern):  # In git too, it matches nothing.
                patterns.append(Pattern(line, ignores_case))
    return patterns[::-1]


def _generated_patterns(attributes: str) -> Iterator[str]:
    for match in filter(None, map(_GENERATED.match, attributes.split("\n"))):
        quoted, bare, unset, value = match.groups()
        yield ("!" if unset or (value or "").lower() == "false" else "") + (quoted or bare)


def _read(file: Path) -> bytes:
    if not os.path.isfile(file):
        return b""
    try:
        with file.open("rb") as source:
            return source.read(limits.FILE_BYTES)
    except OSError:
        return b""


def _text(data: bytes) -> str:
    # PowerShell's `>>` appends UTF-16 to any file. Its NULs must not make the other rules unreadable.
    return decode_unicode(data, "replace").replace("\0", "")


def _settings_environment() -> dict[str, str]:
    """The variables by which git finds its settings."""
    return {name: value for name, value in os.environ.items() if name.startswith(("GIT_CONFIG", "HOME", "XDG_CONFIG"))}


def _git_settings(top: Path, git_dir: Path) -> _GitSettings:
    users = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    common_dir = common_dir_of(git_dir)
    sources = [
        Path(os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig")),
        users / "config",
        common_dir / "config",
        git_dir / "config.worktree",
    ]
    values = {}
    fields = git_fields(top, "config", "--list", "--show-origin", "-z")
    for origin, setting in zip(fields[::2], fields[1::2], strict=True):
        name, has_value, value = setting.partition("\n")
        values[name] = value if has_value else "true"
        if origin.startswith("file:"):
            source = top / origin.removeprefix("file:")
            sources.append(source)
            if name.startswith("include"):
                sources.append(source.parent / os.path.expanduser(value))
    excludes = top / os.path.expanduser(values.get("core.excludesfile", users / "ignore"))
    return _GitSettings(
        ignore_files=(excludes, common_dir / "info" / "exclude"),
        ignores_case=_is_true(values.get("core.ignorecase", "")),
        is_bare=_is_true(values.get("core.bare", "")) and git_dir == common_dir,
        sources=tuple(dict.fromkeys(sources)),
    )


def _ignored_by_git(top: Path, paths: Collection[str]) -> set[str] | None:
    """Those of the paths that git's rules match, tracked or not. None when git is missing or refuses."""
    # Without `./`, a leading colon would be an instruction. With the index, each path would cost a pass over it.
    request = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
    output = git_bytes(top, "check-ignore", "--no-index", "--stdin", "-z", request=request, succeeded=(0, 1))
    return None if output is None else {os.fsdecode(path[2:]) for path in output.split(b"\0") if path}


def _tracked_though_ignored(top: Path) -> frozenset[str]:
    """Git does not ignore what it tracks: the tracked files that a rule matches, and their folders."""
    tracked = set()
    for path in git_fields(top, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"):
        while path and path not in tracked:
            tracked.add(path)
            path = path.rpartition("/")[0]
    return frozenset(tracked)


def _is_same_repository(inner: Path, outer: Path) -> bool:
    """Whether a folder with a `.git` is a worktree or a clone of the repository whose top is `outer`."""
    inner_dir, outer_dir = git_dir_of(inner), git_dir_of(outer)
    if outer_dir is None:
        return False
    if inner_dir is None:
        return _is_lost_worktree(inner)
    inner_common, outer_common = common_dir_of(inner_dir), common_dir_of(outer_dir)
    if inner_common == outer_common:
        return True
    if inner_dir.is_relative_to(outer_common):
        return False  # A submodule.
    oldest = (git(inner, "rev-list", "--max-parents=0", "HEAD", "--") or "").split()
    if oldest and git(outer, "cat-file", "-e", oldest[-1]) is not None:
        return True
    remote = Identity(Checkout(inner, inner, inner_dir, inner_common)).remote
    return remote is not None and remote == Identity(Checkout(outer, outer, outer_dir, outer_common)).remote


def _is_lost_worktree(folder: Path) -> bool:
    """A worktree names its repository by an absolute path, which leads nowhere once the project has moved."""
    pointer = folder / ".git"
    try:
        return pointer.is_file() and pointer.read_bytes().split(b"/")[-2:-1] == [b"worktrees"]
    except OSError:
        return False


def _is_true(value: str) -> bool:
    return value.lower() in ("true", "yes", "on", "1")
