"""Has a reranker order the best notes, and decides whether their text may leave the machine."""

from __future__ import annotations

from typing import TYPE_CHECKING

from codemoor.config import Config
from codemoor.memory.recognition import Workspace
from codemoor.memory.workspaces import GLOBAL_FOLDER
from codemoor.notices import Notices
from codemoor.repo.identity import normalise_remote

if TYPE_CHECKING:
    from codemoor.memory.ordering import Ranked
    from codemoor.memory.store import NoteStore
    from codemoor.retrieval.reranker import Reranker

_CANDIDATES = 30


class NoteReranker:
    def __init__(self, config: Config, notices: Notices, patient: bool) -> None:
        self._config = config
        self._notices = notices
        self._patient = patient
        self._reranker: Reranker | None = None

    def reranked(self, mode: str, queries: list[str], ranked: Ranked, store: NoteStore) -> tuple[Ranked, bool]:
        """The notes, best first, and whether a reranker ordered them."""
        if mode == "fast" or len(ranked) < 2:
            return ranked, False
        from codemoor.retrieval.reranker import Reranker

        self._reranker = self._reranker or Reranker(self._config, self._notices, self._patient)
        first, notes = zip(*ranked[:_CANDIDATES], strict=True)
        private = self._why_private(store) if mode == "accurate" else None
        scores = self._reranker.rescore(mode, queries, [note.text for note in notes], first, private)
        if scores is None:
            return ranked, False
        return [*sorted(zip(scores, notes, strict=True), key=lambda pair: -pair[0]), *ranked[_CANDIDATES:]], True

    def close(self) -> None:
        if self._reranker:
            self._reranker.close()

    def _why_private(self, store: NoteStore) -> str | None:
        allowed = {normalise_remote(name) or name.strip().lower() for name in self._config.voyage.workspaces}
        missing = [names[0] for names in map(_names, store.searched_workspaces()) if allowed.isdisjoint(names)]
        if GLOBAL_FOLDER not in allowed and any(store.is_global(entry.note) for entry in store.entries.values()):
            missing.append(GLOBAL_FOLDER)
        if not missing:
            return None
        listed = ", ".join(f'"{name}"' for name in missing)
        return (
            "not every workspace searched has opted in. "
            f"To allow it, the user can add {listed} to voyage_workspaces in {self._config.file}"
        )


def _names(workspace: Workspace) -> list[str]:
    """`global` always means the global notes, never a project that happens to have that name."""
    names = (*workspace.remotes, workspace.name.lower(), workspace.id.lower())
    return [name for name in names if name != GLOBAL_FOLDER]
