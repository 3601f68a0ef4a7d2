"""Which notes are bound to which code, kept up to date as both change."""

from collections.abc import Collection
from typing import NamedTuple

from codemoor.anchors.records import REPOSITORY, is_alarm
from codemoor.evidence.records import Assessment
from codemoor.notes.context import Context
from codemoor.notes.status import assess_note
from codemoor.notes.store.folder import Entry


class BoundCode(NamedTuple):
    path: str
    """A file or a folder."""
    symbol: str | None


class _BoundEntry(NamedTuple):
    entry: Entry
    bindings: tuple[BoundCode, ...]
    settled: bool
    """All its code is where a stamp says, so only a change to one of those files can alter this."""


class Bindings:
    """Where the code of each current note is now. A refresh judges only the notes that a change may concern."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.version = 0
        """Goes up whenever a binding comes or goes."""
        self.by_path: dict[str, dict[str, list[BoundCode]]] = {}
        """For each path, the notes bound in it."""
        self.doubtful: dict[str, Assessment] = {}
        """The changed and the stale notes."""
        self._known: dict[str, _BoundEntry] = {}
        self._generations = (-1, 0)

    def refresh(self) -> None:
        context = self._context
        store = context.store
        if not store.anchored and not self._known:
            return
        context.index_problem()
        if (generations := (store.generation, context.index.generation)) == self._generations:
            return
        changed = context.index.changed_since(self._generations[1])
        current = {
            note_id: entry
            for note_id, entry in store.anchored.items()
            if not (store.is_history(entry.note) or store.is_foreign(entry.note))
        }
        touched = {note_id for path in changed for note_id in self.by_path.get(path, ())}
        for note_id in list(self._known):
            known = self._known[note_id]
            if (changed and not known.settled) or note_id in touched or current.get(note_id) is not known.entry:
                self._drop(note_id)
        new = [entry for note_id, entry in current.items() if note_id not in self._known]
        if not context.index_problem():
            context.judge.prepare([anchor for entry in new for anchor in entry.note.anchors])
        for entry in new:
            self._add(entry, context)
        self._generations = generations

    def of_note(self, note_id: str) -> tuple[BoundCode, ...]:
        return self._known[note_id].bindings if note_id in self._known else ()

    def on(self, path: str, symbols: Collection[str | None]) -> list[str]:
        """The notes bound to any of those symbols of a file; None among them stands for the file itself."""
        bound = self.by_path.get(path, {})
        return [note_id for symbol in symbols for note_id, found in bound.items() if BoundCode(path, symbol) in found]

    def _add(self, entry: Entry, context: Context) -> None:
        assessment = assess_note(context, entry.note)
        states = [verdict.state for verdict in (*assessment.anchors, *assessment.evidence)]
        if is_alarm(assessment.status):
            self.doubtful[entry.note.id] = assessment
        bindings = tuple(BoundCode(state.path, state.symbol) for state in states if state.path)
        settled = all(state.status == "active" and (state.symbol or state.ref == REPOSITORY) for state in states)
        self._known[entry.note.id] = _BoundEntry(entry, bindings, settled)
        for binding in bindings:
            self.by_path.setdefault(binding.path, {}).setdefault(entry.note.id, []).append(binding)
        self.version += 1

    def _drop(self, note_id: str) -> None:
        self.doubtful.pop(note_id, None)
        for path in {binding.path for binding in self._known.pop(note_id).bindings}:
            del self.by_path[path][note_id]
            if not self.by_path[path]:
                del self.by_path[path]
        self.version += 1
