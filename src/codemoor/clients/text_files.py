"""Reads and writes a file that is someone else's: its encoding, line ends, links and permissions stay."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from codemoor.clients.documents import Unusable
from codemoor.storage.files import durable_file
from codemoor.text import unicode_encoding


class TextFile:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        self.exists = os.path.exists(self.path)
        try:
            data = self.path.read_bytes() if self.exists else b""
            self._encoding = unicode_encoding(data)
            text = data.decode(self._encoding, "surrogateescape")
        except OSError as error:
            raise Unusable(f"it cannot be read ({error.strerror})") from error
        except UnicodeError as error:
            raise Unusable("it is not text") from error
        if "\0" in text:
            raise Unusable("it is not UTF-8 text")
        # A file with mixed line ends is edited as it is.
        self._line_end = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
        if "\r" in text and "\n" not in text:
            self._line_end = "\r"
        self.text = text.replace(self._line_end, "\n")

    def require_writable(self) -> None:
        if self.exists and not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & stat.S_IWUSR):
            raise Unusable("it is read-only")

    def write(self, text: str) -> None:
        before = self.path.stat() if self.exists else None
        with durable_file(self.path, 0o600) as file:
            file.write(text.replace("\n", self._line_end).encode(self._encoding, "surrogateescape"))
        if before:
            with suppress(OSError, AttributeError):  # Some drives have no modes, and Windows has no owners.
                self.path.chmod(stat.S_IMODE(before.st_mode))
                os.chown(self.path, before.st_uid, before.st_gid)
