"""Decides what keeps a change from passing its check. A private note never does, since CI would not have it."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from codemoor.notes.status import Memory
    from codemoor.review.records import Review


def doubtful_shared_notes(result: Review) -> list[Memory]:
    return [memory for memory in result.memories if memory.shared and memory.id in result.doubtful]


def has_findings(result: Review) -> bool:
    return bool(doubtful_shared_notes(result) or result.left_behind or result.alerts)
