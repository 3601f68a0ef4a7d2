"""Computes a value from each file's content and caches it, so that a branch switch or a new worktree costs little.

Many files are shared out among worker processes. `multiprocessing` is no use for that: forking is unsafe beside the
server's threads, and spawning would run a library user's script again. A worker ends when its input closes, so none
outlives its parent.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

from codemoor.core import limits
from codemoor.core.cache import Cache
from codemoor.core.errors import Notices
from codemoor.core.installation import cache_version
from codemoor.core.storage import try_lock
from codemoor.repo.files import FileList, ListedFile, read_source
from codemoor.syntax.frameworks import depends_on_path

_Value = TypeVar("_Value")
Batch = list[tuple[str, str, _Value]]
"""For each file: its path, the blob that was read, and the function's value."""
_Job = dict[str, ListedFile]
"""A batch to be done. With the listed encodings, a worker need not import the detector."""

WORTH_WORKERS = 48
_MOST_WORKERS = 6
_BATCH_FILES = 16
_START = "import sys; sys.path[:] = sys.argv[1:]; from codemoor.code.file_cache import serve; serve()"


class Derived(Generic[_Value]):
    """The values of one function over the files of a checkout."""

    def __init__(
        self,
        files: FileList,
        cache: Cache,
        notices: Notices,
        stage: str,
        function: Callable[[str, str], _Value],
    ) -> None:
        """`function(path, text)` may depend only on the part of the path that `content_key` keeps."""
        self.space = f"{function.__module__}.{function.__name__}:{cache_version()}"
        self._files = files
        self._cache = cache
        self._notices = notices
        self._stage = stage
        self._function = function
        self._known: dict[str, tuple[str, _Value]] = {}

    def get(self, path: str) -> _Value | None:
        return self.get_many([path]).get(path)

    def get_many(self, paths: Iterable[str]) -> dict[str, _Value]:
        """The value for each path that is listed and not skipped."""
        listed = self._files.files
        blobs = {path: file.blob for path in paths if (file := listed.get(path)) and not file.skipped}
        missing = self._load([path for path, blob in blobs.items() if self._known.get(path, ("",))[0] != blob])
        if len(missing) >= WORTH_WORKERS:
            self._compute_in_turn(missing)
        elif missing:
            self._compute(missing)
        return {path: self._known[path][1] for path in blobs if path in self._known}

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

    def _load(self, paths: list[str]) -> list[str]:
        """Takes what the cache has, and returns the paths that are left."""
        if not paths:
            return []
        keys = {path: content_key(path, self._files.files[path].blob) for path in paths}
        cached = self._cache.get_many(self.space, set(keys.values()))
        for path, key in keys.items():
            if key in cached:
                self._known[path] = self._files.files[path].blob, cached[key]
            else:
                self._known.pop(path, None)
        return [path for path, key in keys.items() if key not in cached]

    def _compute_in_turn(self, paths: list[str]) -> None:
        """One process indexes at a time. The others wait while it makes progress, and then read its results."""
        while paths:
            with try_lock(self._cache.path.with_suffix(".indexing"), limits.LOCK_SECONDS) as held:
                left = self._load(paths)
                if held or len(left) == len(paths):
                    self._compute(left)
                    return
            paths = left

    def _compute(self, paths: list[str]) -> None:
        done = 0
        for batch in apply(self._function, self._files, paths):
            self._cache.put(self.space, {content_key(path, blob): value for path, blob, value in batch})
            self._known.update((path, (blob, value)) for path, blob, value in batch)
            done += len(batch)
            self._notices.progress(self._stage, done, len(paths))


def content_key(path: str, blob: str) -> str:
    """The blob with the file's suffix, or with its whole path where routes depend on that."""
    if depends_on_path(path):
        return blob + path
    name = path[path.rfind("/") + 1 :]
    return blob + name[max(name.rfind("."), 0) :]


def apply(function: Callable[[str, str], _Value], listing: FileList, paths: Sequence[str]) -> Iterator[Batch[_Value]]:
    """Calls `function(path, text)` for each file that can be read, in no particular order."""
    root, starts = str(listing.checkout.root), range(0, len(paths), _BATCH_FILES)
    jobs = [{path: listing.files[path] for path in paths[start : start + _BATCH_FILES]} for start in starts]
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if len(paths) < WORTH_WORKERS or cores < 2:
        yield from (_apply_here(function, root, job) for job in jobs)
        return
    import queue

    done: queue.SimpleQueue[Batch[_Value] | _Job] = queue.SimpleQueue()
    waiting = jobs[::-1]
    threads = [
        threading.Thread(target=_feed, args=(function, root, waiting, done.put), daemon=True)
        for _ in range(min(cores, _MOST_WORKERS))
    ]
    for thread in threads:
        thread.start()
    try:
        for _ in jobs:
            answer = done.get()
            yield answer if isinstance(answer, list) else _apply_here(function, root, answer)
    finally:
        waiting.clear()
        for thread in threads:
            thread.join()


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
    import subprocess

    # Isolated, so that no module in the project or in the current folder is ever imported.
    command = [sys.executable, "-I", "-S", "-c", _START, *filter(None, sys.path)]
    worker = None
    with suppress(OSError):
        worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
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
