"""The names in waiting proposals whose code no longer exists."""

import re
from functools import lru_cache

from codemoor.memory.records import Note, title_heading
from codemoor.memory.views import Viewer
from codemoor.proposals.files.dead_references import NoteLines, dead_references
from codemoor.proposals.files.markdown import parse_page
from codemoor.proposals.files.references import Paths


def missing_code(proposals: list[Note], viewer: Viewer) -> dict[str, list[str]]:
    """By id, for those that name any. It goes by the text and the code as they are now, by the rules of `ingest`."""
    if not proposals or viewer.obstacle():
        return {}
    index = viewer.index
    known = _findings(index, index.generation, viewer.judge.versions.history.head)
    if new := {note.id: note for note in proposals if (note.id, note.text) not in known}:
        found = dead_references(list(map(_lines, new.values())), index, Paths(index))
        for note in new.values():
            known[note.id, note.text] = list(dict.fromkeys(one.name for one in found if one.path == note.id))
    return {note.id: known[note.id, note.text] for note in proposals if known[note.id, note.text]}


def source_folder(note: Note) -> str:
    """Where the relative paths of a proposal from one of the project's files start."""
    match = re.fullmatch(r"file:(?!/|[A-Za-z]:/)(.*)/[^/]*", note.origin)
    return match[1] if match else ""


def _lines(note: Note) -> NoteLines:
    heading = title_heading(note.title, note.content) or ""
    return NoteLines(note.id, source_folder(note), parse_page(f"# {heading}\n\n{note.content}", True).blocks)


@lru_cache(maxsize=1)
def _findings(*_state_of_code: object) -> dict[tuple[str, str], list[str]]:
    """Where to keep them until the code changes, since looking reads every file."""
    return {}
