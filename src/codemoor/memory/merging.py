"""Makes one note of two versions of it."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from codemoor import limits
from codemoor.anchors.records import Anchor, Stamp
from codemoor.memory import headers
from codemoor.memory.headers import Unreadable
from codemoor.memory.note_format import parse_note, rewrite_note, split_note
from codemoor.memory.records import CONFIRMED, Note, Version

_KNOWN_KEYS = (*Note._fields, "format", "quotes_merge_markers")
_LABELS = ("id", "memory_type", "source", "author", "session", "origin")


class NoteText(NamedTuple):
    note: Note
    text: str


def merge_notes(ours: NoteText, theirs: NoteText) -> NoteText:
    """The later revision leads, and `ours` on a tie. Merging either in again changes nothing. Raises Unreadable."""
    newer, older = sorted((ours, theirs), key=lambda one: (one.note.revision, one.note.updated_at), reverse=True)
    header, body = split_note(newer.text)
    extended = headers.with_extras(header, split_note(older.text)[0], _KNOWN_KEYS)
    note = _united(newer.note, older.note)
    if (note, extended) == (newer.note, header):
        return newer
    note = note._replace(revision=note.revision + 1, updated_at=datetime.now(UTC))
    text = rewrite_note(f"---\n{extended}---\n{body}\n", newer.note, note)
    if len(text.encode()) > limits.NOTE_FILE_BYTES:
        raise Unreadable("together they are too large for one note")
    return NoteText(parse_note(text, note.created_at), text)


def _united(newer: Note, older: Note) -> Note:
    fields: dict[str, Any] = {}
    for name, ours, theirs in zip(Note._fields, newer, older, strict=True):
        if isinstance(ours, tuple) and isinstance(theirs, tuple):
            fields[name] = (*ours, *(item for item in dict.fromkeys(theirs) if item not in ours))
        elif ours == "" and name not in ("title", "content"):
            fields[name] = theirs
    if older.source == CONFIRMED and (older.revision, older.content) == (newer.revision, newer.content):
        fields["source"] = CONFIRMED
    note = newer._replace(**fields)
    return note._replace(anchors=_anchors(newer, older), history=_history(note, newer, older))


def _anchors(newer: Note, older: Note) -> tuple[Anchor, ...]:
    if set(older.anchors) <= set(newer.anchors):
        return newer.anchors
    stamps: dict[str, dict[Stamp, None]] = {}
    for anchor in (*newer.anchors, *older.anchors):
        stamps.setdefault(anchor.ref, {}).update(dict.fromkeys(anchor.stamps))
    undated = datetime.min.replace(tzinfo=UTC)
    return tuple(Anchor(ref, tuple(sorted(all_, key=lambda one: one.at or undated))) for ref, all_ in stamps.items())


def _history(merged: Note, newer: Note, older: Note) -> tuple[Version, ...]:
    """A version has only a title and a content, so any other text that was displaced joins its content."""
    displaced = [
        f"{name}: {text}"
        for name, text in older._asdict().items()
        if isinstance(text, str)
        and name not in (*_LABELS, "title", "content")
        and text not in ("", getattr(merged, name))
    ]
    last = Version(older.revision, older.updated_at, older.title, "\n\n".join((older.content, *displaced)).strip())
    known = {(version.title, version.content) for version in merged.history} | {(newer.title, newer.content)}
    history = merged.history if (last.title, last.content) in known else (*merged.history, last)
    return history if history == newer.history else tuple(sorted(history, key=lambda version: version.updated_at))
