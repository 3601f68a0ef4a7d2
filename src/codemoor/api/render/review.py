"""A review as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from codemoor.api.render.reply import Reply
from codemoor.core.text import counted

if TYPE_CHECKING:
    from codemoor.review.records import Review


def review_reply(result: Review) -> Reply:
    return Reply(f"{counted(len(result.files), 'file')} changed since {result.base}.")
