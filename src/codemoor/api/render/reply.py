"""Fits a reply under the cap on its length, and holds the wording that all kinds of reply share."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from codemoor.anchors.records import STATUSES
from codemoor.core import limits
from codemoor.core.dates import format_time
from codemoor.core.text import shorten

if TYPE_CHECKING:
    from codemoor.code.results import BoundNote

PARTIAL = "Partial answer:"
"""Starts the warning that goes before a reply, since it qualifies all that the reply says."""

_ITEM_CHARACTERS = 11_000
_WARNING_CHARACTERS = 3_000
_FOOTER_CHARACTERS = 100
# Terminal escapes, and the characters that reorder or break a line unseen.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_ALARMS = {status for status, meaning in STATUSES.items() if meaning.is_alarm}
_NOTES_TO_A_PLACE = 5
_THREAD = re.compile(r"/(?:issues|pull)/(\d+)(?:[/?#]|$)")


class Reply(NamedTuple):
    """A reply as text, before `fit` cuts it to the cap."""

    head: str
    items: Sequence[str] = ()
    """What `offset` counts."""
    tail: Sequence[str] = ()
    """Shown after the items, as far as there is room."""
    next_offset: int | None = None


def fit(reply: Reply, warnings: Sequence[str], offset: int | None = None, offset_flag: str = "") -> str:
    """`offset` is where the items start; None when the call has no such argument."""
    gaps = [warning for warning in warnings if warning.startswith(PARTIAL)]
    notes = clip("\n".join(f"Note: {shorten(one, 600)}" for one in warnings if one not in gaps), _WARNING_CHARACTERS)
    blocks = [clip("\n".join(filter(None, (*gaps, reply.head))), _ITEM_CHARACTERS)]
    room = limits.REPLY_CHARACTERS - len(blocks[0]) - len(notes) - _FOOTER_CHARACTERS
    for item in reply.items:
        item = clip(item, _ITEM_CHARACTERS if len(blocks) > 1 else min(_ITEM_CHARACTERS, room - 1))
        room -= len(item) + 1
        if room < 0:
            break
        blocks.append(item)
    shown = len(blocks) - 1
    for block in reply.tail:
        room -= len(block) + 1
        if room >= 0:
            blocks.append(block)
    if offset is None:
        more = f"… and {len(reply.items) - shown:,} more." if shown < len(reply.items) else ""
    else:
        following = offset + shown if shown < len(reply.items) else reply.next_offset
        more = "" if following is None else f"For more, ask again with {offset_flag}{following}."
    return printable("\n".join(filter(None, (*blocks, notes, more))))


def clip(text: str, length: int, advice: str = "") -> str:
    ending = f"\n… cut here{advice}"
    return text if len(text) <= length else text[: length - len(ending)] + ending


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def line_range(start: int | None, end: int | None) -> str:
    return f"{start}" if start == end else f"{start}-{end}"


def as_json(result: object) -> str:
    text = json.dumps(result, default=_plain, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()


def _plain(value: Any) -> object:
    return format_time(value) if isinstance(value, datetime) else vars(value)


def status_word(status: str, checked_by: str) -> str:
    if status in _ALARMS:
        return status.upper()
    if checked_by == "nothing" and status != "unknown":
        return "unchecked" if status == "active" else f"{status}, unchecked"
    return status


def labels(source: str, status: str, is_shared: bool) -> str:
    trust = "[CONFIRMED]" if source == "user_confirmed" else "[INFERRED]"
    mark = " [from the repository]" if is_shared else ""
    return f"{trust} [{status}]{mark}"


def origin_text(origin: str) -> str:
    """Where an ingested note was written; empty for any other."""
    if origin.startswith(("http://", "https://")):
        thread = _THREAD.search(origin)
        return shorten(f"#{thread[1]} {origin}" if thread else origin, 400)
    return shorten(origin.removeprefix("file:"), 400) if origin.startswith("file:") else ""


def note_line(note: BoundNote) -> str:
    status = status_word(note.status, note.checked_by) + ("; code changed, rule in force" if note.code_changed else "")
    return f"note {note.id} {labels(note.source, status, note.shared)} > {shorten(note.title, 160)}"


class NoteLines:
    """Gives each note's line once in a reply, at the first place that has it."""

    def __init__(self, notes: Sequence[BoundNote]) -> None:
        self._waiting = {note.id: note for note in notes}

    def under(self, text: str, ids: Sequence[str]) -> str:
        lines = [f"    {note_line(self._waiting.pop(note_id))}" for note_id in ids if note_id in self._waiting]
        if (more := len(lines) - _NOTES_TO_A_PLACE) > 0:
            lines[_NOTES_TO_A_PLACE:] = [f"    … and {more} more notes: ask remember"]
        return "\n".join((text, *lines))
