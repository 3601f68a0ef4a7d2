"""Reads a decision record, in Nygard's form or as MADR."""

import re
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
    context = _section(page, _CONTEXT)
    if not (decision and (in_records_folder or status or context)):
        return Record("", "", [], False) if in_records_folder and _WITHDRAWN.search(status) else None
    title = page.fields.get("title") or next(block.headings[0] for block in page.blocks if block.headings)
    text = _opening(decision, _DECISION_CHARACTERS)
    rationale = [block for block in _section(page, _RATIONALE) if block not in decision]
    if reason := rationale or context:
        text += f"\n\n{'Why' if rationale else 'Context'}: {_opening(reason, _REASON_CHARACTERS)}"
    if unsettled := _UNSETTLED.match(status):
        text += f"\n\nStatus: {unsettled[1].lower()}"
    return Record(_NUMBER.sub("", title), text, decision, not _WITHDRAWN.search(status))


def _section(page: Page, name: re.Pattern[str]) -> list[Block]:
    """With its subsections, but for those that weigh the decision."""
    return [
        block
        for block in page.blocks
        if block.kind != "heading"
        and (depth := next((at for at, one in enumerate(block.headings, start=1) if name.fullmatch(one)), 0))
        and not any(map(_ASIDE.search, block.headings[depth:]))
    ]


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
