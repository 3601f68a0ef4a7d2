"""The notes among the files of a store or an export."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePosixPath

from codemoor.memory.backup.contents import MEMORIES, StoredFile
from codemoor.memory.folder import is_generated_id
from codemoor.memory.headers import Unreadable
from codemoor.memory.merging import NoteText
from codemoor.memory.note_files import text_of
from codemoor.memory.note_format import parse_note

_NOTE_PATH = re.compile(rf"{MEMORIES}/[^/]+/.+\.(?i:md)")


def is_note_path(path: str) -> bool:
    return bool(_NOTE_PATH.fullmatch(path))


def id_at(path: str, read: Callable[[str], StoredFile | None]) -> str | None:
    """None for a file that is no note."""
    if not is_note_path(path):
        return None
    if is_generated_id(name := PurePosixPath(path).stem):
        return name
    parsed = note_in(read(path))
    return parsed.note.id if parsed else None


def note_in(file: StoredFile | None) -> NoteText | None:
    with suppress(Unreadable):
        if file:
            text = text_in(file)
            return NoteText(parse_note(text, datetime.fromtimestamp(file.modified_ns / 1e9, UTC)), text)
    return None


def text_in(file: StoredFile) -> str:
    return text_of(file.data)
