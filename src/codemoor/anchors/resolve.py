"""Finds the code that a written reference means."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import PurePosixPath
from typing import NamedTuple

from codemoor.code.index import CodeIndex, Located
from codemoor.core.errors import InputError
from codemoor.repo.checkout import Checkout, is_on_disk
from codemoor.repo.paths import project_path
from codemoor.syntax.languages import language_name
from codemoor.syntax.records import FUNCTION_KINDS, ROUTE_NAME, VALUE_KINDS, plain_name, without_suffix

_DECLARING = frozenset({"c", "cpp", "csharp", "go", "kotlin", "php", "scala"})
_DECLARATION = r"(?m)^[ \t]*+(?:<\?php |inline )?(?:package|namespace) ++([\w.:\\]+)"
_CRATE = r"""(?m)^\[(?:package|lib)\].*+\n(?:(?!\[|name\b).*+\n)*+name *= *["']([\w-]+)"""

_LINE = re.compile(r"L?(\d{1,9})(?:[-:]L?\d+)?")
_SEPARATOR = re.compile(r"::|\.|(?<=\w)\\(?=\w)|(?<=\w)#(?=\D)|->")
_ELEMENT = r"<([A-Z][\w.]*) ?/?>"
_WITH_ELEMENTS = frozenset({"javascript", "svelte", "tsx", "typescript", "vue"})
_COMPONENT_KINDS = FUNCTION_KINDS | VALUE_KINDS | {"class"}
_STUB_FILES = (".pyi", ".d.ts", ".d.mts", ".d.cts")
_PATH_AND_REST = re.compile(r"(?P<path>(?:[A-Za-z]:[\\/])?[^:]+?)(?:::|:|#(?=L\d))(?P<rest>.+)", re.DOTALL)

_Named = Callable[[str], list[Located]]


def is_in_namespace(index: CodeIndex, path: str, qualifiers: Sequence[str]) -> bool:
    language = language_name(path)
    if language == "rust":
        # A crate exports its items from any module on the way to them.
        crate, *modules = qualifiers
        return set(modules) <= set(path.removesuffix(".rs").split("/")) and crate in _crate_names(index, path)
    if language not in _DECLARING:
        return False
    declared = " ".join(re.findall(_DECLARATION, index.listing.read(path).text))
    return set(qualifiers) <= set(re.findall(r"\w+", declared))


def _crate_names(index: CodeIndex, path: str) -> list[str]:
    for folder in PurePosixPath(path).parents:
        if (manifest := str(folder / "Cargo.toml")) in index.listing.files:
            return [name.replace("-", "_") for name in re.findall(_CRATE, index.listing.read(manifest).text)]
    return []


class Resolution(NamedTuple):
    ref: str
    """The reference as it is stored: with the path normalised, and without a line number."""
    symbols: list[Located]
    path: str | None = None
    """Set when the reference is to a file or folder that is there."""


def resolve(index: CodeIndex, written: str, preferred: Collection[str] = ()) -> Resolution:
    """A path is tried from the folder that the project was opened in, then from its top.

    Raises InputError for a path outside the project.
    """
    return _resolve(index, index.checkout, written, preferred)


def _resolve(index: CodeIndex, checkout: Checkout, written: str, preferred: Collection[str]) -> Resolution:
    if ROUTE_NAME.match(written):
        return Resolution(written, symbols_called(index, written, preferred))
    # A printed id is taken as it is, whatever its path holds.
    starts = [checkout.start.relative_to(checkout.root).as_posix() + "/", ""]
    for separator, start in product(re.finditer("::", written), starts):
        if (path := start + written[: separator.start()]) in index.listing.files:
            return _in_file(index, path, written[separator.end() :].strip())
    for path in (start + written for start in starts):
        if path in index.listing.files:
            return Resolution(path, [], path)
    split = _PATH_AND_REST.fullmatch(written) if not re.fullmatch(r"[A-Za-z]:[\\/][^:]*", written) else None
    if split and (_looks_like_path(split["path"]) or any(one + split["path"] in index.listing.files for one in starts)):
        return _in_file(index, _listed(index, project_path(checkout, split["path"])), split["rest"].strip())
    path = project_path(checkout, written)
    if path in index.listing.files:
        return Resolution(path, [], path)
    if symbols := symbols_called(index, written, preferred):
        return Resolution(written, symbols)
    path = _listed(index, path)
    return Resolution(
        path or written, [], path if index.listing.has(path) or is_on_disk(index.checkout, path) else None
    )


def resolve_quietly(index: CodeIndex, stored: str, preferred: Collection[str] = ()) -> Resolution:
    """For a reference from a note's file, where a path starts at the top, and one outside matches nothing."""
    with suppress(InputError):
        return _resolve(index, replace(index.checkout, start=index.checkout.root), stored, preferred)
    return Resolution(stored, [])


def symbols_called(index: CodeIndex, written: str, preferred: Collection[str] = ()) -> list[Located]:
    """The symbols that `name` or `Owner.name` can mean: those in the preferred files, if any are."""
    found = _meant(index, written, index.named)
    return [located for located in found if located.path in preferred] or found


def _in_file(index: CodeIndex, path: str, rest: str) -> Resolution:
    symbols = [Located(path, symbol) for symbol in index.symbols(path)]
    if line := _LINE.fullmatch(rest):
        around = [one for one in symbols if one.symbol.doc_line <= int(line[1]) <= one.symbol.end_line]
        around = [one for one in around if not _decorates(one, around)]
        return Resolution(path, around[-1:], path if not around and path in index.listing.files else None)
    exact = [one for one in symbols if one.symbol.local_id == rest]
    qualified = [one for one in symbols if one.symbol.qualified == rest]
    found = exact or qualified or _meant(index, rest, lambda name: [one for one in symbols if one.symbol.name == name])
    return Resolution(f"{path}::{rest}", found)


def _decorates(route: Located, around: list[Located]) -> bool:
    return any(".".join((*one.symbol.owners, one.symbol.name)) == route.symbol.handler for one in around)


def _names(written: str) -> list[str]:
    return [written] if ROUTE_NAME.match(written) else _SEPARATOR.split(written)


def _meant(index: CodeIndex, written: str, named: _Named) -> list[Located]:
    """As it is written, and failing that as the developers of some language would read it."""
    if found := _matching(index, written, named):
        return found
    if element := re.fullmatch(_ELEMENT, written):
        return _matching(index, element[1], lambda name: list(filter(_may_be_component, named(name))))
    if written.startswith("#"):
        return _matching(index, written[1:], lambda name: list(filter(_is_written_after_hash, named(name))))
    # A mark that is no part of the name belongs to a macro's call, an optional type or the sentence.
    for spelling in dict.fromkeys((plain := plain_name(written), plain.rstrip("?!"))):
        if spelling != written and (found := _matching(index, spelling, named)):
            break
    return found


def _may_be_component(located: Located) -> bool:
    return located.symbol.kind in _COMPONENT_KINDS and language_name(located.path) in _WITH_ELEMENTS


def _is_written_after_hash(located: Located) -> bool:
    return located.symbol.kind == "method" and language_name(located.path) in ("java", "ruby")


def _matching(index: CodeIndex, written: str, named: _Named) -> list[Located]:
    bare = without_suffix(written)
    suffix = "".join(written[len(bare) :].split())
    *owners, name = _names(bare)
    namesakes = named(name)
    found = (
        (named(written) if written != name else [])
        or [one for one in namesakes if _owned_by(one, owners)]
        or [one for one in namesakes if _in_namespace(index, one, owners)]
    )
    found = [one for one in found if suffix and one.symbol.suffix == suffix] or found
    found = [one for one in found if one.symbol.kind != "prototype"] or found
    leading = {one.symbol.qualified for one in found if not _is_companion(one)}
    found = [one for one in found if not (_is_companion(one) and one.symbol.qualified in leading)]
    # A class's name also names its constructors.
    return [one for one in found if one.symbol.kind != "constructor"] or found


def _is_companion(located: Located) -> bool:
    return located.symbol.is_companion or located.path.endswith(_STUB_FILES)


def _owned_by(located: Located, owners: list[str]) -> bool:
    """The written owners are the last of the symbol's own, which its module and folders come before."""
    modules = located.path.rpartition(".")[0].split("/")
    chains = ([*modules, *located.symbol.owners], [*modules[:-1], *located.symbol.owners])
    return not owners or any(chain[-len(owners) :] == owners for chain in chains)


def _in_namespace(index: CodeIndex, located: Located, owners: list[str]) -> bool:
    """The written owners are all of the symbol's own, after its package, namespace or crate."""
    start = len(owners) - len(located.symbol.owners)
    is_owned = start > 0 and tuple(owners[start:]) == located.symbol.owners
    return is_owned and is_in_namespace(index, located.path, owners[:start])


def _looks_like_path(text: str) -> bool:
    return bool(re.search(r"[/\\]|\.\w{1,8}$", text)) and "(" not in text.rpartition("/")[2]


def _listed(index: CodeIndex, path: str) -> str:
    """The path itself, or else the one file whose path ends with it."""
    if index.listing.has(path):
        return path
    endings = [listed for listed in index.listing.files if listed.endswith(f"/{path}")]
    return endings[0] if len(endings) == 1 else path
