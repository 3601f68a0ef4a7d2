"""The errors that Codemoor raises, and the warnings that do not fail a call. Each names the cause and the next step."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from codemoor.core.masking import mask

Progress = Callable[[str, int, int], None]
"""Called during long work with the stage's name, the steps done and the steps in all."""
_thread_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)


class CodemoorError(Exception):
    """The base of every error below."""

    def __str__(self) -> str:
        """A message may repeat what was typed or read."""
        return mask(super().__str__())


class InputError(CodemoorError):
    """An argument, path or setting is wrong. Nothing was changed."""


class StorageError(CodemoorError):
    """The disk refused a read or a write. Nothing that was saved before is lost."""


class NotIndexedError(CodemoorError):
    """The answer needs files that could not be indexed in the call's time. What was indexed is kept."""


@contextmanager
def progress_to(progress: Progress | None) -> Iterator[None]:
    """Meanwhile, this thread's work on any project reports there."""
    token = _thread_progress.set(progress)
    try:
        yield
    finally:
        _thread_progress.reset(token)


class Notices:
    """Collects warnings until the next reply takes them, and passes progress on."""

    def __init__(self, progress: Progress | None = None) -> None:
        self._warnings: dict[str, None] = {}
        self._on_progress = progress

    def warn(self, message: str) -> None:
        self._warnings[message] = None

    def retract(self, phrase: str) -> None:
        """Drops the warnings that hold the phrase, once this call has dealt with their cause."""
        self._warnings = {message: None for message in self._warnings if phrase not in message}

    def take(self) -> list[str]:
        warnings, self._warnings = self._warnings, {}
        return list(warnings)

    def progress(self, stage: str, done: int, total: int) -> None:
        if report := _thread_progress.get() or self._on_progress:
            report(stage, done, total)
