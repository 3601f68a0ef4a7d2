"""The words in a module's box, and the room that they need. They are set in a fixed-width font."""

from typing import NamedTuple
from unicodedata import east_asian_width

from codemoor.text import counted
from codemoor.workflows.tending.map_folders import Module

_NAME_CHARACTERS = 26
_NAME_PIXELS = 7.9
_DETAIL_PIXELS = 6.4
_PADDING = 24
_NARROWEST = 84


class Label(NamedTuple):
    name: str
    size: str
    notes: str
    width: int


def label_of(module: Module) -> Label:
    name, half = module.name, _NAME_CHARACTERS // 2
    if len(name) > _NAME_CHARACTERS:
        name = f"{name[: half - 1]}…{name[-half:]}"
    size = {"gone": "gone", "file": "file"}.get(module.kind) or counted(module.files, "file")
    notes = counted(len(module.notes), "note") if module.notes else ""
    columns = sum(2 if east_asian_width(character) in "WF" else 1 for character in name)
    detail = len(f"{size} · {notes}" if notes else size)
    return Label(
        name, size, notes, max(_NARROWEST, round(max(columns * _NAME_PIXELS, detail * _DETAIL_PIXELS)) + _PADDING)
    )
