"""A note's record of the values that it has had, from which a merge tells which side changed what.

Each value (the text, one tag, one stamp) has a hash and a count. The count goes up when the value comes and again when
it goes, so it is odd while the note has the value. Of two versions, the one with the higher count changed that value
after their common version. An edit by hand shows as a count that does not fit the note, and is counted then.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from codemoor.anchors.records import Anchor, Stamp
from codemoor.memory import headers
from codemoor.memory.note_format import split_note
from codemoor.memory.records import REASONS, Note, Version, derived_title, title_heading

Counts = Counter[str]

TEXTS = ("title", "content", *REASONS)
VALUES = ("memory_type", "source", "importance", "author", "session", "origin", "shared_in")
LISTS = ("tags", "related_files", "links", "entities", "relations", "anchors", "history")

_START = re.compile(r"from ([0-9]{1,9})\b")
_COUNT = re.compile(r"(?<!from )\b([0-9a-f]{6})(?::([0-9]{1,9}))?\b")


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
