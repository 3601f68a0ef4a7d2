"""Finds the symbols that a name or a line means, as the developers of each language write names."""

import re
from collections.abc import Callable, Collection

from codemoor.code.index import CodeIndex, Located
from codemoor.syntax.languages import language_of
from codemoor.syntax.records import FUNCTION_KINDS, ROUTE_NAME, VALUE_KINDS, plain_name, without_suffix

_SEPARATOR = re.compile(r"::|\.|(?<=\w)\\(?=\w)|(?<=\w)#(?=\D)|->")
_ELEMENT = r"<([A-Z][\w.]*) ?/?>"
_COMPONENT_KINDS = FUNCTION_KINDS | VALUE_KINDS | {"class"}

_Named = Callable[[str], list[Located]]


def symbols_called(index: CodeIndex, written: str, preferred: Collection[str] = ()) -> list[Located]:
    """The symbols that `name` or `Owner.name` can mean: those in the preferred files, if any are."""
    found = _meant(index, written, index.named)
    return [located for located in found if located.path in preferred] or found


def symbols_in(index: CodeIndex, path: str, written: str) -> list[Located]:
    """The symbols of one file that an id or a name can mean."""
    symbols = [Located(path, symbol) for symbol in index.symbols(path)]
    exact = [one for one in symbols if one.symbol.local_id == written]
    qualified = [one for one in symbols if one.symbol.qualified == written]
    return (
        exact or qualified or _meant(index, written, lambda name: [one for one in symbols if one.symbol.name == name])
    )


def symbol_at(index: CodeIndex, path: str, line: int) -> list[Located]:
    """The innermost symbol around a line, if there is one. A handler comes before the route that decorates it."""
    around = [symbol for symbol in index.symbols(path) if symbol.doc_line <= line <= symbol.end_line]
    handlers = {".".join((*symbol.owners, symbol.name)) for symbol in around}
    return [Located(path, symbol) for symbol in around if symbol.handler not in handlers][-1:]


def is_stub(path: str) -> bool:
    """Whether the file only declares types, as a `.d.ts` or a `.pyi` does."""
    language = language_of(path)
    return language is not None and path.endswith(language.stub_suffixes)


def _meant(index: CodeIndex, written: str, named: _Named) -> list[Located]:
    """As it is written, and failing that as the developers of some language would read it."""
    if found := _matching(index, written, named):
        return found
    if element := re.fullmatch(_ELEMENT, written):
        return _matching(index, element[1], lambda name: list(filter(_may_be_component, named(name))))
    if written.startswith("#"):
        return _matching(index, written[1:], lambda name: list(filter(_is_written_after_hash, named(name))))
    # A mark that is no part of the name belongs to a macro's call, an optional type or the sentence.
    plain = plain_name(written)
    for spelling in dict.fromkeys((plain, plain.rstrip("?!"))):
        if spelling != written and (found := _matching(index, spelling, named)):
            break
    return found


def _may_be_component(located: Located) -> bool:
    language = language_of(located.path)
    return located.symbol.kind in _COMPONENT_KINDS and language is not None and language.has_components


def _is_written_after_hash(located: Located) -> bool:
    language = language_of(located.path)
    return located.symbol.kind == "method" and language is not None and language.hash_before_methods


def _matching(index: CodeIndex, written: str, named: _Named) -> list[Located]:
    bare = without_suffix(written)
    suffix = "".join(written[len(bare) :].split())
    *owners, name = [bare] if ROUTE_NAME.match(bare) else _SEPARATOR.split(bare)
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
    return located.symbol.is_companion or is_stub(located.path)


def _owned_by(located: Located, owners: list[str]) -> bool:
    """The written owners are the last of the symbol's own, which its module and folders come before."""
    modules = located.path.rpartition(".")[0].split("/")
    chains = ([*modules, *located.symbol.owners], [*modules[:-1], *located.symbol.owners])
    return not owners or any(chain[-len(owners) :] == owners for chain in chains)


def _in_namespace(index: CodeIndex, located: Located, owners: list[str]) -> bool:
    """The written owners are all of the symbol's own, after its package, namespace or crate."""
    start = len(owners) - len(located.symbol.owners)
    language = language_of(located.path)
    if language is None or start <= 0 or tuple(owners[start:]) != located.symbol.owners:
        return False
    from codemoor.syntax.quirks import quirks_of  # It loads the parser, which most names do not need.

    def read(path: str) -> str:
        return index.listing.read(path).text if path in index.listing.files else ""

    return quirks_of(language).is_in_namespace(located.path, owners[:start], read)
