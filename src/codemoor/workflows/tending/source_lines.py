"""Lines of the working tree, as a page shows them."""

from typing import NamedTuple

from codemoor.codemap.index import CodeIndex
from codemoor.masking import mask

_LINE_CHARACTERS = 400


class SourceLines(NamedTuple):
    path: str
    start: int
    lines: list[str]
    marked: int | None = None


def source_lines(index: CodeIndex, path: str, start: int, end: int, marked: int | None = None) -> SourceLines:
    """With secrets masked. Empty for a file that the map skips."""
    file, start = index.listing.files.get(path), max(start, 1)
    lines = index.listing.read(path).text.rstrip("\n").split("\n")[start - 1 : end] if file and not file.skipped else []
    masked = mask("\n".join(lines)).split("\n") if lines else []
    return SourceLines(path, start, [line[:_LINE_CHARACTERS] for line in masked], marked)
