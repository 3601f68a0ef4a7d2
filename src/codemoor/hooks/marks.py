"""Writes what an answer changes in a session. The hook's own process does that, once it has the answer in hand.

So an answer that came too late has marked no note as shown.
"""

import os
from contextlib import suppress


def apply_changes(folder: str, made: list[str], removed: list[str], lines: dict[str, str]) -> bool:
    """False, with nothing changed, when another hook has made one of the marks meanwhile."""
    files = [os.path.join(folder, name) for name in sorted(made)]  # In one order, so that of two hooks one wins.
    for position, file in enumerate(files):
        if not create_mark(file):
            for own in files[:position]:
                os.unlink(own)
            return False
    for name in removed:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, name))
    for name, text in lines.items():
        with open(os.path.join(folder, name), "ab") as log:
            log.write(text.encode())
    return True


def create_mark(file: str) -> bool:
    try:
        os.close(os.open(file, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        return False
    return True
