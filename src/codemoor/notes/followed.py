"""What the last follow found, kept in the cache for hooks, which have no time to follow code or to bind anchors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from codemoor.core.cache import Cache
from codemoor.core.installation import cache_version

if TYPE_CHECKING:
    from codemoor.anchors.records import Anchor, Stamp, Trail, Verdict
    from codemoor.evidence.records import UsedConstant
    from codemoor.notes.model import Note
    from codemoor.notes.store.store import NoteStore

AnchorPlace = tuple[str, str, str]
"""A path, the reference of an anchor that has been there, and the bare name of its symbol, if it has one.

Every hook loads all of these, and plain tuples load several times as fast as named ones.
"""


class Followed(NamedTuple):
    """What is known of a note's code beyond what its file says."""

    late_anchors: dict[str, Anchor]
    """By reference, those that got their stamp after the save."""
    trails: dict[Stamp, Trail]
    """Of the stamps that were followed, whether or not their code was found."""
    constants: tuple[UsedConstant, ...] = ()


class FollowedAnchors:
    """Each note has entries of its own, so `forget` erases them and processes do not overwrite each other's."""

    def __init__(self, cache: Cache, root: Path) -> None:
        self._cache = cache
        self._space = f"followed:{cache_version()}:{root.as_uri()}"
        self._places_space = f"places {self._space}"
        self._judged: dict[str, tuple[NoteStore, Note, Sequence[Anchor], Sequence[Verdict]]] = {}
        self._constants: dict[str, tuple[UsedConstant, ...]] = {}

    def of_note(self, note_id: str) -> Followed:
        known: Followed | None = self._cache.get(self._space, note_id) if note_id in self.places else None
        return known or Followed({}, {})

    @cached_property
    def places(self) -> dict[str, list[AnchorPlace]]:
        """By note, as they were when a hook first asked."""
        return self._cache.news(self._places_space)

    def record(self, store: NoteStore, note: Note, anchors: Sequence[Anchor], verdicts: Sequence[Verdict]) -> None:
        self._judged[note.id] = store, note, anchors, verdicts

    def record_constants(self, note_id: str, constants: tuple[UsedConstant, ...]) -> None:
        self._constants[note_id] = constants

    def finish_call(self) -> None:
        judged, self._judged = self._judged, {}
        constants, self._constants = self._constants, {}
        known = self._cache.get_many(self._space, judged)
        found = {}
        for store, note, anchors, verdicts in judged.values():
            earlier = known.get(note.id) or Followed({}, {})
            used = constants.get(note.id, earlier.constants)
            followed = _followed(note, anchors, verdicts, earlier)._replace(constants=used)
            if note.id in store.entries and any(followed):
                found[note.id] = followed, _places(followed, verdicts)
        news = {note_id: pair for note_id, pair in found.items() if known.get(note_id) != pair[0]}
        self._cache.put(self._places_space, {note_id: places for note_id, (_, places) in news.items()})
        self._cache.put(self._space, {note_id: followed for note_id, (followed, _) in news.items()})
        for space in (self._space, self._places_space):
            self._cache.delete(space, known.keys() - found.keys())


def places_of(ref: str, stamps: Iterable[Stamp]) -> list[AnchorPlace]:
    return list(dict.fromkeys((stamp.path.rstrip("/"), ref, stamp.bare_name) for stamp in stamps))


def _followed(note: Note, anchors: Sequence[Anchor], verdicts: Sequence[Verdict], earlier: Followed) -> Followed:
    """A search infers no evidence, so it keeps the trails that an earlier call found for that."""
    from codemoor.evidence.records import INFERRED

    late_anchors = {anchor.ref: anchor for anchor in anchors if anchor not in note.anchors}
    trails: dict[Stamp, Trail] = {}
    if not any(stamp.kind == INFERRED for _, stamp, _ in verdicts if stamp):
        trails = {stamp: trail for stamp, trail in earlier.trails.items() if stamp.kind == INFERRED}
    trails |= {stamp: trail for _, stamp, trail in verdicts if stamp and trail and not trail.pending}
    return Followed(late_anchors, trails)


def _places(followed: Followed, verdicts: Sequence[Verdict]) -> list[AnchorPlace]:
    places = list(dict.fromkeys((one.then.path, "", "") for one in followed.constants))
    for ref, anchor in followed.late_anchors.items():
        places += places_of(ref, anchor.stamps)
    for state, _, trail in verdicts:
        if trail and trail.arrived:
            places += places_of(state.ref, [trail.arrived])
    return places
