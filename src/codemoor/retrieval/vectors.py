"""The vectors of one model, by the key of the text that each was made from."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from codemoor.retrieval.keywords import Positions, Scores, Vectors
from codemoor.storage.cache import Cache

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

MISSING = 0
"""The row of a key without a vector. It is all zeros."""


class VectorStore:
    def __init__(self, cache: Cache, purpose: str, encoder: Encoder, most_tokens: int) -> None:
        self.encoder = encoder
        self.space = f"vectors:{purpose}:{encoder.identity}"
        self._cache = cache
        self._most_tokens = most_tokens
        self._guard = threading.Lock()
        self._rows: dict[int, int] = {}
        self._matrix = np.zeros((1, encoder.width), np.float32)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def matrix(self) -> Vectors:
        return self._matrix[: len(self._rows) + 1]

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
        # A byte for each number ranks the same, at a quarter of the size.
        scales = 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
        packed = dict(zip(texts, map(bytes, np.round(vectors * scales).astype(np.int8)), strict=True))
        self._cache.put(self.space, packed)
        self._append(packed)

    def similarities(self, vector: Vectors, rows: Positions) -> Scores:
        similarities: Scores = (self.matrix @ vector)[rows]
        return similarities

    def _append(self, packed: Mapping[int, bytes]) -> None:
        with self._guard:
            new = {key: vector for key, vector in packed.items() if key not in self._rows}
            if not new:
                return
            start, end = len(self._rows) + 1, len(self._rows) + 1 + len(new)
            if end > len(self._matrix):
                grown = np.zeros((end + end // 4, self.encoder.width), np.float32)
                grown[:start] = self._matrix[:start]
                self._matrix = grown
            block = self._matrix[start:end]
            block[:] = np.frombuffer(b"".join(new.values()), np.int8).reshape(len(new), -1)
            block /= np.maximum(np.sqrt(np.einsum("ij,ij->i", block, block)), 1e-9)[:, None]
            self._rows.update(zip(new, range(start, end), strict=True))
