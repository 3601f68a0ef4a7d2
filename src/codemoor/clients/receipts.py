"""What it takes to give a file back byte for byte: how it differed from the text that taking our entries out leaves.

That is most often nothing, or a little white space, where a whole copy would hold the user's keys and tokens.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from codemoor.clients.documents import Keys
from codemoor.storage.files import delete_durably, durable_file
from codemoor.text import shared_start


class Receipt(NamedTuple):
    existed: bool
    containers: list[Keys]
    """The tables and lists that were there before."""
    digest: str
    start: int
    end: int
    replacement: str

    @classmethod
    def of(cls, original: str | None, stripped: str, containers: list[Keys]) -> "Receipt":
        text = original or ""
        start = shared_start(text, stripped)
        tail = shared_start(text[start:][::-1], stripped[start:][::-1])
        replacement = text[start : len(text) - tail]
        return cls(original is not None, containers, _digest(stripped), start, len(stripped) - tail, replacement)

    def original(self, stripped: str) -> str | None:
        """None when there was no file, and nobody has added to it."""
        if _digest(stripped) == self.digest:
            stripped = stripped[: self.start] + self.replacement + stripped[self.end :]
        return stripped if self.existed or stripped.strip() not in ("", "{}") else None


class Receipts:
    def __init__(self, state_dir: Path) -> None:
        # The dot keeps it out of exports: it describes this machine.
        self._file = state_dir / ".setup.json"
        self.files: dict[str, Receipt] = {}
        self.folders: list[str] = []
        """Those that set-up made."""
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):  # Removal works without, less exactly.
            stored = json.loads(self._file.read_bytes())
            for path, (existed, containers, *patch) in stored["files"].items():
                self.files[path] = Receipt(existed, list(map(tuple, containers)), *patch)
            self.folders = list(stored["folders"])

    def save(self) -> None:
        if self.files or self.folders:
            with durable_file(self._file, 0o600) as file:
                file.write(json.dumps({"files": self.files, "folders": self.folders}).encode())
        else:
            delete_durably(self._file)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
