"""Format 1 of a memory's file, as docs/memory-format.md describes it."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from codemoor.anchors.records import Anchor, Stamp
from codemoor.core import limits
from codemoor.core.dates import format_time, parse_time
from codemoor.core.errors import StorageError
from codemoor.core.storage import durable_file
from codemoor.core.text import decode, decode_unicode, detect_text, trimmed, unless_binary
from codemoor.notes.derived import following_text
from codemoor.notes.model import (
    DEFAULT_IMPORTANCE,
    DEFAULT_TYPE,
    INFERRED,
    REASONS,
    SOURCES,
    TYPE_ALIASES,
    Link,
    Note,
    Relation,
    Version,
    derived_title,
)
from codemoor.notes.store import headers
from codemoor.notes.store.headers import (
    Document,
    Plain,
    Unreadable,
    fields_of,
    list_field,
    normal_key,
    text_field,
    texts_field,
)

FORMAT = 1

_OPENING = re.compile(r"\s*^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_ID = re.compile(r"[a-z0-9][a-z0-9_-]{2,63}")
_STAMP_TEXTS = ("kind", "path", "name", "signature", "hash", "sketch", "lookalikes", "tree", "commit", "blob", "branch")
_NOTE_TEXTS = (*REASONS, "author", "session", "origin", "shared_in", "lineage", "conflict")

_NOT_UNICODE = "it holds bytes that are not UTF-8, and a guess at them could spoil its text. Save it as UTF-8"


def format_note(note: Note) -> str:
    return f"---\n{headers.dump(_header(note))}---\n{note.content}\n"


def rewrite_note(text: str, before: Note, after: Note) -> str:
    """The file `text`, which reads as `before`, changed as little as it takes to read as `after`."""
    header, _ = split_note(text)
    written = _as_written(text, before.created_at)
    if following_text(written)._replace(derived=()) != written._replace(derived=()):
        before = before._replace(title=written.title, tags=written.tags, anchors=written.anchors)
    before = before._replace(derived=written.derived)
    return f"---\n{headers.rewrite(header, _header(before), _header(after))}---\n{after.content}\n"


def parse_note(text: str, modified: datetime) -> Note:
    """`modified` stands in for the times that a hand-written file lacks. Raises Unreadable."""
    return following_text(_as_written(text, modified))


def _as_written(text: str, modified: datetime) -> Note:
    header, content = split_note(text)
    if _MERGE_MARKER.search(header):
        raise Unreadable("it has merge markers")
    # The blank line stands for the opening dashes, so that errors count lines as an editor does.
    fields = fields_of(headers.load(f"\n{header}"), "the header")
    check_format(fields)
    if _MERGE_MARKER.search(content) and not _flag(fields, "quotes_merge_markers"):
        raise Unreadable("it has merge markers")
    note_id = text_field(fields, "id").lower()
    if not _ID.fullmatch(note_id):
        raise Unreadable("its header needs an `id` of 3 to 64 letters, digits, `-` or `_`")
    source = normal_key(text_field(fields, "source", INFERRED))
    if source not in SOURCES:
        raise Unreadable(f"source must be {' or '.join(SOURCES)}")
    memory_type = normal_key(text_field(fields, "memory_type", DEFAULT_TYPE))
    created_at = _time(fields, "created_at") or modified
    texts: dict[str, Any] = {key: text_field(fields, key) for key in _NOTE_TEXTS}
    return Note(
        id=note_id,
        title=text_field(fields, "title") or derived_title(content),
        content=content,
        memory_type=TYPE_ALIASES.get(memory_type, memory_type),
        source=source,
        importance=_importance(text_field(fields, "importance", str(DEFAULT_IMPORTANCE[source]))),
        created_at=created_at,
        updated_at=_time(fields, "updated_at") or created_at,
        revision=_whole_number(fields, "revision"),
        **texts,
        entities=texts_field(fields, "entities"),
        relations=tuple(map(_relation, list_field(fields, "relations"))),
        tags=texts_field(fields, "tags"),
        related_files=texts_field(fields, "related_files"),
        links=tuple(map(_link, list_field(fields, "links"))),
        anchors=tuple(map(_anchor, list_field(fields, "anchors"))),
        derived=texts_field(fields, "derived"),
        history=tuple(_version(one, created_at) for one in list_field(fields, "history")),
    )


def check_format(fields: Document) -> None:
    if (version := _whole_number(fields, "format")) != FORMAT:
        raise Unreadable(f"it has format {version}, and this Codemoor reads format {FORMAT}; upgrade Codemoor")


def split_note(text: str) -> tuple[str, str]:
    if not (opening := _OPENING.match(text)) or not (closing := _CLOSING.search(text, opening.end())):
        problem = "it has merge markers" if _MERGE_MARKER.search(text) else "it needs a header between two `---` lines"
        raise Unreadable(problem)
    return text[opening.end() : closing.start()], trimmed(text[closing.end() :])


def _header(note: Note) -> Document:
    return _without_empty(
        format=Plain(FORMAT),
        id=note.id,
        title=note.title,
        memory_type=note.memory_type,
        source=note.source,
        importance=Plain(note.importance),
        tags=list(note.tags),
        **{key: getattr(note, key) for key in _NOTE_TEXTS},
        created_at=Plain(format_time(note.created_at)),
        updated_at=Plain(format_time(note.updated_at)),
        revision=Plain(note.revision),
        derived=list(note.derived),
        quotes_merge_markers=_MERGE_MARKER.search(note.content) and Plain("true"),
        related_files=list(note.related_files),
        entities=list(note.entities),
        relations=[relation._asdict() for relation in note.relations],
        links=[link._asdict() for link in note.links],
        anchors=[_without_empty(ref=one.ref, stamps=list(map(_stamp_header, one.stamps))) for one in note.anchors],
        history=[
            one._asdict() | {"revision": Plain(one.revision), "updated_at": Plain(format_time(one.updated_at))}
            for one in note.history
        ],
    )


def _stamp_header(stamp: Stamp) -> Document:
    return _without_empty(
        algorithm=Plain(stamp.algorithm),
        **{key: getattr(stamp, key) for key in _STAMP_TEXTS},
        damaged=stamp.damaged and Plain("true"),
        errors=stamp.errors and Plain(stamp.errors),
        at=stamp.at and Plain(format_time(stamp.at)),
    )


def _without_empty(**values: Any) -> Document:
    return {key: value for key, value in values.items() if value}


def _link(value: Any) -> Link:
    fields = fields_of({"target_id": value} if isinstance(value, str) else value, "a link")
    if not (target := text_field(fields, "target_id").lower()):
        raise Unreadable("a link needs a target_id")
    return Link(target, normal_key(text_field(fields, "relationship_type", "related_to")))


def _relation(value: Any) -> Relation:
    fields = fields_of(value, "a relation")
    return Relation(*(text_field(fields, key) for key in Relation._fields))


def _anchor(value: Any) -> Anchor:
    fields = fields_of({"ref": value} if isinstance(value, str) else value, "an anchor")
    if not (ref := text_field(fields, "ref")):
        raise Unreadable("an anchor needs a ref")
    return Anchor(ref, tuple(map(_stamp, list_field(fields, "stamps"))))


def _stamp(value: Any) -> Stamp:
    fields = fields_of(value, "a stamp")
    texts: dict[str, Any] = {key: text_field(fields, key) for key in _STAMP_TEXTS}
    errors = _whole_number(fields, "errors") if "errors" in fields else 0
    return Stamp(
        _whole_number(fields, "algorithm"),
        **texts,
        errors=errors,
        damaged=_flag(fields, "damaged"),
        at=_time(fields, "at"),
    )


def _version(value: Any, created_at: datetime) -> Version:
    fields = fields_of(value, "an earlier version")
    title, content = text_field(fields, "title"), text_field(fields, "content")
    return Version(_whole_number(fields, "revision"), _time(fields, "updated_at") or created_at, title, content)


def _flag(fields: Document, key: str) -> bool:
    return text_field(fields, key).lower() in ("true", "yes", "on", "1")


def _whole_number(fields: Document, key: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", written := text_field(fields, key, "1").removesuffix(".0")):
        raise Unreadable(f"{key} must be a whole number")
    return int(written)


def _importance(written: str) -> float:
    try:
        value = float(written.rstrip("% ").replace(",", ".")) / (100 if written.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise Unreadable("importance must be a number from 0 to 1")
    return value


def _time(fields: Document, key: str) -> datetime | None:
    try:
        return parse_time(written) if (written := text_field(fields, key)) else None
    except ValueError as error:
        raise Unreadable(f"{key}: {error}") from error


def read_text(path: Path, guess: bool = False) -> str:
    """Raises Unreadable. Text whose encoding may be a `guess` is for showing, and for `write_back` alone."""
    try:
        if not path.is_file() or path.stat().st_size > limits.NOTE_FILE_BYTES:
            raise Unreadable(f"it is not a file of at most {limits.NOTE_FILE_BYTES // 1_000_000} MB")
        return text_of(path.read_bytes(), guess)
    except OSError as error:
        raise Unreadable(error.strerror) from error


def text_of(data: bytes, guess: bool = False) -> str:
    """Raises Unreadable."""
    try:
        text = decode(data) if guess else unless_binary(decode_unicode(data))
    except UnicodeError as error:
        raise Unreadable(_NOT_UNICODE) from error
    if text is None:
        raise Unreadable("it is not text")
    return text


def read_note(path: Path, guess: bool = False) -> tuple[Note, str]:
    """The note, and the text that it was read from. Raises Unreadable."""
    text = read_text(path, guess)
    try:
        modified = datetime.fromtimestamp(os.path.getmtime(path), UTC)
    except OSError as error:
        raise Unreadable(error.strerror) from error
    return parse_note(text, modified), text


def write_back(path: Path, text: str) -> None:
    """A file that is not Unicode keeps the encoding that it was read in. Then a wrong guess alters no byte."""
    try:
        before = path.read_bytes()
        old, encoding = detect_text(before)
        if encoding.startswith("utf"):
            decode_unicode(before)  # Fails where the library has replaced a byte.
            encoding = "utf-8"
        elif old.encode(encoding) != before:
            raise UnicodeError
        data = text.encode(encoding)
    except UnicodeError as error:
        raise StorageError(f"Cannot change {path}: {_NOT_UNICODE}.") from error
    except OSError as error:
        raise StorageError(skipped_warning(path, error.strerror)) from error
    with durable_file(path) as file:
        file.write(data)


def skipped_warning(path: Path | str, problem: object) -> str:
    return f"Skipped {path}: {problem}. The file is untouched, and is read again once you fix it."
