"""Runs git, read-only. Programs are found on PATH alone."""

import os
import re
from pathlib import Path

from codemoor.core import limits
from codemoor.core.errors import StorageError

# Git sets these for its own hooks; inherited, they would point every command at the wrong repository.
_LOCATION_VARIABLES = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
# A repository's own configuration must not make a read start a program or reach the network.
_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "-c", "log.showSignature=false")


class GitError(StorageError):
    """Git gave no answer. The message has the cause and its cure."""


def git(folder: Path, *arguments: str) -> str | None:
    """Git's output as text, or None when it fails."""
    output = git_bytes(folder, *arguments)
    return None if output is None else output.decode(errors="replace").removesuffix("\n")


def blob_of(data: bytes) -> str:
    """Git's name for those bytes."""
    import hashlib

    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def git_fields(folder: Path, *arguments: str) -> list[str]:
    """The fields of a command that was given `-z`."""
    return [field for field in (git(folder, *arguments) or "").split("\0") if field]


def git_bytes(folder: Path, *arguments: str, request: bytes = b"", succeeded: tuple[int, ...] = (0,)) -> bytes | None:
    """Git's output, or None when git is missing, fails or takes too long."""
    try:
        return run_git(folder, *arguments, request=request, succeeded=succeeded)
    except GitError:
        return None


def run_git(folder: Path, *arguments: str, request: bytes = b"", succeeded: tuple[int, ...] = (0,)) -> bytes:
    """Git's output. Raises GitError."""
    import subprocess

    if not (program := find_program("git")):
        raise GitError("Git is not on PATH. Install it, or add its folder to the PATH that Codemoor is started with.")
    try:
        finished = subprocess.run(
            [program, *_OPTIONS, "-C", str(folder), *arguments],
            input=request,  # Never our own standard input, which may be a client's requests.
            capture_output=True,
            env=git_environment(),
            timeout=limits.GIT_SECONDS,
        )
    except OSError as error:
        raise GitError(f"Git does not start: {program}: {error.strerror}. Install it again.") from error
    except subprocess.TimeoutExpired as error:
        raise GitError(f"Git timed out after {limits.GIT_SECONDS} s in {folder}. Try `git status` there.") from error
    if finished.returncode not in succeeded:
        raise GitError(_refusal(folder, finished.stderr.decode(errors="replace")))
    return finished.stdout


def git_environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
    return inherited | search_variables() | _ENVIRONMENT


def find_program(name: str) -> str | None:
    """The full path for a bare name, or for a full path. `shutil.which` looks in the current folder on Windows."""
    if os.path.dirname(name) and not os.path.isabs(name):
        return None
    suffixes = [""]
    if os.name == "nt" and not os.path.splitext(name)[1]:
        suffixes = os.environ.get("PATHEXT", ".EXE").split(os.pathsep)
    places = [name] if os.path.isabs(name) else [os.path.join(folder, name) for folder in _folders()]
    files = (place + suffix for place in places for suffix in suffixes)
    return next((file for file in files if os.path.isfile(file) and os.access(file, os.X_OK)), None)


def search_variables() -> dict[str, str]:
    """Variables that keep a child process from running programs out of the current folder, as git might run ssh."""
    return {"PATH": os.pathsep.join(_folders()) or os.devnull, "NoDefaultCurrentDirectoryInExePath": "1"}


def _folders() -> list[str]:
    """An empty or relative entry would be looked up from the current folder."""
    return [folder for folder in os.get_exec_path() if os.path.isabs(folder)]


def _refusal(folder: Path, complaint: str) -> str:
    # Git's own advice has the right path, quoted for the shell.
    if cure := re.search(r"git config --global --add safe\.directory .*", complaint):
        return f"Git refuses {folder}, which another user owns (dubious ownership). If you trust it, run `{cure[0]}`."
    reason = complaint.strip().partition("\n")[0] or "no reason given"
    return f"Git fails in {folder} ({reason}). Mend that, so that `git status` works there."
