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
    from codemoor.knowledge.library import Library
    from codemoor.memory.reranking import NoteReranker
    from codemoor.memory.store import NoteStore
    from codemoor.memory.views import Viewer
    from codemoor.workflows.shelves import Shelf


class Parts:
    def __init__(self, checkout: Checkout, notices: Notices, serving: bool = False) -> None:
        self.guard = threading.RLock()
        """Held by whoever uses any part."""
        self.checkout = checkout
        self.notices = notices
        self._serving = serving
        self._shelves: dict[tuple[bool, bool], Shelf] = {}
        self.config = load_config(notices)
        self.embedder = Embedder(self.config.embedding, notices)
        self.index = CodeIndex(checkout, self.config, notices)
        self.search = CodeSearch(self.index, self.embedder)

    @cached_property
    def graph(self) -> "GraphStore":
        from codemoor.codemap.graph.store import GraphStore

        return GraphStore(self.index)

    @cached_property
    def library(self) -> "Library":
        from codemoor.knowledge.library import Library

        return Library(self.index, self.config, self.embedder)

    @cached_property
    def store(self) -> "NoteStore":
        from codemoor.memory.store import NoteStore
        from codemoor.repo.identity import Identity

        return NoteStore(Identity(self.checkout), self.config, self.notices)

    @property
    def shelf(self) -> "Shelf":
        """This project's notes, and the global ones."""
        return self.shelf_of(everywhere=False, with_messages=False)

    def shelf_of(self, everywhere: bool, with_messages: bool) -> "Shelf":
        if (reach := (everywhere, with_messages)) not in self._shelves:
            from codemoor.memory.store import NoteStore
            from codemoor.workflows.shelves import Shelf

            store = NoteStore(self.store.identity, self.config, self.notices, *reach) if any(reach) else self.store
            self._shelves[reach] = Shelf(store, self._judge, self.embedder, self._reranker)
        return self._shelves[reach]

    def viewer_for(self, memory_id: str | None) -> "Viewer":
        """An id names its note or message in any project."""
        from codemoor.memory.records import whole_id

        viewer = self.shelf.viewer()
        if memory_id and whole_id(memory_id, self.store.entries) not in self.store.entries:
            return self.shelf_of(everywhere=True, with_messages=True).viewer()
        return viewer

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
        if "library" in vars(self):
            self.library.close()
        self.index.close()
        if "store" in vars(self):
            self.store.close()
        for shelf in self._shelves.values():
            shelf.store.close()
