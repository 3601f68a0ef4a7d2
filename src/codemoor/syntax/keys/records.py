"""A named value that is no symbol: a setting, a Makefile's target, a field or an enum's variant."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

SETTING, TARGET, FIELD, VARIANT = "key", "target", "field", "variant"
KEY_KINDS = frozenset({SETTING, TARGET, FIELD, VARIANT})


class Key(NamedTuple):
    names: tuple[str, ...]
    """Outermost first. A list's item goes by its own `name` or `id`, and without one by its position."""
    kind: str
    start_line: int
    end_line: int
    hash: str
    """Of the value, without its layout, its comments and the order of the keys in it. Notes store this."""
    positions: tuple[str, ...] = ()
    """The names again, with every item by its position."""

    @property
    def local_id(self) -> str:
        return ("." if self.kind == SETTING else "::").join(self.names)


class FileKeys(NamedTuple):
    keys: tuple[Key, ...] = ()
    errors: int = 0
    """How many syntax errors the file has."""

    def find(self, local_id: str) -> Key | None:
        return next((key for key in self.keys if key.names[-1] in local_id and key.local_id == local_id), None)


def hash_of(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]
