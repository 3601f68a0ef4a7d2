"""What a hook works with: the settings, the checkouts of the agent, and their notes."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from codemoor.core.config import Config
from codemoor.core.errors import Notices
from codemoor.hooks.notes import CachedNotes
from codemoor.repo.checkout import Checkout, find_checkout, git_dir_of, is_too_wide

if TYPE_CHECKING:
    from codemoor.api.project import Project
    from codemoor.notes.context import Context
    from codemoor.notes.store.store import NoteStore
    from codemoor.retrieval.embedder import Embedder


class Engine:
    """It serves one event, in a server or in the hook's own process."""

    def __init__(self, folder: str, config: Config, project_folder: str, served: Mapping[Path, Project]) -> None:
        """`folder` is where the agent works, and `project_folder` what its client has open.

        `served` are the server's projects, by root. There are none in a hook's own process.
        """
        self.config = config
        self._folder = folder
        self._project_folder = project_folder
        self._notes: dict[Path, CachedNotes] = {}
        self._served = served
        self._opened = ExitStack()

    @cached_property
    def checkout(self) -> Checkout:
        """The agent's. Without git, only the client can tell the project from a folder in it."""
        checkout, project = find_checkout(self._folder), self._project_folder
        if checkout.git_dir is None and project and checkout.root.is_relative_to(os.path.realpath(project)):
            return find_checkout(project)
        return checkout

    def is_clients_project(self, checkout: Checkout) -> bool:
        """Whether a tool call without `project` is about that checkout."""
        return checkout.root == find_checkout(self._project_folder or self._folder).root

    def checkouts_holding(self, file: Path) -> list[Checkout]:
        """The nearest, and the agent's own when that is another project around the file."""
        top = next((parent for parent in file.parents if git_dir_of(parent)), None)
        nearest = [find_checkout(top)] if top and not is_too_wide(top) else []
        if nearest and nearest[0].root == Path(self._folder):
            return nearest
        own = self.checkout
        is_another = file.is_relative_to(own.root) and all(own.home != one.home for one in nearest)
        return [*nearest, own] if is_another else nearest

    def notes(self, checkout: Checkout | None = None) -> CachedNotes:
        """By default, those of the agent's checkout."""
        checkout = checkout or self.checkout
        if checkout.root not in self._notes:
            self._notes[checkout.root] = CachedNotes(checkout, self.config, lambda: self._store(checkout))
            self._opened.callback(self._notes[checkout.root].close)
        return self._notes[checkout.root]

    @cached_property
    def context(self) -> Context:
        """Of the agent's checkout, with its notes refreshed. Only in a server has it a model, or an index at hand."""
        if project := self._served.get(self.checkout.root):
            from codemoor.api.lending import lent

            context = self._opened.enter_context(lent(project, self.checkout, self.config))
        else:
            from codemoor.code.index import CodeIndex
            from codemoor.notes.context import Context

            notices = Notices()
            index = CodeIndex(self.checkout, self.config, notices)
            context = Context(self.checkout, self.config, notices, self._embedder(), index)
            self._opened.callback(index.close)
            self._opened.callback(context.store.close)
        context.refreshed().hurry()
        return context

    def follow_code(self) -> None:
        """Only a server can afford this. It is for the moments at which no tool or prompt waits."""
        if self.checkout.root in self._served:
            from codemoor.api.lending import follow_code

            follow_code(self.context)

    def close(self) -> None:
        self._opened.close()

    def _store(self, checkout: Checkout) -> NoteStore:
        """A context's, where there is one at hand, so that no note is read twice."""
        from codemoor.notes.store.store import NoteStore
        from codemoor.repo.identity import Identity

        if (checkout.root in self._served or "context" in vars(self)) and checkout.root == self.checkout.root:
            return self.context.store
        return self._opened.enter_context(closing(NoteStore(Identity(checkout), self.config, Notices())))

    def _embedder(self) -> Embedder:
        """In a worktree that the server has not opened, its model serves all the same."""
        from codemoor.retrieval.embedder import Embedder

        for project in self._served.values():
            from codemoor.api.lending import embedder_of

            return embedder_of(project)
        return Embedder(self.config.embedding._replace(model="none"), self.config.graphs_dir, Notices())
