"""The name that the prompt hook still imports."""

from codemoor.hooks.notes import CachedNotes


class WorkingTree:
    def __init__(self, notes: CachedNotes) -> None:
        self._notes = notes

    def state_of(self, note_id: str) -> str:
        return self._notes.status_of(note_id).replace("stale", "gone")
