"""Puts a review together."""

from codemoor.core.errors import InputError
from codemoor.notes.context import Context
from codemoor.review.base import find_change
from codemoor.review.records import Review
from codemoor.review.requests import ReviewRequest


def review(context: Context, request: ReviewRequest) -> Review:
    if problem := context.index_problem():
        raise InputError(problem)
    change = find_change(context, request)
    return Review(base=change.base, files=sorted(change.selected), warnings=context.notices.take())
