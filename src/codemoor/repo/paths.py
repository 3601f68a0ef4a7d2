"""The one way in which a path or glob from a user becomes a path inside the project."""

import os
import posixpath
import re
from collections.abc import Collection
from pathlib import Path

from codemoor.errors import InputError
from codemoor.repo.checkout import Checkout
from codemoor.repo.globs import glob_matcher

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
    """The start is nearer than the root, so it wins unless more of the path exists from the root."""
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
