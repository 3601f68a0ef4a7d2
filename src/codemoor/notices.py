"""The channel by which any layer tells the user something without failing the call."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called during long work with the stage's name, the steps done and the steps in all."""


class Notices:
    """Collects warnings until the next reply takes them, and passes progress on."""

    def __init__(self, progress: Progress | None = None) -> None:
        self._warnings: dict[str, None] = {}
        self._progress = progress

    def warn(self, message: str) -> None:
        self._warnings[message] = None

    def retract(self, phrase: str) -> None:
        """Drops the warnings that hold the phrase, once this call has dealt with their cause."""
        self._warnings = {message: None for message in self._warnings if phrase not in message}

    def take(self) -> list[str]:
        warnings, self._warnings = self._warnings, {}
        return list(warnings)

    def progress(self, stage: str, done: int, total: int) -> None:
        if self._progress:
            self._progress(stage, done, total)
