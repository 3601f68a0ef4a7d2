"""Finds the headings of a Markdown document."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from codemoor.core.masking import mask, masked_lines
from codemoor.core.text import shorten

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:(=+)|-{2,})[ \t]*")

Title = tuple[int, int, str]
"""Its line, its level and its text."""


class Heading(NamedTuple):
    line: int
    trail: str
    """The heading after those that it stands under: `Install > Linux`."""


def headings(lines: list[str]) -> Iterator[Heading]:
    return nested(_titles(lines))


def nested(titles: Iterable[Title]) -> Iterator[Heading]:
    above: list[tuple[int, str]] = []
    for line, level, title in titles:
        above = [*(outer for outer in above if outer[0] < level), (level, shorten(mask(title.strip(" \t#")), 100))]
        yield Heading(line, " > ".join(title for _, title in above))


def _titles(lines: list[str]) -> Iterator[Title]:
    has_front_matter = len(lines) > 1 and lines[0] == "---" and "---" in lines[1:]
    fence = ""
    for index in range(lines.index("---", 1) + 1 if has_front_matter else 0, len(lines)):
        line, opening = lines[index], _FENCE.match(lines[index])
        if fence:
            fence = "" if opening and opening[1].startswith(fence) and line.strip() == opening[1] else fence
        elif opening:
            fence = opening[1]
        elif heading := _HEADING.match(line):
            yield index + 1, len(heading[1]), heading[2]
        elif line[:1].isalnum() and index + 1 < len(lines) and (underline := _UNDERLINE.fullmatch(lines[index + 1])):
            yield index + 1, 1 if underline[1] else 2, masked_lines(lines, index, index + 1)[0]
