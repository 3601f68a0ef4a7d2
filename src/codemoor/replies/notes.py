"""A note in one line, as replies about code show it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from codemoor.text import shorten

if TYPE_CHECKING:
    from codemoor.codemap.bound_notes import BoundNote

_NOTES_TO_A_PLACE = 5
_THREAD = re.compile(r"/(?:issues|pull)/(\d+)(?:[/?#]|$)")


def labels(source: str, status: str, is_shared: bool) -> str:
    trust = "[CONFIRMED]" if source == "user_confirmed" else "[INFERRED]"
    mark = " [from the repository]" if is_shared else ""
    return f"{trust} [{status.upper() if status in ('changed', 'stale') else status}]{mark}"


def origin_text(origin: str) -> str:
    """Where an ingested note was written; empty for any other."""
    if origin.startswith(("http://", "https://")):
        thread = _THREAD.search(origin)
        return shorten(f"#{thread[1]} {origin}" if thread else origin, 400)
    return shorten(origin.removeprefix("file:"), 400) if origin.startswith("file:") else ""


def note_line(note: BoundNote) -> str:
    return f"note {note.id} {labels(note.source, note.status, note.shared)} > {shorten(note.title, 160)}"


class NoteLines:
    """Gives each note's line once in a reply, at the first place that has it."""

    def __init__(self, notes: Sequence[BoundNote]) -> None:
        self._waiting = {note.id: note for note in notes}

    def under(self, text: str, ids: Sequence[str]) -> str:
        lines = [f"    {note_line(self._waiting.pop(note_id))}" for note_id in ids if note_id in self._waiting]
        if (more := len(lines) - _NOTES_TO_A_PLACE) > 0:
            lines[_NOTES_TO_A_PLACE:] = [f"    … and {more} more notes: ask remember"]
        return "\n".join((text, *lines))
