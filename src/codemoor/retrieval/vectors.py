"""The vectors of one model, by the key of the text that each was made from."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from codemoor.retrieval.keywords import Positions, Scores, Vectors
from codemoor.storage.cache import Cache

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

MISSING = 0
"""The row of a key without a vector. It is all zeros."""

_REFINED = 300
_WORD_BITS = 64


class VectorStore:
    def __init__(self, cache: Cache, purpose: str, encoder: Encoder, most_tokens: int) -> None:
        self.encoder = encoder
        self.space = f"vectors:{purpose}:{encoder.identity}"
        self._cache = cache
        self._most_tokens = most_tokens
        self._guard = threading.Lock()
        self._rows: dict[int, int] = {}
        # A byte for each number ranks as well as a float, and its sign alone tells which few are worth comparing.
        self._bytes = np.zeros((1, encoder.width), np.int8)
        self._scales = np.zeros(1, np.float32)
        self._signs = _signs(self._bytes)

    def __len__(self) -> int:
        return len(self._rows)

    def vector(self, key: int) -> Vectors:
        row = self._rows.get(key, MISSING)
        vector: Vectors = self._bytes[row] * self._scales[row]
        return vector

    def catch_up(self) -> None:
        """Takes in what other processes have embedded."""
        self._append(self._cache.news(self.space))

    def rows(self, keys: Sequence[int]) -> Positions:
        row_of = self._rows.get
        return np.array([row_of(key, MISSING) for key in keys], np.intp)

    def embed(self, texts: Mapping[int, str], parallel: bool = True) -> None:
        if not texts:
            return
        vectors = self.encoder.encode(list(texts.values()), self._most_tokens, parallel)
        scales = 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
        packed = dict(zip(texts, map(bytes, np.round(vectors * scales).astype(np.int8)), strict=True))
        self._cache.put(self.space, packed)
        self._append(packed)

    def similarities(self, vector: Vectors, rows: Positions, wanted: Positions | None = None) -> Scores:
        """The cosine with each row: exact for the nearest and at the `wanted` positions, and estimated elsewhere."""
        if len(rows) <= 5 * _REFINED:
            return self._exact(vector, rows)
        differing = np.bitwise_count(self._signs[:, : len(self._rows) + 1] ^ _signs(vector[None])).sum(
            axis=0, dtype=np.int16
        )
        cosines = np.cos(np.arange(self.encoder.width + 1, dtype=np.float32) * np.float32(np.pi / self.encoder.width))
        differing[MISSING] = self.encoder.width // 2
        estimates: Scores = cosines.take(differing.take(rows))
        nearest = np.flatnonzero(estimates >= max(np.partition(estimates, -_REFINED)[-_REFINED], 1e-3))
        refined = nearest if wanted is None else np.concatenate([nearest, wanted])
        estimates[refined] = self._exact(vector, rows[refined])
        return estimates

    def _exact(self, vector: Vectors, rows: Positions) -> Scores:
        # Unlike a matrix product, this gives a row the same result wherever it stands.
        products: Scores = np.einsum("ij,j->i", self._bytes.take(rows, axis=0).astype(np.float32), vector)
        return products * self._scales.take(rows)

    def _append(self, packed: Mapping[int, bytes]) -> None:
        with self._guard:
            new = {key: vector for key, vector in packed.items() if key not in self._rows}
            if not new:
                return
            start, end = len(self._rows) + 1, len(self._rows) + 1 + len(new)
            if (room := end + end // 4 - len(self._scales)) > end // 4:
                self._bytes = np.pad(self._bytes, ((0, room), (0, 0)))
                self._scales = np.pad(self._scales, (0, room))
                self._signs = np.pad(self._signs, ((0, 0), (0, room)))
            block = np.frombuffer(b"".join(new.values()), np.int8).reshape(len(new), -1)
            self._bytes[start:end] = block
            self._scales[start:end] = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", block, block, dtype=np.int32), 1))
            self._signs[:, start:end] = _signs(block)
            self._rows.update(zip(new, range(start, end), strict=True))


def _signs(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    """A column for each vector, with one bit for each of its numbers."""
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // _WORD_BITS) * _WORD_BITS), np.bool_)
    bits[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(bits, axis=1).view(np.uint64).T.copy()
