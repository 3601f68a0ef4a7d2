"""A birth tells a checkout from its copies, and from a later one in its place. It stays the same in a move.

A repository's is `DESCRIBED:CREATED:INODE` of its git folder, and a plain folder's `folder-CREATED:INODE`. Release 0.1
wrote `DESCRIBED` and `INODE-ENTRIES`, which is still a plain folder's where the file system keeps no time of creation.
"""

import os
import sys
import zlib
from pathlib import Path

from codemoor.repo.checkout import Checkout

_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80


def birth_of(checkout: Checkout) -> str:
    """Empty when the folder is gone."""
    try:
        if folder := checkout.common_dir:
            return f"{_described(folder)}:{_created(folder)}:{folder.stat().st_ino}"
        if created := _created(checkout.root):
            return f"folder-{created}:{checkout.root.stat().st_ino}"
    except OSError:
        return ""
    return undated_birth(checkout.root)


def undated_birth(folder: Path) -> str:
    """Inodes are used again, so the entries have to agree too."""
    try:
        return f"{folder.stat().st_ino}-{zlib.crc32(b'/'.join(sorted(os.listdir(os.fsencode(folder))))):08x}"
    except OSError:
        return ""


def is_plain(birth: str) -> bool:
    return "-" in birth


def is_undated(birth: str) -> bool:
    return ":" not in birth


def inode_of(birth: str) -> str:
    return birth.partition("-")[0] if is_undated(birth) else birth.rpartition(":")[2]


def lineage_of(birth: str) -> str:
    """What a repository shares with its copies."""
    return birth.partition(":")[0] or birth


def _described(git_folder: Path) -> str:
    """Git writes this file when it creates a repository, and never again. `cp -a` keeps its time."""
    try:
        return str((git_folder / "description").stat().st_mtime_ns)
    except FileNotFoundError:
        return ""


def _created(folder: Path) -> int:
    """In nanoseconds, or 0 where that is not kept. No copy keeps it."""
    if sys.platform == "win32":
        return folder.stat().st_ctime_ns
    if sys.platform != "linux":
        return int(getattr(folder.stat(), "st_birthtime", 0) * 1e9)
    import ctypes
    import struct

    # Python's stat leaves this time out on Linux.
    statx, answer = getattr(ctypes.pythonapi, "statx", None), ctypes.create_string_buffer(_STATX_BYTES)
    if not statx or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer):
        return 0
    (answered,), (seconds, rest) = struct.unpack_from("I", answer), struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return int(seconds * 10**9 + rest) if answered & _STATX_BTIME else 0
