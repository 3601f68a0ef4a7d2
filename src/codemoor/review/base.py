"""Finds the change that a review is about."""

from typing import NamedTuple

from codemoor.anchors.follow.versions import Tree, TreeChange
from codemoor.notes import change as notes_change
from codemoor.notes.context import Context
from codemoor.repo.paths import select
from codemoor.review.requests import ReviewRequest


class Change(NamedTuple):
    base: str
    """What the working tree is compared with, in words."""
    tree: Tree
    """All files at the base."""
    files: TreeChange
    """All that differ, since code may have moved out of the paths that were asked for."""
    selected: set[str]
    """Those of them that were asked for."""


def find_change(context: Context, request: ReviewRequest) -> Change:
    change = notes_change.Change(context, request.since)
    reference, tree, files = change.name, change.tree, change.files
    selected = files.paths
    if request.paths:
        selected = {path for one in request.paths for path in select(context.checkout, one, files.paths)}
    return Change(reference, tree, files, selected)
