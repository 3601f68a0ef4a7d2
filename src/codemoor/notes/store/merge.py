"""The three-way merge of two versions of a note, for the team store, conflict copies and restore.

Each value (the text, one tag, one stamp) has a hash and a count. The count goes up when the value comes and again when
it goes, so it is odd while the note has the value. Of two versions, the one with the higher count changed that value
after their common version. An edit by hand shows as a count that does not fit the note, and is counted then.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, NamedTuple

from codemoor.anchors.records import Anchor, Stamp
from codemoor.core import limits
from codemoor.core.text import shorten
from codemoor.notes.derived import following_text
from codemoor.notes.model import CONFIRMED, INFERRED, REASONS, Note, Version, derived_title, headed_title, title_heading
from codemoor.notes.store import headers
from codemoor.notes.store.format import parse_note, rewrite_note, split_note
from codemoor.notes.store.headers import Unreadable

Counts = Counter[str]

TEXTS = ("title", "content", *REASONS)
VALUES = ("memory_type", "source", "importance", "author", "session", "origin", "shared_in")
LISTS = ("tags", "related_files", "links", "entities", "relations", "anchors", "history")

_START = re.compile(r"from ([0-9]{1,9})\b")
_COUNT = re.compile(r"(?<!from )\b([0-9a-f]{6})(?::([0-9]{1,9}))?\b")

_QUOTED_CHARACTERS = 300

_KNOWN_KEYS = (*Note._fields, "format", "quotes_merge_markers")
_UNDATED = datetime.min.replace(tzinfo=UTC)


def key(note: Note, field: str, value: object) -> str:
    """Short, and different in each note, so that it does not give the value away."""
    if isinstance(value, Anchor):
        value = value.ref
    elif isinstance(value, Version):
        value = f"{value.revision} {value.content}"
    elif isinstance(value, tuple):
        value = "\0".join(map(str, value))
    return hashlib.sha256(f"{note.id}\0{field}\0{value}".encode(errors="replace")).hexdigest()[:6]


def stamp_key(note: Note, anchor: Anchor, stamp: Stamp) -> str:
    return key(note, "stamps", (anchor.ref, stamp.hash, stamp.at and stamp.at.timestamp()))


def own_value(note: Note, field: str) -> object:
    """A derived title is not a value of its own: it follows the text."""
    if field == "title" and title_heading(note.title, note.content) is not None:
        return ""
    return getattr(note, field)


def counts_of(note: Note, base: Counts | None = None) -> Counts:
    """`base` has the counts of a version that the note is known to descend from."""
    return fitted((read_counts(note.lineage) or _from_history(note)) | (base or Counts()), note)


def fitted(counts: Counts, note: Note) -> Counts:
    """The counts after a change to `note`."""
    present = dict.fromkeys(_keys(note))
    return counts + Counts(one for one in (counts | Counts(list(present))) if (one in present) != counts[one] % 2)


def with_lineage(note: Note, before: Note, base: Counts | None = None) -> Note:
    """For a note that is about to be written. A new one is its own `before`."""
    return note._replace(lineage=format_lineage(first_revision(before), fitted(counts_of(before, base), note)))


def typed_over(note: Note, text: str) -> Counts:
    """For a file without a record. After an edit by hand, its header's title still has the first sentence as it was."""
    title = headers.text_field(headers.fields_of(headers.load(split_note(text)[0]), "the header"), "title")
    if note.lineage or not title or title_heading(title, note.content) is not None:
        return Counts()
    earlier = note.content.replace(derived_title(note.content).rstrip("…"), title.rstrip("…"), 1)
    return Counts([key(note, "content", earlier)])


def first_revision(note: Note) -> int:
    """What changed before this revision is not on record."""
    start = _START.match(note.lineage)
    return int(start[1]) if start else note.revision


def unrecorded_lineage(note: Note) -> str:
    """The counts, if the note's own record lacks some of them."""
    counts = counts_of(note)
    return "" if counts == read_counts(note.lineage) else format_lineage(first_revision(note), counts)


def read_counts(lineage: str) -> Counts:
    return Counts({one: int(count or 1) for one, count in _COUNT.findall(lineage)})


def format_lineage(first: int, counts: Counts) -> str:
    return " ".join((f"from {first}", *(one if count == 1 else f"{one}:{count}" for one, count in counts.items())))


def _keys(note: Note) -> Iterator[str]:
    yield from (
        key(note, field, value) for field in (*TEXTS, *VALUES, "conflict") if (value := own_value(note, field)) != ""
    )
    yield from (key(note, field, item) for field in LISTS for item in getattr(note, field))
    yield from (stamp_key(note, anchor, stamp) for anchor in note.anchors for stamp in anchor.stamps)


def _from_history(note: Note) -> Counts:
    """Without a record, the earlier texts are all that is known."""
    versions = [*(note._replace(title=one.title, content=one.content) for one in note.history), note]
    counts = Counts()
    for field in ("title", "content"):
        *gone, _ = (value for value, _ in groupby(own_value(version, field) for version in versions))
        counts.update(2 * [key(note, field, value) for value in gone if value != ""])
    return counts


def rivals(note: Note) -> list[Version]:
    """The versions in its history that contend with its text. Any edit of that text settles them."""
    if not note.conflict:
        return []
    shown, *others = note.conflict.split()
    return [one for one in note.history if key(note, "history", one) in others] if shown == _text_key(note) else []


def with_rivals(note: Note, versions: list[Version]) -> Note:
    others = dict.fromkeys(key(note, "history", one) for one in versions)
    return note._replace(conflict=" ".join((_text_key(note), *others)) if others else "")


def conflict_warning(note: Note) -> str:
    others = [one.content if one.content != note.content else one.title for one in rivals(note)]
    if not others:
        return ""
    quoted = " and ".join(f'"{shorten(text, _QUOTED_CHARACTERS)}"' for text in others)
    return (
        f'{note.id} has conflicting edits. It says "{shorten(note.content, _QUOTED_CHARACTERS)}"; '
        f"the other side, kept in its history, wrote {quoted}. Edit it, or confirm it if it is right."
    )


def _text_key(note: Note) -> str:
    return key(note, "texts", tuple(own_value(note, field) for field in TEXTS))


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
