"""Asks git what a repository ignores, and whether one that lies in the project is the project again."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from codemoor.repo.checkout import Checkout, common_dir_of, git_dir_of
from codemoor.repo.git import git, git_bytes, git_fields
from codemoor.repo.identity import Identity


class Settings(NamedTuple):
    ignore_files: tuple[Path, ...]
    """The user's and the repository's own, weakest first."""
    ignores_case: bool
    is_bare: bool
    sources: tuple[Path, ...]
    """The files that can change these settings. They need not exist."""


def settings_environment() -> dict[str, str]:
    """The variables by which git finds its settings."""
    return {name: value for name, value in os.environ.items() if name.startswith(("GIT_CONFIG", "HOME", "XDG_CONFIG"))}


def git_settings(top: Path, git_dir: Path) -> Settings:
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
            sources.append(source := top / origin.removeprefix("file:"))
            if name.startswith("include"):
                sources.append(source.parent / os.path.expanduser(value))
    excludes = top / os.path.expanduser(values.get("core.excludesfile", users / "ignore"))
    return Settings(
        ignore_files=(excludes, common_dir / "info" / "exclude"),
        ignores_case=_is_true(values.get("core.ignorecase", "")),
        is_bare=_is_true(values.get("core.bare", "")) and git_dir == common_dir,
        sources=tuple(dict.fromkeys(sources)),
    )


def ignored_by_git(top: Path, paths: Collection[str]) -> set[str] | None:
    """Those of the paths that git's rules match, tracked or not. None when git is missing or refuses."""
    # Without `./`, a leading colon would be an instruction. With the index, each path would cost a pass over it.
    request = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
    output = git_bytes(top, "check-ignore", "--no-index", "--stdin", "-z", request=request, succeeded=(0, 1))
    return None if output is None else {os.fsdecode(path[2:]) for path in output.split(b"\0") if path}


def tracked_though_ignored(top: Path) -> frozenset[str]:
    """Git does not ignore what it tracks: the tracked files that a rule matches, and their folders."""
    tracked = set()
    for path in git_fields(top, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"):
        while path and path not in tracked:
            tracked.add(path)
            path = path.rpartition("/")[0]
    return frozenset(tracked)


def is_other_checkout(inner: Path, outer: Path) -> bool:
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
