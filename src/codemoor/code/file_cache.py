"""Computes a value from each file's content and caches it, so that a branch switch or a new worktree costs little.

Many files are shared out among worker processes.
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

from codemoor.core import limits
from codemoor.core.cache import Cache
from codemoor.core.deadline import Deadline
from codemoor.core.errors import Notices
from codemoor.core.installation import cache_version
from codemoor.core.storage import try_lock
from codemoor.core.workers import start_worker, usable_cores
from codemoor.repo.files import FileList, ListedFile, read_source
from codemoor.syntax.frameworks import depends_on_path
from codemoor.syntax.languages import language_name

_Value = TypeVar("_Value")
Batch = list[tuple[str, str, _Value]]
"""For each file: its path, the blob that was read, and the function's value."""
_Job = dict[str, ListedFile]
"""A batch to be done. With the listed encodings, a worker need not import the detector."""

WORTH_WORKERS = 48
_MOST_WORKERS = 6
_BATCH_FILES = 16
_LOADED_AT_ONCE = 2_000
_LOCK_POLL_SECONDS = 0.05
_LONG_BYTES, _ENDLESS_BYTES = 10_000_000, 40_000_000
"""On two cores, the first is parsed in about half of a call's time."""


class Derived(Generic[_Value]):
    """The values of one function over the files of a checkout."""

    def __init__(
        self,
        files: FileList,
        cache: Cache,
        notices: Notices,
        deadline: Callable[[], Deadline],
        stage: str,
        function: Callable[[str, str], _Value],
    ) -> None:
        """`function(path, text)` may depend only on the part of the path that `content_key` keeps."""
        self.space = f"{function.__module__}.{function.__name__}:{cache_version()}"
        self._files = files
        self._cache = cache
        self._notices = notices
        self._deadline = deadline
        self._stage = stage
        self._function = function
        self._known: dict[str, tuple[str, _Value]] = {}

    def get(self, path: str) -> _Value | None:
        return self.get_many([path]).get(path)

    def get_many(self, paths: Iterable[str]) -> dict[str, _Value]:
        """The value for each path that is listed and not skipped. Raises NotIndexedError rather than leave one out."""
        paths, deadline = list(paths), self._deadline()
        if left := self.compute(self.load(paths), deadline.has_passed):
            raise deadline.missed(len(left))
        return self.known(paths)

    def get_some(self, paths: Iterable[str]) -> dict[str, _Value]:
        """As many as there is time for, in their order. The call's reply will say how many are missing."""
        paths, deadline = list(paths), self._deadline()
        if left := self.compute(self.load(paths), deadline.is_near):
            deadline.missed(len(left))
        return self.known(paths)

    def known(self, paths: Iterable[str]) -> dict[str, _Value]:
        """Of paths that this call has given to `load`."""
        listed, known = self._files.files, self._known
        return {path: known[path][1] for path in paths if path in known and path in listed and not listed[path].skipped}

    def load(self, paths: Iterable[str]) -> list[str]:
        """Takes what the cache has, and returns the paths that are left to compute."""
        listed, deadline = self._files.files, self._deadline()
        blobs = {path: file.blob for path in paths if (file := listed.get(path)) and not file.skipped}
        wanted = [path for path, blob in blobs.items() if self._known.get(path, ("",))[0] != blob]
        for path in wanted:
            self._known.pop(path, None)
        for start in range(0, len(wanted), _LOADED_AT_ONCE):
            if start and deadline.is_interrupted():
                raise deadline.missed(len(wanted) - start)
            # A command never stops here, since the next would start over and get no further.
            if start and deadline.is_continued and deadline.is_near():
                break
            keys = {path: content_key(path, blobs[path]) for path in wanted[start : start + _LOADED_AT_ONCE]}
            cached = self._cache.get_many(self.space, set(keys.values()))
            self._known.update((path, (blobs[path], cached[key])) for path, key in keys.items() if key in cached)
        return [path for path in wanted if path not in self._known]

    def compute(self, paths: list[str], stop: Callable[[], bool]) -> list[str]:
        """For paths that `load` left. Returns those that it had not reached when told to stop. A few are always done.

        One process indexes at a time. The others wait while it makes progress, and then read its results. A call that
        may run out of time does not wait, since it needs its own files first.
        """
        if len(paths) < WORTH_WORKERS:
            return self._compute(paths, lambda: False)
        deadline, is_endless = self._deadline(), self._size(paths) > _ENDLESS_BYTES
        if not deadline.begin_work(stop, is_endless):
            return paths
        patience = time.monotonic() + limits.LOCK_SECONDS
        while paths:
            with try_lock(self._cache.path.with_suffix(".indexing"), _LOCK_POLL_SECONDS) as held:
                is_hurried = self.may_not_fit(paths)
                if held or is_hurried or time.monotonic() > patience:
                    # Looking again at very many would take a good part of a call's time.
                    left = paths if is_hurried and is_endless else self.load(paths)
                    if held or is_hurried or len(left) == len(paths):
                        return self._compute(left, stop)
                    paths, patience = left, time.monotonic() + limits.LOCK_SECONDS
            if deadline.is_interrupted():
                break
        return paths

    def of_blobs(self, blobs: Mapping[str, str], read: Callable[[list[str]], Mapping[str, str]]) -> dict[str, _Value]:
        """The values for files as they once were, from the cache or from the texts that `read` has."""
        keys = {path: content_key(path, blob) for path, blob in blobs.items()}
        cached = self._cache.get_many(self.space, set(keys.values()))
        missing = {path: blob for path, blob in blobs.items() if keys[path] not in cached}
        texts = read(list(missing.values())) if missing else {}
        made = {keys[path]: self._function(path, texts[blob]) for path, blob in missing.items() if blob in texts}
        self._cache.put(self.space, made)
        cached |= made
        return {path: cached[key] for path, key in keys.items() if key in cached}

    def may_not_fit(self, paths: Iterable[str]) -> bool:
        """Whether the call is likely to run out of time over these files."""
        deadline = self._deadline()
        return deadline.is_set and (deadline.is_half_gone() or self._size(paths) > _LONG_BYTES)

    def _size(self, paths: Iterable[str]) -> int:
        return sum(self._files.files[path].size for path in paths)

    def _compute(self, paths: list[str], stop: Callable[[], bool]) -> list[str]:
        done = 0
        for batch in _apply(self._function, self._files, paths, stop):
            self._cache.put(self.space, {content_key(path, blob): value for path, blob, value in batch})
            self._known.update((path, (blob, value)) for path, blob, value in batch)
            done = min(done + _BATCH_FILES, len(paths))
            self._notices.progress(self._stage, done, len(paths))
        return paths[done:]


def content_key(path: str, blob: str) -> str:
    """The blob with the file's suffix; with its name where that tells no language; or with its path, for routes."""
    if depends_on_path(path):
        return blob + path
    name = path[path.rfind("/") + 1 :]
    return blob + (name if language_name(path) == "text" else name[max(name.rfind("."), 0) :])


def apply(
    function: Callable[[str, str], _Value], listing: FileList, paths: Sequence[str], deadline: Deadline
) -> dict[str, _Value]:
    """The values of a function that is not worth caching, for as many of the files as there is time for."""
    batches = list(_apply(function, listing, paths, lambda: len(paths) >= WORTH_WORKERS and deadline.has_passed()))
    if (left := len(paths) - len(batches) * _BATCH_FILES) > 0:
        deadline.missed(left)
    return {path: value for batch in batches for path, _, value in batch}


def _apply(
    function: Callable[[str, str], _Value], listing: FileList, paths: Sequence[str], stop: Callable[[], bool]
) -> Iterator[Batch[_Value]]:
    """Calls `function(path, text)` for each file that can be read. Batches are begun in order, and all are finished."""
    root, starts = str(listing.checkout.root), range(0, len(paths), _BATCH_FILES)
    jobs = [{path: listing.files[path] for path in paths[start : start + _BATCH_FILES]} for start in starts]
    cores = usable_cores()
    # With no time left there is just one batch to do, which is not worth a worker.
    if len(paths) < WORTH_WORKERS or cores < 2 or stop():
        for job in jobs:
            yield _apply_here(function, root, job)
            if stop():
                break
        return
    import queue

    done: queue.SimpleQueue[Batch[_Value] | _Job] = queue.SimpleQueue()

    def received() -> Batch[_Value]:
        answer = done.get()
        return answer if isinstance(answer, list) else _apply_here(function, root, answer)

    waiting = jobs[::-1]
    threads = [
        threading.Thread(target=_feed, args=(function, root, waiting, done.put), daemon=True)
        for _ in range(min(cores, _MOST_WORKERS))
    ]
    for thread in threads:
        thread.start()
    try:
        for _ in jobs:
            yield received()
            if stop():
                break
    finally:
        waiting.clear()
        for thread in threads:
            thread.join()
    while not done.empty():
        yield received()


def serve() -> None:
    """The main loop of a worker."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # So that nothing that is printed gets among the replies.
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            pickle.dump(_apply_here(*pickle.load(sys.stdin.buffer)), replies, 5)
            replies.flush()
    os._exit(0)


def _apply_here(function: Callable[[str, str], _Value], root: str, job: _Job) -> Batch[_Value]:
    sources = ((path, read_source(os.path.join(root, path), known=known)) for path, known in job.items())
    return [(path, source.blob, function(path, source.text)) for path, source in sources if not source.skipped]


def _feed(function: object, root: str, waiting: list[_Job], deliver: Callable[[Any], None]) -> None:
    """Feeds jobs to one worker. If it fails, the job is delivered instead, for this process to do."""
    worker = None
    with suppress(OSError):
        worker = start_worker(__name__)
    with suppress(IndexError):
        while True:
            answer = job = waiting.pop()
            if worker and worker.stdin and worker.stdout:
                with suppress(OSError, EOFError, pickle.PickleError):
                    pickle.dump((function, root, job), worker.stdin, 5)
                    worker.stdin.flush()
                    answer = pickle.load(worker.stdout)
            deliver(answer)
    if worker:
        worker.communicate()
