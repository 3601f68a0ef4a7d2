"""Reads the files in the memory folder."""

import os
from datetime import UTC, datetime
from pathlib import Path

from codemoor import limits
from codemoor.errors import StorageError
from codemoor.memory.headers import Unreadable
from codemoor.memory.note_format import parse_note
from codemoor.memory.records import Note
from codemoor.storage.files import durable_file
from codemoor.text import decode, decode_unicode, detect_text, unless_binary

_NOT_UNICODE = "it holds bytes that are not UTF-8, and a guess at them could spoil its text. Save it as UTF-8"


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
