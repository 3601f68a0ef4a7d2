"""The queue of what needs a person, and the one item of it that is open."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from codemoor.anchors.explaining import branch_of
from codemoor.anchors.records import REPOSITORY, Stamp
from codemoor.memory.bindings import Bindings
from codemoor.memory.conflicts import is_in_conflict
from codemoor.memory.edit_conflicts import rivals
from codemoor.memory.editing import version_of
from codemoor.memory.records import Note
from codemoor.memory.store import NoteStore
from codemoor.memory.views import Viewer
from codemoor.proposals.deciding import in_order
from codemoor.proposals.missing_code import missing_code
from codemoor.proposals.store import opened_proposals
from codemoor.repo.git import git
from codemoor.retrieval.words import text_key
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.evidence import Shown, shown

KINDS = ("edited", "changed", "stale", "conflict", "proposal", "unknown")
_PAGE = 50


class Item(NamedTuple):
    kind: str
    notes: tuple[Note, ...]
    """Of a conflict, the older and the newer."""
    place: str = ""

    @property
    def key(self) -> str:
        return "-".join(note.id for note in self.notes)


class Inbox(NamedTuple):
    counts: Counter[str]
    items: list[Item]
    """All of the kind that was asked for."""
    listed: range
    position: int
    shown: list[Shown]
    """The notes of the item at that position."""
    proposals_version: str
    missing_code: dict[str, list[str]]
    """By proposal."""
    notes: int
    holding: int
    """The notes that were checked against their code, and hold."""
    elsewhere: int
    """Those whose code is on a branch that is not merged here."""
    unreadable: list[str]
    warnings: list[str]


def inbox(parts: Parts, kind: str, key: str, position: int) -> Inbox:
    """Opens the item with that key; once it is dealt with, the one that has taken its position."""
    viewer = parts.shelf.viewer()
    with opened_proposals(viewer.store) as proposals:
        waiting = in_order(proposals)
    doubtful, with_code = _doubtful(parts.shelf.bindings, viewer), _with_code(viewer)
    unknown = sorted(_unknown(with_code, viewer), key=lambda item: (item.place, item.key))
    everything = [
        *_edited_twice(viewer.store),
        *doubtful,
        *unknown,
        *_conflicts(viewer.store),
        *(Item("proposal", (note,), note.origin.removeprefix("file:")) for note in waiting),
    ]
    everything.sort(key=lambda item: KINDS.index(item.kind))
    items = [item for item in everything if kind not in KINDS or item.kind == kind]
    position = next((at for at, item in enumerate(items) if item.key == key), max(min(position, len(items) - 1), 0))
    start = position - position % _PAGE
    return Inbox(
        Counter(item.kind for item in everything),
        items,
        range(start, min(start + _PAGE, len(items))),
        position,
        [shown(note, viewer) for note in items[position].notes] if items else [],
        version_of_all(waiting),
        missing_code(waiting, viewer),
        len(viewer.store.entries),
        len(with_code) - len(unknown) - len(parts.shelf.bindings.doubtful),
        len(parts.shelf.bindings.doubtful) - len(doubtful),
        [*viewer.store.unreadable(), *proposals.unreadable],
        parts.notices.take(),
    )


def version_of_all(notes: list[Note]) -> str:
    return str(text_key(repr([(note.id, version_of(note)) for note in notes])))


def _edited_twice(store: NoteStore) -> list[Item]:
    notes = (entry.note for entry in store.entries.values() if rivals(entry.note) and not store.is_history(entry.note))
    return [Item("edited", (note,)) for note in sorted(notes, key=lambda note: note.id)]


def _with_code(viewer: Viewer) -> list[Note]:
    """The current notes that there is code to check against."""
    notes = (entry.note for entry in viewer.store.anchored.values() if not viewer.store.is_history(entry.note))
    return [note for note in notes if any(anchor.ref != REPOSITORY for anchor in viewer.bound_anchors(note))]


def _unknown(notes: list[Note], viewer: Viewer) -> Iterator[Item]:
    for note in notes:
        if viewer.status(note) == "unknown":
            states = (verdict.state for verdict in viewer.verdicts(note))
            yield Item("unknown", (note,), next(state.ref for state in states if state.status == "unknown"))


def _doubtful(bindings: Bindings, viewer: Viewer) -> list[Item]:
    """By place, so that the notes on one piece of code follow each other."""
    bindings.refresh(viewer)
    if not bindings.doubtful:
        return []
    unmerged = _unmerged_branches(viewer)
    known = _branches_of_stamps(viewer.index.checkout.root.as_uri(), viewer.judge.versions.history.head, unmerged)
    names = {name for name, _ in unmerged}
    items = []
    for note_id, (status, verdicts) in bindings.doubtful.items():
        for verdict in verdicts:
            if (key := (verdict.stamp, verdict.state.symbol)) not in known:
                known[key] = branch_of(verdict, viewer.judge) if unmerged else None
            if known[key] not in names:
                items.append(Item(status, (viewer.store.note(note_id),), verdict.state.symbol or verdict.state.ref))
                break
    return sorted(items, key=lambda item: (item.place, item.notes[0].created_at, item.key))


def _unmerged_branches(viewer: Viewer) -> tuple[tuple[str, str], ...]:
    """Each with its commit."""
    if not viewer.judge.versions.history.head.commit:
        return ()
    options = ("--format=%(refname:short) %(objectname)", "--no-merged=HEAD", "refs/heads", "refs/remotes")
    fields = (git(viewer.index.checkout.root, "for-each-ref", *options) or "").split()
    return tuple(zip(fields[::2], fields[1::2], strict=False))


@lru_cache(maxsize=1)
def _branches_of_stamps(*_state_of_git: object) -> dict[tuple[Stamp | None, str | None], str | None]:
    """Where to keep git's answers, until a branch moves."""
    return {}


def _conflicts(store: NoteStore) -> Iterator[Item]:
    pairs = {
        frozenset((entry.note.id, link.target_id))
        for entry in store.entries.values()
        if entry.note.links or entry.is_shared
        for link in store.links(entry.note)
        if link.relationship_type == "conflicts" and link.target_id != entry.note.id
    }
    for pair in sorted(map(sorted, pairs)):
        older, newer = sorted(map(store.note, pair), key=lambda note: note.created_at)
        if is_in_conflict(older, newer, store):
            yield Item("conflict", (older, newer), newer.title)
