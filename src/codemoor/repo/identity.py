"""The facts by which a project is recognised: its remote, its path, its first commits, and its folder id.

A folder id is a fingerprint of the folder itself. It survives a move but not a copy, and it is stored with the notes.

- A repository's is `DESCRIBED:CREATED:INODE`: when git wrote its `description` file, and when and where the git folder
  was made.
- A plain folder's is `folder-CREATED:INODE`, or `INODE-ENTRIES` where the file system keeps no time of creation.
- Release 0.1 stored `DESCRIBED` for a repository, and `INODE-ENTRIES` for any plain folder.
"""

import math
import os
import re
import sys
import time
import zlib
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from codemoor.core.freshness import Signature, signature
from codemoor.repo.checkout import Checkout, checkout_at, is_stranded_worktree, worktrees_of
from codemoor.repo.git import GitError, git, git_fields, run_git

_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80

_URL = re.compile(r"[a-z][\w+.-]*://(?:[^/]*@)?(?P<host>\[[^]]*\]|[^/:]*)(?::\d*)?(?P<path>[^?#]*)", re.IGNORECASE)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/\\:]{2,}):(?P<path>.*)")
# Hosts whose ssh address is not their https address.
_SAME_REPOSITORY = (
    (r"^(?:www\.|ssh\.|altssh\.)(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/.+)/_git/", r"\1/"),
)


class _Remote(NamedTuple):
    name: str | None = None
    is_folder: bool = False
    failure: str = ""


class Identity:
    """Each fact is asked of git when it is first needed, and kept until `refresh` finds a change."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.folder_id = folder_id_of(checkout)
        self.generation = 0
        """Goes up whenever the facts may have changed."""
        self._configuration = self._signature()
        self._retry_at = math.inf

    def refresh(self) -> None:
        """A project that stays open may get git or another remote, move away, or be replaced."""
        before = (self.checkout, self.folder_id, self._configuration)
        if os.path.isdir(self.checkout.root):
            self.checkout = checkout_at(self.checkout.root, self.checkout.start)
            self.folder_id = folder_id_of(self.checkout)
        self._configuration = self._signature()
        is_same = before == (self.checkout, self.folder_id, self._configuration) and self._configuration is not None
        if not is_same or time.monotonic() >= self._retry_at:
            self.generation += 1
            self._retry_at = math.inf
            for fact in ("_remote", "_settings", "_worktree_ids", "root_commits"):
                vars(self).pop(fact, None)

    @property
    def path(self) -> str:
        return self.checkout.home.as_posix().encode(errors="backslashreplace").decode()

    @property
    def remote(self) -> str | None:
        """That of `origin`, else of the first remote by name."""
        return self._remote.name

    @property
    def is_cloned_from_a_folder(self) -> bool:
        return self._remote.is_folder

    @property
    def failure(self) -> str:
        """Why the remote is not known, and the cure. Empty when it is known, or known that there is none."""
        return self._remote.failure

    @property
    def configured_at(self) -> datetime | None:
        """When git's configuration was last written. The remote has not changed since."""
        try:
            return datetime.fromtimestamp(self._configuration_file.stat().st_mtime, UTC)
        except OSError:
            return None

    def has_folder_id(self, folder_id: str, in_place: bool) -> bool:
        """True when that id is this checkout's, or was its folder's before `git init`.

        `in_place` says that it was recorded at this same path. A partial match is then enough.
        """
        own = self.folder_id
        if is_plain(folder_id) and not is_plain(own):
            if folder_id in self._worktree_ids:
                return True
            own = folder_id_of(Checkout(self.checkout.home, self.checkout.home))
        if folder_id == own or not in_place:
            return folder_id == own
        if is_plain(folder_id) and (is_undated(folder_id) or is_undated(own)):
            return True
        # Some file systems number their files anew at each mount.
        return folder_id == part_kept_by_copies(own) or (
            not is_undated(folder_id) and folder_id.split(":")[:-1] == own.split(":")[:-1]
        )

    @cached_property
    def _worktree_ids(self) -> set[str]:
        """A worktree that is cut off from its repository saves as a plain folder."""
        common_dir = self.checkout.common_dir
        return {folder_id_of(Checkout(top, top)) for top in worktrees_of(common_dir)} if common_dir else set()

    @property
    def _configuration_file(self) -> Path:
        return (self.checkout.common_dir or self.checkout.root / ".git") / "config"

    def _signature(self) -> Signature:
        return signature(str(self._configuration_file)) if os.path.isdir(self.checkout.root) else None

    @cached_property
    def _remote(self) -> _Remote:
        root, started = self.checkout.root, time.monotonic()
        if not os.path.isdir(root):
            return _Remote(failure=f"{root} has been moved or deleted. Start Codemoor again in the project's folder.")
        if is_stranded_worktree(root):
            return _Remote(
                failure=f"{root} is a worktree whose main checkout has moved or is gone. Run `git worktree repair` in "
                "the main checkout, with this folder's path; if there is none, delete the file .git here."
            )
        if self.checkout.git_dir is None:
            return _Remote()
        try:
            listing = run_git(root, "remote", "--verbose").decode(errors="replace")
        except GitError as error:
            # Git may be hanging, so wait as long as this try took before the next.
            self._retry_at = 2 * time.monotonic() - started
            return _Remote(failure=str(error))
        urls: dict[str, str] = {}
        for line in listing.splitlines():
            name, _, url = line.partition("\t")
            urls.setdefault(name, url.partition(" (")[0])
        for name in sorted(urls, key=lambda name: (name != "origin", name)):
            # Git has expanded `insteadOf` shorthands; but what is written is the better name when it is a whole URL.
            written = self._settings.get(f"remote.{name}.url", "")
            remote = ("://" in written and normalise_remote(written)) or normalise_remote(urls[name])
            if remote:
                return _Remote(remote)
            if urls[name]:
                return _Remote(self._local_remote(urls[name]), is_folder=True)
        return _Remote()

    def _local_remote(self, url: str) -> str:
        """A clone of a folder is the same project as that folder's own remote, or else as its other clones."""
        folder = Path(os.path.realpath(self.checkout.home / url.removeprefix("file://")))
        theirs = git(folder, "config", "remote.origin.url") if os.path.isdir(folder) else None
        if theirs and (remote := normalise_remote(theirs)):
            return remote
        return f"local{folder.as_posix().lower().removesuffix('.git').rstrip('/')}"

    @cached_property
    def root_commits(self) -> frozenset[str]:
        """Empty when unknown: the oldest commit of a shallow clone is not its root."""
        common_dir = self.checkout.common_dir
        if common_dir is None or (common_dir / "shallow").exists():
            return frozenset()
        return frozenset((git(self.checkout.root, "rev-list", "--max-parents=0", "HEAD", "--") or "").split())

    def has_commit(self, commit: str) -> bool:
        known = self.checkout.git_dir is not None and commit.isalnum()
        return known and git(self.checkout.root, "cat-file", "-e", commit) is not None

    @property
    def user_name(self) -> str | None:
        return self._settings.get("user.name")

    @cached_property
    def _settings(self) -> dict[str, str]:
        fields = git_fields(self.checkout.root, "config", "-z", "--get-regexp", r"^(user\.name|remote\..*\.url)$")
        pairs = [(key, value) for key, _, value in (field.partition("\n") for field in fields)]
        # The last name counts, and a remote's first address.
        return dict(reversed(pairs)) | {key: value for key, value in pairs if key == "user.name"}


def identity_at(home: Path) -> Identity | None:
    """The identity of whatever is in that folder now, which may be a bare repository."""
    if os.path.isfile(home / "HEAD") and os.path.isdir(home / "objects"):
        return Identity(Checkout(home, home, home, home))
    return Identity(checkout_at(home, home)) if os.path.isdir(home) else None


def normalise_remote(url: str) -> str | None:
    """`host/org/repo`, or None for a remote that is a local folder."""
    match = _URL.match(url.strip()) or _SCP.match(url.strip())
    if not match or not match["host"]:
        return None
    path = re.sub("/+", "/", match["path"]).strip("/")
    remote = f"{match['host']}/{path}".lower().removesuffix(".git").rstrip("/")
    for pattern, replacement in _SAME_REPOSITORY:
        remote = re.sub(pattern, replacement, remote)
    return remote


def is_local(remote: str) -> bool:
    return remote.startswith("local/")


def folder_id_of(checkout: Checkout) -> str:
    """Empty when the folder is gone."""
    try:
        if folder := checkout.common_dir:
            return f"{_description_time(folder)}:{_created(folder)}:{folder.stat().st_ino}"
        if created := _created(checkout.root):
            return f"folder-{created}:{checkout.root.stat().st_ino}"
    except OSError:
        return ""
    return undated_folder_id(checkout.root)


def undated_folder_id(folder: Path) -> str:
    """An inode may be reused for another folder, so the names in the folder are part of it."""
    try:
        return f"{folder.stat().st_ino}-{zlib.crc32(b'/'.join(sorted(os.listdir(os.fsencode(folder))))):08x}"
    except OSError:
        return ""


def is_plain(folder_id: str) -> bool:
    return "-" in folder_id


def is_undated(folder_id: str) -> bool:
    return ":" not in folder_id


def inode_of(folder_id: str) -> str:
    return folder_id.partition("-")[0] if is_undated(folder_id) else folder_id.rpartition(":")[2]


def part_kept_by_copies(folder_id: str) -> str:
    """What a repository shares with its copies."""
    return folder_id.partition(":")[0] or folder_id


def _description_time(git_folder: Path) -> str:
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
