"""A stamp names, by short hashes, the symbols that resembled its own when it was made.

They are then never mistaken for it, even where no history says that they were there before.
"""

from collections.abc import Iterable, Sequence

from codemoor.anchors.fingerprints import Fingerprint
from codemoor.anchors.records import Stamp
from codemoor.anchors.sketches import encode, features, short_hash, similarity
from codemoor.syntax.records import Symbol

_TWIN = 0.25
_MOST_TWINS, _MOST_NAMESAKES = 12, 12
_COMMON_NAME = short_hash("common")


def lookalikes_of(
    own: Fingerprint, in_file: Iterable[Fingerprint], elsewhere: Sequence[tuple[str, Symbol]], is_common: bool = False
) -> str:
    """`elsewhere` are the symbols of the same name in other files."""
    marks, twins = [], []
    for other in in_file:
        if other.symbol.qualified != own.symbol.qualified:
            closeness = (
                1
                if other.symbol.name == own.symbol.name or other.hash == own.hash
                else similarity(own.sketch, other.sketch)
            )
            twins += [(-closeness, _twin(own.symbol.name, other.symbol))] if closeness >= _TWIN else []
        elif other.symbol != own.symbol:
            marks += [short_hash(other.hash)] if other.hash != own.hash else []
            marks += [short_hash(other.symbol.signature)] if other.symbol.signature != own.symbol.signature else []
    marks += [mark for _, mark in sorted(twins)[:_MOST_TWINS]]
    marks += [_COMMON_NAME] if is_common or len(elsewhere) > _MOST_NAMESAKES else [_namesake(*one) for one in elsewhere]
    return encode(sorted(set(marks)))


def is_other_overload(stamp: Stamp, namesake: Fingerprint) -> bool:
    return not features(stamp.lookalikes).isdisjoint((short_hash(namesake.hash), short_hash(namesake.symbol.signature)))


def is_lookalike(stamp: Stamp, path: str, other: Fingerprint) -> bool:
    marks = features(stamp.lookalikes)
    is_overload = other.symbol.name == stamp.bare_name and is_other_overload(stamp, other)
    return is_overload or _twin(stamp.bare_name, other.symbol) in marks or _namesake(path, other.symbol) in marks


def has_common_name(stamp: Stamp) -> bool:
    return _COMMON_NAME in features(stamp.lookalikes)


def _twin(own_name: str, other: Symbol) -> int:
    """Without the owner where the name tells them apart, since a class is often renamed."""
    return short_hash(f"twin {other.qualified if other.name == own_name else other.name}")


def _namesake(path: str, symbol: Symbol) -> int:
    return short_hash(f"{path}::{symbol.qualified}")
