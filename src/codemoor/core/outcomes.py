"""How hooks have fared, for `doctor`. Each day has a file, and each hook adds one letter to it."""

import os
import time
from collections import Counter
from contextlib import suppress

from codemoor.core.channel import runtime_folder

_LETTERS = {"answered": b"a", "fell back": b"b", "gave up": b"g", "failed": b"f"}
_DAYS = 7
_PREFIX = "hooks-"


def record_outcome(outcome: str) -> None:
    folder = runtime_folder()
    with suppress(OSError):
        if not os.path.isdir(folder):
            from pathlib import Path

            from codemoor.core.storage import make_private_folder

            make_private_folder(Path(folder))
        days = _recent_days()
        with open(os.path.join(folder, days[0]), "ab") as file:
            is_new_day = not file.tell()
            file.write(_LETTERS[outcome])
        if is_new_day:
            for day in set(os.listdir(folder)).difference(days):
                if day.startswith(_PREFIX):
                    os.unlink(os.path.join(folder, day))


def recent_outcomes() -> Counter[str]:
    """Of the last seven days. A hook that "fell back" answered by itself, though a server was running."""
    letters = b""
    for day in _recent_days():
        with suppress(OSError), open(os.path.join(runtime_folder(), day), "rb") as file:
            letters += file.read()
    return Counter({outcome: letters.count(letter) for outcome, letter in _LETTERS.items()})


def _recent_days() -> list[str]:
    today = int(time.time() // 86_400)
    return [f"{_PREFIX}{today - age}" for age in range(_DAYS)]
