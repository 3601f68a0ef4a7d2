"""An export that has passed every check, held in a temporary file so that it cannot change before it is restored."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from codemoor.errors import StorageError
from codemoor.memory.backup.contents import StoredFile
from codemoor.memory.backup.export_format import read_export

_BYTES_IN_MEMORY = 8_000_000


class CheckedExport:
    def __init__(self, source: Path, spool: IO[bytes]) -> None:
        self._spool = spool
        self._places: dict[str, tuple[int, int, int]] = {}
        self.complete = read_export(source, self._keep)
        self.paths = self._places.keys()

    def file(self, path: str) -> StoredFile:
        start, size, modified_ns = self._places[path]
        self._spool.seek(start)
        return StoredFile(path, modified_ns, self._spool.read(size))

    def _keep(self, file: StoredFile) -> None:
        self._places[file.path] = self._spool.tell(), len(file.data), file.modified_ns
        try:
            self._spool.write(file.data)
            self._spool.flush()
        except OSError as error:
            raise StorageError(
                f"Nothing was restored: no room to unpack the export ({error.strerror}). Free some, or set TMPDIR."
            ) from error


@contextmanager
def checked_export(source: Path) -> Iterator[CheckedExport]:
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        yield CheckedExport(source, spool)
