"""The three-way merge of two versions of a note, for the team store, conflict copies and restore."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from codemoor import limits
from codemoor.anchors.records import Anchor
from codemoor.memory import headers
from codemoor.memory.derived import following_text
from codemoor.memory.edit_conflicts import rivals, with_rivals
from codemoor.memory.headers import Unreadable
from codemoor.memory.lineage import (
    LISTS,
    TEXTS,
    VALUES,
    Counts,
    counts_of,
    first_revision,
    fitted,
    format_lineage,
    key,
    own_value,
    read_counts,
    stamp_key,
    typed_over,
)
from codemoor.memory.note_format import parse_note, rewrite_note, split_note
from codemoor.memory.records import CONFIRMED, INFERRED, REASONS, Note, Version, headed_title, title_heading

_KNOWN_KEYS = (*Note._fields, "format", "quotes_merge_markers")
_UNDATED = datetime.min.replace(tzinfo=UTC)


class NoteText(NamedTuple):
    note: Note
    text: str


def merge_notes(ours: NoteText, theirs: NoteText, base: str | None = None, is_backup: bool = False) -> NoteText:
    """What one side alone changed holds. Merging either in again changes nothing. Raises Unreadable.

    `base` is the lineage of their common version, where the caller knows it. `is_backup` says that `theirs` is one.
    """
    # The order matters only where both changed one field.
    first, second = sorted((ours, theirs), key=lambda one: _rank(one.note, is_backup), reverse=True)
    pairs = (first, second), (second, first)
    counts = Counts()
    for one, other in pairs:
        counts |= counts_of(one.note, _inferred_base(one, other, is_backup) if base is None else read_counts(base))
    note, has_conflict = _merged(first.note, second.note, counts)
    leading, other = pairs[note.content != first.note.content]
    # A backup's edit by hand may since have been taken back by hand, which leaves no trace.
    is_guess = is_backup and note.content != ours.note.content
    displaced = _displaced(note, (first.note, second.note), has_conflict) if has_conflict or is_guess else []
    contending = [*_unsettled(first.note, second.note, counts), *_unsettled(second.note, first.note, counts)]
    note = note._replace(history=tuple(dict.fromkeys((*note.history, *displaced))))
    note = with_rivals(note, contending + displaced if has_conflict else contending)
    for one, another in ((ours, theirs), (theirs, ours)):
        if _has_it_all(one, another, note):
            return one
    note = following_text(note)
    note = note._replace(
        revision=max(first.note.revision, second.note.revision) + 1,
        updated_at=max(first.note.updated_at, second.note.updated_at),
    )
    since = min(first_revision(first.note), first_revision(second.note))
    note = note._replace(lineage=format_lineage(since, fitted(counts, note)))
    text = rewrite_note(f"---\n{_header_of_both(leading, other)}---\n{leading.note.content}\n", leading.note, note)
    if len(text.encode()) > limits.NOTE_FILE_BYTES:
        raise Unreadable("together they are too large for one note")
    return NoteText(parse_note(text, note.created_at), text)


def _rank(note: Note, is_backup: bool) -> tuple[Any, ...]:
    """An edit by hand comes after the last rewrite of its file, so it goes before revisions and clocks."""
    if is_backup:
        return (note.revision,)
    is_unrecorded = not read_counts(note.lineage)[key(note, "content", note.content)] % 2
    return is_unrecorded, note.revision == 1, note.revision, note.updated_at


def _merged(first: Note, second: Note, counts: Counts) -> tuple[Note, bool]:
    """With whether both sides changed one text."""
    fields: dict[str, Any] = {}
    contested = set()
    for field in (*TEXTS, *VALUES):
        values = list(dict.fromkeys(own_value(one, field) for one in (first, second)))
        held = [value for value in values if value != "" and counts[key(first, field, value)] % 2]
        if not held and "" in values:
            held = [""]
        if len(values) > 1 and len(held) != 1:
            contested.add(field)
        fields[field] = (held or values)[0]
    for field in LISTS:
        items = {key(first, field, item): item for one in (first, second) for item in getattr(one, field)}
        fields[field] = tuple(item for one, item in items.items() if counts[one] % 2)
    author = first if fields["content"] == first.content else second
    if not fields["title"]:
        derived = next(one for one in (author, first, second) if not own_value(one, "title"))
        fields["title"] = headed_title(title_heading(derived.title, derived.content) or "", author.content)
    fields["history"] = tuple(sorted(fields["history"], key=lambda version: version.revision))
    if "source" in contested:
        fields["source"] = CONFIRMED
    note = author._replace(**fields, derived=tuple(dict.fromkeys((*first.derived, *second.derived))))
    return _vouched_for(note, (author, second if author is first else first), counts), not contested.isdisjoint(TEXTS)


def _vouched_for(note: Note, sides: tuple[Note, Note], counts: Counts) -> Note:
    """A confirmation, and a stamp, holds only for the text that its side had."""
    informed = [side for side in sides if _texts(side) == _texts(note)]
    anchors = []
    for ref in (anchor.ref for anchor in note.anchors):
        own = [(side, anchor) for side in sides for anchor in side.anchors if anchor.ref == ref]
        stamps = dict.fromkeys(stamp for _, anchor in own for stamp in anchor.stamps)
        held = [
            stamp
            for stamp in stamps
            if counts[stamp_key(note, Anchor(ref), stamp)] % 2
            and _may_vouch([side for side, anchor in own if stamp in anchor.stamps], informed)
        ]
        held.sort(key=lambda stamp: stamp.at or _UNDATED)
        # Without a stamp, the anchor would bind to the code as it is now, and so pass for checked.
        anchors.append(Anchor(ref, tuple(held) or own[0][1].stamps[:1]))
    is_confirmed = _may_vouch([side for side in sides if side.source == CONFIRMED], informed)
    return note._replace(anchors=tuple(anchors), source=note.source if is_confirmed else INFERRED)


def _may_vouch(holders: list[Note], informed: list[Note]) -> bool:
    return len(holders) > 1 or any(side in informed for side in holders)


def _displaced(note: Note, sides: tuple[Note, Note], has_conflict: bool) -> list[Version]:
    """The texts that gave way, for the history. A version has no reasons, so those join its content."""
    displaced = []
    for side in sides:
        lost = [field for field in TEXTS if own_value(side, field) not in ("", own_value(note, field))]
        reasons = [f"{field}: {getattr(side, field)}" for field in REASONS if field in lost]
        if lost and (has_conflict or all(one.content != side.content for one in note.history)):
            displaced.append(Version(side.revision, side.updated_at, side.title, "\n\n".join((side.content, *reasons))))
    return displaced


def _unsettled(side: Note, other: Note, counts: Counts) -> list[Version]:
    """An edit settles only the conflicts that its side had."""
    was_edited = other.conflict == side.conflict and not rivals(other)
    return rivals(side) if counts[key(side, "conflict", side.conflict)] % 2 and not was_edited else []


def _inferred_base(version: NoteText, other: NoteText, is_backup: bool) -> Counts:
    """The values of `other` that `version` must have had, from the time before it kept a lineage."""
    note, older = version.note, other.note
    base = counts_of(older) if _descends_from(note, older, is_backup) else Counts()
    # An edit by hand raises no revision, so the older side's text may still be the newer one.
    for field in TEXTS:
        del base[key(note, field, own_value(older, field))]
    return base | typed_over(*version)


def _descends_from(note: Note, older: Note, is_backup: bool) -> bool:
    unrecorded = first_revision(note) - older.revision
    if older.lineage or unrecorded <= 0:
        return False
    if is_backup:
        return older.updated_at <= note.updated_at
    was_there = any(one[:2] == (older.revision, older.updated_at) for one in note.history)
    # When edits of the text account for every revision, whatever else differs was done by hand on the other side.
    text_edits = sum(one.revision >= older.revision for one in note.history)
    return (older.revision == 1 or was_there) and text_edits < unrecorded


def _has_it_all(version: NoteText, other: NoteText, merged: Note) -> bool:
    note = version.note
    return (
        note.revision >= other.note.revision
        and all(getattr(note, field) == getattr(merged, field) for field in (*TEXTS, *VALUES))
        and set(rivals(note)) == set(rivals(merged))
        and all(set(getattr(note, field)) == set(getattr(merged, field)) for field in LISTS)
        and _header_of_both(version, other) == split_note(version.text)[0]
    )


def _header_of_both(version: NoteText, other: NoteText) -> str:
    return headers.with_extras(split_note(version.text)[0], split_note(other.text)[0], _KNOWN_KEYS)


def _texts(note: Note) -> list[object]:
    return [own_value(note, field) for field in TEXTS]
