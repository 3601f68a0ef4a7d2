"""Cuts a file into the pieces that a search ranks: a symbol, a part of a long one, or the code between symbols."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from codemoor.syntax.markdown import Heading, headings
from codemoor.syntax.records import FUNCTION_KINDS, Symbol
from codemoor.syntax.routes import ROUTE

CHUNK_LINES = 80
NO_SYMBOL = -1
_ROUTE_LINES = 3


class Chunk(NamedTuple):
    start_line: int
    end_line: int
    symbol: int
    """A position in the file's list of symbols, or NO_SYMBOL."""
    heading: str = ""


def cut(lines: Sequence[str], symbols: Sequence[Symbol]) -> Iterator[Chunk]:
    """Each line goes to the innermost symbol around it, except that a short function keeps what it defines."""
    owners = [NO_SYMBOL] * len(lines)
    kept_whole: set[int] = set()
    for position, symbol in enumerate(symbols):
        if symbol.kind == ROUTE:
            yield from _route(lines, symbol, position, owners)
            continue
        if symbol.parent in kept_whole:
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
    while start < end and not lines[start].strip():
        start += 1
    while start < end and not lines[end - 1].strip():
        end -= 1
    if not any(character.isalnum() for index in range(start, end) for character in lines[index]):
        return
    count = -(-(end - start) // CHUNK_LINES)
    for window in range(count):
        yield Chunk(start + (end - start) * window // count + 1, start + (end - start) * (window + 1) // count, owner)


def cut_markdown(lines: Sequence[str]) -> Iterator[Chunk]:
    """A chunk for each section. A heading with nothing under it goes with the next one."""
    sections = [Heading(1, ""), *headings(lines), Heading(len(lines) + 1, "")]
    start = 0
    for section, following in pairwise(sections):
        end = following.line - 1
        if following is sections[-1] or any(
            line.strip("=- \t") for line in lines[section.line - (not section.trail) : end]
        ):
            yield from (chunk._replace(heading=section.trail) for chunk in _windows(lines, start, end, NO_SYMBOL))
            start = end
