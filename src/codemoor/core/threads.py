"""Runs work on a thread, and stops waiting for it in time.

A socket's timeout limits neither the lookup of a name nor a reply that arrives slowly. `concurrent.futures` is no help,
since it waits for its threads when the process ends.
"""

import math
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

_POLL_SECONDS = 0.1
# Not the lowest: on a busy machine the thread would stall while it holds a lock that a call is waiting for.
_LOW_PRIORITY = 10
_Outcome = TypeVar("_Outcome")


class Pending(Generic[_Outcome]):
    """A request, or native work, that starts at once, on a thread that does not keep the process alive."""

    def __init__(self, request: Callable[[], _Outcome]) -> None:
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=[request], daemon=True)
        self._thread.start()

    def outcome(self, deadline: float = math.inf, closed: threading.Event | None = None) -> _Outcome:
        """Raises what the request raised; or TimeoutError, at that `time.monotonic()` or when `closed` is set."""
        while self._thread.is_alive():
            if (left := deadline - time.monotonic()) <= 0 or (closed and closed.is_set()):
                raise TimeoutError
            self._thread.join(min(left, _POLL_SECONDS))
        if self._error:
            raise self._error
        return self._outcome

    def _run(self, request: Callable[[], _Outcome]) -> None:
        try:
            self._outcome = request()
        except Exception as error:
            self._error = error


def within(seconds: float, request: Callable[[], _Outcome], closed: threading.Event | None = None) -> _Outcome:
    """With no time left, the request is not made."""
    if seconds <= 0:
        raise TimeoutError
    return Pending(request).outcome(time.monotonic() + seconds, closed)


def lower_thread_priority() -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _LOW_PRIORITY)
