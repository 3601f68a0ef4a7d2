"""Lines of the working tree, as a page shows them."""

from typing import NamedTuple

from codemoor.codemap.index import CodeIndex
from codemoor.masking import masked_lines

_LINE_CHARACTERS = 400


class SourceLines(NamedTuple):
    path: str
    start: int
    lines: list[str]
    marked: int | None = None


def source_lines(index: CodeIndex, path: str, start: int, end: int, marked: int | None = None) -> SourceLines:
    """With secrets masked. Empty for a file that the map skips."""
    file, start = index.listing.files.get(path), max(start, 1)
    lines = index.listing.read(path).text.rstrip("\n").split("\n") if file and not file.skipped else []
    shown = masked_lines(lines, start - 1, end)
    return SourceLines(path, start, list(map(_cut, shown)), marked)


def _cut(line: str) -> str:
    return line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS]}…"
