"""Checks notes against the code, counts those whose status differs from the last report, and records confirmations."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from codemoor.anchors.records import REPOSITORY, AnchorState, Status, is_alarm, severity
from codemoor.code.index import some_of
from codemoor.core import limits
from codemoor.core.errors import StorageError
from codemoor.evidence.records import Assessment
from codemoor.notes.backup.export import remove_expired_exports
from codemoor.notes.bindings import Bindings
from codemoor.notes.change import Change
from codemoor.notes.confirm import confirmation, with_stamps
from codemoor.notes.context import Context
from codemoor.notes.edit import apply_edit
from codemoor.notes.model import Note
from codemoor.notes.requests import EditRequest, VerifyRequest
from codemoor.notes.status import Memory, anchors_of, as_memory, assess_note, bound_note, in_file_order, status_of
from codemoor.repo.checkout import SHARED_FOLDER
from codemoor.retrieval.words import text_key

_TOTALS = ("stale", "changed", "unknown", "moved", "active", "unchecked")


@dataclass(frozen=True)
class Verification:
    staled: int
    """This and the next three count the notes whose status differs from the last report."""
    revived: int
    moved: int
    changed: int
    memories: list[Memory]
    """Those asked for, else those that are not active, the likeliest false first, then rules on changed code."""
    checked: int
    confirmed: list[str]
    warnings: list[str]
    bound: int = 0
    """How many notes are bound to code, be they superseded or left out by `since`."""
    unreadable: list[str] = field(default_factory=list)
    """The notes' files that were skipped."""
    totals: dict[str, int] = field(default_factory=dict)
    """How many of the current notes have each status now. Those that nothing could check are `unchecked`."""

    @property
    def unknown(self) -> list[str]:
        return [memory.id for memory in self.memories if memory.state == "current" and memory.status == "unknown"]


def verify(context: Context, request: VerifyRequest) -> Verification:
    store, since = context.store, request.since
    store.fold_copies()
    remove_expired_exports(store.config)
    ids = dict.fromkeys(store.note(one).id for one in request.memory_ids)
    if request.anchors or request.evidence:
        change = EditRequest(*ids, anchors=request.anchors or None, evidence=request.evidence or None)
        apply_edit(context, change)
    asked = list(map(store.note, ids))
    notes = asked or in_file_order(entry.note for entry in store.entries.values() if not store.is_history(entry.note))
    anchors = [anchor for note in notes for anchor in (*note.anchors, *note.evidence)]
    if (anchors or since) and not context.index_problem():
        context.judge.prepare(anchors)
    anchored = asked or [entry.note for entry in store.anchored.values()]
    bound = sum(_is_bound(bound_note(context, note)) for note in anchored)
    if since:
        work = Change(context, since)
        bindings = context.service(Bindings)
        bindings.refresh()
        notes = [note for note in notes if work.touches(bindings.assessment(note))]
    confirmed = [note.id for note in notes if request.confirm and _can_confirm(note, context)]
    judged = []
    for done, note in enumerate(notes):
        note = _confirmed(note, context) if note.id in confirmed else _with_late_stamps(note, context)
        judged.append((note, assess_note(context, note)))
        store.notices.progress("Checking notes", done + 1, len(notes))
    current = {
        note.id: found.status
        for note, found in judged
        if (note.anchors or note.evidence) and not store.is_history(note)
    }
    flips = _flips(current, set(confirmed), context)
    judged = [
        (note, found._replace(status="unknown") if _unstamped(note, context) else found) for note, found in judged
    ]
    totals = Counter(found.counted_as for note, found in judged if not store.is_history(note))
    if not asked:
        judged = [(note, found) for note, found in judged if _needs_a_look(found)]
        judged.sort(key=lambda pair: (-severity(pair[1].status), -pair[1].doubt, pair[0].created_at))
    explained = set([note.id for note, found in judged if _needs_a_look(found)][: limits.EXPLAINED_NOTES])
    memories = [_reported(note, note.id in explained, context) for note, _ in judged]
    unreadable = [] if asked else store.unreadable()
    return Verification(
        staled=flips["stale"],
        revived=flips["revived"],
        moved=flips["moved"],
        changed=flips["changed"],
        memories=memories,
        checked=len(notes),
        confirmed=confirmed,
        warnings=store.notices.take(),
        bound=bound,
        unreadable=unreadable,
        totals={name: totals[name] for name in _TOTALS},
    )


def _is_bound(note: Note) -> bool:
    return any(anchor.ref != REPOSITORY for anchor in (*note.anchors, *note.evidence))


def unchecked_shared_notes(context: Context, change: Change) -> list[str]:
    """In words, the shared notes that a change may bear on, and that cannot be judged."""
    store, unknown = context.store, []
    for note in (entry.note for entry in store.anchored.values() if entry.is_shared):
        if store.is_history(note):
            continue
        assessment = assess_note(context, note)
        paths = {one.state.path for one in assessment.anchors}
        is_unknown = assessment.status == "unknown" and change.touches(assessment)
        if is_unknown or (not paths.isdisjoint(change.files.paths) and _unstamped(note, context)):
            unknown.append(note.id)
    files = [Path(file).name for file in store.unreadable() if SHARED_FOLDER in Path(file).as_posix()]
    return [
        *([f"the shared note {some_of(unknown)} (status unknown; `codemoor verify` says why)"] if unknown else []),
        *([f"the shared note in {some_of(files)} (its file cannot be read)"] if files else []),
    ]


def _needs_a_look(assessment: Assessment) -> bool:
    """A rule stays active when its code changes, but the code may now break it."""
    return assessment.status != "active" or bool(assessment.findings)


def _unstamped(note: Note, context: Context) -> set[str]:
    """The symbols of a shared note that look unchanged only by a stamp which this machine took, perhaps just now."""
    if not context.store.is_shared(note.id) or is_alarm(status_of(context, note)):
        return set()
    stamped = {anchor.ref for anchor in note.anchors if anchor.stamps}
    return {one.ref for one in anchors_of(context, note) if one.stamps and one.stamps[0].is_symbol} - stamped


def _reported(note: Note, explain: bool, context: Context) -> Memory:
    memory = as_memory(context, note, explain)
    if not (refs := _unstamped(note, context)):
        return memory
    reason = f"its shared file has no stamp to compare with; if it holds, run `codemoor verify {note.id} --confirm`"
    states = [AnchorState(one.ref, "unknown", reason=reason) if one.ref in refs else one for one in memory.anchors]
    return replace(memory, status="unknown", anchors=states)


def _can_confirm(note: Note, context: Context) -> bool:
    is_stale = status_of(context, note) == "stale"
    if is_stale:
        context.store.notices.warn(
            f"{note.id} was not confirmed: its code is gone. If it holds for other code, confirm it alone, "
            "with that as evidence or anchors. Else supersede it, or forget it if it is wrong."
        )
    return not is_stale


def _confirmed(note: Note, context: Context) -> Note:
    confirm = confirmation(note, context)
    return note if confirm(note) == note else context.store.update(note.id, confirm)


def _with_late_stamps(note: Note, context: Context) -> Note:
    """Stores the stamps of anchors that have bound since the save."""
    bound = bound_note(context, note)
    if bound.anchors in ((), note.anchors) or context.store.is_shared(note.id):
        return note
    try:
        return context.store.update(note.id, lambda stored: bound if stored == note else with_stamps(bound, stored))
    except StorageError:
        return note  # A read-only store can still be checked.


def _flips(statuses: dict[str, Status], confirmed: set[str], context: Context) -> Counter[str]:
    """Counts the notes whose status differs from the one last reported, by new status, and records the new ones."""
    cache, space = context.store.cache, f"reports:{context.index.checkout.root.as_uri()}"
    # A report holds for the anchors that it judged. A note that was confirmed or bound anew has not revived.
    judged = {one.id: text_key(repr((one.anchors, one.evidence))) for one in map(context.store.note, statuses)}
    reported = {note: status for note, (status, key) in cache.get_many(space, statuses).items() if key == judged[note]}
    flipped = {
        note: status for note, status in statuses.items() if status not in ("unknown", reported.get(note, "active"))
    }
    cache.put(space, {note: (status, judged[note]) for note, status in flipped.items()})
    flips = Counter[str]()
    for note, status in flipped.items():
        if note not in confirmed:
            before = reported.get(note, "active")
            flips[status] += 1
            flips["revived"] += before == "stale" or (before == "changed" and status in ("active", "moved"))
    return flips
