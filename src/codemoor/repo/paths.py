"""Turns a path or a glob from a user into paths inside the project."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from fnmatch import translate
from pathlib import Path

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.repo.checkout import Checkout

_Glob = list[Callable[[str], object] | None]
"""One matcher for each name in a path; None is `**`."""

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")

_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")


def project_path(checkout: Checkout, given: str) -> str:
    """Relative to the project, with forward slashes; the root is the empty string. The path need not exist."""
    path = given.strip().replace("\\", "/")
    if _ABSOLUTE.match(path):
        path = _from_root(checkout, os.path.expanduser(path))
    elif checkout.start != checkout.root and _is_from_start(checkout, path):
        path = f"{checkout.start.relative_to(checkout.root).as_posix()}/{path}"
    path = posixpath.normpath(path)
    if path == ".." or path.startswith("../"):
        raise InputError(f"{given} is outside the project ({checkout.root}). Give a path inside it.")
    return "" if path == "." else path


def select(checkout: Checkout, given: str, paths: Collection[str]) -> list[str]:
    """The paths that a file name, a folder or a glob stands for, sorted."""
    pattern = project_path(checkout, given)
    if pattern in paths:
        return [pattern]
    # Literal first: `app/[id]` is a folder in many web projects.
    prefix = f"{pattern}/" if pattern else ""
    return sorted([path for path in paths if path.startswith(prefix)] or filter(glob_matcher(pattern), paths))


def is_covered(globs: Sequence[str], path: str) -> bool:
    """Whether one of the globs matches, and none of those that start with `!`."""
    matching = [glob for glob in globs if _covers(glob.removeprefix("!"), path)]
    return bool(matching) and not any(glob.startswith("!") for glob in matching)


def _covers(glob: str, path: str) -> bool:
    """As in .gitignore: a name without a folder matches at any depth, and a folder stands for all that is in it."""
    glob = glob.removeprefix(".") if glob.startswith("./") else glob
    if "/" not in glob.rstrip("/"):
        glob = f"**/{glob}"
    return glob_matcher(f"{glob.strip('/')}/**")(path)


def glob_matcher(pattern: str) -> Callable[[str], bool]:
    """`*` stays in one name, `**` crosses folders, `{a,b}` is either. A bare `*.py` matches at any depth.

    A glob that matches a folder matches what is in it. Brackets also stand for themselves, as in `app/[id]/*.ts`.
    """
    if not any(character in pattern for character in "*?[{"):
        return lambda path: False
    globs = [_compiled(option) for option in _expand_braces(pattern)]
    return lambda path: any(_prefixes(glob, path.split("/")) for glob in globs)


def _compiled(pattern: str) -> _Glob:
    names = pattern.split("/") if "/" in pattern else ["**", pattern]
    return [None if name == "**" else re.compile(f"{re.escape(name)}$|{translate(name)}").match for name in names]


def _prefixes(glob: _Glob, names: list[str]) -> set[int]:
    """How many leading names the whole glob can match."""
    reached = {0}
    for matcher in glob:
        if matcher is None:
            reached = set(range(min(reached), len(names) + 1))
            continue
        reached = {index + 1 for index in reached if index < len(names) and matcher(names[index])}
        if not reached:
            break
    return reached


def _expand_braces(pattern: str) -> list[str]:
    done: list[str] = []
    waiting = [pattern]
    while waiting:
        if len(done) + len(waiting) > limits.LIST_ITEMS:
            raise InputError(f"{pattern} stands for over {limits.LIST_ITEMS} globs. Use fewer braces.")
        option = waiting.pop()
        if braces := _BRACES.search(option):
            waiting += [option[: braces.start()] + part + option[braces.end() :] for part in braces[1].split(",")]
        else:
            done.append(option)
    return done


def _from_root(checkout: Checkout, path: str) -> str:
    if not os.path.isabs(path):
        return ".."  # A drive letter, on a system without drives.
    try:
        # Links are resolved in the folder part alone: the project may have been reached through one.
        folder, name = os.path.split(os.path.normpath(path))
        real = os.path.realpath(path) if os.path.isdir(path) else os.path.join(os.path.realpath(folder), name)
        return os.path.relpath(real, checkout.root).replace("\\", "/")
    except ValueError:
        return ".."  # Another drive.


def _is_from_start(checkout: Checkout, path: str) -> bool:
    """A relative path starts where the project was opened, unless more of it exists from the root."""
    names = [name for name in path.split("/") if name]
    if names[:1] in (["."], [".."]):
        return True
    return _existing(checkout.start, names) >= max(_existing(checkout.root, names), 1)


def _existing(folder: Path, names: list[str]) -> int:
    """How many of the leading names are there."""
    count = 0
    while count < len(names) and os.path.lexists(folder.joinpath(*names[: count + 1])):
        count += 1
    return count
