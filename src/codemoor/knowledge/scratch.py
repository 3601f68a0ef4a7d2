"""Text kept for a while under a key: in memory, or for a named session in files."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.errors import InputError
from codemoor.core.storage import delete_durably, locked, write_durably
from codemoor.knowledge.documents.records import Document
from codemoor.knowledge.passages import CutText, cut

_FOLDER = ".scratch"
"""Hidden, because exports leave out hidden names."""


class Scratch:
    """Texts that last as long as the process."""

    def __init__(self) -> None:
        self._texts: dict[str, CutText] = {}

    def texts(self) -> dict[str, CutText]:
        return dict(sorted(self._texts.items()))

    def get(self, key: str) -> CutText | None:
        return self._texts.get(key)

    def store(self, key: str, content: str) -> None:
        _check_room(key, key in self._texts, len(self._texts))
        self._texts[key] = cut(Document(content))

    def delete(self, key: str) -> bool:
        return self._texts.pop(key, None) is not None


class SessionScratch:
    """Files are named by hashes, so no key or session is ever part of a path."""

    def __init__(self, config: Config, project: Path, session: str) -> None:
        self._folder = config.state_dir / _FOLDER
        self._prefix = _hashed(f"{project}\0{session}")
        self._lock = config.state_dir / "locks" / "scratch"

    def texts(self) -> dict[str, CutText]:
        return dict(sorted(filter(None, map(_load, self._files())), key=lambda stored: stored[0]))

    def get(self, key: str) -> CutText | None:
        stored = _load(self._file(key))
        return stored[1] if stored else None

    def store(self, key: str, content: str) -> None:
        masked = cut(Document(content)).text
        with locked(self._lock):
            _check_room(key, self.get(key) is not None, len(list(self._files())))
            write_durably(self._file(key), json.dumps({"key": key, "text": masked}))

    def delete(self, key: str) -> bool:
        existed = self._file(key).exists()
        if existed:
            delete_durably(self._file(key))
        return existed

    def _files(self) -> Iterable[Path]:
        return self._folder.glob(f"{self._prefix}-*.json")

    def _file(self, key: str) -> Path:
        return self._folder / f"{self._prefix}-{_hashed(key)}.json"


def delete_expired(config: Config) -> None:
    """Deletes the old texts of every session and project, since most sessions are never named again."""
    oldest = time.time() - limits.SCRATCH_DAYS * 86_400
    for file in (config.state_dir / _FOLDER).glob("*"):
        with suppress(OSError):
            if file.stat().st_mtime < oldest:
                file.unlink()


def _check_room(key: str, exists: bool, count: int) -> None:
    if exists:
        raise InputError(f"The key {key!r} already exists. Delete it first, or use another key.")
    if count >= limits.SCRATCH_KEYS:
        raise InputError(f"{count:,} texts are stored, which is the limit. Delete one first.")


def _load(file: Path) -> tuple[str, CutText] | None:
    try:
        stored = json.loads(file.read_bytes())
        return str(stored["key"]), cut(Document(str(stored["text"])))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
