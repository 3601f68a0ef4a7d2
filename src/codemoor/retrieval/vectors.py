"""The vectors of one model, by the key of the text that each was made from."""

from __future__ import annotations

import copy
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from codemoor.core.cache import Cache
from codemoor.retrieval.keywords import Positions, Scores, Splice, Vectors

if TYPE_CHECKING:
    from codemoor.retrieval.embedder import Encoder

MISSING = 0
"""The row of a key without a vector. It is all zeros."""

Keys = NDArray[np.int64] | Sequence[int]

_REFINED = 300
_WORD_BITS = 64
_LAST_KEY = 2**63 - 1


class VectorStore:
    """Keeps each vector in the cache, and in a row of an array. Several threads may use it."""

    def __init__(self, cache: Cache, purpose: str, encoder: Encoder, most_tokens: int, pooled: bool = False) -> None:
        self.encoder = encoder
        self.space = f"vectors:{purpose}:{encoder.identity}"
        self._cache = cache
        self._pages = cache.pooled_pages_of_news if pooled else cache.pages_of_news
        self._most_tokens = most_tokens
        self._guard = threading.Lock()
        # The sorted keys, and their rows. They are one value, since another thread may replace them during a read.
        self._index = np.array([_LAST_KEY], np.int64), np.array([MISSING], np.intp)
        # A vector is kept as bytes, which rank as well as floats. Its signs are kept too, for a quick estimate.
        self._bytes = np.zeros((1, encoder.width), np.int8)
        self._scales = np.zeros(1, np.float32)
        self._signs = _signs(self._bytes)

    def __len__(self) -> int:
        return len(self._index[0]) - 1

    def vector(self, key: int) -> Vectors:
        [row] = self.rows([key])
        vector: Vectors = self._bytes[row] * self._scales[row]
        return vector

    def catch_up(self) -> None:
        """Takes in what other processes have embedded."""
        for page in self._pages(self.space):
            self._append(page)

    def fetch(self, keys: Keys) -> None:
        """Takes in the vectors of these keys alone, as far as any process has made them."""
        wanted = np.asarray(keys, np.int64)
        self._append(self._cache.get_many(self.space, set(wanted[self.rows(wanted) == MISSING].tolist())))

    def unmade(self, texts: Mapping[int, str]) -> dict[int, str]:
        """Without those that another process has embedded meanwhile."""
        self.fetch(list(texts))
        return {key: texts[key] for key, row in zip(texts, self.rows(list(texts)), strict=True) if row == MISSING}

    def rows(self, keys: Keys, after: int = 0) -> Positions:
        """The row of each key, or MISSING. With `after`, only the rows beyond that one are searched."""
        known, rows = self._index
        if after:
            later = (rows > after) | (rows == MISSING)
            known, rows = known[later], rows[later]
        wanted = np.asarray(keys, np.int64)
        places = known.searchsorted(wanted)
        return np.where(known[places] == wanted, rows[places], MISSING)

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
        differing = np.bitwise_count(self._signs[:, : len(self) + 1] ^ _signs(vector[None])).sum(axis=0, dtype=np.int16)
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
            keys = np.sort(np.fromiter(packed, np.int64, len(packed)))
            keys = keys[self.rows(keys) == MISSING]
            if not len(keys):
                return
            start, end = len(self) + 1, len(self) + 1 + len(keys)
            if end > len(self._scales):
                self._grow(2 * end)
            block = np.frombuffer(b"".join([packed[key] for key in keys.tolist()]), np.int8).reshape(len(keys), -1)
            self._bytes[start:end] = block
            self._scales[start:end] = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", block, block, dtype=np.int32), 1))
            self._signs[:, start:end] = _signs(block)
            known, rows = self._index
            places = known.searchsorted(keys)
            self._index = np.insert(known, places, keys), np.insert(rows, places, np.arange(start, end))

    def _grow(self, rows: int) -> None:
        # Zeros that are never written take no memory.
        grown = np.zeros((rows, self.encoder.width), np.int8)
        grown[: len(self) + 1] = self._bytes[: len(self) + 1]
        self._bytes = grown
        self._signs = np.pad(self._signs, ((0, 0), (0, rows - len(self._scales))))
        self._scales = np.pad(self._scales, (0, rows - len(self._scales)))


class VectorStores:
    """A store for each model. A model that is loaded again, as after a failure, gets the store that it had."""

    def __init__(self, cache: Cache, purpose: str, most_tokens: int, pooled: bool = False) -> None:
        """`pooled` vectors load faster, but cannot be erased one by one, as those of notes must be."""
        self._new_store = partial(VectorStore, cache, purpose, most_tokens=most_tokens, pooled=pooled)
        self._stores: dict[str, VectorStore] = {}

    def of(self, encoder: Encoder) -> VectorStore:
        if encoder.identity not in self._stores:
            self._stores[encoder.identity] = self._new_store(encoder)
        store = self._stores[encoder.identity]
        store.encoder = encoder
        return store


class Rows:
    """The row of each of a list of keys. Keeping it current costs little, however many are still missing."""

    def __init__(self, store: VectorStore, keys: Keys = ()) -> None:
        self.store = store
        self._searched = len(store)
        self._keys = np.asarray(keys, np.int64)
        self._rows = store.rows(self._keys)

    @property
    def count(self) -> int:
        return len(self._keys)

    def extend(self, keys: Keys) -> None:
        self._keys = np.append(self._keys, np.asarray(keys, np.int64))
        self._rows = np.append(self._rows, self.store.rows(keys))

    def updated(self, added: NDArray[np.int64], splice: Splice) -> Rows:
        """With these keys and the `added` ones spliced."""
        new = copy.copy(self)
        new._keys, new._rows = splice(self._keys, added), splice(self._rows, self.store.rows(added))
        return new

    def current(self) -> Positions:
        if (stored := len(self.store)) != self._searched:
            missing = np.flatnonzero(self._rows == MISSING)
            self._rows[missing] = self.store.rows(self._keys[missing], after=self._searched)
            self._searched = stored
        return self._rows

    def missing(self) -> Positions:
        """The positions of the keys that no process has embedded yet."""
        if not self.current().all():
            self.store.catch_up()
        return np.flatnonzero(self.current() == MISSING)


def _signs(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    """A column for each vector, with one bit for each of its numbers."""
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // _WORD_BITS) * _WORD_BITS), np.bool_)
    bits[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(bits, axis=1).view(np.uint64).T.copy()
