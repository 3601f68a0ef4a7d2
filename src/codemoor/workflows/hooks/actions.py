"""What an agent does with a tool, whichever client it runs in."""

from typing import NamedTuple


class Read(NamedTuple):
    file: str
    first_line: int = 1
    last_line: int | None = None


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False
    below: str | None = None
    """Of a patch's hunk, which comes after the previous one: a line above it, or nothing."""


class Edit(NamedTuple):
    """With neither replacements nor content, all that is known is that the file is written."""

    file: str
    replacements: tuple[Replacement, ...] = ()
    content: str | None = None


class Save(NamedTuple):
    """The agent saves a note."""


Action = Read | Edit | Save
