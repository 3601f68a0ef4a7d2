"""Where the notes are on the map. A note on code that is gone counts where that code was."""

from collections.abc import Iterable

from codemoor.memory.bindings import Binding
from codemoor.memory.records import Note
from codemoor.workflows.shelves import Shelf


class NotePlaces:
    def __init__(self, shelf: Shelf) -> None:
        shelf.bindings.refresh(shelf.viewer())
        self._store = shelf.store
        self.alarms = {note_id: status for note_id, (status, _) in shelf.bindings.doubtful.items()}
        self.by_path = {path: dict(notes) for path, notes in shelf.bindings.by_path.items()}
        for note_id, (_, verdicts) in shelf.bindings.doubtful.items():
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
        return len(self.alarms.keys() & ids)

    def listed(self, ids: set[str]) -> list[Note]:
        """Those that need a look, then the newest."""
        entries = self._store.entries
        newest = sorted((entries[one].note for one in sorted(ids)), key=lambda note: note.created_at, reverse=True)
        return sorted(newest, key=lambda note: note.id not in self.alarms)
