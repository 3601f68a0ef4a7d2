"""What needs a person: doubtful notes, likely conflicts and proposals."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from starlette.responses import Response

from codemoor.anchors.explain import branch_of
from codemoor.anchors.records import REPOSITORY, Stamp
from codemoor.ingest.dead_references import missing_code
from codemoor.ingest.proposals import in_order
from codemoor.ingest.store import opened_proposals
from codemoor.notes.context import Context
from codemoor.notes.edit import version_of
from codemoor.notes.model import Note
from codemoor.notes.status import Bindings, anchors_of, is_in_conflict, judge_note, status_of
from codemoor.notes.store.merge import conflicting_versions
from codemoor.notes.store.store import NoteStore
from codemoor.repo.git import git
from codemoor.retrieval.words import text_key
from codemoor.web.evidence import Shown, shown
from codemoor.web.request import Visit, page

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


def inbox(context: Context, kind: str, key: str, position: int) -> Inbox:
    """Opens the item with that key; once it is dealt with, the one that has taken its position."""
    context = context.refreshed()
    with opened_proposals(context.store) as proposals:
        waiting = in_order(proposals)
    doubtful, with_code = _doubtful(context.service(Bindings), context), _with_code(context)
    unknown = sorted(_unknown(with_code, context), key=lambda item: (item.place, item.key))
    everything = [
        *_edited_twice(context.store),
        *doubtful,
        *unknown,
        *_conflicts(context.store),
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
        [shown(note, context) for note in items[position].notes] if items else [],
        version_of_all(waiting),
        missing_code(waiting, context),
        len(context.store.entries),
        len(with_code) - len(unknown) - len(context.service(Bindings).doubtful),
        len(context.service(Bindings).doubtful) - len(doubtful),
        [*context.store.unreadable(), *proposals.unreadable],
        context.notices.take(),
    )


def version_of_all(notes: list[Note]) -> str:
    return str(text_key(repr([(note.id, version_of(note)) for note in notes])))


def _edited_twice(store: NoteStore) -> list[Item]:
    notes = (
        entry.note
        for entry in store.entries.values()
        if conflicting_versions(entry.note) and not store.is_history(entry.note)
    )
    return [Item("edited", (note,)) for note in sorted(notes, key=lambda note: note.id)]


def _with_code(context: Context) -> list[Note]:
    """The current notes that there is code to check against."""
    notes = (entry.note for entry in context.store.anchored.values() if not context.store.is_history(entry.note))
    return [note for note in notes if any(anchor.ref != REPOSITORY for anchor in anchors_of(context, note))]


def _unknown(notes: list[Note], context: Context) -> Iterator[Item]:
    for note in notes:
        if status_of(context, note) == "unknown":
            states = (verdict.state for verdict in judge_note(context, note))
            yield Item("unknown", (note,), next(state.ref for state in states if state.status == "unknown"))


def _doubtful(bindings: Bindings, context: Context) -> list[Item]:
    """By place, so that the notes on one piece of code follow each other."""
    bindings.refresh()
    if not bindings.doubtful:
        return []
    unmerged = _unmerged_branches(context)
    known = _branches_of_stamps(context.index.checkout.root.as_uri(), context.judge.versions.history.head, unmerged)
    names = {name for name, _ in unmerged}
    items = []
    for note_id, (status, verdicts) in bindings.doubtful.items():
        for verdict in verdicts:
            if (key := (verdict.stamp, verdict.state.symbol)) not in known:
                known[key] = branch_of(verdict, context.judge) if unmerged else None
            if known[key] not in names:
                items.append(Item(status, (context.store.note(note_id),), verdict.state.symbol or verdict.state.ref))
                break
    return sorted(items, key=lambda item: (item.place, item.notes[0].created_at, item.key))


def _unmerged_branches(context: Context) -> tuple[tuple[str, str], ...]:
    """Each with its commit."""
    if not context.judge.versions.history.head.commit:
        return ()
    options = ("--format=%(refname:short) %(objectname)", "--no-merged=HEAD", "refs/heads", "refs/remotes")
    fields = (git(context.index.checkout.root, "for-each-ref", *options) or "").split()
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


def _inbox(visit: Visit) -> Response:
    kind = asked if (asked := visit.values.get("kind")) in KINDS else ""
    found = visit.project.run(inbox, kind, visit.values.get("item", ""), visit.number("at"))
    return visit.render("inbox.html", inbox=found, kind=kind, warnings=found.warnings)


ROUTES = [page("/", _inbox)]
