"""The hash and the sketch of every symbol in a file."""

from collections.abc import Mapping
from typing import NamedTuple

from codemoor.anchors.hashing import hash_of_tokens, is_damaged, parsed_code
from codemoor.anchors.records import ALGORITHM, Stamp
from codemoor.anchors.sketches import features, sketch_of_tokens
from codemoor.retrieval.words import Bags, exact_term, pack
from codemoor.syntax.records import Symbol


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
    from codemoor.syntax.tokens import tokens_of

    prints = []
    for position, symbol in enumerate(parsed.symbols):
        tokens = tokens_of(parsed, position)
        prints.append(
            Fingerprint(symbol, hash_of_tokens(tokens), sketch_of_tokens(tokens), is_damaged(symbol, parsed.damage))
        )
    bags = pack([[*features(one.sketch), exact_term(one.symbol.name), exact_term(one.hash)] for one in prints])
    return FilePrints(tuple(prints), parsed.damage, bags)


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
