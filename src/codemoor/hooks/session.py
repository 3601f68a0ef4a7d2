"""What the hooks of one conversation have said and seen.

Each mark is a small file in the cache. A hook only collects its changes here, and `marks.py` writes them.
"""

import json
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.storage import make_private_folder
from codemoor.hooks.marks import create_mark
from codemoor.repo.checkout import leads_outside

# Reads and prompts leave room for the notes on edits, and those for the reminder.
_SHARE_OF_BUDGET = {"prompt": 0.7, "read": 0.7, "command": 0.9, "edit": 0.9, "stop": 1.0}
_KEPT_SECONDS = 30 * 86_400


class Session:
    def __init__(self, config: Config, conversation: str, agent: str) -> None:
        """A subagent has a context of its own, so it is shown notes that its parent has seen."""
        self._folder = config.cache_dir / "sessions" / _file_name(conversation)
        self._budget = config.hook_budget
        self._agent = agent
        make_private_folder(self._folder.parent)
        self._folder.mkdir(exist_ok=True)
        self._made: set[str] = set()
        self._removed: set[str] = set()
        self._lines: dict[str, str] = {}
        self.claim_at_once("began")

    @property
    def changes(self) -> dict[str, object]:
        """The arguments of `apply_changes`."""
        made, removed = list(self._made), list(self._removed)
        return {"folder": str(self._folder), "made": made, "removed": removed, "lines": self._lines}

    @property
    def began(self) -> float:
        return (self._folder / _file_name("began")).stat().st_mtime

    def claim_at_once(self, mark: str) -> bool:
        """For what is done whether or not the answer arrives."""
        return create_mark(str(self._folder / _file_name(mark)))

    def claim(self, mark: str) -> bool:
        """True for the first to ask."""
        return self._make(_file_name(mark))

    def has(self, mark: str) -> bool:
        return self._exists(_file_name(mark))

    def claim_showing(self, hook: str, note_id: str) -> bool:
        return self._make(self._shown(hook, note_id))

    def has_shown(self, hook: str, note_id: str) -> bool:
        return self._exists(self._shown(hook, note_id))

    def forget_shown(self) -> None:
        self._removed.update(mark.name for mark in self._folder.glob("shown-*"))

    def owe_opening(self) -> None:
        self.claim("opening owed")

    def take_owed_opening(self) -> bool:
        if is_owed := self.has("opening owed"):
            self._removed.add(_file_name("opening owed"))
        return is_owed

    def room(self, hook: str) -> int:
        """The characters that this hook may still add."""
        return int(self._budget * _SHARE_OF_BUDGET[hook] - sum(self.logged("spent")))

    def spend(self, text: str) -> str:
        self.log("spent", len(text))
        return text

    def log(self, name: str, value: object) -> None:
        self._lines[name] = f"{self._lines.get(name, '')}{json.dumps(value)}\n"

    def logged(self, name: str) -> list[Any]:
        written = ""
        with suppress(FileNotFoundError):
            written = (self._folder / name).read_text("ascii")
        return list(map(json.loads, (written + self._lines.get(name, "")).splitlines()))

    def remove_old_sessions(self) -> None:
        for folder in self._folder.parent.iterdir():
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS and folder != self._folder:
                    for mark in folder.iterdir():
                        mark.unlink()
                    folder.rmdir()

    def _shown(self, hook: str, note_id: str) -> str:
        return f"shown-{hook}-{_file_name(self._agent + note_id)}"

    def _exists(self, name: str) -> bool:
        return name in self._made or (name not in self._removed and (self._folder / name).exists())

    def _make(self, name: str) -> bool:
        if self._exists(name):
            return False
        if name in self._removed:
            self._removed.remove(name)
        else:
            self._made.add(name)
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
