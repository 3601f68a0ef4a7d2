"""A store of notes with everything that searches it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from codemoor.anchors.judge import Judge
from codemoor.memory.bindings import Bindings
from codemoor.memory.store import NoteStore
from codemoor.memory.views import Viewer
from codemoor.retrieval.embedder import Embedder

if TYPE_CHECKING:
    from codemoor.memory.matching import NoteMatcher
    from codemoor.memory.recall import Recaller
    from codemoor.memory.reranking import NoteReranker


class Shelf:
    def __init__(self, store: NoteStore, judge: Judge, embedder: Embedder, reranker: NoteReranker) -> None:
        self.store = store
        self.bindings = Bindings()
        self._judge = judge
        self._embedder = embedder
        self._reranker = reranker

    def viewer(self) -> Viewer:
        """The notes as they are now, for one reply."""
        self.store.refresh()
        return Viewer(self.store, self._judge.versions.index, self._judge)

    @cached_property
    def matcher(self) -> NoteMatcher:
        from codemoor.memory.matching import NoteMatcher

        return NoteMatcher(self.store)

    @cached_property
    def recaller(self) -> Recaller:
        from codemoor.memory.recall import Recaller
        from codemoor.memory.through_code import CodeMatcher

        return Recaller(
            self.matcher, CodeMatcher(self._judge.versions.index, self.bindings), self._embedder, self._reranker
        )
