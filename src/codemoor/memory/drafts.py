"""Turns what a caller asks to save into a note: checked, masked and bound to code. Nothing is written here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from codemoor import inputs, limits
from codemoor.anchors.records import Anchor
from codemoor.errors import InputError
from codemoor.inputs import Strings
from codemoor.masking import MASK, mask
from codemoor.memory import records
from codemoor.memory.derived import ANCHORS_GIVEN, binds_from_text, marked
from codemoor.memory.records import REASONS, Link, Note, Relation
from codemoor.memory.store import NoteStore
from codemoor.memory.views import EntityRelation, MemoryLink, Viewer
from codemoor.repo.paths import project_path
from codemoor.text import shorten

Links = Sequence[str | MemoryLink | Mapping[str, str]]
"""Each is an id, or a `target_id` with a `relationship_type`."""
Relations = Sequence[EntityRelation | Mapping[str, str]]


@dataclass(frozen=True)
class Draft:
    content: str
    title: str | None
    memory_type: str | None
    importance: float | None
    source: str
    tags: Strings
    related_files: Strings
    anchors: Strings
    related_to: Links = ()
    supersedes: Strings = ()
    session: str | None = None
    is_global: bool = False
    rationale: str | None = None
    cause: str | None = None
    fix: str | None = None
    entities: Strings = ()
    relations: Relations = ()
    binds_by_itself: bool = True
    """False keeps the text and the related files from adding anchors."""


def prepare(draft: Draft, viewer: Viewer) -> Note:
    store = viewer.store
    written = {
        name: inputs.text(name, getattr(draft, name) or "", limits.NOTE_CHARACTERS) for name in ("content", *REASONS)
    }
    if not written["content"]:
        raise InputError("content is empty. Write the conclusion, and the reason for it.")
    content, rationale, cause, fix = masked = [mask(text) for text in written.values()]
    if masked != list(written.values()):
        store.notices.warn(f"What looked like a secret was replaced by {MASK} before saving.")
    evident_type = "bug_fix" if cause or fix else "decision" if rationale else records.DEFAULT_TYPE
    title = shorten(_field("title", draft.title), limits.FIELD_CHARACTERS) or records.derived_title(content)
    source = inputs.choice("source", draft.source, records.SOURCES)
    memory_type = inputs.choice(
        "memory_type", draft.memory_type or evident_type, records.MEMORY_TYPES, records.TYPE_ALIASES
    )
    importance = records.DEFAULT_IMPORTANCE[source] if draft.importance is None else draft.importance
    now = datetime.now(UTC)
    note = Note(
        id=records.new_id(),
        title=title,
        content=content,
        memory_type=memory_type,
        source=source,
        importance=float(inputs.number("importance", importance, 0, 1)),
        created_at=now,
        updated_at=now,
        author=_field("author", store.config.author or store.identity.user_name),
        session=_field("session", draft.session or store.identity.checkout.head().branch),
        origin="memorize",
        tags=tuple(dict.fromkeys(mask(tag) for tag in inputs.texts("tags", draft.tags))),
        links=_links(draft, store),
        rationale=rationale,
        cause=cause,
        fix=fix,
        entities=tuple(dict.fromkeys(mask(entity) for entity in inputs.texts("entities", draft.entities))),
        relations=_relations(draft.relations),
    )
    return marked(_bound(note, draft, viewer))


def _field(name: str, value: str | None) -> str:
    return mask(inputs.text(name, value or ""))


def _relations(given: Relations) -> tuple[Relation, ...]:
    inputs.number("The number of relations", len(given), 0, limits.LIST_ITEMS)
    relations = []
    for fields in (vars(one) if isinstance(one, EntityRelation) else one for one in given):
        if (
            not isinstance(fields, Mapping)
            or fields.keys() != set(Relation._fields)
            or not all(map(str.strip, fields.values()))
        ):
            raise InputError("Each of relations needs from_entity, relation_type and to_entity, and nothing else.")
        relations.append(Relation(*(_field(key, fields[key]) for key in Relation._fields)))
    return tuple(dict.fromkeys(relations))


def _links(draft: Draft, store: NoteStore) -> tuple[Link, ...]:
    given = [draft.related_to] if isinstance(draft.related_to, str) else draft.related_to
    inputs.number("The number of links in related_to", len(given), 0, limits.LIST_ITEMS)
    wanted = [
        *map(_link, given),
        *(Link(target, "supersedes") for target in inputs.texts("supersedes", draft.supersedes)),
    ]
    try:
        return tuple(dict.fromkeys(link._replace(target_id=store.note(link.target_id).id) for link in wanted))
    except InputError as error:
        raise InputError(
            f"{error} Nothing was saved: send the note again with the right id, or without the link."
        ) from error


def _link(given: str | MemoryLink | Mapping[str, str]) -> Link:
    fields = {"target_id": given} if isinstance(given, str) else vars(given) if isinstance(given, MemoryLink) else given
    if "target_id" not in fields or fields.keys() - set(Link._fields):
        raise InputError(
            f"A link in related_to takes target_id and relationship_type, not {', '.join(fields) or 'nothing'}."
        )
    relationship = fields.get("relationship_type") or "related_to"
    return Link(fields["target_id"], inputs.choice("relationship_type", relationship, records.LINK_TYPES))


def _bound(note: Note, draft: Draft, viewer: Viewer) -> Note:
    notices = viewer.store.notices
    refs = [mask(ref) for ref in inputs.texts("anchors", draft.anchors)]
    given_files = inputs.texts("related_files", draft.related_files)
    if draft.is_global:
        if refs or given_files:
            notices.warn("A global memory takes no anchors or files, so they were left out.")
        return note
    files: dict[str, None] = {}
    for given in given_files:
        try:
            files[mask(project_path(viewer.index.checkout, given))] = None
        except InputError as error:
            notices.warn(f"Left out a related file: {error}")
    note = note._replace(related_files=tuple(filter(None, files)))
    if not draft.binds_by_itself:
        note = note._replace(derived=(ANCHORS_GIVEN,))
    if not (refs or binds_from_text(note)):
        return note
    if obstacle := viewer.obstacle():
        notices.warn(f"The note is not bound to code: {obstacle}")
        return note._replace(anchors=tuple(map(Anchor, refs)))
    return viewer.with_implied_anchors(note._replace(anchors=tuple(viewer.stamper.bind(refs, note.related_files))))
