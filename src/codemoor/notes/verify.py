"""Checks notes against the code, counts those whose status differs from the last report, and records confirmations."""

from collections import Counter
from dataclasses import dataclass, field, replace

from codemoor.anchors.judge import BranchWork
from codemoor.anchors.records import REPOSITORY, Anchor, AnchorState, Status, is_alarm, severity
from codemoor.core import limits
from codemoor.core.errors import StorageError
from codemoor.notes.backup.export import remove_expired_exports
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.notes.requests import VerifyRequest
from codemoor.notes.status import Memory, anchors_of, as_memory, bound_note, judge_note, status_of
from codemoor.retrieval.words import text_key


@dataclass(frozen=True)
class Verification:
    staled: int
    revived: int
    moved: int
    changed: int
    memories: list[Memory]
    """Those asked for, else every current one that is not active."""
    checked: int
    confirmed: list[str]
    warnings: list[str]
    bound: int = 0
    """How many notes are bound to code, be they superseded or left out by `since`."""
    unreadable: list[str] = field(default_factory=list)
    """The notes' files that were skipped."""

    @property
    def unknown(self) -> list[str]:
        return [memory.id for memory in self.memories if memory.state == "current" and memory.status == "unknown"]


def verify(context: Context, request: VerifyRequest) -> Verification:
    store, since = context.store, request.since
    store.fold_copies()
    remove_expired_exports(store.config)
    ids = dict.fromkeys(store.note(one).id for one in request.memory_ids)
    asked = list(map(store.note, ids))
    notes = asked or [entry.note for entry in store.entries.values() if not store.is_history(entry.note)]
    anchors = [anchor for note in notes for anchor in note.anchors]
    if (anchors or since) and not context.index_problem():
        context.judge.prepare(anchors)
    anchored = asked or [entry.note for entry in store.anchored.values()]
    bound = sum(any(anchor.ref != REPOSITORY for anchor in anchors_of(context, note)) for note in anchored)
    if since:
        work = BranchWork(since, context.judge)
        notes = [note for note in notes if any(map(work.touched, judge_note(context, note)))]
    confirmed = [note.id for note in notes if request.confirm and _can_confirm(note, context)]
    judged = []
    for done, note in enumerate(notes):
        note = _restamped(note, note.id in confirmed, context)
        judged.append((note, status_of(context, note)))
        store.notices.progress("Checking notes", done + 1, len(notes))
    current = {note.id: status for note, status in judged if note.anchors and not store.is_history(note)}
    flips = _flips(current, set(confirmed), context)
    judged = [(note, "unknown" if _unstamped(note, context) else status) for note, status in judged]
    if not asked:
        judged = [pair for pair in judged if pair[1] != "active"]
        judged.sort(key=lambda pair: (-severity(pair[1]), pair[0].created_at))
    explained = set([note.id for note, status in judged if status != "active"][: limits.EXPLAINED_NOTES])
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
    )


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
            f"{note.id} was not confirmed: its code is gone. Supersede it, bind it anew with `codemoor edit`, "
            "or forget it if it is wrong."
        )
    return not is_stale


def _restamped(note: Note, confirm: bool, context: Context) -> Note:
    """Stores the stamps of anchors that have bound since the save, and those of a confirmation."""
    bound = bound_note(context, note)
    anchors = bound.anchors
    if confirm and anchors and not context.index_problem():
        anchors = tuple(context.stamper.confirmed(anchor, context.judge.judge(anchor).state) for anchor in anchors)
    settles_conflict = confirm and bool(note.conflict)
    has_new_stamps = anchors not in ((), note.anchors) and (confirm or not context.store.is_shared(note.id))
    if not (has_new_stamps or settles_conflict):
        return note

    def restamped(stored: Note) -> Note:
        if stored == note and anchors:
            stored = bound
        return with_stamps(anchors, stored._replace(conflict="") if settles_conflict else stored)

    try:
        return context.store.update(note.id, restamped)
    except StorageError:
        if confirm:
            raise
        return note  # A read-only store can still be checked.


def with_stamps(anchors: tuple[Anchor, ...], stored: Note) -> Note:
    """Adds those anchors' stamps to the note's own anchors of the same reference."""
    stamps = {anchor.ref: anchor.stamps for anchor in anchors}
    return stored._replace(
        anchors=tuple(
            Anchor(one.ref, tuple(dict.fromkeys((*one.stamps, *stamps.get(one.ref, ()))))) for one in stored.anchors
        )
    )


def _flips(statuses: dict[str, Status], confirmed: set[str], context: Context) -> Counter[str]:
    """Counts the notes whose status differs from the one last reported, by new status, and records the new ones."""
    cache, space = context.store.cache, f"reports:{context.index.checkout.root.as_uri()}"
    # A report holds for the anchors that it judged. A note that was confirmed or bound anew has not revived.
    judged = {note: text_key(repr(context.store.note(note).anchors)) for note in statuses}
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
