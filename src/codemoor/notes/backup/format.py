"""Reads and writes an export, in format 1, and maps its paths to the store's files. See docs/memory-format.md."""

import base64
import hashlib
import io
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, NamedTuple, TextIO

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.dates import format_time
from codemoor.core.errors import InputError, Notices, StorageError
from codemoor.core.storage import durable_file
from codemoor.core.text import shorten, unicode_encoding

MEMORIES, STATE = "memories", "state"
SAFETY_FOLDER = "safety-exports"
TEAM_FOLDER = "team"
ONCE_SHARED = f"{STATE}/shared-notes"
"""Where an export puts a repository's note. No note is read from there, so a restore cannot make it a trusted one."""
_NEVER_EXPORTED = ("locks", SAFETY_FOLDER)
_NAME_BYTES = 255

FORMAT = 1
_MARK = "codemoor_export"
_HEADER_CHARACTERS = 10_000
# Text that JSON would more than double is written in base64, so no line is longer than this.
_LINE_CHARACTERS = 2 * limits.EXPORTED_FILE_BYTES + 100_000
_LATEST_NS = 2**63

_BYTES_IN_MEMORY = 8_000_000


class StoredFile(NamedTuple):
    path: str
    modified_ns: int
    """A hand-written note without dates takes them from this."""
    data: bytes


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


def is_export(file: Path) -> bool:
    try:
        with _opened(file) as text:
            _header(text.readline(_HEADER_CHARACTERS))
    except (_Refused, OSError, UnicodeError):
        return False
    return True


class CheckedExport:
    """An export that was read to its checksum, with its files unpacked into a temporary one."""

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


def stored_paths(config: Config, notices: Notices) -> list[str]:
    return [path for root in (MEMORIES, STATE) for path in _walk(root, config, notices)]


def location(path: str, config: Config) -> Path:
    root, _, inside = path.partition("/")
    return (config.memories_dir if root == MEMORIES else config.state_dir) / inside


def path_of(file: Path, config: Config) -> str:
    return f"{MEMORIES}/{file.relative_to(config.memories_dir).as_posix()}"


def folder_of(path: str) -> str:
    """For a note, the folder of its workspace, even if the note is in a subfolder."""
    return "/".join(path.split("/")[:2])


def read_stored(path: str, config: Config) -> StoredFile | None:
    return read_as(path, location(path, config))


def read_as(path: str, file: Path) -> StoredFile | None:
    """None when the file is gone."""
    try:
        with file.open("rb") as opened:
            return StoredFile(path, os.fstat(opened.fileno()).st_mtime_ns, opened.read())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StorageError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from error


def _belongs_to_store(path: str) -> bool:
    """No name may start with a dot. That rules out `..`, drafts, `.git` and a synced drive's own folders."""
    root, *names = re.split(r"[/\\]", path)
    try:
        lengths = [len(os.fsencode(name)) for name in names]
    except UnicodeError:
        return False
    return (
        path.startswith((f"{MEMORIES}/", f"{STATE}/"))
        and len(names) <= limits.EXPORT_DEPTH
        and all(0 < length <= _NAME_BYTES for length in lengths)
        and not any(name.startswith(".") or "\0" in name or (os.name == "nt" and ":" in name) for name in names)
        and not (root == STATE and names[0].lower() in _NEVER_EXPORTED)
    )


def may_be_linked(folder: str) -> bool:
    """Notes are read through a link in place of a workspace's folder. No deeper link is followed."""
    return folder.count("/") <= 1


def _walk(folder: str, config: Config, notices: Notices) -> Iterator[str]:
    try:
        for entry in sorted(os.scandir(location(folder, config)), key=lambda entry: entry.name):
            path = f"{folder}/{entry.name}"
            if entry.name.endswith(".icloud"):
                notices.warn(f"Left out {entry.path}: iCloud has not downloaded it. Download the folder first.")
            elif entry.name.startswith(".") or (folder == STATE and entry.name in _NEVER_EXPORTED):
                continue
            elif not _belongs_to_store(path):
                notices.warn(f"Left out {entry.path}: an export cannot hold that path. Rename or move it.")
            elif entry.is_dir(follow_symlinks=may_be_linked(path)):
                yield from _walk(path, config, notices)
            elif entry.is_file() and _size(entry) <= limits.EXPORTED_FILE_BYTES:
                yield path
            else:
                most = limits.EXPORTED_FILE_BYTES // 1_000_000
                notices.warn(f"Left out {entry.path}: it is not a file of at most {most} MB. Copy it yourself.")
    except FileNotFoundError:
        return
    except OSError as error:
        raise StorageError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.") from error


def _size(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat().st_size
    except FileNotFoundError:
        return 0  # Forgotten a moment ago, which must not end the listing.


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
        size += len(file.data)
        if excess := _excess(len(paths), size):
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
    header = _record(line)
    if not isinstance(header.get(_MARK), int):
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
    if not _belongs_to_store(path):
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
        text = data.decode()
        if len(json.dumps(text)) <= 2 * len(data) + 2:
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
