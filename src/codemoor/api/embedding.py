"""Fills in the vectors that no reply has needed yet: at once for `index`, or on a thread in a server."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from codemoor.core.errors import CodemoorError
from codemoor.core.storage import try_lock
from codemoor.core.text import detect_text
from codemoor.core.threads import lower_thread_priority
from codemoor.notes.context import Context
from codemoor.retrieval.models import ModelError

if TYPE_CHECKING:
    from codemoor.knowledge.library import Library
    from codemoor.retrieval.embedder import Encoder
    from codemoor.retrieval.vectors import VectorStore

_BATCH = 32


def embed_everything(context: Context, library: Library) -> None:
    """Waits for the model, which the caller has started, and returns when nothing is left to embed."""
    library.read_everything()
    if encoder := context.embedder.wait():
        try:
            for store, texts in _missing(context, library, encoder, 4 * _BATCH, report=True):
                store.embed(texts)
        except ModelError as error:
            context.embedder.fail(error)
    state = context.embedder.state
    if context.embedder.is_waived:
        context.notices.warn(f"Keywords only: the embedding model is {state}.")
    elif state != "ready":
        raise CodemoorError(
            f"The index lacks vectors: the embedding model is {state}. Keywords work meanwhile, and the next "
            "`codemoor index` goes on from here. To do without vectors, run `codemoor config embedding_model none`."
        )


class BackgroundEmbedder:
    """Works after each call and then sleeps, so an idle server uses no processor time."""

    def __init__(self, context: Context) -> None:
        self.library: Library | None = None
        """The project's documents, once a call has opened them."""
        self._context = context
        self._wanted = threading.Event()
        self._closed = False
        self._requested_state: object = None
        self._finished_state: object = None
        self._working = threading.Lock()
        threading.Thread(target=self._run, daemon=True).start()

    def wake(self) -> None:
        """Wakes the thread if anything has changed. Otherwise it would only slow the reply that is going out."""
        context, library = self._context, self.library
        if library:
            library.expect_background()
        state = (
            context.index.generation,
            context.index.is_built,
            context.has_store and context.store.generation,
            library and library.generation,
        )
        if state != self._finished_state:
            self._requested_state = state
            self._wanted.set()

    def close(self) -> None:
        self._closed = True
        self._context.embedder.close()
        self._wanted.set()
        with self._working:  # Waits for the batch that is being embedded.
            return

    def _run(self) -> None:
        lower_thread_priority()
        while self._wanted.wait() and not self._closed:
            self._wanted.clear()
            detect_text(b"")  # Its first call is a slow import, which the reply after an edit should not wait for.
            if encoder := self._context.embedder.wait():
                with self._working, suppress(CodemoorError):
                    self._fill(encoder)

    def _fill(self, encoder: Encoder) -> None:
        context, state = self._context, self._requested_state
        if self._closed:
            return
        for store, texts in _missing(context, self.library, encoder, _BATCH, report=False):
            # Of several servers on one repository one does the work, and the others read it from the cache.
            with try_lock(context.index.cache.path.with_suffix(".embedding"), 0) as held:
                if self._closed or not held:
                    return
                try:
                    store.embed(texts, parallel=False)
                except ModelError as error:
                    context.embedder.fail(error)
                    return
            if self._wanted.is_set():
                return  # Starts again, so that new notes and passages do not wait for all the code.
        self._finished_state = state


def _missing(
    context: Context, library: Library | None, encoder: Encoder, size: int, report: bool
) -> Iterator[tuple[VectorStore, dict[int, str]]]:
    """Batches of texts without a vector, notes first, code last. Other calls can run between two batches."""
    from codemoor.notes.recall.index import NoteMatcher

    while context.has_store:
        with context.guard:
            matcher = context.service(NoteMatcher)
            store, texts = matcher.vectors(encoder), matcher.unembedded(encoder, size)
        if not texts:
            break
        yield store, texts
    while library:
        with context.guard:
            store, texts = library.unembedded(encoder, size)
        if not texts:
            break
        yield store, texts
    while True:
        with context.guard:
            if not context.index.is_built:
                return
            vectors, total = context.search.vectors(encoder), len(context.index.corpus.card_keys)
            missing = vectors.rows.missing()
            cards = vectors.cards(missing[:size])
        if report:
            context.notices.progress("Embedding", total - len(missing), total)
        if not cards:
            return
        yield vectors.rows.store, cards
