"""Takes a written reference apart, and asks the kinds of anchor what it means."""

import filecmp
import os
import re
from collections.abc import Collection
from itertools import product
from pathlib import PurePosixPath

from codemoor.anchors.key_names import key_at
from codemoor.anchors.kinds import KINDS
from codemoor.anchors.kinds.base import Reference, Resolution, StampTarget
from codemoor.anchors.kinds.key import KeyKind
from codemoor.anchors.kinds.lines import LinesKind
from codemoor.code.index import CodeIndex
from codemoor.core.errors import InputError
from codemoor.repo.checkout import Checkout, common_dir_of, git_dir_of
from codemoor.repo.paths import project_path
from codemoor.syntax.records import FUNCTION_KINDS, ROUTE, ROUTE_NAME

_PATH_AND_REST = re.compile(r"(?P<path>(?:[A-Za-z]:[\\/])?[^:]+?)(?:::|:|#(?=L\d))(?P<rest>.+)", re.DOTALL)
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/][^:]*")


def resolve(index: CodeIndex, written: str, preferred: Collection[str] = ()) -> Resolution:
    """A path is tried from the folder that the project was opened in, then from its top.

    Raises InputError for a path outside the project.
    """
    return _resolve(index, index.checkout, written, preferred)


def resolve_quietly(index: CodeIndex, stored: str, preferred: Collection[str] = ()) -> Resolution:
    """For a reference from a note's file, where a path starts at the top, and one outside matches nothing."""
    try:
        return _resolve(index, index.checkout._replace(start=index.checkout.root), stored, preferred)
    except InputError:
        return Resolution(stored, [])


def paths_called(index: CodeIndex, written: str, preferred: Collection[str]) -> list[str]:
    """The listed files or folders that a path in a note's text can mean. An ignored one is not in every checkout."""
    try:
        path = project_path(index.checkout, written)
    except InputError:
        return []
    ending = "/" + written.strip("/")
    if related := [one for one in preferred if f"/{one}".endswith(ending) and index.listing.has(one)]:
        return related
    if path and index.listing.has(path):
        return [path]
    if not written.endswith("/"):
        return [one for one in index.listing.files if one.endswith(ending)]
    return sorted({one.partition(f"{ending}/")[0] + ending for one in index.listing.files if f"{ending}/" in one})


def without_worktree(checkout: Checkout, path: str) -> str:
    """A path into a worktree that lies inside this checkout, as seen from that worktree's top. Any other stays."""
    for folder in PurePosixPath(path).parents[:-1]:
        git_dir = git_dir_of(checkout.root / folder)
        if git_dir and common_dir_of(git_dir) == checkout.common_dir:
            return path.removeprefix(f"{folder}/")
    return path


def _path_here(checkout: Checkout, written: str) -> str:
    """Another worktree's file stands for ours only while they are equal. Otherwise its lines mean other code."""
    given = project_path(checkout, written)
    path = without_worktree(checkout, given)
    theirs, ours = checkout.root / given, checkout.root / path
    if path != given and os.path.isfile(theirs) and not (os.path.isfile(ours) and filecmp.cmp(theirs, ours, False)):
        worktree = checkout.root / given.removesuffix(path)
        raise InputError(
            f"{written} is in another worktree, and differs from {path} here. "
            f"Give {worktree} as the project (--path on the command line)."
        )
    return path


def _resolve(index: CodeIndex, checkout: Checkout, written: str, preferred: Collection[str]) -> Resolution:
    reference = _taken_apart(index, checkout, written)._replace(preferred=frozenset(preferred))
    for kind in KINDS:
        if resolution := kind.resolve(reference, index):
            target = _at_lines(index, resolution, reference.path or "", *reference.lines) if reference.lines else None
            return resolution._replace(target=target or resolution.target)
    if reference.part is not None and reference.line is None:
        return Resolution(f"{reference.path}::{reference.part}", [])
    return Resolution(reference.path or written, [])


def _at_lines(index: CodeIndex, around: Resolution, path: str, first: int, last: int) -> StampTarget | None:
    """Something closer than the class or the file around the lines: the key there, or else the lines themselves."""
    lines = index.lines(path)
    last = min(last, len(lines))
    if first < 1 or not "".join(lines[first - 1 : last]).strip():
        return None
    symbol = around.symbols[0].symbol if around.symbols else None
    if symbol and not "".join(lines[symbol.end_line : last]).strip():
        is_declaration = symbol.name not in "".join(lines[symbol.start_line - 1 : first - 1])
        if is_declaration or symbol.kind in (*FUNCTION_KINDS, ROUTE):
            return None
    if key := key_at(index, path, first, last):
        return StampTarget(KeyKind(), path, key.local_id)
    return StampTarget(LinesKind(), path, f"{first}-{last}")


def _taken_apart(index: CodeIndex, checkout: Checkout, written: str) -> Reference:
    if ROUTE_NAME.match(written):
        return Reference(name=written)
    files = index.listing.files
    starts = [checkout.start.relative_to(checkout.root).as_posix() + "/", ""]
    # A printed id is taken as it is, whatever its path holds.
    for separator, start in product(re.finditer("::|#", written), starts):
        path = start + written[: separator.start()]
        if path in files:
            return Reference(path, written[separator.end() :].strip())
    for start in starts:
        if start + written in files:
            return Reference(start + written)
    split = None if _WINDOWS_PATH.fullmatch(written) else _PATH_AND_REST.fullmatch(written)
    if split and (_looks_like_path(split["path"]) or any(start + split["path"] in files for start in starts)):
        return Reference(_listed(index, _path_here(checkout, split["path"])), split["rest"].strip())
    path = _path_here(checkout, written)
    return Reference(path) if path in files else Reference(_listed(index, path), name=written)


def _looks_like_path(text: str) -> bool:
    return bool(re.search(r"[/\\]|\.\w{1,8}$", text)) and "(" not in text.rpartition("/")[2]


def _listed(index: CodeIndex, path: str) -> str:
    """The path itself, or else the one file whose path ends with it."""
    if index.listing.has(path):
        return path
    endings = [listed for listed in index.listing.files if listed.endswith(f"/{path}")]
    return endings[0] if len(endings) == 1 else path
