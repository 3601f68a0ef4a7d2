"""The lines under a note that say what it rests on, and what became of that. Code is quoted after a bar."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from codemoor.anchors.records import REPOSITORY, AnchorState, is_alarm
from codemoor.api.render.reply import line_range
from codemoor.core.text import counted, shorten

if TYPE_CHECKING:
    from codemoor.notes.status import Memory

_PLACES = 12
_LINE_CHARACTERS = 900
_ALARM_CHARACTERS = 260
"""The weightiest change is always shown, and further ones while they all fit in this."""
_IN_FORCE = "the code changed, and this rule stays in force:"
_SUPERSEDE = "False: memorize with supersedes."


def place_lines(memory: Memory, in_full: bool = False, is_new: bool = False) -> list[str]:
    """A superseded note has none, since changes to its code no longer matter."""
    if memory.state != "current":
        return []
    changes = _changes(memory)
    if changes:
        lines = [] if is_alarm(memory.status) else [_IN_FORCE]
        lines += _change_lines(changes, in_full)
        lines += [_anchor(one) for one in memory.anchors if one.status == "unknown"][:_PLACES]
    else:
        lines = _holding_lines(memory, is_new)
    return [f"  {line}" for line in lines]


def advice(memories: list[Memory]) -> list[str]:
    """Nothing is to be done about a note whose code is on another branch. Several ids are left to be chosen."""
    doubted = [
        memory
        for memory in memories
        if memory.state == "current" and is_alarm(memory.status) and not all(one.branch for one in _changes(memory))
    ]
    if not doubted:
        return []
    if len(doubted) > 1:
        confirm = 'Still true: verify(memory_ids=["ID", …], confirm=true).'
        return [f"{confirm} To rebind one, add evidence=[{{path, quote}}]. {_SUPERSEDE}"]
    call = f'verify(memory_ids=["{doubted[0].id}"], confirm=true'
    if doubted[0].status == "stale":
        return [f"True of other code: {call}, evidence=[{{path, quote}}]). {_SUPERSEDE}"]
    return [f"Still true: {call}); evidence rebinds. {_SUPERSEDE}"]


def with_commits_once(items: list[str], memories: list[Memory]) -> list[str]:
    """One commit often flags many notes. Its subject is given with the first of them, and then just its hash."""
    items = list(items)
    for commit in {one.commit for memory in memories for one in _changes(memory) if one.commit}:
        naming = [number for number, item in enumerate(items) if f"commit {commit}" in item]
        for number in naming[1:]:
            items[number] = items[number].replace(f"commit {commit}", f"commit {commit.partition(' ')[0]}")
    return items


def change_lines(change: AnchorState) -> list[str]:
    """Its place, why it matters and its commit, and then its lines."""
    lines = [_anchor(change)]
    if change.diff:
        return lines + _quoted(change.diff)
    if change.old_signature != change.new_signature:
        lines += [f"  was: {shorten(change.old_signature or '', 300)}", f"  now: {change.new_signature}"]
    return lines


def _changes(memory: Memory) -> list[AnchorState]:
    """Those that bear on the note, the weightiest first. A stale note begins with the symbols and files it lost."""
    changes = [one for one in memory.evidence if is_alarm(one.status)]
    if memory.status == "stale":
        changes.sort(key=lambda change: change not in memory.anchors)
    return changes


def _change_lines(changes: list[AnchorState], in_full: bool) -> list[str]:
    lines = change_lines(changes[0])
    for number, change in enumerate(changes[1:], 1):
        more = change_lines(change)
        if change.commit and change.commit == changes[0].commit:
            more[0] = more[0].replace(f"commit {change.commit}", "same commit")
        is_too_long = not in_full and len("\n".join(lines + more)) > _ALARM_CHARACTERS
        if is_too_long or number == _PLACES:
            return [*lines, f"… and {counted(len(changes) - number, 'more change')}"]
        lines += more
    return lines


def _holding_lines(memory: Memory, is_new: bool) -> list[str]:
    """A line for each file. A new note's evidence is quoted, so that its author sees what will be watched."""
    evidence = _joined([one for one in memory.evidence[:_PLACES] if one.status != "unknown"])
    cited = {one.path for one in memory.evidence}
    anchors = [one for one in memory.anchors if one.symbol or one.status != "active" or one.path not in cited]
    anchors.sort(key=_holds)
    lines = [_anchor(one) for one in anchors[:_PLACES] if not _holds(one)]
    lines += [_anchor(one) for one in memory.evidence[:_PLACES] if one.status == "unknown"]
    lines += _file_lines(list(filter(_holds, anchors[:_PLACES])), [] if is_new else evidence)
    if len(anchors) > _PLACES:
        lines.append(f"… and {len(anchors) - _PLACES} more anchors")
    if is_new:
        for one in evidence:
            lines += [f"rests on {_position(one)} ({memory.checked_by})", *_quoted(one.diff or "")]
    return lines


def _holds(anchor: AnchorState) -> bool:
    return anchor.status in ("active", "changed")


def _file_lines(anchors: list[AnchorState], evidence: list[AnchorState]) -> list[str]:
    """Each path is written once, as in `bound to a.py::f lines 1-9, ::g line 12; rests on lines 3, 7`."""
    lines = []
    for file in dict.fromkeys(map(_file, (*anchors, *evidence))):
        places = [_holding(one) for one in anchors if _file(one) == file]
        places[1:] = [place.replace(f"{file}::", "::") for place in places[1:]]
        spans = {(one.start_line, one.end_line) for one in evidence if _file(one) == file and one.start_line}
        numbers = ", ".join(line_range(*span) for span in sorted(spans))
        if not places:
            lines.append(f"rests on {file}:{numbers}" if spans else f"rests on {file}")
        elif spans:
            lines.append(f"bound to {', '.join(places)}; rests on {'line' if numbers.isdigit() else 'lines'} {numbers}")
        else:
            lines.append(f"bound to {', '.join(places)}")
    return [shorten(line, _LINE_CHARACTERS) for line in lines]


def _file(state: AnchorState) -> str:
    return state.path or state.ref


def _joined(states: list[AnchorState]) -> list[AnchorState]:
    """Lines that follow one another read as one passage."""
    joined: list[AnchorState] = []
    for one in states:
        if joined and (joined[-1].path, (joined[-1].end_line or 0) + 1) == (one.path, one.start_line):
            diff = "\n".join(filter(None, (joined[-1].diff, one.diff)))
            joined[-1] = replace(joined[-1], end_line=one.end_line, diff=diff)
        else:
            joined.append(one)
    return joined


def _holding(anchor: AnchorState) -> str:
    if anchor.ref == REPOSITORY:
        return "the repository"
    remark = "edited elsewhere" if anchor.status == "changed" else anchor.reason
    return _place(anchor) + (f" ({remark})" if remark else "")


def _anchor(anchor: AnchorState) -> str:
    details = [anchor.reason, anchor.commit and f"commit {anchor.commit}", "uncommitted" * anchor.uncommitted]
    if anchor.branch and anchor.branch not in (anchor.reason or ""):
        details.append(f"the note is from the branch {anchor.branch}")
    if anchor.candidates:
        details.append(f"candidates: {', '.join(anchor.candidates)}")
    said = "; ".join(filter(None, details))
    return shorten(f"{anchor.status}: {_place(anchor)}" + (f" ({said})" if said else ""), _LINE_CHARACTERS)


def _place(anchor: AnchorState) -> str:
    place = anchor.symbol or anchor.path or anchor.ref
    if anchor.start_line:
        noun = "line" if anchor.start_line == anchor.end_line else "lines"
        place += f" {noun} {line_range(anchor.start_line, anchor.end_line)}"
    return f"{anchor.moved_from} -> {place}" if anchor.moved_from else place


def _position(state: AnchorState) -> str:
    if state.path and state.start_line:
        return f"{state.path}:{line_range(state.start_line, state.end_line)}"
    return _file(state)


def _quoted(diff: str) -> list[str]:
    return [f"  | {line}" for line in diff.splitlines()]
