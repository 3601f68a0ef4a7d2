"""Reads the cells of a Jupyter notebook, with the line of the file on which each line of source stands.

A JSON parser keeps no lines, and refuses a notebook that is cut short or has a merge conflict. So this looks for the
few keys that matter, and uses the parser only to step over values.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_KEY = re.compile(r'(?<!\\)"(cell_type|source|input|outputs|attachments|metadata)"\s*:\s*')
_SOURCE = re.compile(rf'{_STRING}|\[(?:{_STRING}|[^"\]])*+|')
_LINE_END = re.compile(r"\r\n?|\n")
_DECODER = json.JSONDecoder(strict=False)


class Cell(NamedTuple):
    kind: str
    """code, markdown or raw; in the format's third version also heading."""
    lines: list[str]
    numbers: list[int]
    """For each line, its line in the file."""


class Notebook(NamedTuple):
    language: str
    cells: list[Cell]


class _Entry(NamedTuple):
    key: str
    value: object
    start: int
    end: int


def is_notebook(path: str) -> bool:
    return path[-6:].lower() == ".ipynb"


def read_notebook(text: str) -> Notebook:
    language, found = "python", list[dict[str, _Entry]]()
    for entry in _entries(text):
        if entry.key == "metadata":
            language = _language(entry.value) or language
        elif entry.key in ("cell_type", "source"):
            # Keys come in any order, and a cell may lack one. So the next cell starts where a key is repeated.
            if not found or entry.key in found[-1]:
                found.append({})
            found[-1][entry.key] = entry
    cells, number, counted = [], 1, 0
    for cell in found:
        start, end = cell["source"][2:] if "source" in cell else (counted, counted)
        number, counted = number + text.count("\n", counted, start), start
        kind = str(cell["cell_type"].value) if "cell_type" in cell else "code"
        cells.append(Cell(kind, *_source(text[start:end], number)))
    return Notebook(language, cells)


def without_outputs(text: str) -> str:
    """The notebook without all that can be large. What is left is on the same lines."""
    parts, position = [], 0
    for entry in _entries(text):
        if entry.key in ("outputs", "attachments", "metadata"):
            language = _language(entry.value) if entry.key == "metadata" else ""
            kept = json.dumps({"kernelspec": {"language": language}} if language else None)
            parts += [text[position : entry.start], kept, "\n" * text.count("\n", entry.start, entry.end)]
            position = entry.end
    return "".join(parts) + text[position:]


def _entries(text: str) -> Iterator[_Entry]:
    end = 0
    while key := _KEY.search(text, end):
        name, value, start = "source" if key[1] == "input" else key[1], None, key.end()
        if name == "source" and (source := _SOURCE.match(text, start)):
            end = source.end()
        else:
            try:
                value, end = _DECODER.raw_decode(text, start)
            except (ValueError, RecursionError):
                end = _next_key(text, key.start())
        yield _Entry(name, value, start, end)


def _next_key(text: str, key: int) -> int:
    """After a damaged value: the line end before the next key that is indented like the one at `key`."""
    indentation = text[text.rfind("\n", 0, key) + 1 : key]
    found = text.find(f'\n{indentation}"', key) if indentation.isspace() else -1
    return len(text) if found < 0 else found


def _source(written: str, number: int) -> tuple[list[str], list[int]]:
    """`written` is a string or a list of strings, and starts on the line `number`."""
    lines, numbers, counted = [""], [number], 0
    for string in re.finditer(_STRING, written):
        number, counted = number + written.count("\n", counted, string.start()), string.start()
        with suppress(ValueError):
            # JSON can spell half of a character, which no later step could encode.
            first, *others = _LINE_END.split(_DECODER.decode(string[0]).encode(errors="replace").decode())
            numbers[-1] = numbers[-1] if lines[-1] else number
            lines[-1] += first
            lines += others
            numbers += [number] * len(others)
    return lines, numbers


def _language(metadata: object) -> str:
    match metadata:
        case {"kernelspec": {"language": str(name)}} | {"language_info": {"name": str(name)}}:
            return name.lower()
    return ""
