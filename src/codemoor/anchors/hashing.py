"""The hash of a symbol. Changing it needs a new algorithm number."""

import hashlib
from collections.abc import Sequence


def hash_of_tokens(tokens: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(tokens).encode()).hexdigest()[:16]
