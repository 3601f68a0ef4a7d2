"""The command line."""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from itertools import pairwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

SERVED_COMMANDS = (
    "search",
    "grep",
    "signatures",
    "graph",
    "drift",
    "review",
    "remember",
    "recent",
    "show",
    "verify",
    "sync",
)
"""A running server is asked to carry these out, since it has the index and the model at hand."""
INTERRUPTED = 130


def main() -> NoReturn:
    # The matrices are small: a pool of BLAS threads would take longer to start than to use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and the index are many objects that live to the end; looking for cycles among them is wasted time.
    gc.set_threshold(100_000)
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        # A hook runs on every edit, and cannot afford to import the other commands.
        from codemoor.hooks import answer

        answer(" ".join(sys.argv[2:]))
        os._exit(0)
    code = _run_in_server(sys.argv[1:])
    if code is None:
        from codemoor.cli.commands import run

        code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    # Everything is on disk by now, and a thread that is still loading the model or serving a call must not delay this.
    os._exit(code)


def command_variables() -> dict[str, str]:
    """Those that decide a command's model and time limit, which files git ignores, and where a change starts."""
    starts = ("HF_HOME", "HF_HUB_C", "GIT_CONFIG", "GITHUB_BASE_REF", "CI_MERGE_REQUEST_", "BITBUCKET_PR_")
    return {name: value for name, value in os.environ.items() if name.startswith((*starts, "CODEMOOR_INDEX_"))}


def _run_in_server(arguments: list[str]) -> int | None:
    """The exit code, or None when the command is still to be run."""
    from codemoor.core.channel import UnansweredError, ask

    if not (arguments and arguments[0] in SERVED_COMMANDS and sys.stdout and sys.stderr):
        return None
    paths = [word.removeprefix("--path=") for word in arguments if word.startswith("--path=")]
    paths += [word for flag, word in pairwise(arguments) if flag == "--path"]
    request = {"arguments": arguments, "variables": command_variables(), "at_terminal": sys.stderr.isatty()}
    try:
        reply = ask(paths or ["."], request | {"folder": os.getcwd()})
    except (UnansweredError, OSError):
        return None
    except KeyboardInterrupt:
        return INTERRUPTED
    if reply is None:
        return None
    with suppress(BrokenPipeError):
        sys.stderr.write(reply["error"])
        sys.stdout.buffer.write(f"{reply['output']}\n".replace("\n", os.linesep).encode(errors="backslashreplace"))
    return int(reply["code"])
