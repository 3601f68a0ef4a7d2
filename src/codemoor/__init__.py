"""A map of the code, and a memory tied to it. What this module names is the whole public interface."""

from __future__ import annotations

import importlib
import os

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from codemoor.anchors.records import AnchorState as AnchorState
    from codemoor.codemap.bound_notes import BoundNote as BoundNote
    from codemoor.codemap.graph.results import GraphEdge as GraphEdge
    from codemoor.codemap.graph.results import GraphNode as GraphNode
    from codemoor.codemap.graph.results import GraphResult as GraphResult
    from codemoor.codemap.graph.results import UnresolvedCall as UnresolvedCall
    from codemoor.codemap.hits import Hit as Hit
    from codemoor.codemap.hits import SearchResult as SearchResult
    from codemoor.codemap.signatures import FileSignatures as FileSignatures
    from codemoor.codemap.signatures import Signatures as Signatures
    from codemoor.codemap.signatures import SymbolSignature as SymbolSignature
    from codemoor.drift.records import Declaration as Declaration
    from codemoor.drift.records import Drift as Drift
    from codemoor.drift.records import DriftAlert as DriftAlert
    from codemoor.drift.records import Use as Use
    from codemoor.errors import CodemoorError as CodemoorError
    from codemoor.errors import InputError as InputError
    from codemoor.errors import StorageError as StorageError
    from codemoor.knowledge.results import Box as Box
    from codemoor.knowledge.results import Knowledge as Knowledge
    from codemoor.knowledge.results import Passage as Passage
    from codemoor.memory.backup.exporting import Exported as Exported
    from codemoor.memory.backup.restoring import Restored as Restored
    from codemoor.memory.backup.safety import SafetyExport as SafetyExport
    from codemoor.memory.captures import Purged as Purged
    from codemoor.memory.forgetting import Forgotten as Forgotten
    from codemoor.memory.recall import Recall as Recall
    from codemoor.memory.saving import Saved as Saved
    from codemoor.memory.sharing import Shared as Shared
    from codemoor.memory.summaries import Summary as Summary
    from codemoor.memory.verification import Verification as Verification
    from codemoor.memory.views import EntityRelation as EntityRelation
    from codemoor.memory.views import Memory as Memory
    from codemoor.memory.views import MemoryLink as MemoryLink
    from codemoor.notices import Progress
    from codemoor.project import Project as Project
    from codemoor.proposals.records import DeadReference as DeadReference
    from codemoor.proposals.records import Ingested as Ingested
    from codemoor.proposals.records import Proposals as Proposals
    from codemoor.team.results import Team as Team
    from codemoor.workflows.status import ProjectStatus as ProjectStatus
    from codemoor.workflows.status import SkippedFile as SkippedFile

# Imported on first use, so that `--help` and a server's handshake pay for none of it.
_EXPORTS = {
    "anchors.records": ("AnchorState",),
    "codemap.bound_notes": ("BoundNote",),
    "codemap.graph.results": ("GraphEdge", "GraphNode", "GraphResult", "UnresolvedCall"),
    "codemap.hits": ("Hit", "SearchResult"),
    "codemap.signatures": ("FileSignatures", "Signatures", "SymbolSignature"),
    "drift.records": ("Declaration", "Drift", "DriftAlert", "Use"),
    "errors": ("CodemoorError", "InputError", "StorageError"),
    "knowledge.results": ("Box", "Knowledge", "Passage"),
    "memory.backup.exporting": ("Exported",),
    "memory.backup.restoring": ("Restored",),
    "memory.backup.safety": ("SafetyExport",),
    "memory.captures": ("Purged",),
    "memory.forgetting": ("Forgotten",),
    "memory.recall": ("Recall",),
    "memory.saving": ("Saved",),
    "memory.sharing": ("Shared",),
    "memory.summaries": ("Summary",),
    "memory.verification": ("Verification",),
    "memory.views": ("EntityRelation", "Memory", "MemoryLink"),
    "project": ("Project",),
    "proposals.records": ("DeadReference", "Ingested", "Proposals"),
    "team.results": ("Team",),
    "workflows.status": ("ProjectStatus", "SkippedFile"),
}
__all__ = ["open"]
__all__ += [name for names in _EXPORTS.values() for name in names]


def open(path: str | os.PathLike[str] = ".", *, progress: Progress | None = None, background: bool = False) -> Project:
    """The project that holds the folder. Use it in a `with` block.

    `progress(stage, done, total)` is called during long work. With `background`, a thread downloads the model and
    fills in vectors between calls.
    """
    from codemoor.project import Project

    return Project(path, progress=progress, background=background)


def __getattr__(name: str) -> object:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(importlib.import_module(f"codemoor.{module}"), name)
    raise AttributeError(f"module 'codemoor' has no attribute {name!r}")
