"""Declares each stored field of a note: how it is read, written, merged and shared.

A new field is an attribute of `Note` and a row in `FIELDS`. It also belongs in docs/memory-format.md.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple

from codemoor.anchors.records import Anchor, Stamp
from codemoor.core import limits
from codemoor.core.dates import format_time, parse_time
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.notes.model import DEFAULT_TYPE, INFERRED, SOURCES, TYPE_ALIASES, Link, Note, Relation, Trigger, Version
from codemoor.notes.store.headers import (
    Document,
    Plain,
    Unreadable,
    fields_of,
    flag_field,
    list_field,
    normal_key,
    number_field,
    text_field,
    texts_field,
)

_ID = re.compile(r"[a-z0-9][a-z0-9_-]{2,63}")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OBJECT_NAME = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_BRANCH = re.compile(r"[^-\s*?\[\\:~^][^\s*?\[\\:~^]{0,250}")


class Codec(NamedTuple):
    """How a value stands in the header."""

    read: Callable[[Document, str], Any]
    """Takes the mapping and the key, which may be missing. Raises Unreadable."""
    write: Callable[[Any], Any] = str


class ItemPaths(NamedTuple):
    """For a list whose items name files of the project."""

    named: Callable[[Any], list[str]]
    """An item is not shared if one of these lies outside the repository."""
    moved: Callable[[Any, Callable[[str], str]], Any]
    """The item with each path changed by that function, for a repository inside the project's folder."""


class StoredField(NamedTuple):
    name: str
    codec: Codec | None
    """None for the content, which follows the header."""
    merge: Literal["text", "value", "items", "custom"]
    """What happens when two sides have changed it.

    Two texts are a conflict. Of two values, the later side's wins. Items are added and removed one by one.
    merge.py has a rule of its own for each custom field.
    """
    share: Callable[[Any], Any] | None
    """Gives the value, or each item of a list, as a shared copy has it. None keeps the field private."""
    limit: int | None = None
    """The most characters or items that a shared note may have in it."""
    paths: ItemPaths | None = None
    keywords: Callable[[Any], Iterable[str]] | None = None
    """The texts of an item by which a search finds the note."""
    is_hash: bool = False
    """Hashes look like secrets, so they are not checked for any."""


# Reading and writing


def _read_id(header: Document, key: str) -> str:
    note_id = text_field(header, key).lower()
    if not _ID.fullmatch(note_id):
        raise Unreadable("its header needs an `id` of 3 to 64 letters, digits, `-` or `_`")
    return note_id


def _read_type(header: Document, key: str) -> str:
    memory_type = normal_key(text_field(header, key, DEFAULT_TYPE))
    return TYPE_ALIASES.get(memory_type, memory_type)


def _read_source(header: Document, key: str) -> str:
    source = normal_key(text_field(header, key, INFERRED))
    if source not in SOURCES:
        raise Unreadable(f"source must be {' or '.join(SOURCES)}")
    return source


def _read_importance(header: Document, key: str) -> float | None:
    if key not in header:
        return None
    written = text_field(header, key)
    try:
        value = float(written.rstrip("% ").replace(",", ".")) / (100 if written.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise Unreadable("importance must be a number from 0 to 1")
    return value


def _read_time(header: Document, key: str) -> datetime | None:
    try:
        written = text_field(header, key)
        return parse_time(written) if written else None
    except ValueError as error:
        raise Unreadable(f"{key}: {error}") from error


def _records(record: type, noun: str, codecs: dict[str, Codec], required: str = "", omits_empty: bool = False) -> Codec:
    """A list of named tuples, each written as a mapping. A bare text is read as the value of the `required` key."""

    def read_one(written: Any) -> Any:
        if required and isinstance(written, str):
            written = {required: written}
        mapping = fields_of(written, noun)
        if required and not text_field(mapping, required):
            raise Unreadable(f"{noun} needs a {required}")
        return record(**{key: codec.read(mapping, key) for key, codec in codecs.items()})

    def write_one(item: Any) -> Document:
        mapping = {key: codec.write(getattr(item, key)) for key, codec in codecs.items()}
        return {key: value for key, value in mapping.items() if value or not omits_empty}

    return Codec(
        lambda header, key: tuple(map(read_one, list_field(header, key))), lambda items: list(map(write_one, items))
    )


_TEXT = Codec(text_field)
_TEXT_LIST = Codec(texts_field, list)
_NUMBER = Codec(number_field, Plain)
_COUNT = Codec(lambda header, key: number_field(header, key, default=0), lambda count: count and Plain(count))
_FLAG = Codec(flag_field, lambda is_set: is_set and Plain("true"))
_TIME = Codec(_read_time, lambda moment: moment and Plain(format_time(moment)))

_RELATIONS = _records(Relation, "a relation", dict.fromkeys(Relation._fields, _TEXT))
_LINKS = _records(
    Link,
    "a link",
    {
        "target_id": Codec(lambda link, key: text_field(link, key).lower()),
        "relationship_type": Codec(lambda link, key: normal_key(text_field(link, key, "related_to"))),
    },
    required="target_id",
)
_STAMPS = _records(
    Stamp,
    "a stamp",
    {
        "algorithm": _NUMBER,
        **dict.fromkeys(("kind", "path", "name", "signature", "hash", "sketch", "lookalikes"), _TEXT),
        **dict.fromkeys(("tree", "commit", "blob", "branch", "lines", "within"), _TEXT),
        "damaged": _FLAG,
        "errors": _COUNT,
        "at": _TIME,
    },
    omits_empty=True,
)
_ANCHORS = _records(Anchor, "an anchor", {"ref": _TEXT, "stamps": _STAMPS}, required="ref", omits_empty=True)


def _read_evidence(header: Document, key: str) -> tuple[Anchor, ...]:
    """Anything else under this key is somebody's own remark, such as a link to a ticket."""
    stamped = [item for item in list_field(header, key) if isinstance(item, dict) and "stamps" in map(normal_key, item)]
    anchors = _ANCHORS.read({key: stamped}, key)
    return tuple(anchor for anchor in anchors if anchor.stamps and anchor.stamps[0].lines)


_EVIDENCE = Codec(_read_evidence, _ANCHORS.write)


def _read_triggers(header: Document, key: str) -> tuple[Trigger, ...]:
    """As under `evidence`, anything else is somebody's own remark."""
    items = [fields_of(item, key) for item in list_field(header, key) if isinstance(item, dict)]
    written = [(kind, item.get(kind)) for item in items for kind in Trigger._fields]
    return tuple(Trigger(**{kind: text.strip()}) for kind, text in written if isinstance(text, str) and text.strip())


_TRIGGERS = Codec(_read_triggers, lambda triggers: [trigger.as_given() for trigger in triggers])
_HISTORY = _records(
    Version, "an earlier version", {"revision": _NUMBER, "updated_at": _TIME, "title": _TEXT, "content": _TEXT}
)


# Sharing


def _as_it_is(value: Any) -> Any:
    return value


def _safe_text(text: str) -> str:
    return mask(_CONTROLS.sub("", "\n".join(text.splitlines())))


def _safe_line(text: str) -> str:
    return shorten(_safe_text(text[: limits.NOTE_CHARACTERS]), limits.FIELD_CHARACTERS)


def _safe_lines(record: Any) -> Any:
    return record._make(map(_safe_line, record))


def _safe_anchor(anchor: Anchor) -> Anchor:
    return Anchor(mask(anchor.ref), tuple(map(_safe_stamp, anchor.stamps)))


def _safe_stamp(stamp: Stamp) -> Stamp:
    return stamp._replace(
        kind=_safe_line(stamp.kind),
        name=_CONTROLS.sub("", stamp.name),
        within=_CONTROLS.sub("", stamp.within),
        signature=_safe_line(stamp.signature),
        tree="",
        commit=stamp.commit if _OBJECT_NAME.fullmatch(stamp.commit) else "",
        blob=stamp.blob if _OBJECT_NAME.fullmatch(stamp.blob) else "",
        branch=stamp.branch if _BRANCH.fullmatch(stamp.branch) and stamp.branch.isprintable() else "",
    )


# Paths


def _moved_anchor(anchor: Anchor, move: Callable[[str], str]) -> Anchor:
    """A reference without stamps is not bound yet, and may be a bare name."""
    stamps = tuple(stamp._replace(path=move(stamp.path)) for stamp in anchor.stamps)
    return Anchor(move(anchor.ref) if stamps else anchor.ref, stamps)


def _moved_trigger(trigger: Trigger, move: Callable[[str], str]) -> Trigger:
    """A glob without a folder matches at any depth."""
    return Trigger(path=move(trigger.path)) if "/" in trigger.path else trigger


_TRIGGER_PATHS = ItemPaths(lambda trigger: [], _moved_trigger)
_FILE_PATHS = ItemPaths(lambda path: [path], lambda path, move: move(path))
_ANCHOR_PATHS = ItemPaths(lambda anchor: [anchor.ref, *(stamp.path for stamp in anchor.stamps)], _moved_anchor)


def _itself(text: str) -> list[str]:
    return [text]


# The header is written in this order. Stored conflicts hold a hash of all the texts, so another "text" field would
# make those conflicts look settled.
FIELDS = (
    StoredField("id", Codec(_read_id), "custom", _as_it_is),
    StoredField("title", _TEXT, "text", _safe_line),
    StoredField("content", None, "text", _safe_text, limits.NOTE_CHARACTERS),
    StoredField("memory_type", Codec(_read_type), "value", _safe_line),
    StoredField("source", Codec(_read_source), "value", _as_it_is),
    StoredField("importance", Codec(_read_importance, Plain), "value", _as_it_is),
    StoredField("tags", _TEXT_LIST, "items", _safe_line, limits.LIST_ITEMS, keywords=_itself),
    StoredField("rationale", _TEXT, "text", _safe_text, limits.NOTE_CHARACTERS),
    StoredField("cause", _TEXT, "text", _safe_text, limits.NOTE_CHARACTERS),
    StoredField("fix", _TEXT, "text", _safe_text, limits.NOTE_CHARACTERS),
    StoredField("author", _TEXT, "value", _safe_line),
    StoredField("session", _TEXT, "value", share=None),
    StoredField("origin", _TEXT, "value", _safe_line),
    StoredField("shared_in", _TEXT, "value", share=None),
    StoredField("lineage", _TEXT, "custom", share=None, is_hash=True),
    StoredField("conflict", _TEXT, "custom", share=None),
    StoredField("created_at", _TIME, "custom", _as_it_is),
    StoredField("updated_at", _TIME, "custom", _as_it_is),
    StoredField("revision", _NUMBER, "custom", _as_it_is),
    StoredField("derived", _TEXT_LIST, "custom", _as_it_is, is_hash=True),
    StoredField("related_files", _TEXT_LIST, "items", mask, limits.LIST_ITEMS, _FILE_PATHS, keywords=_itself),
    StoredField("entities", _TEXT_LIST, "items", _safe_line, limits.LIST_ITEMS, keywords=_itself),
    StoredField("relations", _RELATIONS, "items", _safe_lines, limits.LIST_ITEMS, keywords=list),
    StoredField("triggers", _TRIGGERS, "items", _safe_lines, limits.LIST_ITEMS, _TRIGGER_PATHS, keywords=list),
    StoredField("links", _LINKS, "items", _safe_lines),
    StoredField("anchors", _ANCHORS, "items", _safe_anchor, limits.LIST_ITEMS, _ANCHOR_PATHS, lambda one: [one.ref]),
    StoredField("evidence", _EVIDENCE, "items", _safe_anchor, limits.LIST_ITEMS, _ANCHOR_PATHS),
    StoredField("history", _HISTORY, "items", share=None),
)
TEXTS = tuple(field.name for field in FIELDS if field.merge == "text")
VALUES = tuple(field.name for field in FIELDS if field.merge == "value")
LISTS = tuple(field.name for field in FIELDS if field.merge == "items")


def keywords_of(note: Note) -> Iterator[str]:
    """What a search matches beside the note's text."""
    for field in FIELDS:
        if field.keywords:
            for item in getattr(note, field.name):
                yield from field.keywords(item)


def with_paths_moved(note: Note, move: Callable[[str], str]) -> Note:
    moved: dict[str, Any] = {}
    for field in FIELDS:
        if field.paths:
            moved[field.name] = tuple(field.paths.moved(item, move) for item in getattr(note, field.name))
    return note._replace(**moved)
