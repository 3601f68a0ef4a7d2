"""Puts the notes that are bound to code on the map's replies about that code."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from codemoor.code.results import BoundNote
from codemoor.core.errors import StorageError
from codemoor.notes.context import Context
from codemoor.repo.checkout import has_shared_folder
from codemoor.syntax.records import symbol_id

if TYPE_CHECKING:
    from codemoor.code.graph.results import GraphResult
    from codemoor.code.results import SearchResult
    from codemoor.code.signatures import Signatures


def on_hits(context: Context, result: SearchResult) -> SearchResult:
    """A hit also carries the notes on what encloses it: its class, and its file."""
    if not (finder := _NoteFinder.of(context)):
        return result
    hits = [
        hit
        if hit.kind == "commit"
        else replace(hit, memories=finder.around(hit.path, hit.symbol, hit.start_line, hit.end_line))
        for hit in result.hits
    ]
    return replace(result, hits=hits, notes=finder.notes, warnings=finder.warnings(result.warnings))


def on_signatures(context: Context, result: Signatures) -> Signatures:
    if not (finder := _NoteFinder.of(context)):
        return result
    files = [
        replace(
            file,
            memories=finder.on(file.path, [None]),
            symbols=[replace(one, memories=finder.on(file.path, [one.symbol])) for one in file.symbols],
        )
        if file.path in finder.bindings.by_path
        else file
        for file in result.files
    ]
    return replace(result, files=files, notes=finder.notes, warnings=finder.warnings(result.warnings))


def on_graph(context: Context, result: GraphResult) -> GraphResult:
    """An impact lists the notes on the changed code itself too, which is not among its nodes."""
    if not (finder := _NoteFinder.of(context)):
        return result
    for subject in result.subjects if result.operation == "impact" else ():
        path, _, name = subject.partition("::")
        symbol = context.index.symbol(path, name)
        if symbol:
            finder.around(path, subject, symbol.start_line, symbol.end_line)
        else:
            finder.around(path, None, 1, sys.maxsize)
    nodes = [
        replace(node, memories=finder.on(node.path.rstrip("/"), [node.id if "::" in node.id else None]))
        for node in result.nodes
    ]
    return replace(result, nodes=nodes, notes=finder.notes, warnings=finder.warnings(result.warnings))


class _NoteFinder:
    """Collects the notes of one reply. Judging is imported late, so that a project without notes never pays for it."""

    def __init__(self, context: Context) -> None:
        from codemoor.notes.bindings import Bindings

        self._context = context.refreshed()
        context.hurry()
        self._seen: dict[str, BoundNote] = {}
        self.bindings = context.service(Bindings)
        self.bindings.refresh()

    @classmethod
    def of(cls, context: Context) -> _NoteFinder | None:
        """None when there is nothing to add."""
        if not os.path.isdir(context.config.memories_dir) and not has_shared_folder(context.checkout.root):
            return None
        try:
            return cls(context)
        except StorageError as error:
            context.notices.warn(str(error))
            return None

    @property
    def notes(self) -> list[BoundNote]:
        return list(self._seen.values())

    def on(self, path: str, symbols: Sequence[str | None]) -> list[str]:
        from codemoor.notes.status import assess_note
        from codemoor.notes.store.merge import conflict_warning

        ids = list(dict.fromkeys(self.bindings.on(path, symbols)))
        for note in (self._context.store.entries[note_id].note for note_id in ids if note_id not in self._seen):
            if warning := conflict_warning(note):
                self._context.notices.warn(warning)
            is_shared = self._context.store.is_shared(note.id)
            found = assess_note(self._context, note)
            is_in_force = bool(found.findings) and found.status in ("active", "moved")
            self._seen[note.id] = BoundNote(
                note.id, note.title, note.source, found.status, is_shared, found.checked_by, is_in_force
            )
        return ids

    def around(self, path: str, symbol: str | None, start: int, end: int) -> list[str]:
        """The notes on the symbol, on what is inside or around those lines, and on the file."""
        if path not in self.bindings.by_path:
            return []
        own = self._context.index.symbol(path, symbol.removeprefix(f"{path}::")) if symbol else None
        owners = {"::".join(own.owners[: depth + 1]) for depth in range(len(own.owners))} if own else set()
        near = [
            symbol_id(path, one)
            for one in self._context.index.symbols(path)
            if one.qualified in owners or start <= one.start_line <= end
        ]
        return self.on(path, [*([symbol] if symbol else []), *near, None])

    def warnings(self, earlier: list[str]) -> list[str]:
        return list(dict.fromkeys((*earlier, *self._context.notices.take())))
