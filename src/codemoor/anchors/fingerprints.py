"""The hash and the sketch of every symbol in a file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from codemoor.anchors.hashing import hash_of_tokens, is_damaged, parsed_code
from codemoor.anchors.records import ALGORITHM, Stamp
from codemoor.anchors.sketches import features, sketch_of_tokens
from codemoor.retrieval.words import Bags, exact_term, pack
from codemoor.syntax.records import FUNCTION_KINDS, Symbol

if TYPE_CHECKING:
    from codemoor.syntax.symbols import ParsedFile

_Written = tuple[str, str, bytes]
# Of the file that was read last. An agent edits one file many times over, and most of its functions stay.
_latest: dict[_Written, tuple[str, str]] = {}


class Fingerprint(NamedTuple):
    symbol: Symbol
    hash: str
    sketch: str
    damaged: bool


class FilePrints(NamedTuple):
    prints: tuple[Fingerprint, ...] = ()
    damage: tuple[tuple[int, int], ...] = ()
    bags: Bags = Bags(b"", b"", b"", b"")
    """For each symbol its features and its name, to find look-alikes among many files."""

    def find(self, local_id: str) -> Fingerprint | None:
        return next((one for one in self.prints if one.symbol.local_id == local_id), None)


def fingerprints_of(path: str, text: str) -> FilePrints:
    if not (parsed := parsed_code(path, text)):
        return FilePrints()
    earlier, prints = _latest.copy(), []
    _latest.clear()
    for position, symbol in enumerate(parsed.symbols):
        written = _function_as_written(parsed, position)
        measures = (written and earlier.get(written)) or _measures(parsed, position)
        if written:
            _latest[written] = measures
        prints.append(Fingerprint(symbol, *measures, is_damaged(symbol, parsed.damage)))
    bags = pack([[*features(one.sketch), exact_term(one.symbol.name), exact_term(one.hash)] for one in prints])
    return FilePrints(tuple(prints), parsed.damage, bags)


def _measures(parsed: "ParsedFile", position: int) -> tuple[str, str]:
    from codemoor.syntax.tokens import tokens_of

    tokens = tokens_of(parsed, position)
    return hash_of_tokens(tokens), sketch_of_tokens(tokens)


def _function_as_written(parsed: "ParsedFile", position: int) -> _Written | None:
    """All that a function's tokens depend on. None for other symbols, and where the parser had to guess."""
    definition = parsed.definitions[position]
    if definition.kind not in FUNCTION_KINDS or parsed.root is None or parsed.root.has_error:
        return None
    first, last = definition.parts[0], definition.parts[-1]
    start = first.start_byte - first.start_point[1]
    return parsed.language.name, definition.symbol.local_id, parsed.source[start : last.end_byte]


def as_stamp(path: str, one: Fingerprint) -> Stamp:
    symbol = one.symbol
    return Stamp(ALGORITHM, symbol.kind, path, symbol.local_id, symbol.signature, one.hash, one.sketch, one.damaged)


def hash_with_names(path: str, text: str, local_id: str, renamed: Mapping[str, str]) -> str | None:
    """The symbol's hash if those names inside it were changed back, as for a renamed function that calls itself."""
    from codemoor.syntax.tokens import tokens_of

    if parsed := parsed_code(path, text):
        for position, symbol in enumerate(parsed.symbols):
            if symbol.local_id == local_id:
                return hash_of_tokens([renamed.get(token, token) for token in tokens_of(parsed, position)])
    return None
