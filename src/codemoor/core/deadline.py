"""How long a call may spend on indexing, and what it had to leave undone."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from codemoor.core.errors import NotIndexedError

# Shares of the call's time.
_HALF, _LISTING, _BULK = 0.5, 0.7, 0.8
_LEAST_WORK, _HEAD_START = 0.1, 0.2


class Deadline:
    """One call's. By default there is none, and all work runs to its end.

    Work that the answer can do without stops when the deadline `is_near`, and the rest when it `has_passed`. Whoever
    stops says so with `missed`.
    """

    def __init__(
        self,
        seconds: float = math.inf,
        is_continued: bool = False,
        is_lasting: bool = False,
        is_saving: bool = False,
    ) -> None:
        self.is_set = seconds < math.inf
        self.is_continued = is_continued
        """A thread goes on with the work after the call."""
        self.is_lasting = is_lasting
        """It also holds for a project that has been indexed. Any other is lifted there."""
        self.is_saving = is_saving
        """A new note must keep its anchors, so files are listed and scanned in full, however long that takes."""
        self.unindexed = 0
        """The most files that any step went without."""
        self.misses = 0
        self.spare_files = 40
        """How many more may be parsed one by one after the end."""
        self._seconds = seconds
        now = time.monotonic()
        self._half, self._listed = now + _HALF * seconds, now + _LISTING * seconds
        self._near, self._end = now + _BULK * seconds, now + seconds
        self._has_worked = False

    def is_interrupted(self) -> bool:
        """Then even cheap work stops."""
        return False

    def is_half_gone(self) -> bool:
        return time.monotonic() >= self._half

    def ends_listing(self) -> bool:
        """For a search, which can answer from some of the files, and needs time to parse those."""
        return time.monotonic() >= self._listed

    def is_near(self) -> bool:
        return time.monotonic() >= self._near

    def has_passed(self) -> bool:
        return time.monotonic() >= self._end

    def begin_work(self, stop: Callable[[], bool], is_endless: bool) -> bool:
        """Whether to start on many files. A call's first such work always gets some time, so that calls make progress.

        With work that cannot end in time, the call does just the start, if a thread will do the rest.
        """
        now, is_first, self._has_worked = time.monotonic(), not self._has_worked, True
        if is_first:
            self._near = max(self._near, now + _LEAST_WORK * self._seconds)
            self._end = max(self._end, self._near)
        if is_endless and self.is_continued:
            self._near = min(self._near, now + _HEAD_START * self._seconds)
        return is_first or not stop()

    def missed(self, files: int) -> NotIndexedError:
        """Records the gap, and gives the error for a step that cannot do without those files."""
        self.unindexed, self.misses = max(self.unindexed, files), self.misses + 1
        return NotIndexedError(f"This needs {files:,} more files, which are not indexed yet. {self.advice}")

    @property
    def advice(self) -> str:
        if self.is_continued:
            return "Indexing goes on, so ask again later."
        return "Ask again, or run `codemoor index` first."


class Interruptible(Deadline):
    """For work between calls: it has all the time, until somebody else needs the project."""

    def __init__(self, is_wanted: Callable[[], bool]) -> None:
        super().__init__()
        self._is_wanted = is_wanted

    def is_interrupted(self) -> bool:
        return self._is_wanted()

    is_half_gone = ends_listing = is_near = has_passed = is_interrupted


class Guard:
    """A reentrant lock whose holder can see that another thread is waiting."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._waiting: list[None] = []

    def is_wanted(self) -> bool:
        return bool(self._waiting)

    def acquire(self, timeout: float = -1) -> bool:
        if self._lock.acquire(blocking=False):
            return True
        with self._in_line():
            return self._lock.acquire(timeout=timeout)

    def release(self) -> None:
        self._lock.release()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()

    @contextmanager
    def _in_line(self) -> Iterator[None]:
        self._waiting.append(None)
        try:
            yield
        finally:
            self._waiting.pop()
