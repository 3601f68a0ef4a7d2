"""Fills in the vectors that no reply has needed yet: at once for `index`, or quietly behind a server."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from codemoor.errors import CodemoorError
from codemoor.retrieval.models import ModelError
from codemoor.storage.locks import try_lock
from codemoor.workflows.parts import Parts

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder
    from codemoor.retrieval.vectors import VectorStore

_BATCH = 32
# Not the lowest: on a busy machine the thread would stall while it holds a lock that a call is waiting for.
_LOW_PRIORITY = 10


def embed_everything(parts: Parts) -> None:
    """Waits for the model, which the caller has started, and returns when nothing is left to embed."""
    parts.library.read_everything()
    if encoder := parts.embedder.wait():
        try:
            for store, texts in _missing(parts, encoder, 4 * _BATCH, report=True):
                store.embed(texts)
        except ModelError as error:
            parts.embedder.fail(error)
    state = parts.embedder.state
    if parts.embedder.is_waived:
        parts.notices.warn(f"Keywords only: the embedding model is {state}.")
    elif state != "ready":
        raise CodemoorError(
            f"The index lacks vectors: the embedding model is {state}. Keywords work meanwhile, and the next "
            "`codemoor index` goes on from here. To do without vectors, run `codemoor config embedding_model none`."
        )


def lower_thread_priority() -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _LOW_PRIORITY)


class BackgroundEmbedder:
    """Works after each call and then sleeps, so an idle server uses no processor time."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._wanted = threading.Event()
        self._closed = False
        self._state: object = None
        self._finished: object = None
        self._working = threading.Lock()
        threading.Thread(target=self._run, daemon=True).start()

    def wake(self) -> None:
        """Only when something has changed, or the thread would compete with the reply that is going out."""
        parts = self._parts
        if "library" in vars(parts):
            parts.library.expect_background()
        state = (
            parts.index.generation,
            parts.index.is_built,
            "store" in vars(parts) and parts.store.generation,
            "library" in vars(parts) and parts.library.generation,
        )
        if state != self._finished:
            self._state = state
            self._wanted.set()

    def close(self) -> None:
        self._closed = True
        self._parts.embedder.close()
        self._wanted.set()
        with self._working:
            return

    def _run(self) -> None:
        lower_thread_priority()
        while self._wanted.wait() and not self._closed:
            self._wanted.clear()
            if encoder := self._parts.embedder.wait():
                with self._working, suppress(CodemoorError):
                    self._fill(encoder)

    def _fill(self, encoder: "Encoder") -> None:
        parts, state = self._parts, self._state
        for store, texts in () if self._closed else _missing(parts, encoder, _BATCH, report=False):
            # Of several servers on one repository one does the work, and the others read it from the cache.
            with try_lock(parts.index.cache.path.with_suffix(".embedding"), 0) as held:
                if self._closed or not held:
                    return
                try:
                    store.embed(texts, parallel=False)
                except ModelError as error:
                    parts.embedder.fail(error)
                    return
            if self._wanted.is_set():
                return  # Starts again, so that new notes and passages do not wait for all the code.
        self._finished = state


def _missing(
    parts: Parts, encoder: "Encoder", size: int, report: bool
) -> Iterator[tuple["VectorStore", dict[int, str]]]:
    """Batches of texts without a vector, notes first, code last. Other calls can run between two batches."""
    while "store" in vars(parts):
        with parts.guard:
            store, texts = parts.shelf.matcher.vectors(encoder), parts.shelf.matcher.unembedded(encoder, size)
        if not texts:
            break
        yield store, texts
    while "library" in vars(parts):
        with parts.guard:
            store, texts = parts.library.unembedded(encoder, size)
        if not texts:
            break
        yield store, texts
    while True:
        with parts.guard:
            if not parts.index.is_built:
                return
            vectors, total = parts.search.vectors(encoder), len(parts.index.corpus.card_keys)
            missing = vectors.rows.missing()
            cards = vectors.cards(missing[:size])
        if report:
            parts.notices.progress("Embedding", total - len(missing), total)
        if not cards:
            return
        yield vectors.rows.store, cards
