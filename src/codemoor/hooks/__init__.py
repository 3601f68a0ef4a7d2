"""The hooks front end: an agent's event on standard input, and context for it, or nothing, on standard output."""

import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from codemoor.core import limits

_UNWINDING_SECONDS = 0.1
_LOCK_SECONDS = 0.02


class _OutOfTime(BaseException):
    pass


@contextmanager
def deadline() -> Iterator[None]:
    seconds = float(os.environ.get("CODEMOOR_HOOK_SECONDS") or limits.HOOK_SECONDS)
    # A hook that finds the cache locked does without the write.
    limits.LOCK_SECONDS = _LOCK_SECONDS
    # The alarm unwinds the stack, which ends a running git. The timer is for native code, and for Windows.
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, _give_up)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    timer = threading.Timer(seconds + _UNWINDING_SECONDS, os._exit, [0])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_REAL, 0)


def _give_up(*_: object) -> None:
    raise _OutOfTime


def answer(client_name: str) -> None:
    """Whatever goes wrong, the agent's own work goes ahead undisturbed."""
    with suppress(BaseException), deadline():
        from codemoor.hooks.clients import CLIENTS, read_event

        if client_name not in CLIENTS:
            problem = f"There is no client {client_name!r}" if client_name else "The client's name is missing"
            print(f"codemoor hook: {problem}. Give one of: {', '.join(CLIENTS)}.", file=sys.stderr, flush=True)
            return
        from codemoor.hooks.respond import respond

        event = read_event(client_name, json.loads(sys.stdin.buffer.read()))
        if text := respond(event):
            print(json.dumps(event.client.reply(event.name, event.moment, text)), flush=True)
