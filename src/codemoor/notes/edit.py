"""Changes a note. What it said before stays in its file."""

import re
from collections.abc import Callable, Sequence

from codemoor.anchors.records import REPOSITORY, Anchor, is_alarm
from codemoor.anchors.resolve import resolve_quietly
from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.masking import mask
from codemoor.notes.citations import cite, joined, with_inferred
from codemoor.notes.confirm import confirmation
from codemoor.notes.context import Context
from codemoor.notes.derived import (
    ANCHORS_GIVEN,
    around,
    cited_evidence,
    derived_tags,
    following_files,
    following_text,
    has_new_text,
    names_symbol,
    unmarked,
    with_inferred_evidence,
    with_tags,
)
from codemoor.notes.model import MEMORY_TYPES, Note, Version
from codemoor.notes.requests import EditRequest, MemorizeRequest
from codemoor.notes.save import Saved, prepare
from codemoor.notes.status import as_memory, assess_note, with_implied_anchors
from codemoor.notes.store.store import NoteStore
from codemoor.retrieval.words import text_key

_FORMER_ANCHORS = "former anchors"
_SHOWN_CHOICES = 20
_NUMBER = re.compile(r"(?<![\w.])v?(\d+(?:\.\d+)*)")


def edit(context: Context, change: EditRequest) -> Saved:
    return Saved(as_memory(context, apply_edit(context, change)), False, [], context.store.notices.take())


def apply_edit(context: Context, change: EditRequest) -> Note:
    store = context.store
    note = store.note(change.memory_id)
    edited = store.update(note.id, editor(note, change, context))
    record_former_anchors(note, edited, store)
    if change.triggers:
        store.own_triggers.record(edited, edited.triggers)
    if _catches_up(note, edited, context):
        return store.update(note.id, confirmation(edited, context))
    return edited


def _catches_up(before: Note, after: Note, context: Context) -> bool:
    """Whether the edit put the numbers that the changed lines have now in the place of those that they had."""
    old, new = (set(_NUMBER.findall(note.content)) for note in (before, after))
    if not (old - new and new - old):
        return False
    assessment = assess_note(context, before)
    if assessment.status != "changed":
        return False
    shown: set[str] = set()
    for found in assessment.findings:
        if not (found.path and found.after):
            return False
        lines = context.index.listing.read(found.path).text.split("\n")[found.after[0] - 1 : found.after[1]]
        numbers = set(_NUMBER.findall("\n".join(lines)))
        if numbers.isdisjoint(new - old):
            return False
        shown |= numbers
    return new <= shown


def editor(note: Note, change: EditRequest, context: Context) -> Callable[[Note], Note]:
    """The function that makes the change to the note, as its file has it at that moment."""
    if not change.changes:
        editable = [parameter.name for parameter in change.parameters if not parameter.required]
        raise InputError(f"There is nothing to change. Give one of: {', '.join(editable)}.")
    # `prepare` makes the new values, as for a new note. It also needs the old text, which is masked and cut first so
    # that it cannot cause a warning or a refusal.
    kept_content = mask(note.content or note.title)[: limits.NOTE_CHARACTERS]
    kept_files = [] if change.anchors is None else [str(context.checkout.root / path) for path in note.related_files]
    draft = MemorizeRequest(
        content=kept_content if change.content is None else change.content,
        title=change.title,
        memory_type=change.memory_type or (note.memory_type if note.memory_type in MEMORY_TYPES else None),
        importance=change.importance,
        source=change.source or note.source,
        tags=change.tags or (),
        related_files=kept_files if change.related_files is None else change.related_files,
        anchors=change.anchors or (),
        triggers=change.triggers or (),
        global_=context.store.is_global(note),
    )
    wanted = prepare(draft, context, implies_anchors=change.anchors == [])
    if change.anchors:
        if not (wanted.anchors or draft.global_):
            raise InputError(f"Nothing was changed. {' '.join(context.notices.take())}")
        require_bound(wanted.anchors, context)
    binds_anew = change.anchors is not None or change.evidence is not None
    cited_anew = _citing(note, change, context) if binds_anew else None

    def changed(stored: Note) -> Note:
        after = stored._replace(**{name: getattr(wanted, name) for name in change.changes if name != "evidence"})
        after = following_text(_with_given_values(after, stored, wanted, change))
        if cited_anew:
            after = cited_anew(after)
        has_only_derived_tags = bool(after.tags) and derived_tags(after) == set(after.tags)
        if after.related_files != stored.related_files and change.anchors is None:
            after = following_files(after, stored.related_files)
        if has_new_text(after):
            after = with_implied_anchors(context, after)
        if binds_anew or (after.text, after.anchors) != (stored.text, stored.anchors):
            after = with_inferred(after, context)
        if has_only_derived_tags and (after.text, after.related_files) != (stored.text, stored.related_files):
            # Automatic tags also name the code that the note is bound to, so they are made after the anchors.
            after = with_tags(unmarked(after._replace(tags=()), "tag"))
        if change.content is not None or change.source is not None:
            after = after._replace(conflict="")
        history = stored.history
        if (after.title, after.content) != (stored.title, stored.content):
            history = (*history, Version(stored.revision, stored.updated_at, stored.title, stored.content))
        masked = (version._replace(title=mask(version.title), content=mask(version.content)) for version in history)
        return after._replace(history=tuple(masked))

    return changed


def _citing(note: Note, change: EditRequest, context: Context) -> Callable[[Note], Note]:
    """The function that gives a note that is bound anew its citations, and the anchors around them."""
    if change.evidence and context.store.is_global(note):
        raise InputError("A global memory takes no evidence, so nothing was changed. Save it in this project instead.")
    cited = cite(change.citations, context)
    if cited.problems:
        raise InputError(f"Nothing was changed, because of the evidence. {' '.join(cited.problems)}")
    assessment = assess_note(context, note)
    intact = {state.ref: state.path for state, *_ in assessment.evidence if not is_alarm(state.status)}
    new_refs = {anchor.ref for anchor in cited.anchors}
    # These never bound, are gone, or have moved to where the new lines are.
    replaced = {
        state.ref
        for state, stamp, _ in assessment.anchors
        if not stamp
        or not (state.path or state.status == "unknown")
        or (state.moved_from and (state.symbol or state.path) in new_refs)
    }

    def with_citations(after: Note) -> Note:
        held, anchors = cited_evidence(after), after.anchors
        after = with_inferred_evidence(after, ())
        if change.evidence is None:
            paths = {stamp.path for anchor in anchors for stamp in anchor.stamps}
            return after._replace(evidence=tuple(anchor for anchor in held if intact.get(anchor.ref) in paths))
        if cited.evidence and change.anchors is None:
            unnamed = {one.ref for one in anchors if one.ref in around(held) and not names_symbol(after.text, one)}
            anchors = tuple(one for one in anchors if one.ref in new_refs or one.ref not in replaced | unnamed)
        elif change.anchors is None and ANCHORS_GIVEN not in after.derived:
            added = set(around(held)) - set(after.related_files)
            anchors = tuple(one for one in anchors if one.ref not in added or _is_named(after.text, one))
        return after._replace(anchors=joined(anchors, cited.anchors), evidence=cited.evidence)

    return with_citations


def _is_named(text: str, anchor: Anchor) -> bool:
    return names_symbol(text, anchor) or anchor.ref.rpartition("/")[2] in text


def _with_given_values(after: Note, stored: Note, wanted: Note, change: EditRequest) -> Note:
    """What the user gives no longer follows the text. Adding a tag to the automatic ones leaves those automatic."""
    if change.title is not None and after.title != stored.title:
        after = unmarked(after, "title")
    if change.tags is not None and not derived_tags(stored) <= set(after.tags):
        after = unmarked(after, "tag")
    if change.anchors is not None:
        marks = [mark for mark in wanted.derived if mark.startswith("anchor")]
        after = after._replace(derived=(*unmarked(after, "anchor").derived, *marks))
    return after


def require_bound(anchors: Sequence[Anchor], context: Context) -> None:
    if unbound := [anchor for anchor in anchors if not anchor.stamps and anchor.ref != REPOSITORY]:
        ids = resolve_quietly(context.index, unbound[0].ref).ids
        advice = f"Use one of: {', '.join(ids[:_SHOWN_CHOICES])}" if ids else "Give an id that a search printed"
        more = f", and {len(ids) - _SHOWN_CHOICES} more" if len(ids) > _SHOWN_CHOICES else ""
        raise InputError(
            f"The anchor {unbound[0].ref} does not mean exactly one symbol or file, so nothing was changed. "
            f"{advice}{more}."
        )


def former_anchors(note: Note, store: NoteStore) -> list[Anchor]:
    """The anchors that edits took off the note, oldest first."""
    held = {stamp for anchor in note.anchors for stamp in anchor.stamps}
    return [anchor for anchor in store.cache.get(_FORMER_ANCHORS, note.id) or () if anchor.stamps[0] not in held]


def record_former_anchors(before: Note, after: Note, store: NoteStore) -> None:
    refs = {anchor.ref for anchor in after.anchors}
    if dropped := [anchor for anchor in before.anchors if anchor.stamps and anchor.ref not in refs]:
        store.cache.put(_FORMER_ANCHORS, {after.id: [*former_anchors(before, store), *dropped]})


def version_of(note: Note) -> str:
    """Differs whenever what a person can see of the note does. An edit by hand does not raise the revision."""
    fields = (note.title, note.content, note.rationale, note.cause, note.fix, note.memory_type, note.source)
    refs = [anchor.ref for anchor in (*note.anchors, *cited_evidence(note))]
    lists = (note.tags, note.related_files, refs, note.triggers)
    return str(text_key(repr((fields, note.importance, note.conflict, lists))))
