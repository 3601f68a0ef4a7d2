"""Algorithm 1 of a stamp: a hash that says whether code is the same, and a sketch that says how alike it is.

Both are stored in users' notes. Changing either, or the tokens behind them, needs a new algorithm number.
"""

import base64
import hashlib
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from codemoor.syntax.languages import language_of
from codemoor.syntax.records import Symbol
from codemoor.syntax.routes import with_routes

_SHINGLE_TOKENS = 3
_SKETCH_SIZE = 64


class Fingerprint(NamedTuple):
    symbol: Symbol
    hash: str
    sketch: str
    damaged: bool


def fingerprints_of(path: str, text: str) -> tuple[Fingerprint, ...]:
    if not (language := language_of(path)):
        return ()
    from codemoor.syntax.symbols import parse_file
    from codemoor.syntax.tokens import tokens_of

    parsed = with_routes(parse_file(text, language), path)
    found = []
    for position, symbol in enumerate(parsed.symbols):
        tokens = tokens_of(parsed, position)
        found.append(Fingerprint(symbol, digest(tokens), _sketch(tokens), _touches(parsed.damage, symbol)))
    return tuple(found)


def digest(tokens: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(tokens).encode()).hexdigest()[:16]


def _sketch(tokens: Sequence[str]) -> str:
    """The lowest 24-bit hashes of the runs of three tokens."""
    runs = {
        "\0".join(tokens[start : start + _SHINGLE_TOKENS]) for start in range(max(len(tokens) - _SHINGLE_TOKENS, 0) + 1)
    }
    lowest = sorted({zlib.crc32(run.encode()) >> 8 for run in runs})[:_SKETCH_SIZE]
    return base64.urlsafe_b64encode(b"".join(value.to_bytes(3) for value in lowest)).decode()


def _touches(damage: Sequence[tuple[int, int]], symbol: Symbol) -> bool:
    # Recovering from an error, a parser often ends the symbol just before it.
    return any(start <= symbol.end_line + 1 and end >= symbol.start_line for start, end in damage)
