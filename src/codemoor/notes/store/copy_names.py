"""Tells a synced drive's conflict copy from another note that merely has the same id."""

import os
import re

from codemoor.notes.model import Note

FOLD_ADVICE = "verify folds them into one."

# Dropbox and Nextcloud, Syncthing, Google Drive, and Codemoor's own restore.
_SAYS_CONFLICT = re.compile(
    r" ?\([^()]*(?:conflict|konflikt|conflit)[^()]*(?:\(\d+\))?\)|\.sync-conflict-[\w-]+| ?\[conflict[^\]]*\]"
    r"|_conf(?:lict)?(?:\(\d+\)|-[\d-]+)| \(restored [0-9a-f]{8}\)",
    re.IGNORECASE,
)
# iCloud and Google Drive. People name files like this too, as they do like OneDrive's `NAME-COMPUTER`.
_NUMBERED = re.compile(r"(?: \d+| ?\(\d+\))+$")


def are_copies(file: str, note: Note, other_file: str, other: Note) -> bool:
    """Whether two files with one id are versions of one note."""
    if os.path.dirname(file) != os.path.dirname(other_file):
        return False
    if are_identical(note, other) or _stem(file) == _stem(other_file):
        return True
    first, second = sorted((_NUMBERED.sub("", _stem(one)) for one in (file, other_file)), key=len)
    named_alike = _extends(second, first) or (_extends(first, note.id) and _extends(second, note.id))
    return named_alike and note.created_at == other.created_at


def are_identical(note: Note, other: Note) -> bool:
    """Times aside: a hand-written note takes them from its file."""
    return note._replace(created_at=other.created_at, updated_at=other.updated_at) == other


def is_copy_name(name: str, original: str) -> bool:
    same_kind = os.path.splitext(name)[1] == os.path.splitext(original)[1]
    return same_kind and name != original and _extends(_NUMBERED.sub("", _stem(name)), _stem(original))


def _stem(file: str) -> str:
    return _SAYS_CONFLICT.sub("", os.path.splitext(os.path.basename(file))[0]).lower()


def _extends(stem: str, original: str) -> bool:
    return stem == original or stem.startswith(f"{original}-")
