"""Saves a note: masked, bound to code, and compared with those that are there."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import cast

from codemoor.anchors.mentions import mentioned_names
from codemoor.anchors.records import Anchor, Stamp
from codemoor.anchors.resolve import without_worktree
from codemoor.core import inputs, limits
from codemoor.core.errors import InputError, NotIndexedError
from codemoor.core.masking import MASK, mask
from codemoor.core.text import shorten
from codemoor.evidence.infer import contradiction
from codemoor.notes import model
from codemoor.notes.citations import Cited, cite, joined, with_files, with_inferred
from codemoor.notes.context import Context
from codemoor.notes.derived import (
    ANCHORS_GIVEN,
    around,
    binds_from_text,
    cited_evidence,
    has_new_text,
    marked,
    with_given_anchors,
    with_inferred_evidence,
    with_new_text,
    with_tags,
)
from codemoor.notes.model import CONFIRMED, CONSOLIDATES, REASONS, Link, Note, Relation, Trigger, derived_title
from codemoor.notes.requests import MemorizeRequest
from codemoor.notes.status import Memory, as_memory, seem_to_conflict, with_implied_anchors
from codemoor.notes.store.store import NoteStore
from codemoor.notes.wording import content_words, may_conflict, overlap, repeat_key
from codemoor.repo.paths import project_path
from codemoor.retrieval.models import ModelError

_CLOSING_GAIN = 1.1
_MODEL_SECONDS = 1.0
_CANDIDATES = 20
_AUTOMATIC_LINKS = 5
_SIMILAR_MEANING = 0.78
_SIMILAR_WORDS = 0.6
_SHOWN_CHOICES = 3
_UNCITED = Cited()


@dataclass(frozen=True)
class Saved:
    memory: Memory
    created: bool
    """False when the note repeats `memory`, which was there already."""
    similar: list[Memory]
    warnings: list[str]


def save(context: Context, request: MemorizeRequest) -> Saved:
    store = context.store
    cited = _UNCITED if request.global_ else cite(request.citations, context)
    note = _with_goals(prepare(request, context, cited=cited), request.importance is not None, store)
    near = _near_matches(note, context)
    repeated = [
        other
        for other in near
        if _repeats(note, other)
        and _is_bound_alike(note, other, cited, bool(request.anchors))
        and store.is_global(other) == request.global_
    ]
    if existing := _absorb_repeat(note, repeated, request, store):
        store.own_triggers.record(existing, note.triggers)
        _warn_of_citations(existing, cited, store)
        return Saved(as_memory(context, existing), False, [], store.notices.take())
    replaced = {link.target_id for link in note.links if link.relationship_type in ("supersedes", CONSOLIDATES)}
    similar = [other for other in near if other.id not in replaced][:_AUTOMATIC_LINKS]
    linked = {link.target_id for link in note.links}
    links = [
        Link(other.id, "conflicts" if seem_to_conflict(note, other, context) else "similar")
        for other in similar
        if other.id not in linked
    ]
    note = with_tags(note._replace(links=(*note.links, *links)))
    store.own_triggers.record(note, note.triggers)
    store.add(note, request.global_)
    _warn_of_superseded(note, store)
    _warn_of_contradiction(note, context)
    _warn_of_citations(note, cited, store)
    if not (note.anchors or request.global_ or note.memory_type == "user_preference"):
        with suppress(NotIndexedError):
            _warn_of_ambiguity(note, context)
    listed = [as_memory(context, other, explain=False) for other in similar]
    return Saved(as_memory(context, note), True, listed, store.notices.take())


def prepare(request: MemorizeRequest, context: Context, implies_anchors: bool = True, cited: Cited = _UNCITED) -> Note:
    """The note that the request describes, masked and bound, and not stored yet.

    Without `implies_anchors`, its text and its related files add no anchors. `cited` is its evidence, looked up.
    """
    store = context.store
    written = [text or "" for text in (request.content, request.rationale, request.cause, request.fix)]
    masked = list(map(mask, written))
    content, rationale, cause, fix = masked
    if masked != written:
        store.notices.warn(f"What looked like a secret was replaced by {MASK} before saving.")
    now = datetime.now(UTC)
    note = Note(
        id=model.new_id(),
        title=shorten(mask(request.title or ""), limits.FIELD_CHARACTERS) or derived_title(content),
        content=content,
        memory_type=request.memory_type or _default_type(request),
        source=request.source,
        importance=model.DEFAULT_IMPORTANCE[request.source] if request.importance is None else request.importance,
        created_at=now,
        updated_at=now,
        author=mask(inputs.text("author", store.config.author or store.identity.user_name or "")),
        session=mask(request.session or inputs.text("session", store.identity.checkout.head().branch or "")),
        origin="memorize",
        tags=tuple(dict.fromkeys(map(mask, request.tags))),
        links=_links(request, store),
        rationale=rationale,
        cause=cause,
        fix=fix,
        entities=tuple(dict.fromkeys(map(mask, request.entities))),
        relations=tuple(dict.fromkeys(Relation(*map(mask, relation)) for relation in request.entity_relations)),
        triggers=tuple(dict.fromkeys(_stored(one, context) for one in cast(list[Trigger], request.triggers))),
        derived=() if implies_anchors or request.global_ else (ANCHORS_GIVEN,),
    )
    note = with_files(_with_files_and_anchors(note, request, cited, context), cited.files, context)
    finished = with_inferred(marked(note._replace(evidence=cited.evidence)), context)
    return with_new_text(finished) if has_new_text(note) else finished


def _stored(trigger: Trigger, context: Context) -> Trigger:
    """A glob stays as it was written, unless it starts with the project's own folder."""
    path = trigger.path.replace("\\", "/")
    if os.path.isabs(path):
        with suppress(InputError):
            path = without_worktree(context.checkout, project_path(context.checkout, path)) or "**"
    return Trigger(mask(trigger.command), mask(path))


def _default_type(request: MemorizeRequest) -> str:
    if request.cause or request.fix:
        return "bug_fix"
    return "decision" if request.rationale else model.DEFAULT_TYPE


def _links(request: MemorizeRequest, store: NoteStore) -> tuple[Link, ...]:
    try:
        return tuple(dict.fromkeys(link._replace(target_id=store.note(link.target_id).id) for link in request.links))
    except InputError as error:
        raise InputError(
            f"{error} Nothing was saved: send the note again with the right id, or without the link."
        ) from error


def _with_files_and_anchors(note: Note, request: MemorizeRequest, cited: Cited, context: Context) -> Note:
    notices = context.store.notices
    refs = [mask(ref) for ref in request.anchors]
    if request.global_:
        if refs or request.related_files or request.evidence:
            notices.warn("A global memory takes no anchors, evidence or files, so they were left out.")
        return note
    files: dict[str, None] = {}
    for given in request.related_files:
        try:
            files[mask(without_worktree(context.index.checkout, project_path(context.index.checkout, given)))] = None
        except InputError as error:
            notices.warn(f"Left out a related file: {error}")
    note = note._replace(related_files=tuple(filter(None, files)))
    if not (refs or cited.anchors or binds_from_text(note)):
        return note
    if obstacle := context.index_problem():
        notices.warn(f"The note is not bound to code: {obstacle}")
        return note._replace(anchors=tuple(map(Anchor, refs)))
    bound = {anchor.ref: anchor for anchor in (*context.stamper.bind(refs, note.related_files), *cited.anchors)}
    note = with_given_anchors(note, list(bound.values()))
    try:
        return with_implied_anchors(context, note)
    except NotIndexedError:
        notices.warn("The note is saved. The names in its text will be bound when their files are indexed.")
        return with_new_text(note)


def _with_goals(note: Note, has_own_importance: bool, store: NoteStore) -> Note:
    """Checks the note's links to goals. One that closes a goal gets a link to each source that is still open."""
    sources: dict[str, Note] = {}
    for link in note.links:
        if link.relationship_type not in ("achieves", "closes"):
            continue
        goal = store.note(link.target_id)
        if goal.memory_type != "goal":
            raise InputError(
                f"{goal.id} is of the type {goal.memory_type}, and `{link.relationship_type}` needs a goal. "
                "Nothing was saved: memorize the goal with memory_type=goal first, or link with related_to."
            )
        if link.relationship_type == "closes":
            sources |= _open_sources(goal, store)
    if not sources:
        return note
    importance = min(round(_CLOSING_GAIN * max(source.importance for source in sources.values()), 4), 1.0)
    return note._replace(
        links=(*note.links, *(Link(source, CONSOLIDATES) for source in sources)),
        importance=max(importance, note.importance) if has_own_importance else importance,
    )


def _open_sources(goal: Note, store: NoteStore) -> dict[str, Note]:
    sources = [store.note(link.target_id) for link in store.incoming(goal) if link.relationship_type == "achieves"]
    if open_sources := {source.id: source for source in sources if not store.parents(source)}:
        return open_sources
    problem = "all its sources are consolidated already" if sources else "no note achieves it yet"
    raise InputError(
        f"The goal {goal.id} cannot be closed: {problem}. Nothing was saved: first memorize the steps, "
        "each linked to the goal with `achieves`."
    )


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


def _warn_of_citations(note: Note, cited: Cited, store: NoteStore) -> None:
    for problem in cited.problems:
        store.notices.warn(f"Left out evidence: {problem}")
    if cited.problems:
        store.notices.warn(f"{note.id} is saved. To cite anew, call verify with its id, confirm and all its evidence.")


def _warn_of_contradiction(note: Note, context: Context) -> None:
    paths = [stamp.path for anchor in note.anchors for stamp in anchor.stamps if stamp.blob]
    if found := contradiction(note.text, {path: context.index.listing.read(path).text for path in paths}):
        context.store.notices.warn(f'The note says "{found[0]}", but {found[1]} has another number. Check it.')


def _warn_of_ambiguity(note: Note, context: Context) -> None:
    if (names := mentioned_names(note.text)) and not context.index_problem():
        for name, ids in islice(context.stamper.ambiguous(names).items(), _SHOWN_CHOICES):
            more = f" and {len(ids) - _SHOWN_CHOICES} more" if len(ids) > _SHOWN_CHOICES else ""
            context.store.notices.warn(
                f"{name} can mean {', '.join(ids[:_SHOWN_CHOICES])}{more}. "
                "To bind the note, call verify with its id, confirm, and one of them in anchors."
            )


def _near_matches(note: Note, context: Context) -> list[Note]:
    """The current notes that say much the same, nearest first."""
    from codemoor.notes.recall.index import NoteMatcher  # With numpy, which `prepare` alone does not need.
    from codemoor.retrieval.keywords import best

    store, matcher, embedder = context.store, context.service(NoteMatcher), context.embedder
    entries, words = matcher.entries, content_words(note.content)
    closeness: dict[int, float] = {}
    for position in best(matcher.index.by_words(note.content).scores, _CANDIDATES).tolist():
        other = content_words(entries[position].note.content)
        shared = overlap(words, other)
        if shared >= _SIMILAR_WORDS or other == words or may_conflict(words, other):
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


def _absorb_repeat(note: Note, repeated: list[Note], request: MemorizeRequest, store: NoteStore) -> Note | None:
    """Adds the note to a stored one that it repeats, and returns that one. None if it must be saved by itself."""
    for other in repeated:
        if not store.is_shared(other.id):
            return store.update(other.id, lambda stored: _merged(stored, note, request))
    # A save never writes to the repository, so a shared note can only take a repeat that adds nothing to it.
    return next((other for other in repeated if _merged(other, note, request) == other), None)


def _repeats(note: Note, other: Note) -> bool:
    has_own_title = note.title != derived_title(note.content)
    return (
        not any(link.relationship_type in ("supersedes", "closes") for link in note.links)
        and repeat_key(note.content) == repeat_key(other.content)
        and not (has_own_title and note.title != other.title)
        and not any(getattr(note, name) and getattr(other, name) not in ("", getattr(note, name)) for name in REASONS)
        and len({note.memory_type, other.memory_type} - {model.DEFAULT_TYPE}) < 2
        and (note.memory_type == "goal") == (other.memory_type == "goal")
    )


def _is_bound_alike(note: Note, other: Note, cited: Cited, has_given_anchors: bool) -> bool:
    """A citation does not make it another note, unless its anchors were chosen to be others."""
    ours, theirs = ({anchor.ref for anchor in one.anchors} for one in (note, other))
    if has_given_anchors and theirs and ours.isdisjoint(theirs):
        return False
    evidence = (*cited.evidence, *cited_evidence(other))
    return ours ^ theirs <= {*around(evidence), *(anchor.stamps[0].path for anchor in evidence), *cited.files}


def _merged(stored: Note, repeat: Note, request: MemorizeRequest) -> Note:
    """A repeat still brings its type, links, tags, files, reasons, citations and the user's confirmation."""
    stored = _with_citations(stored, repeat)
    newly_confirmed = repeat.source == CONFIRMED and stored.source != CONFIRMED
    importance = stored.importance
    if newly_confirmed or request.importance:
        importance = max(importance, repeat.importance)
    return stored._replace(
        memory_type=repeat.memory_type if stored.memory_type == model.DEFAULT_TYPE else stored.memory_type,
        source=CONFIRMED if newly_confirmed else stored.source,
        importance=importance,
        tags=tuple(dict.fromkeys((*stored.tags, *repeat.tags))),
        rationale=stored.rationale or repeat.rationale,
        cause=stored.cause or repeat.cause,
        fix=stored.fix or repeat.fix,
        entities=tuple(dict.fromkeys((*stored.entities, *repeat.entities))),
        relations=tuple(dict.fromkeys((*stored.relations, *repeat.relations))),
        triggers=tuple(dict.fromkeys((*stored.triggers, *repeat.triggers))),
        related_files=tuple(dict.fromkeys((*stored.related_files, *repeat.related_files))),
        links=tuple(dict.fromkeys((*stored.links, *(link for link in repeat.links if link.target_id != stored.id)))),
    )


def _with_citations(stored: Note, repeat: Note) -> Note:
    """They take the place of inferred lines, and join those that were cited before."""
    held = cited_evidence(stored)
    known = {_code_of(stamp) for anchor in held for stamp in anchor.stamps}
    new = [one for one in cited_evidence(repeat) if known.isdisjoint(map(_code_of, one.stamps))]
    if not new:
        return stored
    anchors = [anchor for anchor in repeat.anchors if anchor.ref in around(new)]
    stored = with_inferred_evidence(stored, ())
    return stored._replace(anchors=joined(stored.anchors, anchors), evidence=joined(held, new))


def _code_of(stamp: Stamp) -> tuple[str, ...]:
    return stamp.path, stamp.hash, stamp.sketch, stamp.within
