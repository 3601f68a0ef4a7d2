"""The inbox: doubtful notes, likely conflicts and proposals, which need a person's decision."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from codemoor.anchors.explain import branch_of
from codemoor.anchors.records import REPOSITORY, Stamp, Verdict
from codemoor.evidence.records import Assessment
from codemoor.ingest.outdated import missing_code
from codemoor.ingest.proposals import in_order
from codemoor.ingest.store import opened_proposals
from codemoor.notes.bindings import Bindings
from codemoor.notes.context import Context
from codemoor.notes.edit import version_of
from codemoor.notes.model import Note
from codemoor.notes.status import is_in_conflict
from codemoor.notes.store.merge import conflicting_versions
from codemoor.notes.store.store import NoteStore
from codemoor.repo.git import git
from codemoor.retrieval.words import text_key
from codemoor.web.evidence import NoteView, note_view
from codemoor.web.request import LongList, Params, View, get_route

_KINDS = ("edited", "stale", "changed", "conflict", "proposal", "unknown")
_PAGE_SIZE = 50


class InboxItem(NamedTuple):
    kind: str
    notes: tuple[Note, ...]
    """Of a conflict, the older and the newer."""
    place: str = ""
    doubt: float = 0

    @property
    def key(self) -> str:
        return "-".join(note.id for note in self.notes)


class InboxPage(NamedTuple):
    counts: Counter[str]
    items: Sequence[InboxItem]
    """All of the kind that was asked for."""
    listed: range
    position: int
    shown: list[NoteView]
    """The notes of the item at that position."""
    proposals_version: str
    missing_code: dict[str, list[str]]
    """By proposal, the code that it names and that is not there."""
    notes: int
    holding: int
    """The notes that were checked against their code, and hold."""
    rules: list[Note]
    """They stay in force, though a change bears on them."""
    unchecked: int
    """Those that rest on nothing that can be checked."""
    elsewhere: int
    """Those whose code is on a branch that is not merged here."""
    unreadable: list[str]


def _inbox_page(context: Context, params: Params) -> View:
    context = context.refreshed()
    with opened_proposals(context.store) as proposals:
        waiting = in_order(proposals)
    bindings = context.service(Bindings)
    doubtful = doubtful_items(context)
    assessments = {note_id: one for note_id, one in bindings.assess_all().items() if _has_code(one)}
    counts = Counter(one.counted_as for one in assessments.values())
    rules = sorted(note_id for note_id, one in assessments.items() if one.findings and one.status == "active")
    unknown = sorted(_unknown(assessments, context.store), key=lambda item: (item.place, item.key))
    everything = [
        *_edited_twice(context.store),
        *doubtful,
        *unknown,
        *_conflicts(context.store),
        *(InboxItem("proposal", (note,), note.origin.removeprefix("file:")) for note in waiting),
    ]
    everything.sort(key=lambda item: _KINDS.index(item.kind))
    kind = params["kind"] if params["kind"] in _KINDS else ""
    items = [item for item in everything if kind in ("", item.kind)]
    position = _position(items, params["item"], params.number("at"))
    start = position - position % _PAGE_SIZE
    current = sum(not context.store.is_history(entry.note) for entry in context.store.entries.values())
    inbox = InboxPage(
        counts=Counter(item.kind for item in everything),
        items=LongList(items),
        listed=range(start, min(start + _PAGE_SIZE, len(items))),
        position=position,
        shown=[note_view(note, context) for note in items[position].notes] if items else [],
        proposals_version=version_of_all(waiting),
        missing_code=missing_code(waiting, context),
        notes=len(context.store.entries),
        holding=counts["active"] + counts["moved"],
        rules=list(map(context.store.note, rules)),
        unchecked=current - len(assessments) + counts["unchecked"],
        elsewhere=len(bindings.doubtful) - len(doubtful),
        unreadable=[*context.store.unreadable(), *proposals.unreadable],
    )
    return View("inbox.html", {"inbox": inbox, "kind": kind})


def version_of_all(notes: list[Note]) -> str:
    return str(text_key(repr([(note.id, version_of(note)) for note in notes])))


def _position(items: list[InboxItem], key: str, last_position: int) -> int:
    """The position of the item with that key. If it has been dealt with, that of the item that took its place."""
    for position, item in enumerate(items):
        if item.key == key:
            return position
    return max(min(last_position, len(items) - 1), 0)


def _edited_twice(store: NoteStore) -> list[InboxItem]:
    notes = (
        entry.note
        for entry in store.entries.values()
        if conflicting_versions(entry.note) and not store.is_history(entry.note)
    )
    return [InboxItem("edited", (note,)) for note in sorted(notes, key=lambda note: note.id)]


def _has_code(assessment: Assessment) -> bool:
    return any(verdict.state.ref != REPOSITORY for verdict in assessment.anchors)


def _unknown(assessments: dict[str, Assessment], store: NoteStore) -> Iterator[InboxItem]:
    for note_id, found in assessments.items():
        if found.status == "unknown":
            refs = (state.ref for state, *_ in (*found.anchors, *found.evidence) if state.status == "unknown")
            yield InboxItem("unknown", (store.note(note_id),), next(refs, ""))


def doubtful_items(context: Context) -> list[InboxItem]:
    """The likeliest to be false first. A note whose code is merely on another branch is left out."""
    bindings = context.service(Bindings)
    bindings.refresh()
    doubtful = bindings.doubtful
    if not doubtful:
        return []
    unmerged = _unmerged_branches(context)
    known = _branches_of_stamps(context.index.checkout.root.as_uri(), context.judge.versions.history.head, unmerged)
    names = {name for name, _ in unmerged}

    def is_elsewhere(verdict: Verdict) -> bool:
        key = verdict.stamp, verdict.state.symbol
        if key not in known:
            known[key] = branch_of(verdict, context.judge) if unmerged else None
        return known[key] in names

    items = []
    for note_id, assessment in doubtful.items():
        if not (assessment.alarms and all(map(is_elsewhere, assessment.alarms))):
            state = (assessment.alarms or assessment.anchors or assessment.evidence)[0].state
            note = context.store.note(note_id)
            items.append(InboxItem(assessment.status, (note,), state.symbol or state.ref, assessment.doubt))
    return sorted(
        items, key=lambda one: (_KINDS.index(one.kind), -one.doubt, one.place, one.notes[0].created_at, one.key)
    )


def _unmerged_branches(context: Context) -> tuple[tuple[str, str], ...]:
    """The name and commit of each branch that is not merged into HEAD."""
    if not context.judge.versions.history.head.commit:
        return ()
    options = ("--format=%(refname:short) %(objectname)", "--no-merged=HEAD", "refs/heads", "refs/remotes")
    fields = (git(context.index.checkout.root, "for-each-ref", *options) or "").split()
    return tuple(zip(fields[::2], fields[1::2], strict=False))


@lru_cache(maxsize=1)
def _branches_of_stamps(*_state_of_git: object) -> dict[tuple[Stamp | None, str | None], str | None]:
    """A cache for the caller to fill. It starts empty again whenever the arguments differ, as when a branch moves."""
    return {}


def _conflicts(store: NoteStore) -> Iterator[InboxItem]:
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
            yield InboxItem("conflict", (older, newer), newer.title)


ROUTES = [get_route("/", _inbox_page)]
