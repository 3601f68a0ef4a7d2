"""Finds a stamp's symbol under its own name, among the overloads of one file."""

from typing import NamedTuple

from codemoor.anchors.fingerprints import FilePrints, Fingerprint
from codemoor.anchors.lookalikes import is_other_overload
from codemoor.anchors.records import Stamp
from codemoor.anchors.sketches import similarity

_EVIDENT = 0.5


class InPlace(NamedTuple):
    found: Fingerprint | None = None
    certain: bool = False
    """False when only the name is left of it, so that code elsewhere may have the better claim."""


def in_place(stamp: Stamp, file: FilePrints | None) -> InPlace:
    name, qualified = stamp.bare_name, stamp.qualified
    prints = file.prints if file else ()
    namesakes = [one for one in prints if one.symbol.name == name and one.symbol.qualified == qualified]
    namesakes.sort(key=lambda one: one.symbol.local_id != stamp.name)
    if same := next((one for one in namesakes if one.hash == stamp.hash), None):
        return InPlace(same, True)
    possible = [one for one in namesakes if not is_other_overload(stamp, one)]
    declared_alike = [one for one in possible if one.symbol.signature == stamp.signature]
    if len(declared_alike) == 1:
        return InPlace(declared_alike[0], True)
    if not possible:
        return InPlace()
    best = max(
        declared_alike or possible,
        key=lambda one: (one.symbol.local_id == stamp.name != qualified, similarity(stamp.sketch, one.sketch)),
    )
    return InPlace(best, bool(declared_alike) or similarity(stamp.sketch, best.sketch) >= _EVIDENT)
