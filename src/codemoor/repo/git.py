"""Runs git, read-only."""

import os
from pathlib import Path

from codemoor import limits

# Git sets these for its own hooks; inherited, they would point every command at the wrong repository.
_LOCATION_VARIABLES = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
# A repository's own configuration must not make a read start a program or reach the network.
_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "-c", "log.showSignature=false")


def git_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES} | _ENVIRONMENT


def git_bytes(folder: Path, *arguments: str, request: bytes = b"") -> bytes | None:
    """Git's output, or None when git is missing, fails or takes too long."""
    import subprocess

    try:
        finished = subprocess.run(
            ["git", *_OPTIONS, "-C", str(folder), *arguments],
            input=request,  # Never our own standard input, which may be a client's requests.
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=git_environment(),
            timeout=limits.GIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return finished.stdout if finished.returncode == 0 else None


def git(folder: Path, *arguments: str) -> str | None:
    output = git_bytes(folder, *arguments)
    return None if output is None else output.decode(errors="replace").removesuffix("\n")


def git_fields(folder: Path, *arguments: str) -> list[str]:
    """The fields of a command that was given `-z`."""
    return [field for field in (git(folder, *arguments) or "").split("\0") if field]
