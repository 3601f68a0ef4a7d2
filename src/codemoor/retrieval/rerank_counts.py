"""Counts the replies that a reranker ordered. A count is a file's length, so processes add to it without a lock."""

from contextlib import suppress
from pathlib import Path

from codemoor.storage.files import make_private_folder

_FOLDER = "reranked"


def count_rerank(state_dir: Path, mode: str) -> None:
    with suppress(OSError):
        make_private_folder(state_dir / _FOLDER)
        with open(state_dir / _FOLDER / mode, "ab") as tally:
            tally.write(b".")


def rerank_counts(state_dir: Path) -> dict[str, int]:
    counts = {"local": 0, "accurate": 0}
    for mode in counts:
        with suppress(OSError):
            counts[mode] = (state_dir / _FOLDER / mode).stat().st_size
    return counts
