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
    from codemoor.memory.bindings import Bindings
    from codemoor.memory.matching import NoteMatcher
    from codemoor.memory.recall import Recaller
    from codemoor.memory.store import NoteStore
    from codemoor.memory.views import Viewer


class Parts:
    def __init__(self, checkout: Checkout, notices: Notices) -> None:
        self.guard = threading.RLock()
        """Held by whoever uses any part."""
        self.checkout = checkout
        self.notices = notices
        self.config = load_config(notices)
        self.embedder = Embedder(self.config.embedding_model, notices)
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
    def matcher(self) -> "NoteMatcher":
        from codemoor.memory.matching import NoteMatcher

        return NoteMatcher(self.store)

    @cached_property
    def bindings(self) -> "Bindings":
        from codemoor.memory.bindings import Bindings

        return Bindings()

    @cached_property
    def recaller(self) -> "Recaller":
        from codemoor.memory.recall import Recaller

        return Recaller(self.matcher, self.bindings, self.index, self.embedder)

    @cached_property
    def _judge(self) -> "Judge":
        from codemoor.anchors.judge import Judge

        return Judge(self.index)

    def viewer(self) -> "Viewer":
        """The memories as they are now, for one reply."""
        from codemoor.memory.views import Viewer

        self.store.refresh()
        return Viewer(self.store, self.index, self._judge)

    def finish_call(self) -> None:
        if "_judge" in vars(self):
            self._judge.trails.save()

    def close(self) -> None:
        self.embedder.close()
        if "graph" in vars(self):
            self.graph.save()
        self.index.close()
        if "store" in vars(self):
            self.store.close()
