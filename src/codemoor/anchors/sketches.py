"""A sketch says how alike two pieces of code are, and holds neither: it is the lowest hashes of their features.

Sketches are stored in users' notes. Changing what goes into one needs a new algorithm number.
"""

import base64
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache

SIZE = 64
# All code shares these, so they would make any two short functions look alike.
_SYNTAX = frozenset(
    "Error Exception False None NotImplementedError Override Self String True abstract and async await bool "  # noqa: SIM905
    "boolean break case catch class cls const continue def do elif else end err error export extends false final "
    "fn for fun func function if impl in int is let local mut new nil not null or override pass private protected "
    "pub public raise return self static str string struct this throw throws true try type val var void".split()
)


def sketch_of_tokens(tokens: Sequence[str]) -> str:
    """The features are each name or literal, and each run of three tokens that has one."""
    telling = {token for token in set(tokens) - _SYNTAX if len(token) > 1 or token.isalnum()}
    runs = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return _sketch(telling | {"\0".join(run) for run in runs if not telling.isdisjoint(run)})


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
    horizons = [max(side) for side in (one, other) if len(side) == SIZE]
    return len(shared) / (bisect_right(sorted(either), min(horizons)) if horizons else len(either))


def short_hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) >> 8


def encode(values: Iterable[int]) -> str:
    return base64.urlsafe_b64encode(b"".join(value.to_bytes(3) for value in values)).decode()


@lru_cache(maxsize=4096)
def features(encoded: str) -> frozenset[int]:
    """Empty for a value that was mangled by hand."""
    try:
        packed = base64.urlsafe_b64decode(encoded)
    except ValueError:
        return frozenset()
    return frozenset(int.from_bytes(packed[start : start + 3]) for start in range(0, len(packed), 3))


def _sketch(found: set[str]) -> str:
    return encode(sorted(set(map(short_hash, found)))[:SIZE])
