"""Fills in the vectors that no reply has needed yet: at once for `index`, or on a thread in a server."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from codemoor.core.errors import CodemoorError
from codemoor.core.storage import try_lock
from codemoor.core.text import detect_text
from codemoor.core.threads import lower_thread_priority
from codemoor.notes.context import Context
from codemoor.repo.files import read_bytes
from codemoor.repo.git import blob_of
from codemoor.retrieval.models import ModelError

if TYPE_CHECKING:
    from codemoor.code.index import CodeIndex
    from codemoor.knowledge.library import Library
    from codemoor.retrieval.embedder import Embedder, Encoder
    from codemoor.retrieval.keywords import Positions
    from codemoor.retrieval.vectors import VectorStore

_BATCH = 32
_TEXT_BATCH = 8

_Batches = Iterator[tuple["VectorStore", dict[int, str]]]


def embed_everything(context: Context, library: Library) -> None:
    """Waits for the model, which the caller has started, and returns when nothing is left to embed."""
    library.read_everything()
    if encoder := context.embedder.wait():
        _embed_now(context.embedder, _missing(context, library, encoder, 4 * _BATCH, is_command=True))
    state = context.embedder.state
    if context.embedder.is_waived:
        context.notices.warn(f"Keywords only: the embedding model is {state}.")
    elif state != "ready":
        raise CodemoorError(
            f"The index lacks vectors: the embedding model is {state}. Keywords work meanwhile, and the next "
            "`codemoor index` goes on from here. To do without vectors, run `codemoor config embedding_model none`."
        )
    else:
        second = context.text_vectors.embedder
        second.start_afresh()
        if encoder := second.wait():
            _embed_now(second, _missing_texts(context, encoder, 4 * _TEXT_BATCH, is_command=True))
        if second.state != "ready" and not second.is_waived:
            context.notices.warn(
                f"Search ranks a little worse: the code model is {second.state}. "
                "To do without it, run `codemoor config code_model false`."
            )


def _embed_now(embedder: Embedder, batches: _Batches) -> None:
    try:
        for store, texts in batches:
            store.embed(texts)
    except ModelError as error:
        embedder.fail(error)


class BackgroundEmbedder:
    """Works after each call and then sleeps, so an idle server uses no processor time."""

    def __init__(self, context: Context) -> None:
        self.library: Library | None = None
        """The project's documents, once a call has opened them."""
        self.is_searching = False
        """The agent searches code. Until then, the code model is worth neither its download nor its time."""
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
            self.is_searching,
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
            state = self._requested_state
            with suppress(CodemoorError):
                if self._fill_cards() and self._fill_texts():
                    self._finished_state = state

    def _fill_cards(self) -> bool:
        context = self._context
        encoder = context.embedder.wait()
        return encoder is not None and self._fill(context.embedder, _missing(context, self.library, encoder, _BATCH))

    def _fill_texts(self) -> bool:
        context = self._context
        with self._working, context.guard:
            if self._closed or not context.index.is_built:
                return True
            vectors, embedder = context.text_vectors, context.text_vectors.embedder
            if not ((self.is_searching or vectors.is_begun()) and len(vectors.wanted())):
                return True
            embedder.start(download=self.is_searching)
        encoder = embedder.wait()
        return encoder is None or self._fill(embedder, _missing_texts(context, encoder, _TEXT_BATCH))

    def _fill(self, embedder: Embedder, batches: _Batches) -> bool:
        """True when none is left."""
        with self._working:
            if self._closed:
                return False
            for store, texts in batches:
                # Of several servers on one repository one does the work, and the others read it from the cache.
                with try_lock(self._context.index.cache.path.with_suffix(".embedding"), 0) as held:
                    if self._closed or not held:
                        return False
                    try:
                        store.embed(store.unmade(texts), parallel=False)
                    except ModelError as error:
                        embedder.fail(error)
                        return False
                if self._wanted.is_set():
                    return False  # Starts again, so that new notes and passages do not wait for all the code.
        return True


def _missing(
    context: Context, library: Library | None, encoder: Encoder, size: int, is_command: bool = False
) -> _Batches:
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
            cards = vectors.cards(_next(context.index, missing, size, is_command))
        if is_command:
            context.notices.progress("Embedding", total - len(missing), total)
        if not cards:
            return
        yield vectors.rows.store, cards


def _missing_texts(context: Context, encoder: Encoder, size: int, is_command: bool = False) -> _Batches:
    vectors = context.text_vectors
    while True:
        with context.guard:
            if not context.index.is_built:
                return
            missing, total = vectors.missing(encoder), len(vectors.wanted())
            store, texts = vectors.batch(encoder, _next(context.index, missing, size, is_command))
        if is_command:
            context.notices.progress("Embedding whole texts", total - len(missing), total)
        if not texts:
            return
        yield store, texts


def _next(index: CodeIndex, missing: Positions, size: int, is_command: bool) -> Positions:
    """A file that has changed since the last call waits for the next, or its chunks would be read from wrong lines."""
    corpus = index.corpus

    @cache
    def is_unchanged(file: int) -> bool:
        path = corpus.paths[file]
        return blob_of(read_bytes(str(index.checkout.root / path))[0]) == index.listing.files[path].blob

    # `index` works from the other end than a server, so that the two share the work.
    ordered = missing[::-1] if is_command else missing
    ready = (at for at, one in enumerate(ordered) if one >= len(corpus) or is_unchanged(corpus.file_of[one]))
    return ordered[list(islice(ready, size))]
