"""Gives a text as it is written: the lines that match a pattern, or one page of it."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping

from codemoor import limits
from codemoor.errors import InputError
from codemoor.knowledge.passages import CutText
from codemoor.knowledge.results import Passage

_BEFORE_THE_MATCH = 100
_PAGE = 10_500
"""Leaves room under a reply's cap for the source's name and for warnings."""


def matching_lines(pattern: str, texts: Mapping[str, CutText]) -> Iterator[Passage]:
    import regex

    _check_repeats(pattern)
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise InputError(f"pattern is not a valid regex ({error}). Put \\ before a literal ( [ * + or ?.") from error
    deadline = time.monotonic() + limits.MATCH_SECONDS
    try:
        for source, text in texts.items():
            for number, line in enumerate(text.text.removesuffix("\n").split("\n"), 1):
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                if found := compiled.search(line, timeout=left):
                    yield text.hit(source, _around(line, found.start()), number)
    except (TimeoutError, MemoryError) as error:
        raise InputError(
            f"pattern took over the time limit of {limits.MATCH_SECONDS:g} s. Simplify it, or name one source."
        ) from error


def page_of(text: str, offset: int) -> str:
    """As much as fits a reply once it is quoted or escaped. It ends with a line or a word where it can."""
    page = text[offset : offset + _PAGE]
    while (size := len(json.dumps(page, ensure_ascii=False)) + page.count("\n")) > _PAGE:
        page = page[: len(page) * _PAGE // size]
    if offset + len(page) >= len(text):
        return page
    return page[: page.rfind("\n", len(page) // 2) + 1 or page.rfind(" ", len(page) // 2) + 1 or None]


def _check_repeats(pattern: str) -> None:
    """Compiling writes counted repeats out, and no time limit covers that."""
    repeats = re.findall(r"(\)\s*)?\{\s*(\d+)", re.sub(r"\\[\\{]", "x", pattern))  # An escaped brace counts nothing.
    counts = [(bool(group), max(int(count), 1)) for group, count in repeats]
    nested = math.prod(count for is_group, count in counts if is_group)
    if nested * max(sum(count for is_group, count in counts if not is_group), 1) > limits.PATTERN_REPEATS:
        raise InputError(f"pattern repeats more than {limits.PATTERN_REPEATS:,} times. Use + or * for a large count.")


def _around(line: str, place: int) -> str:
    shown = limits.MATCHED_LINE_CHARACTERS
    start = max(min(place - _BEFORE_THE_MATCH, len(line) - shown), 0)
    return "…" * (start > 0) + line[start : start + shown] + "…" * (start + shown < len(line))
