"""Starts worker processes, for work that holds the interpreter's lock.

`multiprocessing` is no use for that: forking is unsafe beside the server's threads, and spawning would run a library
user's script again. A worker ends when its input closes, so none outlives its parent.
"""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def start_worker(module: str) -> Popen[bytes]:
    """Runs the module's `serve`. It is isolated, so that nothing in the project or the current folder is imported."""
    import subprocess

    program = f"import sys; sys.path[:] = sys.argv[1:]; from {module} import serve; serve()"
    command = [sys.executable, "-I", "-S", "-c", program, *filter(None, sys.path)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
