"""Checks notes against the code, counts the flips since the last report, and records confirmations."""

from collections import Counter
from dataclasses import dataclass, field

from codemoor import inputs, limits
from codemoor.anchors.branch_work import BranchWork
from codemoor.anchors.records import REPOSITORY, Anchor, Status
from codemoor.errors import InputError, StorageError
from codemoor.inputs import Strings
from codemoor.memory.backup.safety import remove_expired_exports
from codemoor.memory.records import Note
from codemoor.memory.views import Memory, Viewer
from codemoor.retrieval.words import text_key

_WORST_FIRST: tuple[Status, ...] = ("stale", "changed", "unknown", "moved", "active")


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


def verify(memory_ids: Strings, confirm: bool, since: str | None, viewer: Viewer) -> Verification:
    store = viewer.store
    store.fold_copies()
    remove_expired_exports(store.config)
    ids = dict.fromkeys(store.note(one).id for one in inputs.texts("memory_ids", memory_ids, limits.VERIFY_IDS))
    asked = list(map(store.note, ids))
    if confirm and not asked:
        raise InputError(
            "confirm needs memory_ids: re-read the code behind each note, then name those that still hold."
        )
    notes = asked or [entry.note for entry in store.entries.values() if not store.is_history(entry.note)]
    anchors = [anchor for note in notes for anchor in note.anchors]
    if (anchors or since) and not viewer.obstacle():
        viewer.judge.prepare(anchors)
    stored = asked or [entry.note for entry in store.anchored.values()]
    bound = sum(any(anchor.ref != REPOSITORY for anchor in viewer.bound_anchors(note)) for note in stored)
    if since:
        work = BranchWork(inputs.text("since", since), viewer.judge)
        notes = [note for note in notes if any(map(work.touched, viewer.verdicts(note)))]
    confirmed = [note.id for note in notes if confirm and _can_confirm(note, viewer)]
    judged = []
    for done, note in enumerate(notes):
        note = _restamped(note, note.id in confirmed, viewer)
        judged.append((note, viewer.status(note)))
        store.notices.progress("Checking notes", done + 1, len(notes))
    current = {note.id: status for note, status in judged if note.anchors and not store.is_history(note)}
    flips = _flips(current, set(confirmed), viewer)
    if not asked:
        judged = [pair for pair in judged if pair[1] != "active"]
        judged.sort(key=lambda pair: (_WORST_FIRST.index(pair[1]), pair[0].created_at))
    explained = set([note.id for note, status in judged if status != "active"][: limits.EXPLAINED_NOTES])
    memories = [viewer.view(note, explain=note.id in explained) for note, _ in judged]
    unreadable = [] if asked else store.unreadable()
    counts = flips["stale"], flips["revived"], flips["moved"], flips["changed"]
    return Verification(*counts, memories, len(notes), confirmed, store.notices.take(), bound, unreadable)


def _can_confirm(note: Note, viewer: Viewer) -> bool:
    if is_stale := viewer.status(note) == "stale":
        viewer.store.notices.warn(
            f"{note.id} was not confirmed: its code is gone. Supersede it, bind it anew with `codemoor edit`, "
            "or forget it if it is wrong."
        )
    return not is_stale


def _restamped(note: Note, confirm: bool, viewer: Viewer) -> Note:
    """Stores the stamps of anchors that have bound since the save, and those of a confirmation."""
    bound = viewer.bound(note)
    anchors = bound.anchors
    if confirm and anchors and not viewer.obstacle():
        anchors = tuple(viewer.stamper.confirmed(anchor, viewer.judge.judge(anchor).state) for anchor in anchors)
    settles_conflict = confirm and bool(note.conflict)
    has_news = anchors not in ((), note.anchors) and (confirm or not viewer.store.is_shared(note.id))
    if not (has_news or settles_conflict):
        return note

    def restamped(stored: Note) -> Note:
        if stored == note and anchors:
            stored = bound
        return with_stamps(anchors, stored._replace(conflict="") if settles_conflict else stored)

    try:
        return viewer.store.update(note.id, restamped)
    except StorageError:
        if confirm:
            raise
        return note  # A read-only store can still be checked.


def with_stamps(anchors: tuple[Anchor, ...], stored: Note) -> Note:
    stamps = {anchor.ref: anchor.stamps for anchor in anchors}
    return stored._replace(
        anchors=tuple(
            Anchor(one.ref, tuple(dict.fromkeys((*one.stamps, *stamps.get(one.ref, ()))))) for one in stored.anchors
        )
    )


def _flips(statuses: dict[str, Status], confirmed: set[str], viewer: Viewer) -> Counter[str]:
    cache, space = viewer.store.cache, f"reports:{viewer.index.checkout.root.as_uri()}"
    # A report holds for the anchors that it judged. A note that was confirmed or bound anew has not revived.
    judged = {note: text_key(repr(viewer.store.note(note).anchors)) for note in statuses}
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
