"""Puts a review together."""

from collections.abc import Sequence
from contextlib import suppress

from codemoor.code.graph.by_name import names_of
from codemoor.code.graph.store import GraphView
from codemoor.code.index import CodeIndex, Located, by_language, matching_files
from codemoor.core import limits
from codemoor.core.errors import NotIndexedError
from codemoor.notes.change import Change
from codemoor.notes.context import Context
from codemoor.notes.status import as_memory
from codemoor.notes.verify import unchecked_shared_notes
from codemoor.repo.paths import select
from codemoor.review.callers import left_behind
from codemoor.review.drift import new_drift
from codemoor.review.notes import doubtful_notes, rules_and_warnings
from codemoor.review.reach import affected, mentions, nearest_tests
from codemoor.review.records import LeftBehind, Review
from codemoor.review.requests import ReviewRequest
from codemoor.review.symbols import Edit, SymbolChanges
from codemoor.syntax.languages import is_linked, is_parsed, is_program
from codemoor.syntax.mentions import Form
from codemoor.syntax.records import VALUE_KINDS

_NAMED_PLACES = 4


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
    # These come before the graph, which may use up the call's time.
    gone = _without_namesake(context.index, edits)
    doubtful = doubtful_notes(context, change, asked)
    guiding = [note for note in rules_and_warnings(context, files, edits) if note not in doubtful]
    names = dict.fromkeys(name for edit in edits if edit.old for name in names_of(edit.old))
    view = GraphView(context.graph.in_time(sorted(files), list(names)))
    if view.store.is_part:
        unchecked.append("callers left behind (not indexed yet)")
    lost = [] if view.store.is_part else left_behind(view, change, symbols.edits, symbols.damaged)
    lost = [one for one in lost if one.path in files or one.symbol.partition("::")[0] in files]

    changed = [edit.new.id for edit in edits if edit.new]
    users = [*(one.caller for one in lost), *_users_by_name(view, edits, gone, lost)]
    reached, total = affected(view, changed, users)
    edited = {edit.located.path for edit in edits}
    outside = symbols.edited_outside_symbols() & files
    unparsed = {path for path in files if not is_parsed(path)}
    whole_files = sorted(((outside - edited) | unparsed) & change.files.after.keys())
    tests = nearest_tests(view, [*changed, *users, *whole_files], edited | outside)

    drift = new_drift(context, change, asked)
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


def _users_by_name(
    view: GraphView, edits: Sequence[Edit], gone: list[Located], lost: Sequence[LeftBehind]
) -> list[str]:
    """Where there can be no edge: to a name that nothing bears any more, and in a language without resolved calls."""
    index = view.index
    # The names of members and locals are common, so they count only in a file that is near their owner.
    common = {one.symbol.name for one in gone if one.symbol.owners or one.symbol.kind in VALUE_KINDS}
    proven = {(one.path, one.line) for one in lost}
    named = [one for one in mentions(view, gone) if one.form < Form.DEFINITION and one[:2] not in proven]
    named = [one for one in named if one.is_near or one.name not in common]
    if named:
        places = ", ".join(f"{one.name} at {one.path}:{one.line}" for one in named[:_NAMED_PLACES])
        more = f" and {len(named) - _NAMED_PLACES:,} more" if len(named) > _NAMED_PLACES else ""
        index.notices.warn(
            f"Names that the change removed are still written, perhaps for other things: {places}{more}."
        )
    unlinked = [new for _, new, _ in edits if new and is_program(new.path) and not is_linked(new.path)]
    if unlinked:
        files = ", ".join(by_language({one.path for one in unlinked}))
        index.notices.warn(f"Calls are not resolved in {files}, so their callers are found by name, and not checked.")
    return [view.node_at(one.path, one.line) for one in (*named, *mentions(view, unlinked))]


def _without_namesake(index: CodeIndex, edits: Sequence[Edit]) -> list[Located]:
    """The removed and renamed symbols whose names nothing is known to bear any more."""
    found = []
    for old, new, _ in edits:
        if old and not (new and new.symbol.name == old.symbol.name) and names_of(old) == [old.symbol.name]:
            with suppress(NotIndexedError):
                found += [] if index.named(old.symbol.name) else [old]
    return found


def _asked_for(context: Context, change: Change, patterns: Sequence[str]) -> set[str] | None:
    """The changed files that the patterns match. None without any pattern."""
    if not patterns:
        return None
    matched = {one: select(context.checkout, one, change.files.paths) for one in patterns}
    if not any(matched.values()):
        matching_files(context.index, patterns)  # Raises for paths that are mistyped, and not just unchanged.
    return {path for paths in matched.values() for path in paths}
