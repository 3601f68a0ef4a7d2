"""What the index keeps about one file's content. It holds names, signatures and hashed words, never the text."""

import pickle
from array import array
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from codemoor.codemap.chunks import NO_SYMBOL, Chunk, cut, cut_markdown
from codemoor.retrieval.words import Bags, exact_term, pack, terms, text_key, word_terms
from codemoor.syntax.file_kinds import MARKDOWN, language_name
from codemoor.syntax.languages import language_of
from codemoor.syntax.records import FUNCTION_KINDS, Symbol
from codemoor.syntax.routes import ROUTE, with_routes


class Role(IntEnum):
    OTHER = 0
    FUNCTION = 1
    BETWEEN_SYMBOLS = 2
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
    damage: tuple[tuple[int, int], ...]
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
    if language := language_of(path):
        from codemoor.syntax.symbols import parse_file

        parsed = with_routes(parse_file(text, language), path)
        symbols, damage = parsed.symbols, parsed.damage
    lines = text.split("\n")
    chunks = tuple(cut_markdown(lines) if language_name(path) == MARKDOWN else cut(lines, symbols))
    bodies = ["\n".join(lines[chunk.start_line - 1 : chunk.end_line]) for chunk in chunks]
    names = [chunk.heading if chunk.symbol == NO_SYMBOL else symbols[chunk.symbol].qualified for chunk in chunks]
    for position, chunk in enumerate(chunks):
        # A route's prefixes are written elsewhere in the file.
        if chunk.symbol != NO_SYMBOL and symbols[chunk.symbol].kind == ROUTE:
            bodies[position] += f"\n{names[position]}"
    own_names = [
        symbols[chunk.symbol].name
        if chunk.symbol != NO_SYMBOL and chunk.start_line <= symbols[chunk.symbol].start_line
        else ""
        for chunk in chunks
    ]
    return Outline(
        bodies=pack([terms(body) for body in bodies]),
        names=pack(
            [
                [*terms(name), exact_term(own)] if own else terms(name)
                for name, own in zip(names, own_names, strict=True)
            ]
        ),
        own_names=pack([word_terms(name) for name in own_names]),
        roles=bytes(_role(chunk, symbols) if language else Role.OTHER for chunk in chunks),
        defined=pack([[exact_term(symbol.name) for symbol in symbols]]),
        chunk_keys=array(
            "q", [text_key(f"{name}\n{body}") for name, body in zip(names, bodies, strict=True)]
        ).tobytes(),
        damage=damage,
        packed=pickle.dumps((symbols, chunks), 5),
    )


def _role(chunk: Chunk, symbols: tuple[Symbol, ...]) -> Role:
    if chunk.symbol == NO_SYMBOL:
        return Role.BETWEEN_SYMBOLS
    symbol = symbols[chunk.symbol]
    if (*symbol.owners, symbol.name)[0] == "tests":  # Rust keeps them in the same file.
        return Role.TEST
    return Role.FUNCTION if symbol.kind in FUNCTION_KINDS or symbol.kind == ROUTE else Role.OTHER
