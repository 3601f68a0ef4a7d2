"""What a note was bound to before. Only its timeline asks, so the cache keeps it, and `forget` erases it."""

from codemoor.anchors.records import Anchor
from codemoor.memory.records import Note
from codemoor.memory.store import NoteStore

_SPACE = "former anchors"


def former_anchors(note: Note, store: NoteStore) -> list[Anchor]:
    """Oldest first."""
    held = {stamp for anchor in note.anchors for stamp in anchor.stamps}
    return [anchor for anchor in store.cache.get(_SPACE, note.id) or () if anchor.stamps[0] not in held]


def record_former_anchors(before: Note, after: Note, store: NoteStore) -> None:
    refs = {anchor.ref for anchor in after.anchors}
    if dropped := [anchor for anchor in before.anchors if anchor.stamps and anchor.ref not in refs]:
        store.cache.put(_SPACE, {after.id: [*former_anchors(before, store), *dropped]})
