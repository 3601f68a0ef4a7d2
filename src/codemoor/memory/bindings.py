"""Where each current note's code is in this working tree: the join between the map and the memory."""

from collections.abc import Collection
from typing import NamedTuple

from codemoor.anchors.judge import Verdict, overall_status
from codemoor.anchors.records import Anchor, AnchorState, Status, local_name
from codemoor.memory.folder import Entry
from codemoor.memory.views import Viewer


class Binding(NamedTuple):
    path: str
    """A file or a folder."""
    symbol: str | None


class _Known(NamedTuple):
    entry: Entry
    bindings: tuple[Binding, ...]
    settled: bool
    """All its code is where a stamp says, so only a change to one of those files can alter this."""
    followed: dict[str, tuple[str, str, tuple[str, ...]]]
    """By reference, the code that has moved or was bound late: its path, its local id, and the hashes that hold."""


class Bindings:
    def __init__(self) -> None:
        self.version = 0
        """Goes up whenever a binding comes or goes."""
        self.by_path: dict[str, dict[str, list[Binding]]] = {}
        """For each path, the notes bound in it."""
        self.doubtful: dict[str, tuple[Status, list[Verdict]]] = {}
        """The changed and the stale notes, each with the verdicts that make it so."""
        self._known: dict[str, _Known] = {}
        self._generations = (-1, 0)

    def refresh(self, viewer: Viewer) -> None:
        store = viewer.store
        if not store.anchored and not self._known:
            return
        viewer.obstacle()
        if (generations := (store.generation, viewer.index.generation)) == self._generations:
            return
        changed = viewer.index.changed_since(self._generations[1])
        current = {
            note_id: entry
            for note_id, entry in store.anchored.items()
            if not (store.is_history(entry.note) or store.is_foreign(entry.note))
        }
        touched = {note_id for path in changed for note_id in self.by_path.get(path, ())}
        for note_id in list(self._known):
            known = self._known[note_id]
            if (changed and not known.settled) or note_id in touched or current.get(note_id) is not known.entry:
                self._drop(note_id)
        new = [entry for note_id, entry in current.items() if note_id not in self._known]
        if not viewer.obstacle():
            viewer.judge.prepare([anchor for entry in new for anchor in entry.note.anchors])
        for entry in new:
            self._add(entry, viewer)
        self._generations = generations
        self._leave_for_hooks(viewer)

    def of_note(self, note_id: str) -> tuple[Binding, ...]:
        return self._known[note_id].bindings if note_id in self._known else ()

    def on(self, path: str, symbols: Collection[str | None]) -> list[str]:
        """The notes bound to any of those symbols of a file; None among them stands for the file itself."""
        bound = self.by_path.get(path, {})
        return [note_id for symbol in symbols for note_id, found in bound.items() if Binding(path, symbol) in found]

    def _leave_for_hooks(self, viewer: Viewer) -> None:
        """A hook has no time to follow code, so it is told of each anchor that is not where a stamp says."""
        followed = {note_id: known.followed for note_id, known in self._known.items() if known.followed}
        cache, root = viewer.store.cache, viewer.index.checkout.root.as_uri()
        if followed != (cache.get("followed anchors", root) or {}):
            cache.put("followed anchors", {root: followed})

    def _add(self, entry: Entry, viewer: Viewer) -> None:
        verdicts = viewer.verdicts(entry.note)
        states = [verdict.state for verdict in verdicts]
        if alarms := [verdict for verdict in verdicts if verdict.state.status in ("changed", "stale")]:
            self.doubtful[entry.note.id] = overall_status(viewer.bound_anchors(entry.note), states), alarms
        bindings = tuple(Binding(state.path, state.symbol) for state in states if state.path)
        settled = all(state.status == "active" and (state.symbol or state.ref == ".") for state in states)
        followed = {
            state.ref: _followed(state.path, state, anchor, viewer)
            for anchor, state in zip(viewer.bound_anchors(entry.note), states, strict=True)
            if state.path and (state.moved_from or anchor not in entry.note.anchors)
        }
        self._known[entry.note.id] = _Known(entry, bindings, settled, followed)
        for binding in bindings:
            self.by_path.setdefault(binding.path, {}).setdefault(entry.note.id, []).append(binding)
        self.version += 1

    def _drop(self, note_id: str) -> None:
        self.doubtful.pop(note_id, None)
        for path in {binding.path for binding in self._known.pop(note_id).bindings}:
            del self.by_path[path][note_id]
            if not self.by_path[path]:
                del self.by_path[path]
        self.version += 1


def _followed(path: str, state: AnchorState, anchor: Anchor, viewer: Viewer) -> tuple[str, str, tuple[str, ...]]:
    """A new name changes the hash of code that has only moved."""
    name = local_name(state)
    prints = viewer.judge.versions.current(path).prints if name and state.status == "moved" else ()
    now = [one.hash for one in prints if one.symbol.local_id == name]
    return path, name, (*now, *(stamp.hash for stamp in anchor.stamps))
