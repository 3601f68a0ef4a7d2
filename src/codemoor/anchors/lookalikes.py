"""A stamp names, by short hashes, the symbols that resembled its own when it was made.

They are then never mistaken for it, even where no history says that they were there before.
"""

from collections.abc import Iterable, Sequence

from codemoor.anchors.fingerprints import Fingerprint
from codemoor.anchors.records import Stamp
from codemoor.anchors.sketches import encode, features, short_hash, similarity
from codemoor.syntax.records import Symbol, symbol_id

TWIN = 0.25
_MOST_TWINS, _MOST_NAMESAKES = 12, 12
_COMMON_NAME = "common name"


def lookalikes_of(
    own: Fingerprint, in_file: Iterable[Fingerprint], elsewhere: Sequence[tuple[str, Symbol]], is_common: bool = False
) -> str:
    """`elsewhere` are the symbols of the same name in other files."""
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
        # One of another owner is known by that, wherever it moves.
        marks.update(
            symbol_id(path, one) if one.owners == own.symbol.owners else _twin(one.name, one) for path, one in elsewhere
        )
    return encode(sorted(set(map(short_hash, marks))))


def is_other_overload(stamp: Stamp, namesake: Fingerprint) -> bool:
    return _has_any(stamp, namesake.hash, namesake.symbol.signature)


def is_lookalike(stamp: Stamp, path: str, other: Fingerprint) -> bool:
    symbol = other.symbol
    return _has_any(stamp, other.hash, symbol.signature, _twin(stamp.bare_name, symbol), symbol_id(path, symbol))


def has_common_name(stamp: Stamp) -> bool:
    return _has_any(stamp, _COMMON_NAME)


def _has_any(stamp: Stamp, *marks: str) -> bool:
    return not features(stamp.lookalikes).isdisjoint(map(short_hash, marks))


def _closeness(own: Fingerprint, other: Fingerprint) -> float:
    return 1 if other.symbol.name == own.symbol.name or other.hash == own.hash else similarity(own.sketch, other.sketch)


def _twin(own_name: str, other: Symbol) -> str:
    """Without the owner where the name tells them apart, since a class is often renamed."""
    return f"twin {other.qualified if other.name == own_name else other.name}"
