"""Fingerprints of symbols. A hash says whether two pieces of code are the same, and a sketch how alike they are.

Both are stored in users' notes, so changing what goes into either needs a new algorithm number. Hooks import this
module, so the parser and the stemmer are loaded only where they are used.
"""

import base64
import hashlib
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from codemoor.anchors.records import ALGORITHM, Stamp
from codemoor.syntax.frameworks import with_routes
from codemoor.syntax.languages import language_of
from codemoor.syntax.records import FUNCTION_KINDS, VALUE_KINDS, Symbol, symbol_id

if TYPE_CHECKING:
    from codemoor.retrieval.words import Bags
    from codemoor.syntax.symbols import ParsedFile

_SKETCH_SIZE = 64
# All code shares these, so they would make any two short functions look alike.
_SYNTAX = frozenset(
    "Error Exception False None NotImplementedError Override Self String True abstract and async await bool "  # noqa: SIM905
    "boolean break case catch class cls const continue def do elif else end err error export extends false final "
    "fn for fun func function if impl in int is let local mut new nil not null or override pass private protected "
    "pub public raise return self static str string struct this throw throws true try type val var void".split()
)

_Written = tuple[str, str, bytes]
# Of the file that was read last. An agent edits one file many times over, and most of its functions stay.
_latest: dict[_Written, tuple[str, str]] = {}

TWIN = 0.25
"""The similarity from which two symbols of one file could be mistaken for each other."""
_EVIDENT = 0.5
_MOST_TWINS, _MOST_NAMESAKES = 12, 12
_COMMON_NAME = "common name"


class Redefinition(NamedTuple):
    local_id: str
    """Empty for an assignment that is no symbol."""
    start_line: int
    end_line: int
    hash: str


class Fingerprint(NamedTuple):
    symbol: Symbol
    hash: str
    sketch: str
    damaged: bool
    redefinitions: tuple[Redefinition, ...] = ()


class FilePrints(NamedTuple):
    prints: tuple[Fingerprint, ...] = ()
    damage: tuple[tuple[int, int], ...] = ()
    bags: "Bags | None" = None
    """For each symbol its features and its name, to find look-alikes among many files."""

    def find(self, local_id: str) -> Fingerprint | None:
        return next((one for one in self.prints if one.symbol.local_id == local_id), None)


class InPlace(NamedTuple):
    found: Fingerprint | None = None
    certain: bool = False
    """False when only the name is left of it, so that code elsewhere may have the better claim."""


def fingerprints_of(path: str, text: str) -> FilePrints:
    from codemoor.retrieval.words import exact_term, pack

    parsed = parsed_code(path, text)
    if parsed is None:
        return FilePrints()
    earlier, prints = _latest.copy(), []
    _latest.clear()
    for position, symbol in enumerate(parsed.symbols):
        written = _function_as_written(parsed, position)
        measures = earlier[written] if written and written in earlier else _measures(parsed, position)
        if written:
            _latest[written] = measures
        is_damaged = _is_damaged(symbol, parsed.damage)
        prints.append(Fingerprint(symbol, *measures, is_damaged, _redefinitions(parsed, position)))
    bags = pack([[*features(one.sketch), exact_term(one.symbol.name), exact_term(one.hash)] for one in prints])
    return FilePrints(tuple(prints), parsed.damage, bags)


def fingerprints_named(parsed: "ParsedFile", name: str) -> FilePrints:
    """Only those of the symbols with that name, and of those that a syntax error touches."""
    prints = []
    for position, symbol in enumerate(parsed.symbols):
        is_damaged = _is_damaged(symbol, parsed.damage)
        if symbol.name == name:
            prints.append(
                Fingerprint(symbol, *_measures(parsed, position), is_damaged, _redefinitions(parsed, position))
            )
        elif is_damaged:
            prints.append(Fingerprint(symbol, "", "", is_damaged))
    return FilePrints(tuple(prints), parsed.damage)


def in_place(stamp: Stamp, file: FilePrints | None) -> InPlace:
    """The symbol that a stamp means in a version of its own file. Another overload of the name is never it."""
    name, qualified = stamp.bare_name, stamp.qualified
    prints = file.prints if file else ()
    namesakes = [one for one in prints if one.symbol.name == name and one.symbol.qualified == qualified]
    if not namesakes and stamp.errors and file and not file.damage:
        # A syntax error may have given it the wrong owners.
        alike = [one for one in prints if (one.symbol.name, one.symbol.signature) == (name, stamp.signature)]
        namesakes = alike if len(alike) == 1 else []
    namesakes.sort(key=lambda one: one.symbol.local_id != stamp.name)
    for one in namesakes:
        if one.hash == stamp.hash:
            return InPlace(one, True)
    hashes = [one.hash for one in namesakes]
    possible = [one for one in namesakes if not _is_another(stamp, one) or hashes.count(one.hash) > 1]
    if not possible:
        return InPlace()
    declared_alike = [one for one in possible if one.symbol.signature == stamp.signature]
    has_suffix = stamp.name != qualified
    best = max(
        declared_alike or possible,
        key=lambda one: (has_suffix and one.symbol.local_id == stamp.name, similarity(stamp.sketch, one.sketch)),
    )
    return InPlace(best, bool(declared_alike) or similarity(stamp.sketch, best.sketch) >= _EVIDENT)


def parsed_code(path: str, text: str) -> "ParsedFile | None":
    """None for a file in no known language."""
    if not (language := language_of(path)):
        return None
    from codemoor.syntax.symbols import parse_file

    return with_routes(parse_file(text, language), path)


def as_stamp(path: str, one: Fingerprint) -> Stamp:
    symbol = one.symbol
    return Stamp(ALGORITHM, symbol.kind, path, symbol.local_id, symbol.signature, one.hash, one.sketch, one.damaged)


def hash_with_names(path: str, text: str, local_id: str, renamed: Mapping[str, str]) -> str | None:
    """The symbol's hash if those names inside it were changed back, as for a renamed function that calls itself."""
    from codemoor.syntax.tokens import tokens_of

    if parsed := parsed_code(path, text):
        for position, symbol in enumerate(parsed.symbols):
            if symbol.local_id == local_id:
                return _hash_of_tokens([renamed.get(token, token) for token in tokens_of(parsed, position)])
    return None


def hash_in_one_spelling(parsed: "ParsedFile", local_id: str) -> str | None:
    from codemoor.syntax.tokens import tokens_of

    position = next((at for at, symbol in enumerate(parsed.symbols) if symbol.local_id == local_id), None)
    return None if position is None else _hash_of_tokens(tokens_of(parsed, position, one_spelling=True))


def sketch_of_text(text: str) -> str:
    """The features are the lines, without their spaces."""
    return _sketch({squeezed for line in text.split("\n") if len(squeezed := "".join(line.split())) > 2})


def similarity(first: str, second: str) -> float:
    """The share of their features that two pieces of code have in common, estimated when there are many."""
    one, other = features(first), features(second)
    if not (shared := one & other):
        return 0.0
    either = one | other
    # Past its highest value, a full sketch says nothing about what the code lacks.
    horizons = [max(side) for side in (one, other) if len(side) == _SKETCH_SIZE]
    return len(shared) / (bisect_right(sorted(either), min(horizons)) if horizons else len(either))


def shared_path(first: str, second: str) -> float:
    """The share of their folder and file names that two paths have in common."""
    one, other = set(first.split("/")), set(second.split("/"))
    return len(one & other) / len(one | other)


@lru_cache(maxsize=4096)
def features(encoded: str) -> frozenset[int]:
    """Empty for a value that was mangled by hand."""
    try:
        packed = base64.urlsafe_b64decode(encoded)
    except ValueError:
        return frozenset()
    return frozenset(int.from_bytes(packed[start : start + 3]) for start in range(0, len(packed), 3))


def lookalikes_of(
    own: Fingerprint, in_file: Iterable[Fingerprint], elsewhere: Sequence[tuple[str, Symbol]], is_common: bool = False
) -> str:
    """Marks for the symbols that resemble this one, so that they are never taken for it after it is gone.

    `elsewhere` are the symbols of the same name in other files.
    """
    others = [other for other in in_file if other.symbol != own.symbol]
    overloads = [other for other in others if other.symbol.qualified == own.symbol.qualified]
    ranked = sorted(((_closeness(own, other), other) for other in others if other not in overloads), reverse=True)
    twins = [other for closeness, other in ranked[:_MOST_TWINS] if closeness >= TWIN]
    marks = {
        *(other.hash for other in (*overloads, *twins)),
        *(other.symbol.signature for other in overloads),
        *(_twin(own.symbol.name, other.symbol) for other in twins),
    } - {own.hash, own.symbol.signature}
    if is_common or len(elsewhere) > _MOST_NAMESAKES:
        marks.add(_COMMON_NAME)
    else:
        # A namesake in another class is marked by its qualified name, which stays when its file moves.
        marks.update(
            symbol_id(path, one) if one.owners == own.symbol.owners else _twin(one.name, one) for path, one in elsewhere
        )
    return _encode(sorted(set(map(_short_hash, marks))))


def is_lookalike(stamp: Stamp, path: str, other: Fingerprint) -> bool:
    symbol = other.symbol
    return _is_another(stamp, other) or _has_mark(stamp, _twin(stamp.bare_name, symbol), symbol_id(path, symbol))


def has_common_name(stamp: Stamp) -> bool:
    return _has_mark(stamp, _COMMON_NAME)


def _is_another(stamp: Stamp, found: Fingerprint) -> bool:
    """Whether it has the code of a look-alike. Under the stamp's own id, it is the stamp's symbol made like that one.

    A number is no such id, since it passes to the next namesake.
    """
    has_own_id = found.symbol.local_id == stamp.name and "#" not in found.symbol.suffix
    return not has_own_id and _has_mark(stamp, found.hash, found.symbol.signature)


def _has_mark(stamp: Stamp, *marks: str) -> bool:
    return not features(stamp.lookalikes).isdisjoint(map(_short_hash, marks))


def _closeness(own: Fingerprint, other: Fingerprint) -> float:
    return 1 if other.symbol.name == own.symbol.name or other.hash == own.hash else similarity(own.sketch, other.sketch)


def _twin(own_name: str, other: Symbol) -> str:
    """Without the owner where the name tells them apart, since a class is often renamed."""
    return f"twin {other.qualified if other.name == own_name else other.name}"


def _measures(parsed: "ParsedFile", position: int) -> tuple[str, str]:
    from codemoor.syntax.tokens import tokens_of

    tokens = tokens_of(parsed, position)
    return _hash_of_tokens(tokens), _sketch_of_tokens(tokens)


def _redefinitions(parsed: "ParsedFile", position: int) -> tuple[Redefinition, ...]:
    own = parsed.definitions[position]
    if not (own.symbol.suffix or own.repeats):
        return ()
    from codemoor.syntax.nodes import last_line, line_of
    from codemoor.syntax.redefinitions import redefinitions
    from codemoor.syntax.tokens import tokens_of

    found = []
    for one in redefinitions(parsed, position):
        lines = line_of(one.parts[0]), last_line(one.parts[-1])
        if one.kind in VALUE_KINDS and own.kind in VALUE_KINDS:
            tokens = tokens_of(parsed._replace(definitions=[one]), 0, one_spelling=True)
            found.append(Redefinition("", *lines, _hash_of_tokens(tokens)))
        else:
            found.append(Redefinition(one.symbol.local_id, *lines, ""))
    return tuple(found)


def _function_as_written(parsed: "ParsedFile", position: int) -> _Written | None:
    """All that a function's tokens depend on. None for other symbols, and where the parser had to guess."""
    definition = parsed.definitions[position]
    if definition.kind not in FUNCTION_KINDS or parsed.root is None or parsed.root.has_error:
        return None
    first, last = definition.parts[0], definition.parts[-1]
    start = first.start_byte - first.start_point[1]
    return parsed.language.name, definition.symbol.local_id, parsed.source[start : last.end_byte]


def _hash_of_tokens(tokens: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(tokens).encode()).hexdigest()[:16]


def _is_damaged(symbol: Symbol, damage: Sequence[tuple[int, int]]) -> bool:
    # Recovering from an error, a parser often ends the symbol just before it.
    return any(start <= symbol.end_line + 1 and end >= symbol.start_line for start, end in damage)


def _sketch_of_tokens(tokens: Sequence[str]) -> str:
    """The features are each name or literal, and each run of three tokens that has one."""
    telling = {token for token in set(tokens) - _SYNTAX if len(token) > 1 or token.isalnum()}
    runs = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return _sketch(telling | {"\0".join(run) for run in runs if not telling.isdisjoint(run)})


def _sketch(found: set[str]) -> str:
    return _encode(sorted(set(map(_short_hash, found)))[:_SKETCH_SIZE])


def _short_hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) >> 8


def _encode(values: Iterable[int]) -> str:
    return base64.urlsafe_b64encode(b"".join(value.to_bytes(3) for value in values)).decode()
