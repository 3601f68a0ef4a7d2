"""Shows long work on stderr. Work that is done in a moment shows nothing."""

import sys
import time

_QUIET_SECONDS = 1.0


class ProgressLine:
    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + _QUIET_SECONDS
        self._width = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._due or done == total:
            return
        self._due = time.monotonic() + (0.1 if self._terminal else 5)
        line = f"{stage}: {done:,} of {total:,}"
        if self._terminal:
            self._width = max(self._width, len(line))
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
