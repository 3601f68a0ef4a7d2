"""Lines of the working tree, as a page shows them."""

import re
from typing import NamedTuple

from codemoor.codemap.index import CodeIndex
from codemoor.masking import MASK, mask

_LINE_CHARACTERS = 400
_KEY_START = "-----BEGIN "


class SourceLines(NamedTuple):
    path: str
    start: int
    lines: list[str]
    marked: int | None = None


def source_lines(index: CodeIndex, path: str, start: int, end: int, marked: int | None = None) -> SourceLines:
    """With secrets masked. Empty for a file that the map skips."""
    file, start = index.listing.files.get(path), max(start, 1)
    lines = index.listing.read(path).text.rstrip("\n").split("\n")[:end] if file and not file.skipped else []
    above, shown = lines[: start - 1], lines[start - 1 :]
    if shown:
        # A key is known by its first line, which may be above the window.
        first = max((number for number, line in enumerate(above) if _KEY_START in line), default=len(above))
        shown = _masked(lines[first:])[-len(shown) :]
    return SourceLines(path, start, [line[:_LINE_CHARACTERS] for line in shown], marked)


def _masked(lines: list[str]) -> list[str]:
    """Line for line: a key gets a mask on each of its lines, so that those below it keep their numbers."""
    text = ""
    for piece in re.split(f"(?={_KEY_START})", "\n".join(lines)):
        masked = mask(piece)
        text += f"{MASK}\n" * (piece.count("\n") - masked.count("\n")) + masked
    return text.split("\n")
