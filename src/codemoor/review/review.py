"""Puts a review together."""

from collections.abc import Sequence

from codemoor.code.graph.store import GraphView
from codemoor.code.index import by_language, matching_files
from codemoor.core import limits
from codemoor.notes.change import Change
from codemoor.notes.context import Context
from codemoor.notes.status import as_memory
from codemoor.notes.verify import unchecked_shared_notes
from codemoor.repo.paths import select
from codemoor.review.callers import left_behind
from codemoor.review.drift import new_drift
from codemoor.review.notes import doubtful_notes, rules_and_warnings
from codemoor.review.reach import affected, nearest_tests
from codemoor.review.records import Review
from codemoor.review.requests import ReviewRequest
from codemoor.review.symbols import SymbolChanges
from codemoor.syntax.languages import is_linked, is_parsed, is_program


def review(context: Context, request: ReviewRequest) -> Review:
    change = Change(context, request.since)
    asked = _asked_for(context, change, request.paths)
    files = change.files.paths if asked is None else asked
    unchecked = [*change.unchecked, *unchecked_shared_notes(context, change)]
    if not files:
        return Review(change.name, [], unchecked=unchecked, warnings=context.notices.take())

    # The whole change is compared, since code may have moved out of the paths that were asked for.
    symbols = SymbolChanges(change.files, context.judge)
    edits = [edit for edit in symbols.edits if any(side and side.path in files for side in (edit.old, edit.new))]
    context.graph.refresh()
    view = GraphView(context.graph)
    lost = left_behind(view, change, symbols.edits, symbols.damaged)
    lost = [one for one in lost if one.path in files or one.symbol.partition("::")[0] in files]

    changed = [edit.new.id for edit in edits if edit.new]
    broken = [one.caller for one in lost]
    reached, total = affected(view, changed, broken)
    edited = {edit.located.path for edit in edits}
    outside = symbols.edited_outside_symbols() & files
    unparsed = {path for path in files if not is_parsed(path)}
    whole_files = sorted(((outside - edited) | unparsed) & change.files.after.keys())
    tests = nearest_tests(view, [*changed, *broken, *whole_files], edited | outside)

    doubtful = doubtful_notes(context, change, asked)
    guiding = [note for note in rules_and_warnings(context, files, edits) if note not in doubtful]
    drift = new_drift(context, change, asked)
    if unlinked := by_language(path for path in edited if is_program(path) and not is_linked(path)):
        context.notices.warn(f"Calls are not resolved in {', '.join(unlinked)}. Find their users with impact.")
    return Review(
        base=change.name,
        files=sorted(files),
        symbols=[edit.reported() for edit in edits],
        left_behind=lost,
        affected=reached,
        total_affected=total,
        tests=tests,
        memories=[
            *(as_memory(context, note, number < limits.EXPLAINED_NOTES) for number, note in enumerate(doubtful)),
            *(as_memory(context, note, explain=False) for note in guiding),
        ],
        doubtful=[note.id for note in doubtful],
        alerts=drift.alerts,
        unchecked=[*unchecked, *symbols.unchecked(files), *drift.unchecked],
        warnings=context.notices.take(),
    )


def _asked_for(context: Context, change: Change, patterns: Sequence[str]) -> set[str] | None:
    """The changed files that the patterns match. None without any pattern."""
    if not patterns:
        return None
    matched = {one: select(context.checkout, one, change.files.paths) for one in patterns}
    if not any(matched.values()):
        matching_files(context.index, patterns)  # Raises for paths that are mistyped, and not just unchanged.
    return {path for paths in matched.values() for path in paths}
