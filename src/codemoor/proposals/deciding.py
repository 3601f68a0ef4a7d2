"""Accepts proposals, and finds the ones that a person means."""

import re

from codemoor.errors import InputError
from codemoor.memory.derived import with_tags
from codemoor.memory.records import Note, title_heading
from codemoor.memory.store import NoteStore
from codemoor.memory.wording import repeat_key
from codemoor.proposals.store import ProposalStore
from codemoor.text import shorten

_PLACE = re.compile(r"(file:.*):(\d{1,9})|([^#]*).*", re.DOTALL)


def in_order(proposals: ProposalStore) -> list[Note]:
    """Source by source, as they were written."""

    def place(note: Note) -> tuple[object, ...]:
        match = _PLACE.fullmatch(note.origin)
        assert match
        return match[1] or match[3], int(match[2] or 0), note.created_at, note.updated_at

    return sorted(proposals.waiting.values(), key=place)


def named(proposals: ProposalStore, ids: list[str]) -> list[Note]:
    ids = list(dict.fromkeys(map(str.lower, ids)))
    if unknown := [one for one in ids if one not in proposals.waiting]:
        raise InputError(
            f"No waiting proposal has the id {shorten(', '.join(unknown), 100)!r}, so nothing was changed. "
            "It may be accepted or rejected already: `codemoor proposals` lists those that wait."
        )
    return [proposals.waiting[one] for one in ids]


def accept(chosen: list[Note], proposals: ProposalStore, store: NoteStore) -> list[Note]:
    """The notes that they became, or that said the same already. The notes are on disk before any proposal goes."""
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
    store.add_all([note for note in kept.values() if not store.own_copy(note.id)], is_global=False)
    for note in chosen:
        proposals.mark(note.id, "accepted")
    return list(kept.values())


def _has_same_subject(note: Note, other: Note) -> bool:
    """Under "Go" and under "Makefiles", "Indent with tabs" is two rules."""
    headings = {title_heading(one.title, one.content) for one in (note, other)}
    return len(headings - {None, ""}) < 2
