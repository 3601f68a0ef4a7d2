"""Reads and writes a note's file, in format 1. docs/memory-format.md describes it, and fields.py has its fields."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path

from codemoor.core import limits
from codemoor.core.errors import StorageError
from codemoor.core.storage import durable_file
from codemoor.core.text import decode, decode_unicode, detect_text, trimmed, unless_binary
from codemoor.notes.derived import following_text
from codemoor.notes.model import DEFAULT_IMPORTANCE, Note, derived_title
from codemoor.notes.store import headers
from codemoor.notes.store.fields import FIELDS
from codemoor.notes.store.headers import Document, Plain, Unreadable, fields_of, flag_field, number_field

FORMAT = 1
KNOWN_KEYS = ("format", "quotes_merge_markers", *(field.name for field in FIELDS))

_OPENING = re.compile(r"\s*^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_LEADING_ID = re.compile(rb"---\nformat: 1\nid: ([a-z][a-z0-9]{11})\n")

_NOT_UNICODE = "it holds bytes that are not UTF-8, and a guess at them could spoil its text. Save it as UTF-8"


def read_note(path: Path, guess: bool = False) -> tuple[Note, str]:
    """The note, and the text that it was read from. Raises Unreadable."""
    text = read_text(path, guess)
    try:
        modified = datetime.fromtimestamp(os.path.getmtime(path), UTC)
    except OSError as error:
        raise Unreadable(error.strerror) from error
    return parse_note(text, modified), text


def parse_note(text: str, modified: datetime) -> Note:
    """`modified` stands in for the times that a hand-written file lacks. Raises Unreadable."""
    return following_text(_as_written(text, modified))


def leading_id(data: bytes) -> str | None:
    """The id of a file that starts as Codemoor writes it. That spares parsing the file."""
    match = _LEADING_ID.match(data)
    return match[1].decode() if match else None


def format_note(note: Note) -> str:
    return f"---\n{headers.dump(_header(note))}---\n{note.content}\n"


def rewrite_note(text: str, before: Note, after: Note) -> str:
    """The file `text`, which reads as `before`, changed as little as it takes to read as `after`."""
    header, _ = split_note(text)
    written = _as_written(text, before.created_at)
    # Where an edit by hand has outdated the derived values in the header, those are rewritten too.
    if following_text(written)._replace(derived=()) != written._replace(derived=()):
        before = before._replace(
            title=written.title, tags=written.tags, anchors=written.anchors, evidence=written.evidence
        )
    before = before._replace(derived=written.derived)
    return f"---\n{headers.rewrite(header, _header(before), _header(after))}---\n{after.content}\n"


def check_format(fields: Document) -> None:
    version = number_field(fields, "format")
    if version != FORMAT:
        raise Unreadable(f"it has format {version}, and this Codemoor reads format {FORMAT}; upgrade Codemoor")


def split_note(text: str) -> tuple[str, str]:
    """The header and the content. Raises Unreadable."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not (opening and closing):
        problem = "it has merge markers" if _MERGE_MARKER.search(text) else "it needs a header between two `---` lines"
        raise Unreadable(problem)
    return text[opening.end() : closing.start()], trimmed(text[closing.end() :])


def read_text(path: Path, guess: bool = False) -> str:
    """Raises Unreadable. With `guess` it also reads what is not Unicode, which only `write_back` may write again."""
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


def _as_written(text: str, modified: datetime) -> Note:
    """The note before its derived title, tags and anchors are brought in step with its text."""
    header_text, content = split_note(text)
    if _MERGE_MARKER.search(header_text):
        raise Unreadable("it has merge markers")
    # The blank line stands for the opening dashes, so that errors count lines as an editor does.
    header = fields_of(headers.load(f"\n{header_text}"), "the header")
    check_format(header)
    if _MERGE_MARKER.search(content) and not flag_field(header, "quotes_merge_markers"):
        raise Unreadable("it has merge markers")
    values = {field.name: field.codec.read(header, field.name) for field in FIELDS if field.codec}
    return _with_defaults(Note(content=content, **values), modified)


def _with_defaults(note: Note, modified: datetime) -> Note:
    """Fills in the values that were left out and depend on others."""
    created_at = note.created_at or modified
    return note._replace(
        title=note.title or derived_title(note.content),
        importance=DEFAULT_IMPORTANCE[note.source] if note.importance is None else note.importance,
        created_at=created_at,
        updated_at=note.updated_at or created_at,
        history=tuple(version._replace(updated_at=version.updated_at or created_at) for version in note.history),
    )


def _header(note: Note) -> Document:
    header: Document = {"format": Plain(FORMAT)}
    for field in FIELDS:
        if field.codec:
            header[field.name] = field.codec.write(getattr(note, field.name))
        if field.name == "derived" and _MERGE_MARKER.search(note.content):
            header["quotes_merge_markers"] = Plain("true")
    return {key: value for key, value in header.items() if value}
