"""The three-way merge of two versions of a note, for the team store, conflict copies and restore.

The common version is seldom at hand, so each note carries a record of its changes: its lineage. There, each value (the
text, one tag, one stamp) has a hash and a count. The count goes up when the value is added and again when it is
removed, so it is odd while the note has the value. Of two versions, the one with the higher count changed that value
last. An edit by hand shows as a count that does not fit the note, and is counted then.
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
from codemoor.notes.claims import VOUCHED
from codemoor.notes.derived import cited_evidence, following_text
from codemoor.notes.model import CONFIRMED, INFERRED, REASONS, Note, Version, derived_title, headed_title, title_heading
from codemoor.notes.store import headers
from codemoor.notes.store.fields import LISTS, TEXTS, VALUES
from codemoor.notes.store.format import KNOWN_KEYS, parse_note, rewrite_note, split_note
from codemoor.notes.store.headers import Unreadable

Counts = Counter[str]


# A lineage has always listed these first, and the same note must give the same file.
_LISTS_IN_LINEAGE = tuple(dict.fromkeys(("tags", "related_files", "links", *LISTS)))

_START = re.compile(r"from ([0-9]{1,9})\b")
_COUNT = re.compile(r"(?<!from )\b([0-9a-f]{6})(?::([0-9]{1,9}))?\b")

_QUOTED_CHARACTERS = 300

_UNDATED = datetime.min.replace(tzinfo=UTC)


class NoteText(NamedTuple):
    note: Note
    text: str


def merge_notes(ours: NoteText, theirs: NoteText, base: str | None = None, is_backup: bool = False) -> NoteText:
    """Keeps each change that only one side made. Merging either side in again changes nothing. Raises Unreadable.

    `base` is the lineage of their common version, where the caller knows it. `is_backup` says that `theirs` is one.
    """
    # The order matters only where both changed one field.
    first, second = sorted((ours, theirs), key=lambda one: _rank(one.note, is_backup), reverse=True)
    pairs = (first, second), (second, first)
    counts = Counts()
    for one, other in pairs:
        counts |= _counts_of(one.note, _inferred_base(one, other, is_backup) if base is None else _read_counts(base))
    note, has_conflict = _merged(first.note, second.note, counts)
    leading, other = pairs[note.content != first.note.content]
    # A backup's edit by hand may since have been taken back by hand, which leaves no trace.
    is_guess = is_backup and note.content != ours.note.content
    displaced = _displaced_texts(note, (first.note, second.note), has_conflict) if has_conflict or is_guess else []
    unsettled = [
        *_unsettled_conflicts(first.note, second.note, counts),
        *_unsettled_conflicts(second.note, first.note, counts),
    ]
    note = note._replace(history=tuple(dict.fromkeys((*note.history, *displaced))))
    note = _with_conflicts(note, unsettled + displaced if has_conflict else unsettled)
    for one, another in ((ours, theirs), (theirs, ours)):
        if _needs_no_change(one, another, note):
            return one
    note = following_text(note)
    note = note._replace(
        revision=max(first.note.revision, second.note.revision) + 1,
        updated_at=max(first.note.updated_at, second.note.updated_at),
    )
    since = min(_first_revision(first.note), _first_revision(second.note))
    note = note._replace(lineage=_format_lineage(since, _recounted(counts, note)))
    text = rewrite_note(f"---\n{_header_of_both(leading, other)}---\n{leading.note.content}\n", leading.note, note)
    if len(text.encode()) > limits.NOTE_FILE_BYTES:
        raise Unreadable("together they are too large for one note")
    return NoteText(parse_note(text, note.created_at), text)


def with_lineage(note: Note) -> Note:
    """For a new note that is about to be written."""
    return note._replace(lineage=_format_lineage(_first_revision(note), _counts_of(note)))


def with_change_recorded(after: Note, before: Note, file_text: str) -> Note:
    """For a changed note that is about to be written. `before` was read from `file_text`."""
    after = _with_conflicts(after, conflicting_versions(after))
    counts = _counts_of(before, _overwritten_by_hand(before, file_text))
    return after._replace(lineage=_format_lineage(_first_revision(before), _recounted(counts, after)))


def unrecorded_lineage(note: Note) -> str:
    """The note's whole lineage, or nothing if its file has all of that."""
    counts = _counts_of(note)
    return "" if counts == _read_counts(note.lineage) else _format_lineage(_first_revision(note), counts)


def conflicting_versions(note: Note) -> list[Version]:
    """The versions in its history that another side wrote at the same time. Any edit of its text settles them."""
    if not note.conflict:
        return []
    shown, *others = note.conflict.split()
    if shown != _text_key(note):
        return []
    return [one for one in note.history if _key(note, "history", one) in others]


def conflict_warning(note: Note) -> str:
    pairs = [_contrast(note, one) for one in conflicting_versions(note)]
    if not pairs:
        return ""
    ours, theirs = (
        " and ".join(f'"{shorten(text, _QUOTED_CHARACTERS)}"' for text in dict.fromkeys(side))
        for side in zip(*pairs, strict=True)
    )
    return (
        f"{note.id} has conflicting edits. It says {ours}; "
        f"the other side, kept in its history, wrote {theirs}. Edit it, or confirm it if it is right."
    )


def _contrast(note: Note, other: Version) -> tuple[str, str]:
    """The field in which they differ, as each has it. A version's reasons follow its content."""
    if other.content == note.content:
        return f"title: {note.title}", f"title: {other.title}"
    rest = other.content.removeprefix(note.content)
    if not rest.startswith(tuple(f"\n\n{field}: " for field in REASONS)):
        return note.content, other.content
    return " ".join(f"{field}: {getattr(note, field)}" for field in REASONS if f"\n\n{field}: " in rest), rest.strip()


def _rank(note: Note, is_backup: bool) -> tuple[Any, ...]:
    """Higher is later. An edit by hand came after the file's last rewrite, so it outranks revisions and clocks."""
    if is_backup:
        return (note.revision,)
    is_unrecorded = not _read_counts(note.lineage)[_key(note, "content", note.content)] % 2
    return is_unrecorded, note.revision == 1, note.revision, note.updated_at


def _merged(first: Note, second: Note, counts: Counts) -> tuple[Note, bool]:
    """The merged fields, and whether both sides changed the same text. Where both changed a field, `first` wins."""
    fields: dict[str, Any] = {}
    contested = set()
    for field in (*TEXTS, *VALUES):
        values = list(dict.fromkeys(_own_value(one, field) for one in (first, second)))
        held = [value for value in values if value != "" and counts[_key(first, field, value)] % 2]
        if not held and "" in values:
            held = [""]
        if len(values) > 1 and len(held) != 1:
            contested.add(field)
        fields[field] = (held or values)[0]
    for field in LISTS:
        items = {_key(first, field, item): item for one in (first, second) for item in getattr(one, field)}
        fields[field] = tuple(item for one, item in items.items() if counts[one] % 2)
    author = first if fields["content"] == first.content else second
    if not fields["title"]:
        derived = next(one for one in (author, first, second) if not _own_value(one, "title"))
        fields["title"] = headed_title(title_heading(derived.title, derived.content) or "", author.content)
    fields["history"] = tuple(sorted(fields["history"], key=lambda version: version.revision))
    if "source" in contested:
        fields["source"] = CONFIRMED
    marks = (
        mark
        for side in (first, second)
        for mark in side.derived
        if side.content == author.content or not mark.startswith(VOUCHED)
    )
    note = author._replace(**fields, derived=tuple(dict.fromkeys(marks)))
    sides = author, second if author is first else first
    return _with_valid_checks(note, sides, counts), not contested.isdisjoint(TEXTS)


def _with_valid_checks(note: Note, sides: tuple[Note, Note], counts: Counts) -> Note:
    """Drops a confirmation or a stamp that only one side has, unless that side has the merged text."""
    with_merged_text = [side for side in sides if _texts(side) == _texts(note)]
    anchors = tuple(_with_valid_stamps(one, "anchors", sides, with_merged_text, counts) for one in note.anchors)
    # Lines that were inferred from another text say nothing about this one.
    fitting = {
        one.ref for side in sides for one in (side.evidence if side in with_merged_text else cited_evidence(side))
    }
    evidence = tuple(
        _with_valid_stamps(one, "evidence", sides, with_merged_text, counts)
        for one in note.evidence
        if one.ref in fitting
    )
    is_confirmed = _is_valid_check([side for side in sides if side.source == CONFIRMED], with_merged_text)
    return note._replace(anchors=anchors, evidence=evidence, source=note.source if is_confirmed else INFERRED)


def _with_valid_stamps(
    merged: Anchor, field: str, sides: tuple[Note, Note], with_merged_text: list[Note], counts: Counts
) -> Anchor:
    own = [(side, anchor) for side in sides for anchor in getattr(side, field) if anchor.ref == merged.ref]
    stamps = dict.fromkeys(stamp for _, anchor in own for stamp in anchor.stamps)
    held = [
        stamp
        for stamp in stamps
        if counts[_stamp_key(sides[0], merged, stamp)] % 2
        and _is_valid_check([side for side, anchor in own if stamp in anchor.stamps], with_merged_text)
    ]
    held.sort(key=lambda stamp: stamp.at or _UNDATED)
    # Without a stamp, the anchor would bind to the code as it is now, and so pass for checked.
    return Anchor(merged.ref, tuple(held) or own[0][1].stamps[:1])


def _is_valid_check(holders: list[Note], with_merged_text: list[Note]) -> bool:
    return len(holders) > 1 or any(side in with_merged_text for side in holders)


def _displaced_texts(note: Note, sides: tuple[Note, Note], has_conflict: bool) -> list[Version]:
    """The texts that gave way, for the history. A version has no reasons, so those join its content."""
    displaced = []
    for side in sides:
        lost = [field for field in TEXTS if _own_value(side, field) not in ("", _own_value(note, field))]
        reasons = [f"{field}: {getattr(side, field)}" for field in REASONS if field in lost]
        if lost and (has_conflict or all(one.content != side.content for one in note.history)):
            displaced.append(Version(side.revision, side.updated_at, side.title, "\n\n".join((side.content, *reasons))))
    return displaced


def _unsettled_conflicts(side: Note, other: Note, counts: Counts) -> list[Version]:
    """An edit settles only the conflicts that its side had."""
    was_edited = other.conflict == side.conflict and not conflicting_versions(other)
    return conflicting_versions(side) if counts[_key(side, "conflict", side.conflict)] % 2 and not was_edited else []


def _with_conflicts(note: Note, versions: list[Version]) -> Note:
    others = dict.fromkeys(_key(note, "history", one) for one in versions)
    return note._replace(conflict=" ".join((_text_key(note), *others)) if others else "")


def _inferred_base(version: NoteText, other: NoteText, is_backup: bool) -> Counts:
    """The values of `other` that `version` must have had, from the time before it kept a lineage."""
    note, older = version.note, other.note
    base = _counts_of(older) if _descends_from(note, older, is_backup) else Counts()
    # An edit by hand raises no revision, so the older side's text may still be the newer one.
    for field in TEXTS:
        del base[_key(note, field, _own_value(older, field))]
    return base | _overwritten_by_hand(*version)


def _descends_from(note: Note, older: Note, is_backup: bool) -> bool:
    unrecorded = _first_revision(note) - older.revision
    if older.lineage or unrecorded <= 0:
        return False
    if is_backup:
        return older.updated_at <= note.updated_at
    was_there = any(one[:2] == (older.revision, older.updated_at) for one in note.history)
    # When edits of the text account for every revision, whatever else differs was done by hand on the other side.
    text_edits = sum(one.revision >= older.revision for one in note.history)
    return (older.revision == 1 or was_there) and text_edits < unrecorded


def _overwritten_by_hand(note: Note, text: str) -> Counts:
    """The text before an edit by hand, in a file without a lineage. Its title still has the old first sentence."""
    title = headers.text_field(headers.fields_of(headers.load(split_note(text)[0]), "the header"), "title")
    if note.lineage or not title or title_heading(title, note.content) is not None:
        return Counts()
    earlier = note.content.replace(derived_title(note.content).rstrip("…"), title.rstrip("…"), 1)
    return Counts([_key(note, "content", earlier)])


def _needs_no_change(version: NoteText, other: NoteText, merged: Note) -> bool:
    note = version.note
    return (
        note.revision >= other.note.revision
        and all(getattr(note, field) == getattr(merged, field) for field in (*TEXTS, *VALUES))
        and set(conflicting_versions(note)) == set(conflicting_versions(merged))
        and all(set(getattr(note, field)) == set(getattr(merged, field)) for field in LISTS)
        and _header_of_both(version, other) == split_note(version.text)[0]
    )


def _header_of_both(version: NoteText, other: NoteText) -> str:
    return headers.with_extras(split_note(version.text)[0], split_note(other.text)[0], KNOWN_KEYS)


def _counts_of(note: Note, base: Counts | None = None) -> Counts:
    """`base` has the counts of a version that the note is known to descend from."""
    return _recounted((_read_counts(note.lineage) or _from_history(note)) | (base or Counts()), note)


def _recounted(counts: Counts, note: Note) -> Counts:
    """Raises by one each count that does not fit the note: odd without the value, or even with it."""
    present = dict.fromkeys(_keys(note))
    return counts + Counts(one for one in (counts | Counts(list(present))) if (one in present) != counts[one] % 2)


def _from_history(note: Note) -> Counts:
    """Without a lineage, the earlier texts are all that is known."""
    versions = [*(note._replace(title=one.title, content=one.content) for one in note.history), note]
    counts = Counts()
    for field in ("title", "content"):
        *gone, _ = (value for value, _ in groupby(_own_value(version, field) for version in versions))
        counts.update(2 * [_key(note, field, value) for value in gone if value != ""])
    return counts


def _first_revision(note: Note) -> int:
    """What changed before this revision is not on record."""
    start = _START.match(note.lineage)
    return int(start[1]) if start else note.revision


def _read_counts(lineage: str) -> Counts:
    return Counts({one: int(count or 1) for one, count in _COUNT.findall(lineage)})


def _format_lineage(first: int, counts: Counts) -> str:
    return " ".join((f"from {first}", *(one if count == 1 else f"{one}:{count}" for one, count in counts.items())))


def _keys(note: Note) -> Iterator[str]:
    yield from (
        _key(note, field, value) for field in (*TEXTS, *VALUES, "conflict") if (value := _own_value(note, field)) != ""
    )
    yield from (_key(note, field, item) for field in _LISTS_IN_LINEAGE for item in getattr(note, field))
    yield from (
        _stamp_key(note, anchor, stamp) for anchor in (*note.anchors, *note.evidence) for stamp in anchor.stamps
    )


def _key(note: Note, field: str, value: object) -> str:
    """A value's hash. It is short, and different in each note, so that it does not give the value away."""
    if isinstance(value, Anchor):
        value = value.ref
    elif isinstance(value, Version):
        value = f"{value.revision} {value.content}"
    elif isinstance(value, tuple):
        value = "\0".join(map(str, value))
    return hashlib.sha256(f"{note.id}\0{field}\0{value}".encode(errors="replace")).hexdigest()[:6]


def _stamp_key(note: Note, anchor: Anchor, stamp: Stamp) -> str:
    return _key(note, "stamps", (anchor.ref, stamp.hash, stamp.at and stamp.at.timestamp()))


def _own_value(note: Note, field: str) -> object:
    """A derived title is not a value of its own: it follows the text."""
    if field == "title" and title_heading(note.title, note.content) is not None:
        return ""
    return getattr(note, field)


def _text_key(note: Note) -> str:
    return _key(note, "texts", tuple(_texts(note)))


def _texts(note: Note) -> list[object]:
    return [_own_value(note, field) for field in TEXTS]
