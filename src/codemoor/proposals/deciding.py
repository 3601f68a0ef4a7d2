"""Edits and accepts proposals, and finds the ones that a person means."""

import posixpath
import re
from collections import Counter

from codemoor.errors import InputError
from codemoor.memory.conflicts import seem_to_conflict
from codemoor.memory.derived import ANCHORS_GIVEN, with_tags
from codemoor.memory.editing import Edit, editor
from codemoor.memory.records import Link, Note, title_heading, whole_id
from codemoor.memory.views import Viewer
from codemoor.memory.wording import content_words, repeat_key
from codemoor.proposals.files.references import Paths, as_path, written_as_code
from codemoor.proposals.missing_code import source_folder
from codemoor.proposals.store import ProposalStore
from codemoor.retrieval.words import STOP_WORDS
from codemoor.text import shorten

_PLACE = re.compile(r"(file:.*):(\d{1,9})|([^#]*).*", re.DOTALL)
_COMPARED_NOTES = 20


def in_order(proposals: ProposalStore) -> list[Note]:
    """Source by source, as they were written."""

    def place(note: Note) -> tuple[object, ...]:
        match = _PLACE.fullmatch(note.origin)
        assert match
        return match[1] or match[3], int(match[2] or 0), note.created_at, note.updated_at

    return sorted(proposals.waiting.values(), key=place)


def named(proposals: ProposalStore, ids: list[str]) -> list[Note]:
    ids = list(dict.fromkeys(whole_id(one, proposals.waiting) for one in ids))
    if unknown := [one for one in ids if one not in proposals.waiting]:
        raise InputError(
            f"No waiting proposal has the id {shorten(', '.join(unknown), 100)!r}, so nothing was changed. "
            "It may be accepted or rejected already: `codemoor proposals` lists those that wait."
        )
    return [proposals.waiting[one] for one in ids]


def edit(note: Note, change: Edit, proposals: ProposalStore, viewer: Viewer) -> Note:
    changed = editor(note, change, viewer)
    if change.content is None or ANCHORS_GIVEN in note.derived or viewer.obstacle():
        return proposals.update(note.id, changed)
    named = _paths_in(change.content)
    return proposals.update(note.id, lambda stored: changed(_with_files(stored, named, Paths(viewer.index))))


def accept(chosen: list[Note], proposals: ProposalStore, viewer: Viewer) -> list[Note]:
    """The notes that they became, or that said the same already. The notes are on disk before any proposal goes."""
    store = viewer.store
    by_words: dict[str, list[Note]] = {}
    for entry in store.entries.values():
        if not (entry.is_shared or store.is_history(entry.note)):
            by_words.setdefault(repeat_key(entry.note.content), []).append(entry.note)
    kept: dict[str, Note] = {}
    for note in chosen:
        alike = by_words.setdefault(repeat_key(note.content), [])
        if same := next((other for other in alike if _has_same_subject(note, other)), None):
            store.notices.warn(f"{note.id} says the same as {same.id}, so it was not saved again.")
        else:
            alike.append(same := with_tags(note))
        kept[same.id] = same
    new = _with_conflicts([note for note in kept.values() if not store.own_copy(note.id)], viewer)
    store.add_all(new, is_global=False)
    kept |= {note.id: note for note in new}
    for note in chosen:
        proposals.mark(note.id, "accepted")
    return list(kept.values())


def _paths_in(text: str) -> list[str]:
    return [posixpath.normpath(path[0]) for path in map(as_path, written_as_code(text)) if path]


def _with_files(note: Note, named: list[str], paths: Paths) -> Note:
    """A proposal's files are those that its text names, so they follow the text too."""
    meant = (paths.meant_by(path, source_folder(note)) for path in named)
    files = [found[0] for found in meant if len(found) == 1]
    # By its ending, since the file may be gone.
    endings = tuple(f"/{path.rpartition('../')[2]}" for path in _paths_in(note.content) if path not in named)
    dropped = {file for file in note.related_files if f"/{file}".endswith(endings) and file not in files}
    return note._replace(
        related_files=tuple(file for file in dict.fromkeys((*note.related_files, *files)) if file not in dropped),
        anchors=tuple(anchor for anchor in note.anchors if anchor.ref not in dropped),
    )


def _with_conflicts(new: list[Note], viewer: Viewer) -> list[Note]:
    """Each is linked to the current notes, and the new ones before it, that it may contradict."""
    store = viewer.store
    notes = [*(entry.note for entry in store.entries.values() if not store.is_history(entry.note)), *new]
    first_new = len(notes) - len(new)
    holders: dict[str, list[int]] = {}
    for position, note in enumerate(notes):
        words = set(content_words(note.content)) - STOP_WORDS
        if position >= first_new:
            nearest = Counter(at for word in sorted(words) for at in holders.get(word, ())).most_common(_COMPARED_NOTES)
            rivals = [notes[at].id for at, _ in nearest if seem_to_conflict(note, notes[at], viewer)]
            notes[position] = note._replace(links=(*note.links, *(Link(rival, "conflicts") for rival in rivals)))
            if rivals:
                store.notices.warn(f"{note.id} may conflict with {', '.join(rivals)}. Read both.")
        for word in words:
            holders.setdefault(word, []).append(position)
    return notes[first_new:]


def _has_same_subject(note: Note, other: Note) -> bool:
    """Under "Go" and under "Makefiles", "Indent with tabs" is two rules."""
    headings = {title_heading(one.title, one.content) for one in (note, other)}
    return len(headings - {None, ""}) < 2
