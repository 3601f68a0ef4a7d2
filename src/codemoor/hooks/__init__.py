"""The hooks front end: an agent's event on standard input, and context for it, or nothing, on standard output.

A running server works out the answer, or else this process does. Only then is more than the channel imported.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
from contextlib import contextmanager, suppress

from codemoor.core import limits
from codemoor.core.channel import UnansweredError, ask
from codemoor.core.outcomes import record_outcome
from codemoor.hooks.marks import apply_changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_CLIENT_NAMES = ("claude", "codex", "gemini", "cursor", "opencode")
"""Those of `clients.py`, which is too slow to import here."""
_UNWINDING_SECONDS = 0.1
_LOCK_SECONDS = 0.02
_SERVER_SHARE = 0.5
"""Of a hook's time. The rest is for answering without the server."""


class _OutOfTime(BaseException):
    pass


def answer(client_name: str) -> None:
    """Whatever goes wrong, the agent's own work goes ahead undisturbed."""
    if client_name not in _CLIENT_NAMES:
        problem = f"There is no client {client_name!r}" if client_name else "The client's name is missing"
        print(f"codemoor hook: {problem}. Give one of: {', '.join(_CLIENT_NAMES)}.", file=sys.stderr, flush=True)
        return
    outcome = "failed"
    with suppress(BaseException):
        seconds = float(os.environ.get("CODEMOOR_HOOK_SECONDS") or limits.HOOK_SECONDS)
        try:
            with _deadline(seconds):
                output, outcome = _output(client_name, _SERVER_SHARE * min(seconds, limits.HOOK_SECONDS))
            print(output, end="", flush=True)
        except _OutOfTime:
            outcome = "gave up"
    record_outcome(outcome)


def _output(client_name: str, server_seconds: float) -> tuple[str, str]:
    """What to print, and the outcome to record."""
    try:
        fields = json.loads(sys.stdin.buffer.read())
    except ValueError:
        fields = {}
    project_folder = os.environ.get("CLAUDE_PROJECT_DIR", "")
    request = {"client": client_name, "event": fields, "id": os.urandom(8).hex(), "project_folder": project_folder}
    outcome = "answered"
    while True:
        reply = None
        if outcome == "answered":
            try:
                reply = ask([*_folders_in(fields), project_folder, "."], request, server_seconds)
            except UnansweredError:
                outcome = "fell back"
        if reply is None:
            from codemoor.hooks.respond import answer_event

            reply = answer_event(request, {})
        # Where another hook of the session got in first, the answer is worked out anew.
        if "changes" not in reply or apply_changes(**reply["changes"]):
            return reply["output"], outcome


def _folders_in(event: Any) -> list[str]:
    """Where the agent works, roughly. It only picks the server."""
    if not isinstance(event, dict):
        return []
    folders = [event.get("cwd"), *(event.get("workspace_roots") or ())]
    return [one.lstrip("/") if one[2:3] == ":" else one for one in folders if isinstance(one, str)]


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    # A hook that finds the cache locked does without the write.
    limits.LOCK_SECONDS = _LOCK_SECONDS
    # The alarm unwinds the stack, which ends a running git. The timer is for native code, and for Windows.
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, _unwind)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    timer = threading.Timer(seconds + _UNWINDING_SECONDS, _exit)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_REAL, 0)


def _unwind(*_: object) -> None:
    raise _OutOfTime


def _exit() -> None:
    record_outcome("gave up")
    os._exit(0)
