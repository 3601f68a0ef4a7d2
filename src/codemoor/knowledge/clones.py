"""Copies the files of a git repository, and runs nothing that it holds."""

import os
import re
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from codemoor import limits
from codemoor.errors import InputError, StorageError
from codemoor.masking import mask
from codemoor.repo.git import git_environment
from codemoor.repo.programs import find_program
from codemoor.storage.files import leftovers, make_private_folder
from codemoor.storage.locks import locked
from codemoor.text import shorten

_PROTOCOLS = ("https", "http", "ssh", "git", "file")
_URL = re.compile(rf"(?:{'|'.join(_PROTOCOLS)})://(?!-).+|(?:\w[\w.-]*@)?\w[\w.-]+:(?![:-]|//).+")
_CREDENTIALS = re.compile(r"https?://[^/]*@|\w+://[^/@]*:[^/]*@|[^/@:]*:[^/]*@|.*\?")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": ":".join(_PROTOCOLS),
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_LFS_SKIP_SMUDGE": "1",
}
_CLONE = ("clone", "--quiet", "--depth=1", "--no-local", "--no-recurse-submodules", "--template=")


def check_origin(origin: str) -> None:
    """No message repeats the origin, which may hold a password."""
    if os.path.isabs(origin) and os.path.isdir(origin):
        return
    if _CREDENTIALS.match(origin) or mask(origin) != origin:
        raise InputError("A box's URL cannot hold credentials or a query. Use git's credential helper or an SSH key.")
    if not (_URL.fullmatch(origin) and origin.isprintable()):
        raise InputError("That is no existing folder and no git URL. Give one like https://example.com/team/docs.git.")


def clone(origin: str, folder: Path) -> None:
    """What the folder holds is replaced only when the whole repository has arrived."""
    check_origin(origin)
    with _draft_beside(folder) as draft:
        if failure := _run_git(origin, draft / "new"):
            raise InputError(
                f"{origin} could not be cloned ({failure}). Check that `git clone` works without a prompt."
            )
        delete_folder(draft / "new" / ".git")
        with locked(folder.with_name("replacing.lock")):
            with suppress(FileNotFoundError):
                folder.rename(draft / "old")
            (draft / "new").rename(folder)


def delete_folder(folder: Path) -> None:
    if os.name == "nt":  # Git's objects are read-only, and Windows deletes no such file.
        for file in folder.rglob("*"):
            with suppress(OSError):
                file.chmod(stat.S_IWRITE)
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _draft_beside(folder: Path) -> Iterator[Path]:
    try:
        make_private_folder(folder.parent)
        for abandoned in leftovers(folder.parent, ".*"):
            delete_folder(abandoned)
        draft = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent))
        try:
            yield draft
        finally:
            delete_folder(draft)
    except OSError as error:
        raise StorageError(f"Could not write {folder}: {error.strerror}. Check the space and permissions.") from error


def _run_git(origin: str, target: Path) -> str | None:
    """Why it failed. In a session of its own, ssh has no terminal to ask on."""
    options = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
    if not (program := find_program("git")):
        return "git is not installed"
    process = subprocess.Popen(
        [program, *options, *_CLONE, "--", origin, str(target)],
        cwd=target.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=git_environment() | _ENVIRONMENT,
        start_new_session=True,
    )
    with process:
        try:
            complaint = process.communicate(timeout=limits.CLONE_SECONDS)[1].decode(errors="replace")
        except subprocess.TimeoutExpired:
            return f"it took over {limits.CLONE_SECONDS} s"
        finally:
            if process.poll() is None:
                _end(process)
    return shorten(mask(complaint) or "git failed", 200) if process.returncode else None


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGKILL)
