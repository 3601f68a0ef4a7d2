"""Fits a reply under the cap, and ends it with how to get the rest."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from codemoor import limits
from codemoor.text import shorten

ITEM_CHARACTERS = 11_000
_WARNING_CHARACTERS = 3_000
_FOOTER_CHARACTERS = 100
# Terminal escapes, and the characters that reorder or break a line unseen.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Page(NamedTuple):
    head: str
    items: Sequence[str] = ()
    """What `offset` counts."""
    tail: Sequence[str] = ()
    """Shown after the items, as far as there is room."""
    next_offset: int | None = None


def fit(page: Page, warnings: Sequence[str], offset: int | None = None, offset_flag: str = "") -> str:
    """`offset` is where the items start; None when the call has no such argument."""
    notes = clip("\n".join(f"Note: {shorten(warning, 600)}" for warning in warnings), _WARNING_CHARACTERS)
    blocks = [clip(page.head, ITEM_CHARACTERS)]
    room = limits.REPLY_CHARACTERS - len(blocks[0]) - len(notes) - _FOOTER_CHARACTERS
    for item in page.items:
        item = clip(item, ITEM_CHARACTERS if len(blocks) > 1 else min(ITEM_CHARACTERS, room - 1))
        if (room := room - len(item) - 1) < 0:
            break
        blocks.append(item)
    shown = len(blocks) - 1
    blocks += [block for block in page.tail if (room := room - len(block) - 1) >= 0]
    if offset is None:
        more = f"… and {len(page.items) - shown:,} more." if shown < len(page.items) else ""
    else:
        following = offset + shown if shown < len(page.items) else page.next_offset
        more = "" if following is None else f"For more, ask again with {offset_flag}{following}."
    return printable("\n".join(filter(None, (*blocks, notes, more))))


def clip(text: str, length: int, advice: str = "") -> str:
    ending = f"\n… cut here{advice}"
    return text if len(text) <= length else text[: length - len(ending)] + ending


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def line_range(start: int | None, end: int | None) -> str:
    return f"{start}" if start == end else f"{start}-{end}"
