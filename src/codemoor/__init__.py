"""A map of the code, and a memory tied to it. What this module names is the whole public interface."""

from __future__ import annotations

import importlib
import os

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from codemoor.anchors.records import AnchorState as AnchorState
    from codemoor.api.project import Project as Project
    from codemoor.api.status import ProjectStatus as ProjectStatus
    from codemoor.api.status import SkippedFile as SkippedFile
    from codemoor.code.graph.results import GraphEdge as GraphEdge
    from codemoor.code.graph.results import GraphNode as GraphNode
    from codemoor.code.graph.results import GraphResult as GraphResult
    from codemoor.code.graph.results import PossibleUse as PossibleUse
    from codemoor.code.graph.results import UnresolvedCall as UnresolvedCall
    from codemoor.code.results import BoundNote as BoundNote
    from codemoor.code.results import Hit as Hit
    from codemoor.code.results import SearchResult as SearchResult
    from codemoor.code.signatures import FileSignatures as FileSignatures
    from codemoor.code.signatures import Signatures as Signatures
    from codemoor.code.signatures import SymbolSignature as SymbolSignature
    from codemoor.core.errors import CodemoorError as CodemoorError
    from codemoor.core.errors import InputError as InputError
    from codemoor.core.errors import Progress
    from codemoor.core.errors import StorageError as StorageError
    from codemoor.drift.records import Declaration as Declaration
    from codemoor.drift.records import Drift as Drift
    from codemoor.drift.records import DriftAlert as DriftAlert
    from codemoor.drift.records import Use as Use
    from codemoor.ingest.records import DeadReference as DeadReference
    from codemoor.ingest.records import Ingested as Ingested
    from codemoor.ingest.records import LeftOut as LeftOut
    from codemoor.ingest.records import OutdatedSentence as OutdatedSentence
    from codemoor.ingest.records import Proposals as Proposals
    from codemoor.knowledge.passages import Box as Box
    from codemoor.knowledge.passages import Knowledge as Knowledge
    from codemoor.knowledge.passages import Passage as Passage
    from codemoor.notes.backup.export import Exported as Exported
    from codemoor.notes.backup.export import SafetyExport as SafetyExport
    from codemoor.notes.backup.restore import Restored as Restored
    from codemoor.notes.forget import Forgotten as Forgotten
    from codemoor.notes.recall.recall import Recall as Recall
    from codemoor.notes.recall.recall import Summary as Summary
    from codemoor.notes.save import Saved as Saved
    from codemoor.notes.share import Shared as Shared
    from codemoor.notes.status import EntityRelation as EntityRelation
    from codemoor.notes.status import Memory as Memory
    from codemoor.notes.status import MemoryLink as MemoryLink
    from codemoor.notes.store.captures import Purged as Purged
    from codemoor.notes.verify import Verification as Verification
    from codemoor.review.records import ChangedSymbol as ChangedSymbol
    from codemoor.review.records import LeftBehind as LeftBehind
    from codemoor.review.records import Review as Review
    from codemoor.review.records import SuggestedTest as SuggestedTest
    from codemoor.team.records import Team as Team

# Imported on first use, so that `--help` and a server's handshake pay for none of it.
_EXPORTS = {
    "anchors.records": ("AnchorState",),
    "api.project": ("Project",),
    "api.status": ("ProjectStatus", "SkippedFile"),
    "code.graph.results": ("GraphEdge", "GraphNode", "GraphResult", "PossibleUse", "UnresolvedCall"),
    "code.results": ("BoundNote", "Hit", "SearchResult"),
    "code.signatures": ("FileSignatures", "Signatures", "SymbolSignature"),
    "core.errors": ("CodemoorError", "InputError", "StorageError"),
    "drift.records": ("Declaration", "Drift", "DriftAlert", "Use"),
    "ingest.records": ("DeadReference", "Ingested", "LeftOut", "OutdatedSentence", "Proposals"),
    "knowledge.passages": ("Box", "Knowledge", "Passage"),
    "notes.backup.export": ("Exported", "SafetyExport"),
    "notes.backup.restore": ("Restored",),
    "notes.forget": ("Forgotten",),
    "notes.recall.recall": ("Recall", "Summary"),
    "notes.save": ("Saved",),
    "notes.share": ("Shared",),
    "notes.status": ("EntityRelation", "Memory", "MemoryLink"),
    "notes.store.captures": ("Purged",),
    "notes.verify": ("Verification",),
    "review.records": ("ChangedSymbol", "LeftBehind", "Review", "SuggestedTest"),
    "team.records": ("Team",),
}
__all__ = ["open"]
__all__ += [name for names in _EXPORTS.values() for name in names]


def open(path: str | os.PathLike[str] = ".", *, progress: Progress | None = None, background: bool = False) -> Project:
    """The project that holds the folder. Use it in a `with` block.

    `progress(stage, done, total)` is called during long work. With `background`, a thread downloads the model and
    fills in vectors between calls.
    """
    from codemoor.api.project import Project

    return Project(path, progress=progress, background=background)


def __getattr__(name: str) -> object:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(importlib.import_module(f"codemoor.{module}"), name)
    raise AttributeError(f"module 'codemoor' has no attribute {name!r}")
