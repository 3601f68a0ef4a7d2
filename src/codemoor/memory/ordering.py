"""The steps that turn relevant notes into the list that a reply shows."""

from collections.abc import Callable, Iterator
from heapq import heapify, heappop, heappush

from codemoor.memory.filters import Filter
from codemoor.memory.matching import NoteMatcher
from codemoor.memory.records import Note
from codemoor.memory.store import NoteStore
from codemoor.memory.wording import content_words, may_conflict, overlap

Ranked = list[tuple[float, Note]]

_SAME_MEANING, _SAME_WORDS = 0.85, 0.7
_REWORDING = 0.6
_NEIGHBORS_TO_A_NOTE = 10


def by_standing(relevant: Ranked, standing: Callable[[Note], float]) -> Iterator[tuple[float, Note]]:
    """Best first; of equals, the newest. Standing never raises a score, so a note is judged when its turn nears."""
    waiting = [(-score, False, -note.created_at.timestamp(), note) for score, note in relevant]
    heapify(waiting)
    while waiting:
        negative, is_judged, age, note = heappop(waiting)
        if is_judged:
            yield -negative, note
        else:
            heappush(waiting, (negative * standing(note), True, age, note))


def without_rewordings(ranked: Iterator[tuple[float, Note]], count: int, matcher: NoteMatcher) -> list[Note]:
    """Each note falls behind for every better one that says the same. A contradiction is no rewording.

    No private note falls behind for a shared one.
    """
    seen: list[tuple[Note, list[str]]] = []
    kept: Ranked = []
    for score, note in ranked:
        if len(kept) >= count and score <= kept[count - 1][0]:
            break
        words, closeness = content_words(note.content[:2000]), matcher.closeness(note, [other for other, _ in seen])
        repeats = sum(
            (meaning >= _SAME_MEANING if meaning else overlap(words, others) >= _SAME_WORDS)
            and not may_conflict(words, others)
            for meaning, (other, others) in zip(closeness, seen, strict=True)
            if matcher.store.is_shared(note.id) or not matcher.store.is_shared(other.id)
        )
        if not matcher.store.is_history(note):
            seen.append((note, words))
        kept.append((score * _REWORDING**repeats, note))
        kept.sort(key=lambda pair: -pair[0])
    return [note for _, note in kept[:count]]


def successors_first(ranked: list[Note], passes: Filter, store: NoteStore) -> list[Note]:
    """A note comes after what superseded it, even when that matches the question less, or not at all."""
    placed: dict[str, Note] = {}
    waiting = ranked[::-1]
    while waiting:
        newer = [note for note in store.successors(waiting[-1]) if note.id not in placed]
        if newer:
            waiting += newer
        else:
            note = waiting.pop()
            placed.setdefault(note.id, note)
    return list(filter(passes, placed.values()))


def neighbors(notes: list[Note], matcher: NoteMatcher) -> list[Note]:
    """One hop: the links that somebody made, either way; then what came just before and after; then similar notes."""
    store = matcher.store
    links = [
        link
        for note in notes
        for link in sorted(
            (*store.links(note), *store.incoming(note)), key=lambda one: one.relationship_type == "similar"
        )[:_NEIGHBORS_TO_A_NOTE]
    ]
    in_time = [
        matcher.entries[other].note.id
        for note in notes
        for other in matcher.snapshot.timeline.around(matcher.position_of(note.id))
    ]
    made = [link.target_id for link in links if link.relationship_type != "similar"]
    automatic = [link.target_id for link in links if link.relationship_type == "similar"]
    shown = {note.id for note in notes}
    ids = dict.fromkeys((*made, *in_time, *automatic[:_NEIGHBORS_TO_A_NOTE]))
    return [store.entries[note_id].note for note_id in ids if note_id in store.entries and note_id not in shown]
