"""Where the notes are on the map. A note on code that is gone counts where that code was."""

from collections.abc import Iterable
from typing import NamedTuple

from codemoor.memory.bindings import Binding
from codemoor.memory.records import Note
from codemoor.workflows.shelves import Shelf


class MapNote(NamedTuple):
    id: str
    note: Note
    alarm: str | None
    """`changed` or `stale`."""


class NotePlaces:
    def __init__(self, shelf: Shelf) -> None:
        shelf.bindings.refresh(shelf.viewer())
        self._store, self._alarms = shelf.store, shelf.bindings.doubtful
        self.by_path = {path: dict(notes) for path, notes in shelf.bindings.by_path.items()}
        for note_id, (_, verdicts) in self._alarms.items():
            for verdict in verdicts:
                if not verdict.state.path and (stamp := verdict.last_seen or verdict.stamp):
                    notes = self.by_path.setdefault(stamp.path, {})
                    notes[note_id] = [*notes.get(note_id, ()), Binding(stamp.path, stamp.id if stamp.name else None)]

    def on(self, path: str, symbol: str | None) -> set[str]:
        """Without a symbol, on the file itself."""
        wanted = Binding(path, symbol)
        return {note_id for note_id, bindings in self.by_path.get(path, {}).items() if wanted in bindings}

    def in_paths(self, paths: Iterable[str]) -> set[str]:
        return {note_id for path in paths for note_id in self.by_path.get(path, ())}

    def under(self, top: str) -> set[str]:
        return self.in_paths(path for path in self.by_path if not top or f"{path}/".startswith(f"{top}/"))

    def doubtful(self, ids: set[str]) -> int:
        return len(self._alarms.keys() & ids)

    def listed(self, ids: set[str]) -> list[MapNote]:
        """Those that need a look, then the newest."""
        entries, alarms = self._store.entries, self._alarms
        notes = [MapNote(one, entries[one].note, alarms[one][0] if one in alarms else None) for one in ids]
        return sorted(notes, key=lambda one: (bool(one.alarm), one.note.created_at, one.id), reverse=True)
