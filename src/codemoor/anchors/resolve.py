"""Finds the code that a written reference means."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from codemoor.codemap.index import CodeIndex, Located
from codemoor.errors import InputError
from codemoor.repo.absence import is_on_disk
from codemoor.repo.paths import project_path
from codemoor.syntax.names import ROUTE_NAME, without_suffix

_LINE = re.compile(r"L?(\d{1,9})(?:[-:]L?\d+)?")
_SEPARATOR = re.compile(r"::|\.|(?<=\w)\\(?=\w)|(?<=\w)#(?=\D)|->")
_PATH_AND_REST = re.compile(r"(?P<path>(?:[A-Za-z]:[\\/])?[^:]+?)(?:::|:|#(?=L\d))(?P<rest>.+)", re.DOTALL)


class Resolution(NamedTuple):
    ref: str
    """The reference as it is stored: with the path normalised, and without a line number."""
    symbols: list[Located]
    path: str | None = None
    """Set when the reference is to a file or folder that is there."""


def resolve(index: CodeIndex, written: str, preferred: Collection[str] = ()) -> Resolution:
    """Raises InputError for a path outside the project."""
    if ROUTE_NAME.match(written):
        return Resolution(written, symbols_called(index, written, preferred))
    # A printed id is taken as it is, whatever its path holds.
    for separator in re.finditer("::", written):
        if (path := written[: separator.start()]) in index.listing.files:
            return _in_file(index, path, written[separator.end() :].strip())
    if written in index.listing.files:
        return Resolution(written, [], written)
    split = _PATH_AND_REST.fullmatch(written) if not re.fullmatch(r"[A-Za-z]:[\\/][^:]*", written) else None
    if split and (_looks_like_path(split["path"]) or split["path"] in index.listing.files):
        return _in_file(index, _listed(index, project_path(index.checkout, split["path"])), split["rest"].strip())
    path = project_path(index.checkout, written)
    if path in index.listing.files:
        return Resolution(path, [], path)
    if symbols := symbols_called(index, written, preferred):
        return Resolution(written, symbols)
    path = _listed(index, path)
    return Resolution(
        path or written, [], path if index.listing.has(path) or is_on_disk(index.checkout, path) else None
    )


def resolve_quietly(index: CodeIndex, stored: str, preferred: Collection[str] = ()) -> Resolution:
    """For a reference from a note's file, where a path outside the project simply matches nothing."""
    with suppress(InputError):
        return resolve(index, stored, preferred)
    return Resolution(stored, [])


def symbols_called(index: CodeIndex, written: str, preferred: Collection[str] = ()) -> list[Located]:
    """The symbols that `name` or `Owner.name` can mean: those in the preferred files, if any are."""
    names = _names(without_suffix(written))
    found = _matching([*index.named(names[-1]), *(index.named(written) if names[-1] != written else ())], written)
    return [located for located in found if located.path in preferred] or found


def _in_file(index: CodeIndex, path: str, rest: str) -> Resolution:
    symbols = [Located(path, symbol) for symbol in index.symbols(path)]
    if line := _LINE.fullmatch(rest):
        around = [one for one in symbols if one.symbol.doc_line <= int(line[1]) <= one.symbol.end_line]
        around = [one for one in around if not _decorates(one, around)]
        return Resolution(path, around[-1:], path if not around and path in index.listing.files else None)
    exact = [one for one in symbols if one.symbol.local_id == rest]
    qualified = [one for one in symbols if one.symbol.qualified == rest]
    return Resolution(f"{path}::{rest}", exact or qualified or _matching(symbols, rest))


def _decorates(route: Located, around: list[Located]) -> bool:
    return any(".".join((*one.symbol.owners, one.symbol.name)) == route.symbol.handler for one in around)


def _names(written: str) -> list[str]:
    return [written] if ROUTE_NAME.match(written) else _SEPARATOR.split(written)


def _matching(symbols: list[Located], written: str) -> list[Located]:
    bare = without_suffix(written)
    suffix = "".join(written[len(bare) :].split())
    *owners, name = _names(bare)
    found = [one for one in symbols if one.symbol.name == written] or [
        one for one in symbols if one.symbol.name == name and _owned_by(one, owners)
    ]
    found = [one for one in found if suffix and one.symbol.suffix == suffix] or found
    found = [one for one in found if one.symbol.kind != "prototype"] or found
    leading = {one.symbol.qualified for one in found if not one.symbol.is_companion}
    found = [one for one in found if not (one.symbol.is_companion and one.symbol.qualified in leading)]
    # A class's name also names its constructors.
    return [one for one in found if one.symbol.kind != "constructor"] or found


def _owned_by(located: Located, owners: list[str]) -> bool:
    """The written owners are the last of the symbol's own, which its module and folders come before."""
    modules = located.path.rpartition(".")[0].split("/")
    chains = ([*modules, *located.symbol.owners], [*modules[:-1], *located.symbol.owners])
    return not owners or any(chain[-len(owners) :] == owners for chain in chains)


def _looks_like_path(text: str) -> bool:
    return bool(re.search(r"[/\\]|\.\w{1,8}$", text)) and "(" not in text.rpartition("/")[2]


def _listed(index: CodeIndex, path: str) -> str:
    """The path itself, or else the one file whose path ends with it."""
    if index.listing.has(path):
        return path
    endings = [listed for listed in index.listing.files if listed.endswith(f"/{path}")]
    return endings[0] if len(endings) == 1 else path
