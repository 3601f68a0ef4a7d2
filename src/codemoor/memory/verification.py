"""Checks notes against the code, counts the flips since the last report, and records confirmations."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

from codemoor import inputs, limits
from codemoor.anchors.records import Anchor, Status
from codemoor.errors import InputError, StorageError
from codemoor.inputs import Strings
from codemoor.memory.records import Note
from codemoor.memory.views import Memory, Viewer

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


def verify(memory_ids: Strings, confirm: bool, viewer: Viewer) -> Verification:
    store = viewer.store
    asked = [store.note(note_id) for note_id in inputs.texts("memory_ids", memory_ids, limits.VERIFY_IDS)]
    if confirm and not asked:
        raise InputError(
            "confirm needs memory_ids: re-read the code behind each note, then name those that still hold."
        )
    notes = asked or [entry.note for entry in store.entries.values() if not store.successors(entry.note)]
    confirmed = [note.id for note in asked if confirm and _can_confirm(viewer.view(note), viewer)]
    memories = []
    for done, note in enumerate(notes):
        memories.append(viewer.view(_restamped(note, note.id in confirmed, viewer)))
        store.notices.progress("Checking notes", done + 1, len(notes))
    flips = _flips([memory for memory in memories if memory.state == "current"], set(confirmed), viewer)
    if not asked:
        memories = [memory for memory in memories if memory.status != "active"]
        memories.sort(key=lambda memory: (_WORST_FIRST.index(memory.status), memory.created_at))
    counts = flips["stale"], flips["revived"], flips["moved"], flips["changed"]
    return Verification(*counts, memories, len(notes), confirmed, store.notices.take())


def _can_confirm(memory: Memory, viewer: Viewer) -> bool:
    if memory.status == "stale":
        viewer.store.notices.warn(
            f"{memory.id} was not confirmed: its code is gone. Supersede it, or forget it if it is wrong."
        )
    return memory.status != "stale"


def _restamped(note: Note, confirm: bool, viewer: Viewer) -> Note:
    """Stores the stamps of anchors that have bound since the save, and those of a confirmation."""
    anchors = viewer.bound_anchors(note)
    if confirm and anchors and not viewer.obstacle():
        anchors = tuple(viewer.stamper.confirmed(anchor, viewer.judge.judge(anchor)) for anchor in anchors)
    if anchors == note.anchors:
        return note
    try:
        return viewer.store.update(note.id, partial(_with_stamps, anchors))
    except StorageError:
        if confirm:
            raise
        return note  # A read-only store can still be checked.


def _with_stamps(anchors: tuple[Anchor, ...], stored: Note) -> Note:
    stamps = {anchor.ref: anchor.stamps for anchor in anchors}
    return stored._replace(
        anchors=tuple(
            Anchor(one.ref, tuple(dict.fromkeys((*one.stamps, *stamps.get(one.ref, ()))))) for one in stored.anchors
        )
    )


def _flips(memories: list[Memory], confirmed: set[str], viewer: Viewer) -> Counter[str]:
    cache, space = viewer.store.cache, f"reported:{viewer.index.checkout.root.as_uri()}"
    reported = cache.get_many(space, [memory.id for memory in memories if memory.anchors])
    flipped = [memory for memory in memories if memory.status not in ("unknown", reported.get(memory.id, "active"))]
    cache.put(space, {memory.id: memory.status for memory in flipped})
    flips = Counter[str]()
    for memory in flipped:
        if memory.id not in confirmed:
            before = reported.get(memory.id, "active")
            flips[memory.status] += 1
            flips["revived"] += before == "stale" or (before == "changed" and memory.status in ("active", "moved"))
    return flips
