"""Ends a hook in under a second, whatever it is waiting for."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from codemoor import limits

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
