"""A notebook as search sees it: the source of its cells, one after another."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codemoor.repo.files import FileList
from codemoor.repo.notebooks import Cell, is_notebook, read_notebook
from codemoor.syntax.languages import language_named
from codemoor.syntax.records import Symbol

_KERNELS = {"c#": "csharp", "c++": "cpp"}
_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


class SearchedText(NamedTuple):
    """The lines that a file's chunks count in."""

    lines: list[str]
    numbers: Sequence[int]
    """For each line, its line in the file."""
    cells: Sequence[int] = ()
    """In a notebook: for each line, its cell, counted from 1."""


def searched_text(listing: FileList, path: str) -> SearchedText:
    text = listing.read(path).text
    if not is_notebook(path):
        lines = text.split("\n")
        return SearchedText(lines, range(1, len(lines) + 1))
    cells = read_notebook(text).cells
    return SearchedText(
        [line for cell in cells for line in cell.lines],
        [number for cell in cells for number in cell.numbers],
        [position for position, cell in enumerate(cells, 1) for _ in cell.lines],
    )


def cells_with_symbols(text: str) -> Iterator[tuple[Cell, tuple[Symbol, ...]]]:
    """Each cell is parsed by itself, so that an error in one hides nothing in another. Lines count within the cell."""
    from codemoor.syntax.symbols import parse_file

    notebook = read_notebook(text)
    kernel = notebook.language.rstrip("0123456789")
    language = language_named(_KERNELS.get(kernel, kernel))
    for cell in notebook.cells:
        code = "\n".join(cell.lines)
        if language and cell.kind == "code":
            yield cell, parse_file(_MAGIC.sub(r"\1pass", code) if kernel == "python" else code, language).symbols
        else:
            yield cell, ()


def symbols_in_cells(_path: str, text: str) -> tuple[Symbol, ...]:
    """With their lines in the file."""
    return tuple(
        one._replace(start_line=cell.numbers[one.start_line - 1], end_line=cell.numbers[: one.end_line][-1])
        for cell, symbols in cells_with_symbols(text)
        for one in symbols
    )
