"""The code behind a note: as it was, as it is, and the difference."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from codemoor.anchors.explaining import code_now, code_then
from codemoor.anchors.judge import Judge, Verdict
from codemoor.anchors.records import REPOSITORY, AnchorState, local_name
from codemoor.memory.edit_conflicts import rivals
from codemoor.memory.editing import version_of
from codemoor.memory.records import Note, Version, opens_with, title_heading
from codemoor.memory.views import Memory, Viewer
from codemoor.proposals.store import opened_proposals
from codemoor.text import shared_start
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.stakes import Stakes, stakes

_CONTEXT, _PLAIN_LINES, _LINE_CHARACTERS = 8, 30, 400
_PIECES = re.compile(r"\w+|\W")

Kind = Literal["same", "added", "removed", "gap"]


class Line(NamedTuple):
    kind: Kind
    start: str
    marked: str = ""
    """Where it differs from the line that it replaces, or that replaces it."""
    end: str = ""


class Evidence(NamedTuple):
    state: AnchorState
    lines: list[Line]


class Shown(NamedTuple):
    memory: Memory
    version: str
    stakes: Stakes
    evidence: list[Evidence]
    """What raises the alarm comes first."""
    successors: list[Memory]
    """The current notes that have taken its place."""
    rivals: list[Version]
    """What another side wrote at the same time."""

    @property
    def heading(self) -> str:
        """As much of the title as the text does not repeat."""
        title, content = self.memory.title, self.memory.content
        heading = "" if opens_with(content, title) else title_heading(title, content)
        return title if heading is None else heading


def shown(note: Note, viewer: Viewer) -> Shown:
    memory = viewer.view(note)
    evidence = [
        Evidence(state, _lines(verdict, viewer.judge))
        for state, verdict in zip(memory.anchors, viewer.verdicts(note), strict=True)
        if state.ref != REPOSITORY
    ]
    evidence.sort(key=lambda one: one.state.status not in ("changed", "stale"))
    return Shown(memory, version_of(note), stakes(note, viewer), evidence, _successors(note, viewer), rivals(note))


def _successors(note: Note, viewer: Viewer) -> list[Memory]:
    store, line = viewer.store, [note]
    for one in line:
        newer = (*store.successors(one), *map(store.note, store.parents(one)))
        line += [other for other in newer if other not in line]
    return [viewer.view(one, explain=False) for one in line[1:] if not store.is_history(one)]


def shown_now(parts: Parts, note_id: str, is_proposal: bool) -> Shown | None:
    viewer = parts.shelf.viewer() if is_proposal else parts.viewer_for(note_id)
    if is_proposal:
        with opened_proposals(viewer.store) as proposals:
            note = proposals.waiting.get(note_id)
    else:
        note = entry.note if (entry := viewer.store.entries.get(note_id)) else None
    return shown(note, viewer) if note else None


def _lines(verdict: Verdict, judge: Judge) -> list[Line]:
    state, stamp = verdict.state, verdict.stamp
    now = code_now(state.path, local_name(state), judge) if state.path and state.symbol else None
    then = code_then(stamp, judge) if stamp and stamp.is_symbol and state.status in ("changed", "stale") else None
    if then and now and (difference := list(_diff(_split(then), _split(now)))):
        return difference
    kind: Kind = "same" if now else "removed"
    lines = [Line(kind, line) for line in _split(now or then or (stamp.signature if stamp else ""))]
    if len(lines) > _PLAIN_LINES and state.status != "changed":
        return [*lines[:_PLAIN_LINES], Line("gap", f"{len(lines) - _PLAIN_LINES} more")]
    return lines


def _split(code: str) -> list[str]:
    return [line.rstrip() for line in code.split("\n")] if code else []


def _diff(old: list[str], new: list[str]) -> Iterator[Line]:
    reached = 0
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        if group[0][1] > reached:
            yield Line("gap", f"{group[0][1] - reached} unchanged")
        for operation, old_start, old_end, new_start, new_end in group:
            before, after = old[old_start:old_end], new[new_start:new_end]
            if operation == "equal":
                yield from (Line("same", line[:_LINE_CHARACTERS]) for line in before)
            else:
                yield from _side("removed", before, after)
                yield from _side("added", after, before)
        reached = group[-1][2]
    if 0 < reached < len(old):
        yield Line("gap", f"{len(old) - reached} unchanged")


def _side(kind: Kind, lines: list[str], others: list[str]) -> Iterator[Line]:
    for line, other in zip(lines, [*others, *lines[len(others) :]], strict=False):
        mine, theirs = _PIECES.findall(line[:_LINE_CHARACTERS]), _PIECES.findall(other[:_LINE_CHARACTERS])
        start = shared_start(mine, theirs)
        end = len(mine) - shared_start(mine[start:][::-1], theirs[start:][::-1])
        before, marked, after = "".join(mine[:start]), "".join(mine[start:end]), "".join(mine[end:])
        is_reworded = len((before + after).strip()) * 3 > min(len(line.strip()), len(other.strip()))
        yield Line(kind, before, marked, after) if is_reworded else Line(kind, before + marked + after)
