"""The page of one note: its code as it is now, its links and its history."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise, takewhile
from typing import Literal, NamedTuple

from codemoor.anchors.explain import explained
from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.records import STATUSES, Anchor, AnchorState, Stamp, Status, is_alarm, local_name
from codemoor.core.text import shorten
from codemoor.notes.context import Context
from codemoor.notes.edit import former_anchors
from codemoor.notes.model import Link, Note, Version
from codemoor.notes.status import Memory, as_memory, shown_links
from codemoor.notes.store.store import NoteStore
from codemoor.web.evidence import AnchorCode, SourceLines, note_view, source_lines
from codemoor.web.request import Params, View, failure, get_route

_ONE_WRITE = timedelta(seconds=5)
"""A stamp made this soon after its note counts as part of the save."""
_NOW = datetime.max.replace(tzinfo=UTC)
_SEARCHED_REVISIONS = 100

_EventKind = Status | Literal["saved", "edited", "bound", "confirmed", "superseded", "consolidated"]

_SYMBOL_LINES, _FILE_LINES = 40, 12


class HistoryEvent(NamedTuple):
    kind: _EventKind
    at: datetime | None
    is_exact: bool = True
    """Otherwise it happened no later than that."""
    code: str = ""
    commit: str = ""
    branch: str = ""
    earlier: Version | None = None
    other: Note | None = None


class AnchorSource(NamedTuple):
    evidence: AnchorCode
    source: SourceLines | None
    hidden_lines: int


class LinkedNote(NamedTuple):
    kind: str
    is_incoming: bool
    memory: Memory


def _note_page(context: Context, params: Params) -> View:
    context = context.holding(params["memory_id"])
    store = context.store
    entry = store.entries.get(params["memory_id"].strip().lower())
    if not entry:
        return failure("No memory has this id. It may have been forgotten; search for it under Memories.", 404)
    note, shown = entry.note, note_view(entry.note, context)
    links = [
        LinkedNote(link.relationship_type, is_incoming, as_memory(context, store.note(link.target_id), explain=False))
        for is_incoming, found in ((False, shown_links(note, store)), (True, _incoming(note, store)))
        for link in found
    ]
    history = _history(note, shown.memory, context)
    code = [_bound_code(context, evidence) for evidence in shown.anchors]
    return View("memory.html", {"shown": shown, "bound_code": code, "links": links, "history": history})


def _incoming(note: Note, store: NoteStore) -> list[Link]:
    """Each has the id of the note that holds it."""
    holders = dict.fromkeys(link.target_id for link in store.incoming(note))
    return [
        Link(holder, link.relationship_type)
        for holder in holders
        for link in shown_links(store.note(holder), store)
        if link.target_id == note.id
    ]


def _bound_code(context: Context, evidence: AnchorCode) -> AnchorSource:
    state = evidence.state
    start = state.start_line or 1
    last = state.end_line if state.symbol and state.end_line else _FILE_LINES
    end = min(last, start + _SYMBOL_LINES - 1)
    source = source_lines(context.index, state.path, start, end) if state.path else None
    return AnchorSource(evidence, source if source and source.lines else None, last - end)


def _history(note: Note, memory: Memory, context: Context) -> list[HistoryEvent]:
    """Newest first."""
    store = context.store
    # Times are in whole seconds. Of equal ones, the order here decides.
    edits = _edits(note)
    placed = [
        *((version.updated_at, event) for version, event in edits if version.revision == 1),
        *_code_events(note, memory, context),
        *((version.updated_at, event) for version, event in edits if version.revision != 1),
        *((one.created_at, HistoryEvent("superseded", one.created_at, other=one)) for one in store.successors(note)),
        *(
            (one.created_at, HistoryEvent("consolidated", one.created_at, other=one))
            for one in map(store.note, memory.consolidated_into)
        ),
    ]
    events = [event for _, event in sorted(placed, key=lambda pair: pair[0])]
    saved = next((event for event in events if event.kind == "saved"), HistoryEvent("saved", note.created_at))
    return [saved, *(event for event in events if event.kind != "saved")][::-1]


def _code_events(note: Note, memory: Memory, context: Context) -> Iterator[tuple[datetime, HistoryEvent]]:
    """Each stamp, and what became of its code until the next. A commit's date may be any, so the stamps order it."""
    versions = None if context.store.is_foreign(note) or context.index_problem() else context.judge.versions
    former = former_anchors(note, context.store)
    anchors = [*former, *note.anchors]
    states = {state.ref: state for state in memory.anchors}
    for number, anchor in enumerate(anchors):
        if not anchor.stamps:
            continue
        first, last = anchor.stamps[0], anchor.stamps[-1]
        is_former = number < len(former)
        yield first.at or note.created_at, _binding(first, note, is_rebound=bool(number and former))
        for stamp, following in pairwise(anchor.stamps):
            at = following.at or note.created_at
            yield from ((at, event) for event in _changes_until(following, stamp, versions))
            yield at, _stamped("confirmed", following)
        if not is_former:
            yield from ((_NOW, event) for event in _changes_since(last, states.get(anchor.ref), versions))
        elif following_anchor := _replacement(last, anchors[number + 1 :]):
            rebound = following_anchor.stamps[0]
            events = _commits(last, rebound, versions) or (_uncommitted(anchor, context) if versions else [])
            yield from ((rebound.at or _NOW, event) for event in events)
    explained_commits = {state.commit for state in memory.anchors if is_alarm(state.status)}
    for state in memory.evidence:
        if is_alarm(state.status) and state.commit not in explained_commits:
            explained_commits.add(state.commit)
            yield _NOW, HistoryEvent(state.status, None, code=state.ref, commit=state.commit or "")


def _stamped(kind: _EventKind, stamp: Stamp) -> HistoryEvent:
    return HistoryEvent(kind, stamp.at, code=stamp.id, commit=stamp.commit[:12], branch=stamp.branch)


def _binding(stamp: Stamp, note: Note, is_rebound: bool) -> HistoryEvent:
    if is_rebound or (stamp.at and stamp.at - note.created_at > _ONE_WRITE):
        return _stamped("bound", stamp)
    return _stamped("saved", stamp)._replace(at=note.created_at, code="")


def _replacement(stamp: Stamp, others: list[Anchor]) -> Anchor | None:
    since = stamp.at or _NOW
    return next((one for one in others if one.stamps and (one.stamps[0].at or _NOW) >= since), None)


def _changes_until(following: Stamp, stamp: Stamp, versions: Versions | None) -> list[HistoryEvent]:
    events = _commits(stamp, following, versions)
    if following.id != stamp.id:
        moved = stamp._replace(path=following.path, name=following.name)
        events = _as_move(events) + _commits(moved, following, versions)
    if events:
        return events
    if following.kind == "absent":
        return [HistoryEvent("stale", None, code=stamp.id)]
    return [HistoryEvent("changed" if following.id == stamp.id else "moved", None, code=stamp.id)]


def _changes_since(stamp: Stamp, state: AnchorState | None, versions: Versions | None) -> list[HistoryEvent]:
    events = _commits(stamp, None, versions)
    if state and state.moved_from and state.path:
        events = _as_move(events) + _commits(stamp._replace(path=state.path, name=local_name(state)), None, versions)
    if state and STATUSES[state.status].differs and not state.branch:
        commit = state.commit or ""
        if not any(event.commit[:12] == commit[:12] for event in events):
            events.append(HistoryEvent(state.status, None, code=state.moved_from or stamp.id, commit=commit))
    return events


def _uncommitted(anchor: Anchor, context: Context) -> list[HistoryEvent]:
    state = explained(context.judge.judge(anchor), context.judge)
    if is_alarm(state.status) and not state.commit:
        return [HistoryEvent(state.status, None, code=anchor.stamps[-1].id)]
    return []


def _as_move(events: list[HistoryEvent]) -> list[HistoryEvent]:
    return [event._replace(kind="moved") if event.kind == "stale" else event for event in events]


def _commits(stamp: Stamp, following: Stamp | None, versions: Versions | None) -> list[HistoryEvent]:
    """Those after the stamp, up to the following one, that changed or removed its code. Oldest first."""
    if versions is None or versions.history.tree(stamp.commit) is None:
        return []
    history = versions.history
    revisions = islice(history.revisions(stamp.path), _SEARCHED_REVISIONS)
    later = list(takewhile(lambda revision: not history.is_ancestor(revision.commit, stamp.commit), revisions))
    events: list[HistoryEvent] = []
    for revision in reversed(later):
        before, after = (_fingerprint(stamp, blob, versions) for blob in (revision.before, revision.after))
        # Code may be stamped before it is committed. That commit belongs before the stamp.
        if not before or before == after or (not events and after == stamp.hash):
            continue
        if following is None or after == following.hash or history.is_ancestor(revision.commit, following.commit):
            commit = f"{revision.commit[:12]} {shorten(revision.subject, 100)}"
            events.append(HistoryEvent("changed" if after else "stale", None, code=stamp.id, commit=commit))
    return events


def _fingerprint(stamp: Stamp, blob: str, versions: Versions) -> str | None:
    """None where the code is not there. For a file, only whether it exists counts."""
    if not (blob and stamp.is_symbol):
        return stamp.path if blob else None
    found = kind_of(stamp).find(stamp, blob, versions).arrived
    return found.hash if found else None


def _edits(note: Note) -> list[tuple[Version, HistoryEvent]]:
    """An edit has the time of the next version. That is exact only if no other write came between the two."""
    following: list[Version | Note] = [*note.history[1:], note]
    return [
        (version, HistoryEvent("edited", after.updated_at, after.revision == version.revision + 1, earlier=version))
        for version, after in zip(note.history, following, strict=False)
    ]


ROUTES = [get_route("/memories/{memory_id}", _note_page)]
