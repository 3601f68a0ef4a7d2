"""Saves a note, unless it only repeats one."""

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from codemoor.anchors.mentions import mentioned_names
from codemoor.memory.conflicts import seem_to_conflict
from codemoor.memory.derived import with_tags
from codemoor.memory.drafts import Draft, prepare
from codemoor.memory.goals import with_goals
from codemoor.memory.records import CONFIRMED, CONSOLIDATES, REASONS, Link, Note, derived_title
from codemoor.memory.store import NoteStore
from codemoor.memory.views import Memory, Viewer
from codemoor.memory.wording import content_words, may_conflict, overlap, repeat_key
from codemoor.retrieval.embedder import Embedder
from codemoor.retrieval.models import ModelError

if TYPE_CHECKING:
    from codemoor.memory.matching import NoteMatcher

_MODEL_SECONDS = 1.0
_CANDIDATES = 20
_AUTOMATIC_LINKS = 5
_SIMILAR_MEANING = 0.78
_SIMILAR_WORDS = 0.6
_SHOWN_CHOICES = 3


@dataclass(frozen=True)
class Saved:
    memory: Memory
    created: bool
    """False when the note repeats `memory`, which was there already."""
    similar: list[Memory]
    warnings: list[str]


def save(draft: Draft, viewer: Viewer, matcher: "NoteMatcher", embedder: Embedder) -> Saved:
    store = viewer.store
    note = with_goals(prepare(draft, viewer), draft.importance is not None, store)
    near = _near_matches(note, store, matcher, embedder)
    repeated = [other for other in near if _repeats(note, other) and store.is_global(other) == draft.is_global]
    if private := next((other for other in repeated if not store.is_shared(other.id)), None):
        merged = store.update(private.id, lambda stored: _merged(stored, note, draft))
        return Saved(viewer.view(merged), False, [], store.notices.take())
    # A save never writes to the repository, so a repeat that adds to a shared note becomes a note of its own.
    if shared := next((other for other in repeated if _merged(other, note, draft) == other), None):
        return Saved(viewer.view(shared), False, [], store.notices.take())
    replaced = {link.target_id for link in note.links if link.relationship_type in ("supersedes", CONSOLIDATES)}
    similar = [other for other in near if other.id not in replaced][:_AUTOMATIC_LINKS]
    linked = {link.target_id for link in note.links}
    links = [
        Link(other.id, "conflicts" if seem_to_conflict(note, other, viewer) else "similar")
        for other in similar
        if other.id not in linked
    ]
    note = with_tags(note._replace(links=(*note.links, *links)))
    store.add(note, draft.is_global)
    _warn_of_superseded(note, store)
    if not (note.anchors or draft.is_global or note.memory_type == "user_preference"):
        _warn_of_ambiguity(note, viewer)
    return Saved(viewer.view(note), True, [viewer.view(other) for other in similar], store.notices.take())


def _warn_of_superseded(note: Note, store: NoteStore) -> None:
    for link in store.links(note):
        if link.relationship_type != "supersedes":
            continue
        if store.is_shared(link.target_id):
            store.notices.warn(
                f"{link.target_id} is shared: colleagues see it as current until `codemoor share {note.id}`."
            )
        if store.note(link.target_id).source == CONFIRMED and note.source != CONFIRMED:
            store.notices.warn(f"The user had confirmed {link.target_id}. Tell them that this note replaces it.")


def _warn_of_ambiguity(note: Note, viewer: Viewer) -> None:
    if (names := mentioned_names(note.text)) and not viewer.obstacle():
        for name, ids in islice(viewer.stamper.ambiguous(names).items(), _SHOWN_CHOICES):
            more = f" and {len(ids) - _SHOWN_CHOICES} more" if len(ids) > _SHOWN_CHOICES else ""
            viewer.store.notices.warn(
                f"{name} can mean {', '.join(ids[:_SHOWN_CHOICES])}{more}. "
                "To bind the note, supersede it with one in anchors."
            )


def _near_matches(note: Note, store: NoteStore, matcher: "NoteMatcher", embedder: Embedder) -> list[Note]:
    """The current notes that say much the same, nearest first."""
    from codemoor.retrieval.fusion import best

    entries, words = matcher.entries, content_words(note.content)
    closeness: dict[int, float] = {}
    for position in best(matcher.by_words(note.content).scores, _CANDIDATES).tolist():
        other = content_words(entries[position].note.content)
        if (shared := overlap(words, other)) >= _SIMILAR_WORDS or other == words or may_conflict(words, other):
            closeness[position] = shared
    if entries and (encoder := embedder.encoder(_MODEL_SECONDS)):
        try:
            similarities = matcher.by_meaning(matcher.vector_of_new(note.text, encoder), encoder)
        except ModelError as error:
            embedder.fail(error)
        else:
            for position in best(similarities * (similarities >= _SIMILAR_MEANING), _CANDIDATES).tolist():
                closeness[position] = max(closeness.get(position, 0), float(similarities[position]))
    nearest = (entries[position].note for position in sorted(closeness, key=lambda position: -closeness[position]))
    return [other for other in nearest if not store.is_history(other)]


def _repeats(note: Note, other: Note) -> bool:
    has_own_title = note.title != derived_title(note.content)
    return (
        not any(link.relationship_type in ("supersedes", "closes") for link in note.links)
        and repeat_key(note.content) == repeat_key(other.content)
        and not (has_own_title and note.title != other.title)
        and not any(getattr(note, name) and getattr(other, name) not in ("", getattr(note, name)) for name in REASONS)
        and (note.memory_type == "goal") == (other.memory_type == "goal")
        and {anchor.ref for anchor in note.anchors} == {anchor.ref for anchor in other.anchors}
    )


def _merged(stored: Note, repeat: Note, draft: Draft) -> Note:
    """A repeat still brings its links, tags, files, reasons and the user's confirmation."""
    newly_confirmed = repeat.source == CONFIRMED and stored.source != CONFIRMED
    return stored._replace(
        source=CONFIRMED if newly_confirmed else stored.source,
        importance=max(stored.importance, repeat.importance)
        if newly_confirmed or draft.importance
        else stored.importance,
        tags=tuple(dict.fromkeys((*stored.tags, *repeat.tags))),
        rationale=stored.rationale or repeat.rationale,
        cause=stored.cause or repeat.cause,
        fix=stored.fix or repeat.fix,
        entities=tuple(dict.fromkeys((*stored.entities, *repeat.entities))),
        relations=tuple(dict.fromkeys((*stored.relations, *repeat.relations))),
        related_files=tuple(dict.fromkeys((*stored.related_files, *repeat.related_files))),
        links=tuple(dict.fromkeys((*stored.links, *(link for link in repeat.links if link.target_id != stored.id)))),
    )
