"""A plain folder that holds repositories sees their notes, and a note about one of them is saved as that one's."""

import os
from collections.abc import Callable

from codemoor.anchors.records import Anchor
from codemoor.memory.records import Note
from codemoor.repo.checkout import Checkout, git_dir_of, is_too_wide


def nested_repositories(checkout: Checkout) -> list[str]:
    """The names of the folders, directly inside a folder without git, that are checkouts."""
    if checkout.git_dir or is_too_wide(checkout.root):
        return []
    try:
        with os.scandir(checkout.root) as entries:
            folders = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(
        one.name for one in folders if os.path.exists(f"{one.path}/.git") and git_dir_of(checkout.root / one.name)
    )


def top_folder(note: Note) -> str | None:
    """The one folder that holds all the note's code."""
    paths = [*note.related_files, *(stamp.path for anchor in note.anchors for stamp in anchor.stamps)]
    tops = {path.partition("/")[0] if "/" in path else "" for path in paths}
    return tops.pop() or None if len(tops) == 1 else None


def from_outside(note: Note, folder: str) -> Note:
    """With its paths as the enclosing folder sees them."""
    return (
        _with_paths(note, lambda path: path[3:] if path.startswith("../") else f"{folder}/{path}") if folder else note
    )


def from_inside(note: Note, folder: str) -> Note:
    prefix = f"{folder}/"
    return (
        _with_paths(note, lambda path: path.removeprefix(prefix) if path.startswith(prefix) else f"../{path}")
        if folder
        else note
    )


def _with_paths(note: Note, moved: Callable[[str], str]) -> Note:
    anchors = tuple(
        Anchor(moved(ref) if stamps else ref, tuple(stamp._replace(path=moved(stamp.path)) for stamp in stamps))
        for ref, stamps in note.anchors
    )
    return note._replace(anchors=anchors, related_files=tuple(map(moved, note.related_files)))
