"""Reads the files in the memory folder."""

import os
from datetime import UTC, datetime
from pathlib import Path

from codemoor import limits
from codemoor.memory.headers import Unreadable
from codemoor.memory.note_format import parse_note
from codemoor.memory.records import Note
from codemoor.text import decode


def read_text(path: Path) -> str:
    """Raises Unreadable."""
    try:
        if not path.is_file() or path.stat().st_size > limits.NOTE_FILE_BYTES:
            raise Unreadable(f"it is not a file of at most {limits.NOTE_FILE_BYTES // 1_000_000} MB")
        text = decode(path.read_bytes())
    except OSError as error:
        raise Unreadable(error.strerror) from error
    if text is None:
        raise Unreadable("it is not text")
    return text


def read_note(path: Path) -> tuple[Note, str]:
    """The note, and the text that it was read from. Raises Unreadable."""
    text = read_text(path)
    try:
        modified = datetime.fromtimestamp(os.path.getmtime(path), UTC)
    except OSError as error:
        raise Unreadable(error.strerror) from error
    return parse_note(text, modified), text


def skipped_warning(path: Path | str, problem: object) -> str:
    return f"Skipped {path}: {problem}. The file is untouched, and is read again once you fix it."
