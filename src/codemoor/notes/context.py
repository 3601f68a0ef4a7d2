"""What an operation works with: one project's settings, index and notes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from codemoor.code.index import CodeIndex
from codemoor.core.config import Config, load_config
from codemoor.core.deadline import Guard
from codemoor.core.errors import InputError, Notices, NotIndexedError
from codemoor.notes.model import Note, whole_id
from codemoor.repo.checkout import Checkout
from codemoor.retrieval.embedder import Embedder

if TYPE_CHECKING:
    from codemoor.anchors.judge import Judge
    from codemoor.anchors.stamp import Stamper
    from codemoor.code.graph.store import GraphStore
    from codemoor.code.search import CodeSearch
    from codemoor.code.texts import TextVectors
    from codemoor.notes.store.store import NoteStore

_Service = TypeVar("_Service")


@dataclass(eq=False)
class Context:
    """Each service is imported and made when it is first needed, so that a command pays just for what it uses.

    A project has one main context, whose store holds its own notes and the global ones. `widened` gives others that
    see more notes. They share all that is made by `common`, and each has its own of what is made by `service`.
    """

    checkout: Checkout
    config: Config
    notices: Notices
    embedder: Embedder
    index: CodeIndex
    serving: bool = False
    """It belongs to a server, whose calls must not wait long for a model."""
    everywhere: bool = False
    """Its store has the notes of all projects."""
    with_messages: bool = False
    """Its store has the captured messages too."""
    guard: Guard = field(default_factory=Guard)
    """The project's lock. A call holds it from start to end, and a background thread for each of its steps."""
    _common: dict[Any, Any] = field(default_factory=dict)
    _services: dict[Any, Any] = field(default_factory=dict, init=False)
    _wider: dict[tuple[bool, bool], Context] = field(default_factory=dict, init=False)
    _looked_at_code: bool = field(default=False, init=False)
    _is_hurried: bool = field(default=False, init=False)
    _index_problem: str | None = field(default=None, init=False)
    late_bound: dict[Note, Note] = field(default_factory=dict, init=False)
    """The notes whose anchors were bound only in this call, each with its bound form."""

    @classmethod
    def open(cls, checkout: Checkout, notices: Notices, serving: bool = False) -> Context:
        config = load_config(notices)
        embedder = Embedder(config.embedding, config.graphs_dir, notices)
        return cls(checkout, config, notices, embedder, CodeIndex(checkout, config, notices), serving)

    @property
    def search(self) -> CodeSearch:
        from codemoor.code.search import CodeSearch

        return self.common(CodeSearch, self.index, self.embedder, self.text_vectors)

    @property
    def text_vectors(self) -> TextVectors:
        from codemoor.code.texts import TextVectors

        return self.common(TextVectors, self.index, self.config)

    @property
    def graph(self) -> GraphStore:
        from codemoor.code.graph.store import GraphStore

        return self.common(GraphStore, self.index)

    @property
    def judge(self) -> Judge:
        from codemoor.anchors.judge import Judge

        return self.common(Judge, self.index)

    @property
    def stamper(self) -> Stamper:
        from codemoor.anchors.stamp import Stamper

        return self.common(Stamper, self.judge.versions)

    @cached_property
    def store(self) -> NoteStore:
        from codemoor.notes.store.store import NoteStore
        from codemoor.repo.identity import Identity

        identity = self.common(Identity, self.checkout)
        return NoteStore(identity, self.config, self.notices, self.everywhere, self.with_messages)

    @property
    def has_store(self) -> bool:
        return "store" in vars(self)

    def common(self, kind: Callable[..., _Service], *arguments: object) -> _Service:
        """The project's one instance of a class, made from those arguments."""
        if kind not in self._common:
            self._common[kind] = kind(*arguments)
        service: _Service = self._common[kind]
        return service

    def service(self, kind: Callable[[Context], _Service]) -> _Service:
        """This context's one instance of a class that is made from it, such as the index of its notes."""
        if kind not in self._services:
            self._services[kind] = kind(self)
        service: _Service = self._services[kind]
        return service

    def refreshed(self) -> Context:
        """Reads the notes as they are now. The code is read later, by the first call of `obstacle`."""
        self.store.refresh()
        self._looked_at_code, self._index_problem, self.late_bound = False, None, {}
        self._is_hurried = False
        return self

    def hurry(self) -> None:
        """Until it is refreshed again, it does not wait for code to be followed through a large change."""
        self._is_hurried, self._looked_at_code = True, False

    def widened(self, everywhere: bool, with_messages: bool) -> Context:
        """The same project, with a store that also has other projects' notes, or the captured messages."""
        reach = everywhere, with_messages
        if reach == (self.everywhere, self.with_messages):
            return self
        if reach not in self._wider:
            self._wider[reach] = replace(self, everywhere=everywhere, with_messages=with_messages)
        return self._wider[reach]

    def holding(self, memory_id: str | None) -> Context:
        """A refreshed context whose store has that note or message, whichever project it is in."""
        entries = self.refreshed().store.entries
        if memory_id and whole_id(memory_id, entries) not in entries:
            return self.widened(everywhere=True, with_messages=True).refreshed()
        return self

    def index_problem(self) -> str | None:
        """Brings the code index up to date. Returns None, or the reason why the code cannot be read.

        Only the first call after `refreshed` does the work.
        """
        if not self._looked_at_code:
            self._looked_at_code = True
            try:
                self.index.refresh()
                self.index.require_listing()
                self.judge.start_call(self._is_hurried)
            except (InputError, NotIndexedError) as error:
                self._index_problem = str(error)
        return self._index_problem

    def finish_call(self) -> None:
        """Lets each common service that has a `finish_call` store what it learnt in this call."""
        for service in list(self._common.values()):
            if hasattr(service, "finish_call"):
                service.finish_call()

    def close(self) -> None:
        self.embedder.close()
        for service in self._common.values():
            if hasattr(service, "close"):
                service.close()
        self._close_notes()
        self.index.close()

    def _close_notes(self) -> None:
        for wider in self._wider.values():
            wider._close_notes()
        if self.has_store:
            self.store.close()
