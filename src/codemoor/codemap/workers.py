"""Applies a function to many files on every core. Parsing holds the interpreter's lock, so that takes processes.

`multiprocessing` is no use here: forking is unsafe beside the server's threads, and spawning would run a library
user's script again. A worker here ends when its input closes, so none outlives its parent.
"""

import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from codemoor.repo.sources import read_source

_Value = TypeVar("_Value")
Batch = list[tuple[str, str, _Value]]
"""For each file: its path, the blob that was read, and the function's value."""

WORTH_WORKERS = 48
_MOST_WORKERS = 6
_BATCH_FILES = 16
_START = "import sys; sys.path[:] = sys.argv[1:]; from codemoor.codemap.workers import serve; serve()"


def apply(function: Callable[[str, str], _Value], root: str, paths: Sequence[str]) -> Iterator[Batch[_Value]]:
    """Calls `function(path, text)` for each file that can be read, in no particular order."""
    batches = [paths[start : start + _BATCH_FILES] for start in range(0, len(paths), _BATCH_FILES)]
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if len(paths) < WORTH_WORKERS or cores < 2:
        yield from (_apply_here(function, root, batch) for batch in batches)
        return
    import queue
    import threading

    done: queue.SimpleQueue[Batch[_Value] | Sequence[str]] = queue.SimpleQueue()
    waiting = [tuple(batch) for batch in reversed(batches)]
    threads = [
        threading.Thread(target=_feed, args=(function, root, waiting, done.put), daemon=True)
        for _ in range(min(cores, _MOST_WORKERS))
    ]
    for thread in threads:
        thread.start()
    try:
        for _ in batches:
            answer = done.get()
            yield answer if isinstance(answer, list) else _apply_here(function, root, answer)
    finally:
        waiting.clear()
        for thread in threads:
            thread.join()


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            pickle.dump(_apply_here(*pickle.load(sys.stdin.buffer)), replies, 5)
            replies.flush()
    os._exit(0)


def _apply_here(function: Callable[[str, str], _Value], root: str, paths: Sequence[str]) -> Batch[_Value]:
    sources = ((path, read_source(os.path.join(root, path))) for path in paths)
    return [(path, source.blob, function(path, source.text)) for path, source in sources if not source.skipped]


def _feed(function: object, root: str, waiting: list[tuple[str, ...]], deliver: Callable[[Any], None]) -> None:
    """Keeps one worker busy. A batch that it cannot do is delivered as it came, for the parent to do."""
    import subprocess

    # Isolated, so that no module in the project or in the current folder is ever imported.
    command = [sys.executable, "-I", "-S", "-c", _START, *filter(None, sys.path)]
    worker = None
    with suppress(OSError):
        worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with suppress(IndexError):
        while True:
            answer = batch = waiting.pop()
            if worker and worker.stdin and worker.stdout:
                with suppress(OSError, EOFError, pickle.PickleError):
                    pickle.dump((function, root, batch), worker.stdin, 5)
                    worker.stdin.flush()
                    answer = pickle.load(worker.stdout)
            deliver(answer)
    if worker:
        worker.communicate()
