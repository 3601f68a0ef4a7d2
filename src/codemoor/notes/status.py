"""Judges a note against this checkout, and gives it as a reply shows it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from codemoor.anchors.records import (
    REPOSITORY,
    Anchor,
    AnchorState,
    Stamp,
    Status,
    Verdict,
    overall_status,
)
from codemoor.anchors.resolve import resolve_quietly
from codemoor.core.errors import NotIndexedError
from codemoor.evidence.assess import assess
from codemoor.evidence.records import Assessment, CheckedBy, Dependencies
from codemoor.evidence.report import reported_states
from codemoor.notes.claims import claim_of
from codemoor.notes.context import Context
from codemoor.notes.derived import binds_from_text, derived_tags, has_new_text, marked
from codemoor.notes.followed import FollowedAnchors
from codemoor.notes.model import Link, Note
from codemoor.notes.store.merge import conflict_warning, conflicting_versions
from codemoor.notes.store.store import NoteStore
from codemoor.notes.wording import content_words, may_conflict

NoteState = Literal["current", "superseded", "consolidated"]

_CONSOLIDATED = 0.2
_NOT_INDEXED = "the code that it depends on is not indexed yet"


@dataclass(frozen=True)
class MemoryLink:
    target_id: str
    relationship_type: str


@dataclass(frozen=True)
class EntityRelation:
    from_entity: str
    relation_type: str
    to_entity: str


@dataclass(frozen=True)
class Memory:
    id: str
    title: str
    content: str
    memory_type: str
    source: str
    importance: float
    tags: list[str]
    author: str
    created_at: datetime
    state: NoteState
    status: Status
    anchors: list[AnchorState]
    scope: Literal["workspace", "global", "other"]
    """`other` is another project, which only a search of the global scope reaches."""
    session: str
    origin: str
    """`memorize`; for a captured message, `capture:user` or `capture:agent`; for a proposal, its source."""
    related_files: list[str]
    links: list[MemoryLink]
    superseded_by: list[str]
    consolidated_into: list[str]
    workspace: str | None
    """The name of the project that it belongs to; None for a global note."""
    rationale: str | None
    cause: str | None
    fix: str | None
    entities: list[str]
    relations: list[EntityRelation]
    shared: bool = False
    """It comes from a file in the repository, so its text, author and source are that file's claims."""
    automatic_tags: list[str] = field(default_factory=list)
    """Those of `tags` that were made from its text."""
    conflicting_edits: list[str] = field(default_factory=list)
    """What another side wrote at the same time, until somebody edits or confirms the note."""
    checked_by: CheckedBy = "nothing"
    """What the status rests on."""
    evidence: list[AnchorState] = field(default_factory=list)
    """The changes that bear on the note, the weightiest first, and then the other lines that it rests on."""
    triggers: list[dict[str, str]] = field(default_factory=list)
    """Each has a `command` or a `path`."""


def as_memory(context: Context, note: Note, explain: bool = True) -> Memory:
    """Explaining asks git for diffs and commits. A replaced note raises no alarm, so it is never explained."""
    store = context.store
    if warning := conflict_warning(note):
        store.notices.warn(warning)
    successors = [successor.id for successor in store.successors(note)]
    parents, workspace = store.parents(note), store.workspace_of(note)
    memory = foreign_memory(note, workspace.name if workspace else None, shown_links(note, store), successors, parents)
    if workspace is None:
        memory = replace(memory, scope="global")
    elif not store.is_foreign(note):
        memory = replace(memory, scope="workspace")
    explain = explain and memory.state == "current"
    assessment = assess_note(context, note)
    anchors, evidence = reported_states(
        note.text, assessment, context.judge if explain and assessment.anchors else None
    )
    return replace(
        memory,
        status=assessment.status,
        checked_by=assessment.checked_by,
        anchors=anchors,
        evidence=evidence,
        shared=store.is_shared(note.id),
    )


def foreign_memory(
    note: Note, workspace: str | None, links: list[Link], successors: list[str], parents: list[str]
) -> Memory:
    """A note whose code is not in this checkout, so that its anchors cannot be judged."""
    states = [_elsewhere(anchor) for anchor in note.anchors]
    state: NoteState = "current"
    if successors:
        state = "superseded"
    elif parents:
        state = "consolidated"
    return Memory(
        id=note.id,
        title=note.title,
        content=note.content,
        memory_type=note.memory_type,
        source=note.source,
        importance=weighted_importance(note, parents),
        tags=list(note.tags),
        automatic_tags=sorted(derived_tags(note)),
        author=note.author,
        created_at=note.created_at,
        state=state,
        status=overall_status(note.anchors, states),
        anchors=states,
        scope="other",
        session=note.session,
        origin=note.origin,
        related_files=list(note.related_files),
        links=[MemoryLink(*link) for link in links],
        superseded_by=successors,
        consolidated_into=parents,
        workspace=workspace,
        rationale=note.rationale or None,
        cause=note.cause or None,
        fix=note.fix or None,
        entities=list(note.entities),
        relations=[EntityRelation(*relation) for relation in note.relations],
        triggers=[trigger.as_given() for trigger in note.triggers],
        conflicting_edits=[version.content for version in conflicting_versions(note)],
    )


def assess_note(context: Context, note: Note, dependencies: Dependencies | None = None) -> Assessment:
    """Whatever following finds is also left for the hooks. `dependencies` gets what the result rests on."""
    if (note.anchors or note.evidence) and context.store.is_foreign(note):
        verdicts = [Verdict(_elsewhere(anchor)) for anchor in note.anchors]
        return Assessment("unknown", "nothing", verdicts, [], [])
    bound = bound_note(context, note)
    if dependencies and bound is not note:
        dependencies.is_complete = False  # Any file may come to define what it names.
    if not (bound.anchors or bound.evidence):
        return Assessment("active", "nothing", [], [], [])

    def judge(anchor: Anchor) -> Verdict:
        verdict = _verdict(context, anchor)
        if dependencies:
            dependencies.add_files(context.judge.files_behind(anchor, verdict))
        return verdict

    try:
        assessment = assess(claim_of(bound), context.judge.view, judge, dependencies)
    except NotIndexedError:
        return Assessment("unknown", "nothing", list(map(_not_indexed, bound.anchors)), [], [])
    _leave_for_hooks(context, note, bound, [*assessment.anchors, *assessment.evidence])
    _followed(context).record_constants(note.id, assessment.constants)
    return assessment


def in_file_order(notes: Iterable[Note]) -> list[Note]:
    """The order in which to assess many, so that each version of a file is parsed once, and not once for each note."""

    def versions(note: Note) -> list[tuple[str, str]]:
        return [(stamp.path, stamp.blob) for one in (*note.evidence, *note.anchors) for stamp in one.stamps[-1:]]

    return sorted(notes, key=versions)


def locate_note(context: Context, note: Note) -> dict[Anchor, Verdict]:
    """Where the code of its anchors and its stored evidence is. This costs far less than to assess the note."""
    bound = bound_note(context, note)
    try:
        verdicts = {anchor: _verdict(context, anchor) for anchor in (*bound.anchors, *bound.evidence)}
    except NotIndexedError:
        return {anchor: _not_indexed(anchor) for anchor in (*bound.anchors, *bound.evidence)}
    _leave_for_hooks(context, note, bound, list(verdicts.values()))
    return verdicts


def _leave_for_hooks(context: Context, note: Note, bound: Note, verdicts: list[Verdict]) -> None:
    if any(verdict.stamp for verdict in verdicts):
        _followed(context).record(context.store, note, bound.anchors, verdicts)


def _followed(context: Context) -> FollowedAnchors:
    return context.common(FollowedAnchors, context.store.cache, context.index.checkout.root)


def judge_note(context: Context, note: Note) -> list[Verdict]:
    """A verdict for each anchor."""
    return assess_note(context, note).anchors


def status_of(context: Context, note: Note) -> Status:
    return assess_note(context, note).status


def weighted_importance(note: Note, parents: list[str]) -> float:
    return round(note.importance * _CONSOLIDATED, 4) if parents else note.importance


def _elsewhere(anchor: Anchor) -> AnchorState:
    return AnchorState(anchor.ref, "unknown", reason="its checkout is elsewhere")


def _not_indexed(anchor: Anchor) -> Verdict:
    return Verdict(AnchorState(anchor.ref, "unknown", reason=_NOT_INDEXED))


def _verdict(context: Context, anchor: Anchor) -> Verdict:
    if anchor.ref != REPOSITORY and (obstacle := context.index_problem()):
        return Verdict(AnchorState(anchor.ref, "unknown", reason=obstacle))
    return context.judge.judge(anchor)


def anchors_of(context: Context, note: Note) -> tuple[Anchor, ...]:
    return bound_note(context, note).anchors


def bound_note(context: Context, note: Note) -> Note:
    """With a stamp on each anchor that has come to match one symbol, and with those of a text edited by hand.

    A recall writes no memory file, so the cache keeps such a stamp until `verify` stores it.
    """
    if (note.anchors or note.evidence) and context.store.is_global(note):
        return note._replace(anchors=(), evidence=())
    is_complete = all(anchor.stamps or anchor.ref == REPOSITORY for anchor in note.anchors)
    if (is_complete and not has_new_text(note)) or context.store.is_foreign(note) or context.index_problem():
        return note
    if note not in context.late_bound:
        try:
            context.late_bound[note] = _bind_late(context, note)
        except NotIndexedError:
            context.late_bound[note] = note
    return context.late_bound[note]


def with_implied_anchors(context: Context, note: Note) -> Note:
    """The note, also bound to what its text and files name. The anchors that it has keep their stamps."""
    if context.store.is_global(note) or not binds_from_text(note):
        return marked(note)
    if context.index_problem():
        return note
    implied = context.stamper.implied(note.anchors, note.related_files, note.text)
    if implied and note.id in context.store.entries:
        # The code behind an older anchor may have moved to just that name.
        held = {context.judge.judge(anchor).state.symbol for anchor in note.anchors}
        implied = [anchor for anchor in implied if anchor.ref not in held]
    return marked(note._replace(anchors=(*note.anchors, *implied)), implied)


def _bind_late(context: Context, note: Note) -> Note:
    # A shared file may have the id of a note in another project.
    space = f"late stamps:{context.index.checkout.root.as_uri()}" if context.store.is_shared(note.id) else "late stamps"
    known = context.store.cache.get(space, note.id) or {}
    stamped = {anchor.ref for anchor in note.anchors if anchor.stamps} | {REPOSITORY}
    if has_new_text(note):
        note = with_implied_anchors(context, note)
    stamps = {}
    for anchor in note.anchors:
        if anchor.ref not in stamped and (stamp := known.get(anchor.ref) or _first_stamp(context, anchor, note)):
            stamps[anchor.ref] = stamp
    if stamps != known:
        context.store.cache.put(space, {note.id: stamps})
    anchors = (Anchor(one.ref, (stamps[one.ref],)) if one.ref in stamps else one for one in note.anchors)
    return note._replace(anchors=tuple(anchors))


def _first_stamp(context: Context, anchor: Anchor, note: Note) -> Stamp | None:
    if anchor.stamps:
        return anchor.stamps[0]
    return context.stamper.stamp(resolve_quietly(context.index, anchor.ref, note.related_files))


def seem_to_conflict(note: Note, other: Note, context: Context) -> bool:
    """Two functions may well have different limits, so notes on different symbols are no rivals."""
    if not may_conflict(content_words(note.content), content_words(other.content)):
        return False
    ours, theirs = _symbols(note, context), _symbols(other, context)
    return not (ours and theirs) or any(one.startswith(two) or two.startswith(one) for one in ours for two in theirs)


def is_in_conflict(note: Note, other: Note, store: NoteStore) -> bool:
    """It is settled once either is history, or a person has found that both hold, which makes them `related_to`."""
    links = {*store.links(note), *store.incoming(note)}
    is_settled = Link(other.id, "related_to") in links or store.is_history(note) or store.is_history(other)
    return Link(other.id, "conflicts") in links and not is_settled


def shown_links(note: Note, store: NoteStore) -> list[Link]:
    """A conflict that is settled shows as `similar`."""

    def shown(link: Link) -> Link:
        if link.relationship_type == "conflicts" and not is_in_conflict(note, store.note(link.target_id), store):
            return Link(link.target_id, "similar")
        return link

    return list(dict.fromkeys(map(shown, store.links(note))))


def _symbols(note: Note, context: Context) -> list[str]:
    """Each ends in a separator, so that a class is the start of its members alone."""
    return [f"{verdict.state.symbol}::" for verdict in judge_note(context, note) if verdict.state.symbol]
