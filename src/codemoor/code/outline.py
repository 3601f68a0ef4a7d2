"""What the index keeps about one file's content. It holds names, signatures and hashed words, never the text."""

import pickle
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from codemoor.repo.notebooks import is_notebook
from codemoor.retrieval.words import Bags, compound_term, exact_term, pack, terms, text_key, word_terms
from codemoor.syntax.frameworks import with_routes
from codemoor.syntax.languages import language_of
from codemoor.syntax.records import CONTAINER_KINDS, FUNCTION_KINDS, ROUTE, Symbol

CHUNK_LINES = 80
NO_SYMBOL = -1
_ROUTE_LINES = 3


class Chunk(NamedTuple):
    """The unit of search: a symbol, a section, or a window of a longer stretch."""

    start_line: int
    end_line: int
    """Both count in the lines of `cells.searched_text`, which are the file's own except in a notebook."""
    symbol: int
    """A position in the file's list of symbols, or NO_SYMBOL."""
    heading: str = ""


class Role(IntEnum):
    OTHER = 0
    FUNCTION = 1
    TYPE = 2
    TEST = 3


@dataclass
class Outline:
    bodies: Bags
    """A bag for each chunk: all its words."""
    names: Bags
    """A bag for each chunk: the words of its symbol's name and owners, or of its headings."""
    own_names: Bags
    """A bag for each chunk: the words of the name that it defines."""
    defined: Bags
    """One bag: the exact name of each symbol."""
    roles: bytes
    """A `Role` for each chunk."""
    chunk_keys: bytes
    """A hash of each chunk's name and text."""
    used_as: bytes
    """For each chunk, the term by which other code uses it, or zero."""
    damage: tuple[tuple[int, int], ...]
    """The ranges of lines that the parser could not read."""
    # A search reads the symbols of a few files; unpacking those of all would double a command's start.
    packed: bytes

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return self._unpacked[0]

    @property
    def chunks(self) -> tuple[Chunk, ...]:
        return self._unpacked[1]

    def symbol_of(self, chunk: Chunk) -> Symbol | None:
        return None if chunk.symbol == NO_SYMBOL else self.symbols[chunk.symbol]

    def name_of(self, chunk: Chunk) -> str:
        symbol = self.symbol_of(chunk)
        return symbol.qualified if symbol else chunk.heading

    def symbol_named(self, local_id: str) -> Symbol | None:
        # Testing the name first spares building the id of every symbol in the file.
        return next((one for one in self.symbols if one.name in local_id and one.local_id == local_id), None)

    @cached_property
    def _unpacked(self) -> tuple[tuple[Symbol, ...], tuple[Chunk, ...]]:
        symbols, chunks = pickle.loads(self.packed)
        return symbols, chunks


def outline_of(path: str, text: str) -> Outline:
    symbols: tuple[Symbol, ...] = ()
    damage: tuple[tuple[int, int], ...] = ()
    lines = text.split("\n")
    if language := language_of(path):
        from codemoor.syntax.symbols import parse_file

        parsed = with_routes(parse_file(text, language), path)
        symbols, damage = parsed.symbols, parsed.damage
        chunks = tuple(_chunks_of_code(lines, symbols))
    elif is_notebook(path):
        lines, symbols, chunks = _notebook(text)
    else:
        chunks = tuple(_chunks_of_sections(path, lines))
    bodies, names, own_names = [], [], []
    for chunk in chunks:
        symbol = None if chunk.symbol == NO_SYMBOL else symbols[chunk.symbol]
        body = "\n".join(lines[chunk.start_line - 1 : chunk.end_line])
        # A route's prefixes are written elsewhere in the file.
        bodies.append(f"{body}\n{symbol.qualified}" if symbol and symbol.kind == ROUTE else body)
        names.append(symbol.qualified if symbol else chunk.heading)
        own_names.append(symbol.name if symbol and chunk.start_line <= symbol.start_line else "")
    name_terms = [
        [*terms(name), exact_term(own)] if own else terms(name) for name, own in zip(names, own_names, strict=True)
    ]
    chunk_keys = [text_key(f"{name}\n{body}") for name, body in zip(names, bodies, strict=True)]
    roles = bytes(_role(chunk, symbols) for chunk in chunks)
    if not language:
        # What a notebook defines is for search alone: notes bind to symbols by their lines in the file.
        chunks = tuple(Chunk(*chunk[:2], NO_SYMBOL, name) for chunk, name in zip(chunks, names, strict=True))
        symbols = ()
    return Outline(
        bodies=pack([terms(body) for body in bodies]),
        names=pack(name_terms),
        own_names=pack([word_terms(name) for name in own_names]),
        roles=roles,
        defined=pack([[exact_term(symbol.name) for symbol in symbols if not symbol.is_title]]),
        chunk_keys=array("q", chunk_keys).tobytes(),
        used_as=array("I", map(compound_term, own_names)).tobytes(),
        damage=damage,
        packed=pickle.dumps((symbols, chunks), 5),
    )


def _role(chunk: Chunk, symbols: tuple[Symbol, ...]) -> Role:
    if chunk.symbol == NO_SYMBOL:
        return Role.OTHER
    symbol = symbols[chunk.symbol]
    if symbol.is_title or (*symbol.owners, symbol.name)[0] == "tests":  # Rust keeps them in the same file.
        return Role.TEST
    if symbol.kind in FUNCTION_KINDS or symbol.kind == ROUTE:
        return Role.FUNCTION
    return Role.TYPE if symbol.kind in CONTAINER_KINDS else Role.OTHER


def _chunks_of_code(lines: Sequence[str], symbols: Sequence[Symbol]) -> Iterator[Chunk]:
    """Each line goes to the innermost symbol around it, except that a short function keeps what it defines."""
    owners = [NO_SYMBOL] * len(lines)
    kept_whole: set[int] = set()
    for position, symbol in enumerate(symbols):
        if symbol.kind == ROUTE:
            yield from _route(lines, symbol, position, owners)
            continue
        if symbol.parent in kept_whole and symbol.kind != "test":
            kept_whole.add(position)
            continue
        if symbol.kind in FUNCTION_KINDS and symbol.end_line - symbol.doc_line < CHUNK_LINES:
            kept_whole.add(position)
        end = min(symbol.end_line, len(lines))
        owners[symbol.doc_line - 1 : end] = [position] * (end - symbol.doc_line + 1)
    start = 0
    for owner, run in groupby(owners):
        end = start + len(list(run))
        if owner == NO_SYMBOL or symbols[owner].kind != ROUTE:
            yield from _windows(lines, start, end, owner)
        start = end


def _route(lines: Sequence[str], route: Symbol, position: int, owners: list[int]) -> Iterator[Chunk]:
    """A route shares its lines with the symbols there. One that names its handler needs only its declaration."""
    start, end = route.doc_line - 1, min(route.end_line, len(lines))
    end = min(end, route.start_line - 1 + _ROUTE_LINES) if route.handler else end
    owners[start:end] = [position if owner == NO_SYMBOL else owner for owner in owners[start:end]]
    return _windows(lines, start, end, position)


def _windows(lines: Sequence[str], start: int, end: int, owner: int) -> Iterator[Chunk]:
    """The lines without blank ones at their ends, in equal parts of at most CHUNK_LINES."""
    while start < end and not lines[start].strip():
        start += 1
    while start < end and not lines[end - 1].strip():
        end -= 1
    if not any(character.isalnum() for index in range(start, end) for character in lines[index]):
        return
    count = -(-(end - start) // CHUNK_LINES)
    for window in range(count):
        yield Chunk(start + (end - start) * window // count + 1, start + (end - start) * (window + 1) // count, owner)


def _chunks_of_sections(path: str, lines: list[str]) -> Iterator[Chunk]:
    from codemoor.syntax.sections import section_names

    start = 0
    for name, run in groupby(section_names(path, lines)):
        end = start + len(list(run))
        yield from (chunk._replace(heading=name) for chunk in _windows(lines, start, end, NO_SYMBOL))
        start = end


def _notebook(text: str) -> tuple[list[str], tuple[Symbol, ...], tuple[Chunk, ...]]:
    """The lines of all cells, and their symbols and chunks. A cell goes by the last heading above it."""
    from codemoor.code.cells import cells_with_symbols
    from codemoor.syntax.markdown import headings
    from codemoor.syntax.sections import under_headings

    lines: list[str] = []
    prose: list[str] = []
    symbols: list[Symbol] = []
    chunks: list[Chunk] = []
    for cell, own in cells_with_symbols(text):
        for start, end, symbol, _ in _chunks_of_code(cell.lines, own):
            position = NO_SYMBOL if symbol == NO_SYMBOL else len(symbols) + symbol
            chunks.append(Chunk(len(lines) + start, len(lines) + end, position))
        symbols += (one._replace(start_line=len(lines) + one.start_line) for one in own)
        lines += cell.lines
        prose += ({"markdown": line, "heading": f"# {line}"}.get(cell.kind, "") for line in cell.lines)
    names = under_headings(headings(prose), lines)
    return lines, tuple(symbols), tuple(chunk._replace(heading=names[chunk.start_line - 1]) for chunk in chunks)
