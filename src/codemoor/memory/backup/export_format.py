"""Format 1 of an export, as docs/backup.md describes it."""

import base64
import hashlib
import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO

from codemoor import limits
from codemoor.dates import format_time
from codemoor.errors import InputError, StorageError
from codemoor.memory.backup.contents import StoredFile, belongs_to_store
from codemoor.storage.files import durable_file
from codemoor.text import shorten, unicode_encoding

FORMAT = 1
_MARK = "codemoor_export"
_HEADER_CHARACTERS = 10_000
# Text that JSON would more than double is written in base64, so no line is longer than this.
_LINE_CHARACTERS = 2 * limits.EXPORTED_FILE_BYTES + 100_000
_LATEST_NS = 2**63


class _Refused(ValueError):
    """Says what is wrong with an export."""


def write_export(target: Path, files: Iterable[StoredFile], complete: bool) -> int:
    """Returns the number of files written. `complete` says that they are the whole store."""
    checksum, count, size = hashlib.sha256(), 0, 0
    with durable_file(target, mode=0o600) as output:

        def write(record: dict[str, object]) -> None:
            line = json.dumps(record).encode() + b"\n"
            checksum.update(line)
            output.write(line)

        write({_MARK: FORMAT, "created_at": format_time(datetime.now(UTC)), "complete": complete})
        for file in files:
            count, size = count + 1, size + len(file.data)
            if excess := _excess(count, size):
                raise StorageError(f"The store {excess}. Move what is not a note out of it, then try again.")
            write({"path": file.path, "modified_ns": max(file.modified_ns, 0), **_content(file.data)})
        write({"files": count, "sha256": checksum.hexdigest()})
    return count


def is_export(file: Path) -> bool:
    try:
        with _opened(file) as text:
            _header(text.readline(_HEADER_CHARACTERS))
    except (_Refused, OSError, UnicodeError):
        return False
    return True


def read_export(source: Path, take: Callable[[StoredFile], None]) -> bool:
    """Hands over each file, and returns whether they are a whole store. Trust none of them until it has returned."""
    try:
        with _opened(source) as text:
            return _read(text, take)
    except _Refused as problem:
        raise InputError(f"Nothing was restored: {source} {problem}.") from problem
    except UnicodeError as error:
        raise InputError(f"Nothing was restored: {source} is cut off or damaged. Use another copy.") from error
    except OSError as error:
        raise InputError(
            f"Cannot read {source}: {error.strerror}. Give a file that `codemoor export` wrote."
        ) from error


@contextmanager
def _opened(file: Path) -> Iterator[TextIO]:
    with file.open("rb") as binary:
        encoding = unicode_encoding(binary.peek())
        with io.TextIOWrapper(binary, encoding, errors="replace") as text:
            yield text


def _read(text: TextIO, take: Callable[[StoredFile], None]) -> bool:
    first = text.readline(_HEADER_CHARACTERS).strip()
    header = _header(first)
    if header[_MARK] != FORMAT:
        raise _Refused(f"has format {header[_MARK]}, and this Codemoor reads format {FORMAT}. Upgrade Codemoor")
    checksum, size = hashlib.sha256(f"{first}\n".encode()), 0
    paths: set[str] = set()
    lines = _lines(text)
    for number, line in lines:
        record = _record(line)
        if "sha256" in record:
            if (record["sha256"], record.get("files")) != (checksum.hexdigest(), len(paths)) or next(lines, None):
                raise _Refused("is damaged: its checksum does not match. Use another copy")
            _check_folders(paths)
            return header.get("complete") is True
        checksum.update(f"{line}\n".encode())
        file = _file(record, number)
        if file.path in paths:
            raise _Refused(f"is damaged: line {number} repeats a path. Use another copy")
        paths.add(file.path)
        if excess := _excess(len(paths), size := size + len(file.data)):
            raise _Refused(f"{excess}. Use another export")
        take(file)
    raise _Refused("is cut off: its last line, the checksum, is missing. Use another copy")


def _lines(text: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: text.readline(_LINE_CHARACTERS), ""), start=2):
        if len(line) == _LINE_CHARACTERS:
            raise _too_large(number)
        if line := line.strip():
            yield number, line


def _header(line: str) -> dict[str, Any]:
    if not isinstance((header := _record(line)).get(_MARK), int):
        raise _Refused("is not an export, or its first line is damaged. Give a file that `codemoor export` wrote")
    return header


def _record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _file(record: dict[str, Any], number: int) -> StoredFile:
    try:
        path, modified = record["path"], record["modified_ns"]
        data = record["text"].encode() if "text" in record else base64.b64decode(record["base64"], validate=True)
        if not (isinstance(path, str) and isinstance(modified, int) and 0 <= modified < _LATEST_NS):
            raise ValueError(path)
    except (KeyError, AttributeError, TypeError, ValueError) as error:
        raise _Refused(f"is cut off or damaged at line {number}. Use another copy") from error
    if not belongs_to_store(path):
        raise _Refused(f"names {shorten(path, 100)!r} at line {number}, which is outside the store. Use another copy")
    if len(data) > limits.EXPORTED_FILE_BYTES:
        raise _too_large(number)
    return StoredFile(path, modified, data)


def _check_folders(paths: set[str]) -> None:
    for path in paths:
        while path := path.rpartition("/")[0]:
            if path in paths:
                raise _Refused(f"has {shorten(path, 100)!r} both as a file and as a folder. Use another copy")


def _content(data: bytes) -> dict[str, str]:
    try:
        if len(json.dumps(text := data.decode())) <= 2 * len(data) + 2:
            return {"text": text}
    except UnicodeDecodeError:
        pass
    return {"base64": base64.b64encode(data).decode()}


def _excess(files: int, size: int) -> str | None:
    if files > limits.EXPORT_FILES or size > limits.EXPORT_BYTES:
        return f"holds more than an export may: {limits.EXPORT_FILES:,} files or {limits.EXPORT_BYTES // 10**9} GB"
    return None


def _too_large(number: int) -> _Refused:
    most = limits.EXPORTED_FILE_BYTES // 1_000_000
    return _Refused(f"has a file of more than {most} MB at line {number}. Use another copy")
