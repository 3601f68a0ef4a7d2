"""Which files are the user's data, and the path that each has in an export."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from codemoor import limits
from codemoor.config import Config
from codemoor.errors import StorageError
from codemoor.notices import Notices

MEMORIES, STATE = "memories", "state"
SAFETY_FOLDER = "safety-exports"
TEAM_FOLDER = "team"
ONCE_SHARED = f"{STATE}/shared-notes"
"""Where an export puts a repository's note. No note is read from there, so a restore cannot make it a trusted one."""
_NEVER_EXPORTED = ("locks", SAFETY_FOLDER)
_NAME_BYTES = 255


class StoredFile(NamedTuple):
    path: str
    modified_ns: int
    """A hand-written note without dates takes them from this."""
    data: bytes


def stored_paths(config: Config, notices: Notices) -> list[str]:
    return [path for root in (MEMORIES, STATE) for path in _walk(root, config, notices)]


def location(path: str, config: Config) -> Path:
    root, _, inside = path.partition("/")
    return (config.memories_dir if root == MEMORIES else config.state_dir) / inside


def path_of(file: Path, config: Config) -> str:
    return f"{MEMORIES}/{file.relative_to(config.memories_dir).as_posix()}"


def folder_of(path: str) -> str:
    """For a note, the folder of its workspace, though it lie in a subfolder."""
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


def belongs_to_store(path: str) -> bool:
    """Hidden names are ruled out with `..`: they are drafts, or a `.git` or a drive's own folder."""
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
            elif not belongs_to_store(path):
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
