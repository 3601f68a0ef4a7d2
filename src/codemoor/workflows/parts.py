"""The parts of an open project, each made when it is first needed, so that a command pays only for what it uses."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from codemoor.codemap.index import CodeIndex
from codemoor.codemap.search import CodeSearch
from codemoor.config import load_config
from codemoor.notices import Notices
from codemoor.repo.checkout import Checkout
from codemoor.retrieval.embedder import Embedder

if TYPE_CHECKING:
    from codemoor.anchors.judge import Judge
    from codemoor.codemap.graph.store import GraphStore
    from codemoor.memory.reranking import NoteReranker
    from codemoor.memory.store import NoteStore
    from codemoor.workflows.shelves import Shelf


class Parts:
    def __init__(self, checkout: Checkout, notices: Notices, serving: bool = False) -> None:
        self.guard = threading.RLock()
        """Held by whoever uses any part."""
        self.checkout = checkout
        self.notices = notices
        self._serving = serving
        self.config = load_config(notices)
        self.embedder = Embedder(self.config.embedding, notices)
        self.index = CodeIndex(checkout, self.config, notices)
        self.search = CodeSearch(self.index, self.embedder)

    @cached_property
    def graph(self) -> "GraphStore":
        from codemoor.codemap.graph.store import GraphStore

        return GraphStore(self.index)

    @cached_property
    def store(self) -> "NoteStore":
        from codemoor.memory.store import NoteStore
        from codemoor.repo.identity import Identity

        return NoteStore(Identity(self.checkout), self.config, self.notices)

    @cached_property
    def shelf(self) -> "Shelf":
        """This project's notes, and the global ones."""
        from codemoor.workflows.shelves import Shelf

        return Shelf(self.store, self._judge, self.embedder, self._reranker)

    @cached_property
    def everywhere(self) -> "Shelf":
        """The notes of every project."""
        from codemoor.memory.store import NoteStore
        from codemoor.workflows.shelves import Shelf

        store = NoteStore(self.store.identity, self.config, self.notices, everywhere=True)
        return Shelf(store, self._judge, self.embedder, self._reranker)

    def shelf_with(self, memory_id: str | None) -> "Shelf":
        """An id names its note in any project."""
        self.store.refresh()
        return self.everywhere if memory_id and memory_id.strip().lower() not in self.store.entries else self.shelf

    @cached_property
    def _judge(self) -> "Judge":
        from codemoor.anchors.judge import Judge

        return Judge(self.index)

    @cached_property
    def _reranker(self) -> "NoteReranker":
        from codemoor.memory.reranking import NoteReranker

        return NoteReranker(self.config, self.notices, patient=not self._serving)

    def finish_call(self) -> None:
        if "_judge" in vars(self):
            self._judge.trails.save()

    def close(self) -> None:
        self.embedder.close()
        if "_reranker" in vars(self):
            self._reranker.close()
        if "graph" in vars(self):
            self.graph.save()
        self.index.close()
        if "store" in vars(self):
            self.store.close()
        if "everywhere" in vars(self):
            self.everywhere.store.close()
