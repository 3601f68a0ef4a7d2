"""Records that a note holds for the code as it is now. It keeps the stamps of the same text, for earlier branches."""

from collections.abc import Callable
from dataclasses import replace

from codemoor.anchors.records import ABSENT, Anchor, AnchorState, Verdict
from codemoor.evidence.records import Assessment
from codemoor.notes.citations import inferred, joined, lines_stamp, with_inferred, without_signatures
from codemoor.notes.claims import is_reworded, vouched
from codemoor.notes.context import Context
from codemoor.notes.derived import cited_evidence
from codemoor.notes.model import Note
from codemoor.notes.status import assess_note, bound_note, with_implied_anchors


def confirmation(note: Note, context: Context) -> Callable[[Note], Note]:
    """The function that confirms the note, as its file has it at that moment. The note must not be stale."""
    named = _with_named_code(note, context)
    bound = renewed = bound_note(context, named)
    is_vouched = False
    if (bound.anchors or bound.evidence) and not context.index_problem():
        assessment = assess_note(context, named)
        pairs = zip(bound.anchors, assessment.anchors, strict=True)
        anchors = (_renewed_anchor(anchor, verdict, bool(assessment.findings), context) for anchor, verdict in pairs)
        renewed = bound._replace(anchors=tuple(anchors))
        renewed = renewed._replace(evidence=_renewed_evidence(renewed, assessment, context))
        is_vouched = assessment.status != "unknown" and (renewed != bound or is_reworded(note))

    def confirmed(stored: Note) -> Note:
        # A text that was edited by hand may name code that its file has no anchor for yet.
        if stored == note and renewed.anchors:
            stored = bound
        stored = with_stamps(renewed, stored)._replace(conflict="")
        if is_vouched and stored.content == note.content:
            stored = vouched(stored)
        return stored._replace(evidence=()) if bound.evidence and not renewed.evidence else stored

    return confirmed


def _with_named_code(note: Note, context: Context) -> Note:
    """A note that was saved without anchors may name what binds by now. Proposals have stricter rules for that."""
    if note.anchors or note.origin not in ("", "memorize") or context.store.is_foreign(note):
        return note
    named = with_implied_anchors(context, note)
    return with_inferred(named, context) if named.anchors else note


def with_stamps(source: Note, stored: Note) -> Note:
    """Adds the source's stamps to the anchors and the evidence that the stored note has under the same reference."""

    def added(own: tuple[Anchor, ...], others: tuple[Anchor, ...]) -> tuple[Anchor, ...]:
        return joined(own, [anchor for anchor in others if anchor.ref in dict(own)])

    return stored._replace(
        anchors=added(stored.anchors, source.anchors), evidence=added(stored.evidence, source.evidence)
    )


def _renewed_anchor(anchor: Anchor, verdict: Verdict, is_doubted: bool, context: Context) -> Anchor:
    """Lines are inferred from an anchor's version. So after a finding, one that is active needs a new stamp too."""
    state = verdict.state
    if is_doubted and state.status == "active" and verdict.stamp and verdict.stamp.blob:
        state = replace(state, status="changed")
    renewed = context.stamper.confirmed(anchor, state)
    return renewed if any(stamp.signature for stamp in anchor.stamps) else without_signatures(renewed)


def _renewed_evidence(note: Note, assessment: Assessment, context: Context) -> tuple[Anchor, ...]:
    """The note's anchors are renewed already."""
    states = {verdict.state.ref: verdict.state for verdict in assessment.evidence}
    pairs = [(anchor, states[anchor.ref]) for anchor in note.evidence if anchor.ref in states]
    if not pairs or any(state.status != "stale" for _, state in pairs):
        renewed = {one.ref: _renewed_lines(one, state, bool(assessment.findings), context) for one, state in pairs}
        return tuple(renewed.get(anchor.ref, anchor) for anchor in note.evidence)
    if cited_evidence(note):
        context.notices.warn(
            f"The lines that {note.id} cited are gone. Cite new ones: verify, with its id, confirm and evidence."
        )
    # Other lines take the place of those that are gone. Without any, the note rests on its anchors.
    if not (fresh := inferred(note.text, note.anchors, context)):
        return ()
    return tuple(
        Anchor(anchor.ref, (*anchor.stamps, *fresh[position % len(fresh)].stamps))
        for position, anchor in enumerate(note.evidence)
    )


def _renewed_lines(anchor: Anchor, state: AnchorState, is_doubted: bool, context: Context) -> Anchor:
    if state.status in ("stale", "unknown"):
        return context.stamper.confirmed(anchor, state)
    if not (state.path and state.start_line and state.end_line) or (state.status == "active" and not is_doubted):
        return anchor
    kind = next(stamp.kind for stamp in reversed(anchor.stamps) if stamp.kind != ABSENT)
    stamp = lines_stamp(state.path, (state.start_line, state.end_line), kind, context)
    return Anchor(anchor.ref, (*anchor.stamps, stamp)) if stamp else anchor
