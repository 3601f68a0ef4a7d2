"""What every kind of embedding model offers."""

from collections.abc import Sequence
from typing import Protocol

from codemoor.retrieval.keywords import Vectors


class Encoder(Protocol):
    """Its vectors have length one. Both methods raise `ModelError`."""

    identity: str
    """Vectors made under different identities never meet."""
    width: int
    is_remote: bool
    """Its texts go to another program, perhaps on another machine."""

    def encode(self, texts: Sequence[str], most_tokens: int, parallel: bool = True) -> Vectors:
        """The vectors of texts that are to be found."""

    def encode_one(self, text: str, most_tokens: int) -> Vectors:
        """The vector of a query."""
