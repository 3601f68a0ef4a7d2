"""The code behind a note: as it was, as it is, and the difference."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from codemoor.anchors.explain import code_now, code_then
from codemoor.anchors.judge import Judge, Verdict
from codemoor.anchors.records import REPOSITORY, AnchorState, local_name
from codemoor.anchors.resolve import resolve_quietly
from codemoor.code.index import CodeIndex
from codemoor.core.errors import InputError
from codemoor.core.masking import masked_lines
from codemoor.core.text import shared_start
from codemoor.ingest.store import opened_proposals
from codemoor.notes.context import Context
from codemoor.notes.edit import version_of
from codemoor.notes.model import Note, Version, opens_with, title_heading
from codemoor.notes.status import Memory, as_memory, judge_note
from codemoor.notes.store.merge import conflicting_versions
from codemoor.retrieval.words import text_key
from codemoor.team.state import membership_of

_CONTEXT, _PLAIN_LINES, _LINE_CHARACTERS = 8, 30, 400
_PIECES = re.compile(r"\w+|\W")

Kind = Literal["same", "added", "removed", "gap"]

_SOURCE_LINE_CHARACTERS = 400


class OutdatedError(InputError):
    """The note or its code is no longer what the page showed."""


class Seen(NamedTuple):
    """As a form sends it back."""

    id: str
    version: str
    code: str = ""


class Stakes(NamedTuple):
    code: str
    """Differs whenever the note's code does."""
    team: str | None
    """The team workspace that has copies."""
    signatures: dict[str, str]
    """Of the candidates."""
    matches: dict[str, int]
    """How many symbols each unbound reference can mean. Its candidates are the first of those."""


def stakes(note: Note, context: Context) -> Stakes:
    store = context.store
    workspace = store.workspace_of(note) if store.own_copy(note.id) else None
    membership = membership_of([workspace] if workspace and workspace.id else [], store.config)
    signatures = {
        candidate: located.symbol.signature
        for verdict in judge_note(context, note)
        for candidate in verdict.state.candidates
        for located in resolve_quietly(context.index, candidate).symbols[:1]
    }
    matches = {
        state.ref: len(resolve_quietly(context.index, state.ref).symbols)
        for state in (verdict.state for verdict in judge_note(context, note))
        if state.status == "unknown" and state.candidates
    }
    return Stakes(_code_version(note, context), membership.workspace if membership else None, signatures, matches)


def require_text(seen: Seen, note: Note) -> None:
    if version_of(note) != seen.version:
        raise OutdatedError("This note was changed after the page showed it, so nothing was done.")


def require_code(seen: Seen, note: Note, context: Context) -> None:
    if _code_version(note, context) != seen.code:
        raise OutdatedError("The code changed again after the page showed it, so nothing was done.")


def current_note(seen: Seen, context: Context) -> Note:
    note = context.store.note(seen.id)
    if context.store.is_history(note):
        raise OutdatedError("A newer note has replaced this one, so nothing was done.")
    require_text(seen, note)
    return note


def _code_version(note: Note, context: Context) -> str:
    def fingerprint(state: AnchorState) -> str | None:
        found = state.path and state.symbol and context.judge.versions.current(state.path).find(local_name(state))
        return found.hash if found else None

    states = [verdict.state for verdict in judge_note(context, note)]
    return str(text_key(repr([(state.symbol or state.path, fingerprint(state)) for state in states])))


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


def shown(note: Note, context: Context) -> Shown:
    memory = as_memory(context, note)
    evidence = [
        Evidence(state, _lines(verdict, context.judge))
        for state, verdict in zip(memory.anchors, judge_note(context, note), strict=True)
        if state.ref != REPOSITORY
    ]
    evidence.sort(key=lambda one: one.state.status not in ("changed", "stale"))
    return Shown(
        memory,
        version_of(note),
        stakes(note, context),
        evidence,
        _successors(note, context),
        conflicting_versions(note),
    )


def _successors(note: Note, context: Context) -> list[Memory]:
    store, line = context.store, [note]
    for one in line:
        newer = (*store.successors(one), *map(store.note, store.parents(one)))
        line += [other for other in newer if other not in line]
    return [as_memory(context, one, explain=False) for one in line[1:] if not store.is_history(one)]


def shown_now(context: Context, note_id: str, is_proposal: bool) -> Shown | None:
    context = context.refreshed() if is_proposal else context.holding(note_id)
    if is_proposal:
        with opened_proposals(context.store) as proposals:
            note = proposals.waiting.get(note_id)
    else:
        note = entry.note if (entry := context.store.entries.get(note_id)) else None
    return shown(note, context) if note else None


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


class SourceLines(NamedTuple):
    path: str
    start: int
    lines: list[str]
    marked: int | None = None


def source_lines(index: CodeIndex, path: str, start: int, end: int, marked: int | None = None) -> SourceLines:
    """With secrets masked. Empty for a file that the map skips."""
    file, start = index.listing.files.get(path), max(start, 1)
    lines = index.listing.read(path).text.rstrip("\n").split("\n") if file and not file.skipped else []
    shown = masked_lines(lines, start - 1, end)
    return SourceLines(path, start, list(map(_cut, shown)), marked)


def _cut(line: str) -> str:
    return line if len(line) <= _SOURCE_LINE_CHARACTERS else f"{line[:_SOURCE_LINE_CHARACTERS]}…"
