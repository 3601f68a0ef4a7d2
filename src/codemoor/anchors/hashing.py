"""What the judge and the hooks both ask of a file: its symbols, the hash of each, and whether it can be trusted.

Hooks import this, so the parser is loaded only when a file is parsed. Changing the hash needs a new algorithm number.
"""

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from codemoor.syntax.languages import language_of
from codemoor.syntax.records import Symbol
from codemoor.syntax.routes import with_routes

if TYPE_CHECKING:
    from codemoor.syntax.symbols import ParsedFile


def parsed_code(path: str, text: str) -> "ParsedFile | None":
    """None for a file in no known language."""
    if not (language := language_of(path)):
        return None
    from codemoor.syntax.symbols import parse_file

    return with_routes(parse_file(text, language), path)


def hash_of_tokens(tokens: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(tokens).encode()).hexdigest()[:16]


def is_damaged(symbol: Symbol, damage: Sequence[tuple[int, int]]) -> bool:
    # Recovering from an error, a parser often ends the symbol just before it.
    return any(start <= symbol.end_line + 1 and end >= symbol.start_line for start, end in damage)
