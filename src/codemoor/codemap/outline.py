"""What the index keeps about one file's content. It holds names, signatures and hashed words, never the text."""

import pickle
from array import array
from dataclasses import dataclass
from functools import cached_property

from codemoor.codemap.chunks import NO_SYMBOL, Chunk, cut
from codemoor.retrieval.words import Bags, exact_term, pack, terms, text_key
from codemoor.syntax.languages import language_of
from codemoor.syntax.records import Symbol
from codemoor.syntax.routes import ROUTE, with_routes


@dataclass
class Outline:
    bodies: Bags
    """A bag for each chunk: all its words."""
    names: Bags
    """A bag for each chunk: the words of its symbol's name and owners."""
    defined: Bags
    """One bag: the exact name of each symbol."""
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
    chunks = tuple(cut(lines, symbols))
    bodies = ["\n".join(lines[chunk.start_line - 1 : chunk.end_line]) for chunk in chunks]
    names = ["" if chunk.symbol == NO_SYMBOL else symbols[chunk.symbol].qualified for chunk in chunks]
    for position, chunk in enumerate(chunks):
        # A route's prefixes are written elsewhere in the file.
        if chunk.symbol != NO_SYMBOL and symbols[chunk.symbol].kind == ROUTE:
            bodies[position] += f"\n{names[position]}"
    return Outline(
        bodies=pack([terms(body) for body in bodies]),
        names=pack([terms(name) for name in names]),
        defined=pack([[exact_term(symbol.name) for symbol in symbols]]),
        chunk_keys=array(
            "q", [text_key(f"{name}\n{body}") for name, body in zip(names, bodies, strict=True)]
        ).tobytes(),
        damage=damage,
        packed=pickle.dumps((symbols, chunks), 5),
    )
