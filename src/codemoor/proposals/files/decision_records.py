"""Reads a decision record, in Nygard's form or as MADR."""

import re
from itertools import dropwhile
from typing import NamedTuple

from codemoor.proposals.files.markdown import Block, Page

_DECISION = re.compile(r"[\d. ]*(?:the )?decisions?(?: outcome| made)?", re.IGNORECASE)
_CONTEXT = re.compile(r"[\d. ]*(?:context|problem|background|motivation)\b.*", re.IGNORECASE)
_RATIONALE = re.compile(r"[\d. ]*(?:rationale|reasons?|reasoning|justification|why)\b.*", re.IGNORECASE)
_ASIDE = re.compile(r"consequences|confirmation|validation|alternatives|pros and cons", re.IGNORECASE)
_STATUS_LINE = re.compile(r"^[-*| \t]*status[*_ ]*[:|][*_ ]*(.+)", re.IGNORECASE | re.MULTILINE)
_WITHDRAWN = re.compile(
    r"^\W*(?:super[sc]eded|rejected|deprecated|obsolete|withdrawn|abandoned|replaced|declined)\b"
    r"|(?<!partly )(?<!partially )\b(?:super[sc]eded|replaced) by\b",
    re.IGNORECASE | re.MULTILINE,
)
_UNSETTLED = re.compile(r"\W*(proposed|draft)\b", re.IGNORECASE)
_FIRST_SECTIONS = ("status", "context", "context and problem statement", "decision")
_NUMBER = re.compile(r"^(?:ADR)?[-\s#]*\d+\s*[.:\u2013\u2014-]\s*", re.IGNORECASE)
_DECISION_CHARACTERS, _REASON_CHARACTERS = 2_000, 1_000


class Record(NamedTuple):
    title: str
    text: str
    decision: list[Block]
    stands: bool
    """False when it was superseded, rejected or deprecated."""


def record_of(page: Page, in_records_folder: bool) -> Record | None:
    """None for a page of another kind."""
    decision, status = _section(page, _DECISION), _status(page)
    # A title such as "Background jobs" or "Why we use X" opens no section.
    outermost = decision[0].headings[0] if decision else ""
    context, rationale = (_section(page, name, title=outermost) for name in (_CONTEXT, _RATIONALE))
    if not (decision and (in_records_folder or status or context)):
        return Record("", "", [], False) if in_records_folder and _WITHDRAWN.search(status) else None
    text = _opening(decision, _DECISION_CHARACTERS)
    rationale = [block for block in rationale if block not in decision]
    if reason := rationale or context:
        text += f"\n\n{'Why' if rationale else 'Context'}: {_opening(reason, _REASON_CHARACTERS)}"
    if unsettled := _UNSETTLED.match(status):
        text += f"\n\nStatus: {unsettled[1].lower()}"
    return Record(_title(page), text, decision, not _WITHDRAWN.search(status))


def _title(page: Page) -> str:
    """Empty for a record that starts with one of its sections."""
    title = page.fields.get("title") or next(block.headings[0] for block in page.blocks if block.headings)
    return "" if title.lower() in _FIRST_SECTIONS else _NUMBER.sub("", title)


def _section(page: Page, name: re.Pattern[str], title: str = "") -> list[Block]:
    """With its subsections, but for those that weigh the decision."""
    found = []
    for block in page.blocks:
        within = list(dropwhile(lambda heading: heading == title or not name.fullmatch(heading), block.headings))
        if within and block.kind != "heading" and not any(map(_ASIDE.search, within[1:])):
            found.append(block)
    return found


def _status(page: Page) -> str:
    # A status in bold reads as a heading of its own.
    section = [block for block in page.blocks if "status" in map(str.lower, block.headings)][1:]
    lines = [found for block in page.blocks[:8] for found in _STATUS_LINE.findall(block.text.lstrip("#"))]
    return page.fields.get("status") or "\n".join(block.text for block in section) or "\n".join(lines)


def _opening(blocks: list[Block], characters: int) -> str:
    """Whole blocks, as far as they fit."""
    first, *others = [block.text for block in blocks if block.kind != "code"] or [blocks[0].text]
    for text in others:
        if len(first) + len(text) > characters:
            break
        first += f"\n\n{text}"
    return first
