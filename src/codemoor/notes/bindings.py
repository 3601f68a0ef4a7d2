"""Which notes are bound to which code, kept up to date as both change."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from codemoor.anchors.records import AnchorState, is_alarm
from codemoor.core.errors import NotIndexedError
from codemoor.core.text import counted
from codemoor.evidence.records import Assessment, Dependencies
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.notes.status import assess_note, in_file_order, locate_note
from codemoor.notes.store.folder import Entry
from codemoor.syntax.records import symbol_id


class BoundCode(NamedTuple):
    path: str
    """A file or a folder."""
    symbol: str | None


class _BoundEntry(NamedTuple):
    entry: Entry
    bindings: tuple[BoundCode, ...]
    files: frozenset[str] | None
    """The only files whose change can alter the bindings. None when any may."""


class Bindings:
    """Where the code of each current note is now. A refresh judges only the notes that a change may concern."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.version = 0
        """Goes up whenever a binding comes or goes."""
        self.by_path: dict[str, dict[str, list[BoundCode]]] = {}
        """For each path, the notes bound in it."""
        self.pending: set[str] = set()
        """The notes whose code a hurried call did not follow."""
        self._known: dict[str, _BoundEntry] = {}
        self._put_off: set[str] = set()
        """The notes that were judged in a call which went without some files. Nothing of that is kept."""
        self._assessed: dict[str, Assessment] = {}
        self._dependencies: dict[str, Dependencies] = {}
        self._store_generation, self._index_generation, self._trails_version = -1, 0, 0

    def assessment(self, note: Note) -> Assessment:
        """That of a bound note is kept until the note changes, or some code that it rests on."""
        if note.id not in self._known:
            return assess_note(self._context, note)
        if note.id not in self._assessed:
            self._dependencies[note.id] = Dependencies()
            self._assessed[note.id] = assess_note(self._context, note, self._dependencies[note.id])
            self._put_off_if_partial(note)
        return self._assessed[note.id]

    def assess_all(self) -> Mapping[str, Assessment]:
        """By id, for every bound note. A search or a recall needs none of this, so a refresh leaves it undone."""
        missing = [known.entry.note for note_id, known in self._known.items() if note_id not in self._assessed]
        for done, note in enumerate(in_file_order(missing), 1):
            self.assessment(note)
            self._context.notices.progress("Checking notes", done, len(missing))
        return self._assessed

    @property
    def doubtful(self) -> dict[str, Assessment]:
        """The changed and the stale notes."""
        return dict(sorted(pair for pair in self.assess_all().items() if is_alarm(pair[1].status)))

    def refresh(self) -> None:
        context = self._context
        if not context.store.anchored and not self._known:
            return
        context.index_problem()
        now = context.store.generation, context.index.generation, context.judge.trails.version
        if self._put_off or now != (self._store_generation, self._index_generation, self._trails_version):
            self._update()
            self._store_generation, self._index_generation, self._trails_version = now
        if self.pending:
            notes = counted(len(self.pending), "note") + (" is" if len(self.pending) == 1 else " are")
            context.notices.warn(f"Code has moved or gone, so {notes} not judged yet. Run verify.")

    def of_note(self, note_id: str) -> tuple[BoundCode, ...]:
        return self._known[note_id].bindings if note_id in self._known else ()

    def on(self, path: str, symbols: Collection[str | None]) -> list[str]:
        """The notes bound to any of those symbols of a file; None among them stands for the file itself."""
        bound = self.by_path.get(path, {})
        return [note_id for symbol in symbols for note_id, found in bound.items() if BoundCode(path, symbol) in found]

    def _update(self) -> None:
        context, store = self._context, self._context.store
        changed = context.index.changed_since(self._index_generation)
        has_new_trails = context.judge.trails.version != self._trails_version
        if changed and self._assessed:
            self._forget_assessments(changed)
        current = {
            note_id: entry
            for note_id, entry in store.anchored.items()
            if not (store.is_history(entry.note) or store.is_foreign(entry.note))
        }
        for note_id, known in list(self._known.items()):
            is_touched = bool(changed) and (known.files is None or not known.files.isdisjoint(changed))
            if is_touched or has_new_trails or note_id in self._put_off or current.get(note_id) is not known.entry:
                self._drop(note_id)
        new = [entry for note_id, entry in current.items() if note_id not in self._known]
        if not context.index_problem():
            context.judge.prepare([anchor for entry in new for anchor in (*entry.note.anchors, *entry.note.evidence)])
        for entry in new:
            self._add(entry)

    def _forget_assessments(self, changed: set[str]) -> None:
        try:
            outlines = self._context.index.outlines.get_many(changed & self._context.index.listing.files.keys())
        except NotIndexedError:
            self._assessed = {}
            return
        names = {symbol.name for outline in outlines.values() for symbol in outline.symbols}
        for note_id in [
            note_id for note_id, one in self._dependencies.items() if not one.are_untouched(changed, names)
        ]:
            self._assessed.pop(note_id, None)

    def _add(self, entry: Entry) -> None:
        verdicts = locate_note(self._context, entry.note)
        self._put_off_if_partial(entry.note)
        if any(verdict.is_pending for verdict in verdicts.values()):
            self.pending.add(entry.note.id)
        bindings = tuple(
            dict.fromkeys(self._bound_code(state.path, state) for state, _, _ in verdicts.values() if state.path)
        )
        behind = [self._context.judge.files_behind(anchor, verdict) for anchor, verdict in verdicts.items()]
        files = None if None in behind else frozenset[str]().union(*filter(None, behind))
        self._known[entry.note.id] = _BoundEntry(entry, bindings, files)
        for binding in bindings:
            self.by_path.setdefault(binding.path, {}).setdefault(entry.note.id, []).append(binding)
        self.version += 1

    def _put_off_if_partial(self, note: Note) -> None:
        if self._context.index.deadline.misses:
            self._put_off.add(note.id)

    def _bound_code(self, path: str, state: AnchorState) -> BoundCode:
        """Some lines bind the innermost symbol around them, or else their file."""
        if state.symbol or state.start_line is None:
            return BoundCode(path, state.symbol)
        around = [
            one for one in self._context.index.symbols(path) if one.start_line <= state.start_line <= one.end_line
        ]
        inner = min(around, key=lambda one: one.end_line - one.start_line, default=None)
        return BoundCode(path, symbol_id(path, inner) if inner else None)

    def _drop(self, note_id: str) -> None:
        self._assessed.pop(note_id, None)
        self._dependencies.pop(note_id, None)
        self.pending.discard(note_id)
        self._put_off.discard(note_id)
        for path in {binding.path for binding in self._known.pop(note_id).bindings}:
            del self.by_path[path][note_id]
            if not self.by_path[path]:
                del self.by_path[path]
        self.version += 1
