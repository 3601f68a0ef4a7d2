"""The notes that a change concerns: those that it made doubtful, and the rules and warnings on what it touches."""

import re
from collections.abc import Collection, Sequence

from codemoor.anchors.records import severity
from codemoor.evidence.records import Assessment
from codemoor.notes.bindings import Bindings
from codemoor.notes.change import Change
from codemoor.notes.claims import is_rule
from codemoor.notes.context import Context
from codemoor.notes.model import CONFIRMED, Note
from codemoor.repo.paths import is_covered
from codemoor.review.symbols import Edit
from codemoor.syntax.modules import folders_above
from codemoor.syntax.records import node_id

_WARNING = re.compile(r"\b(?:beware|careful|caution|gotcha|pitfall|warning|watch out)\b", re.IGNORECASE)


def doubtful_notes(context: Context, change: Change, paths: Collection[str] | None) -> list[Note]:
    """The likeliest false first. With `paths`, only those that a change there concerns."""
    bindings = context.service(Bindings)
    bindings.refresh()
    found = [
        (context.store.note(note_id), assessment)
        for note_id, assessment in bindings.doubtful.items()
        if (paths is None or not _paths(assessment).isdisjoint(paths)) and change.touches(assessment)
    ]
    found.sort(key=lambda pair: (-severity(pair[1].status), -pair[1].doubt, pair[0].created_at))
    return [note for note, _ in found]


def rules_and_warnings(context: Context, files: Collection[str], edits: Sequence[Edit]) -> list[Note]:
    """Those on a changed symbol or what encloses it, on a changed file or its folders, or with a path trigger."""
    store, bindings = context.store, context.service(Bindings)
    places: dict[str, set[str | None]] = {place: {None} for path in files for place in (path, *folders_above(path))}
    for edit in edits:
        path, symbol = edit.located
        owners = (node_id(path, "::".join(symbol.owners[: depth + 1])) for depth in range(len(symbol.owners)))
        places.setdefault(path, {None}).update((edit.located.id, *owners))
    on_code = set()
    for path, symbols in places.items():
        for note_id, bound in bindings.by_path.get(path, {}).items() if path else ():
            # A note on one symbol may be bound to its file as well, and is not about the rest of that.
            if not symbols.isdisjoint({one.symbol for one in bound if one.symbol} or {None}):
                on_code.add(note_id)
    removed = {edit.located.id for edit in edits if edit.new is None}
    doubtful, found = bindings.doubtful, []
    for note in (entry.note for entry in store.entries.values() if not store.is_history(entry.note)):
        globs = [trigger.path for trigger in note.triggers if trigger.path]
        is_triggered = bool(globs) and any(is_covered(globs, path) for path in files)
        is_on_code = note.id in on_code or _lost_code(note, removed)
        if is_triggered or (is_on_code and _guides(note) and note.id not in doubtful):
            found.append(note)
    return sorted(found, key=lambda note: (note.source != CONFIRMED, -note.importance, note.created_at))


def _guides(note: Note) -> bool:
    """Whether it says how to work on the code, whoever said so."""
    is_warning = note.memory_type in ("bug_fix", "security") or bool(_WARNING.search(note.text))
    return is_warning or note.source == CONFIRMED or is_rule(note._replace(source=CONFIRMED))


def _lost_code(note: Note, removed: set[str]) -> bool:
    """A rule stays in force when its code goes, and is then bound to nothing."""
    return any(stamp.id in removed for anchor in note.anchors for stamp in anchor.stamps)


def _paths(assessment: Assessment) -> set[str | None]:
    verdicts = (*assessment.anchors, *assessment.evidence)
    return {
        *(one.state.path for one in verdicts),
        *(one.stamp.path for one in verdicts if one.stamp),
        *(one.path for one in assessment.findings),
    }
