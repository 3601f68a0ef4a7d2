"""What the hooks of one conversation have said and seen.

Each mark is a small file in the cache: making one needs no lock, and of two hooks that race for it, one wins.
"""

import json
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.storage import make_private_folder
from codemoor.repo.checkout import leads_outside

# Reads and prompts leave room for the notes on edits, and those for the reminder.
_SHARE_OF_BUDGET = {"start": 0.9, "prompt": 0.7, "read": 0.7, "edit": 0.9, "stop": 1.0}
_KEPT_SECONDS = 30 * 86_400


class Session:
    def __init__(self, config: Config, conversation: str, agent: str) -> None:
        """A subagent has a context of its own, so it is shown notes that its parent has seen."""
        self._folder = config.cache_dir / "sessions" / _file_name(conversation)
        self._budget = config.hook_budget
        self._agent = agent
        make_private_folder(self._folder.parent)
        self._folder.mkdir(exist_ok=True)
        self.claim("began")

    @property
    def began(self) -> float:
        return self._mark("began").stat().st_mtime

    def claim(self, mark: str) -> bool:
        """True for the first to ask."""
        return _create(self._mark(mark))

    def has(self, mark: str) -> bool:
        return self._mark(mark).exists()

    def claim_showing(self, hook: str, note_id: str) -> bool:
        return _create(self._shown(hook, note_id))

    def has_shown(self, hook: str, note_id: str) -> bool:
        return self._shown(hook, note_id).exists()

    def forget_shown(self) -> None:
        for mark in self._folder.glob("shown-*"):
            mark.unlink(missing_ok=True)

    def owe_opening(self) -> None:
        self.claim("opening owed")

    def take_owed_opening(self) -> bool:
        try:
            self._mark("opening owed").unlink()
        except FileNotFoundError:
            return False
        return True

    def room(self, hook: str) -> int:
        """The characters that this hook may still add."""
        return int(self._budget * _SHARE_OF_BUDGET[hook] - sum(self.logged("spent")))

    def spend(self, text: str) -> str:
        self.log("spent", len(text))
        return text

    def log(self, name: str, value: object) -> None:
        with open(self._folder / name, "a", encoding="ascii") as file:
            file.write(json.dumps(value) + "\n")

    def logged(self, name: str) -> list[Any]:
        try:
            return list(map(json.loads, (self._folder / name).read_bytes().splitlines()))
        except FileNotFoundError:
            return []

    def remove_old_sessions(self) -> None:
        for folder in self._folder.parent.iterdir():
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS and folder != self._folder:
                    for mark in folder.iterdir():
                        mark.unlink()
                    folder.rmdir()

    def _mark(self, mark: str) -> Path:
        return self._folder / _file_name(mark)

    def _shown(self, hook: str, note_id: str) -> Path:
        return self._folder / f"shown-{hook}-{_file_name(self._agent + note_id)}"


def _create(file: Path) -> bool:
    try:
        os.close(os.open(file, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        return False
    return True


def _file_name(text: str) -> str:
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


def read_bytes(root: Path, path: str) -> bytes | None:
    """Empty when the file is not there. None when it cannot be read, is too large, or lies outside the checkout."""
    file = root / path
    try:
        if leads_outside(root, path) or file.stat().st_size > limits.FILE_BYTES or not file.is_file():
            return None
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except (OSError, ValueError):
        return None
