"""A note as the page shows it, with its code: as it was, as it is, and the difference."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from codemoor.anchors.excerpts import code_now, code_then
from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.records import REPOSITORY, AnchorState, Verdict, is_alarm, local_name
from codemoor.anchors.resolve import resolve_quietly
from codemoor.code.index import CodeIndex
from codemoor.core.masking import masked_lines
from codemoor.core.text import shared_start
from codemoor.notes.context import Context
from codemoor.notes.edit import version_of
from codemoor.notes.model import Note, Version, opens_with, title_heading
from codemoor.notes.status import Memory, as_memory, assess_note
from codemoor.notes.store.merge import conflicting_versions
from codemoor.retrieval.words import text_key
from codemoor.team.state import membership_of_notes

_CONTEXT_LINES, _PLAIN_LINES, _LINE_CHARACTERS = 8, 30, 400
_PIECES = re.compile(r"\w+|\W")

_LineKind = Literal["same", "added", "removed", "gap"]


class DiffLine(NamedTuple):
    kind: _LineKind
    start: str
    marked: str = ""
    """Where it differs from the line that it replaces, or that replaces it."""
    end: str = ""


class AnchorCode(NamedTuple):
    state: AnchorState
    lines: list[DiffLine]
    is_aside: bool = False
    """The note's status does not come from this, since it rests on some lines."""


class NoteView(NamedTuple):
    memory: Memory
    version: str
    code_version: str
    """A form sends both versions back, so that nobody decides on a text or code that they have not seen."""
    team: str | None
    """The team workspace that has copies."""
    signatures: dict[str, str]
    """Of the symbols that it could be bound to instead."""
    matches: dict[str, int]
    """How many symbols each unbound reference can mean. Its candidates are the first of those."""
    passages: list[AnchorCode]
    """The changes that bear on the note, and then the other lines that it rests on."""
    anchors: list[AnchorCode]
    """Those that changed or went come first."""
    successors: list[Memory]
    """The current notes that have taken its place."""
    conflicts: list[Version]
    """What another side wrote at the same time."""

    @property
    def heading(self) -> str:
        """As much of the title as the text does not repeat."""
        title, content = self.memory.title, self.memory.content
        heading = "" if opens_with(content, title) else title_heading(title, content)
        return title if heading is None else heading

    @property
    def evidence(self) -> list[AnchorCode]:
        """All of its code, beginning with what raises the alarm."""
        anchors = [code for code in self.anchors if code.lines or not code.is_aside]
        return sorted(self.passages + anchors, key=lambda code: code.is_aside or not is_alarm(code.state.status))

    @property
    def has_changed_code(self) -> bool:
        """A rule may have, and still be active."""
        return any(is_alarm(one.status) for one in self.memory.evidence)


class SourceLines(NamedTuple):
    path: str
    start: int
    lines: list[str]
    marked: int | None = None


def note_view(note: Note, context: Context) -> NoteView:
    memory, verdicts = as_memory(context, note), assess_note(context, note).anchors
    lines = memory.evidence if memory.state == "current" else []
    passages = [_passage(state, context.index) for state in lines if state not in memory.anchors]
    anchors = [
        AnchorCode(state, _code_lines(verdict, context.judge.versions), _is_aside(state, memory))
        for state, verdict in zip(memory.anchors, verdicts, strict=True)
        if state.ref != REPOSITORY
    ]
    signatures, matches = {}, {}
    for state in (verdict.state for verdict in verdicts):
        for candidate in state.candidates:
            if found := resolve_quietly(context.index, candidate).symbols:
                signatures[candidate] = found[0].symbol.signature
        if state.status == "unknown" and state.candidates:
            matches[state.ref] = len(resolve_quietly(context.index, state.ref).symbols)
    membership = membership_of_notes([note], context.store)
    return NoteView(
        memory=memory,
        version=version_of(note),
        code_version=code_version(note, context),
        team=membership.workspace if membership else None,
        signatures=signatures,
        matches=matches,
        passages=passages,
        anchors=sorted(anchors, key=lambda code: not is_alarm(code.state.status)),
        successors=_successors(note, context),
        conflicts=conflicting_versions(note),
    )


def code_version(note: Note, context: Context) -> str:
    """Differs whenever the note's code does."""

    def fingerprint(state: AnchorState) -> str | None:
        found = state.path and state.symbol and context.judge.versions.current(state.path).find(local_name(state))
        return found.hash if found else None

    assessment = assess_note(context, note)
    symbols = [(state.symbol or state.path, fingerprint(state)) for state, *_ in assessment.anchors]
    places = [(state.path, state.start_line, state.end_line) for state, *_ in assessment.evidence]
    places += [(one.path, *one.after) for one in assessment.findings if one.after]
    lines = [context.judge.view.lines(path)[first - 1 : last] for path, first, last in places if path and first]
    return str(text_key(repr((symbols, lines))))


def source_lines(index: CodeIndex, path: str, start: int, end: int, marked: int | None = None) -> SourceLines:
    """With secrets masked. Empty for a file that the map skips."""
    file, start = index.listing.files.get(path), max(start, 1)
    lines = index.listing.read(path).text.rstrip("\n").split("\n") if file and not file.skipped else []
    shown = masked_lines(lines, start - 1, end)
    return SourceLines(path, start, list(map(_cut, shown)), marked)


def _successors(note: Note, context: Context) -> list[Memory]:
    store, found = context.store, [note]
    for one in found:  # The list grows, so the successors' successors are visited too.
        newer = (*store.successors(one), *map(store.note, store.parents(one)))
        found += [other for other in newer if other not in found]
    return [as_memory(context, one, explain=False) for one in found[1:] if not store.is_history(one)]


def _is_aside(state: AnchorState, memory: Memory) -> bool:
    return bool(memory.evidence) and state not in memory.evidence and state.status != "unknown"


def _passage(state: AnchorState, index: CodeIndex) -> AnchorCode:
    if is_alarm(state.status):
        return AnchorCode(state, list(_read_diff(state.diff or "")))
    if not (state.path and state.start_line and state.end_line):
        return AnchorCode(state, [])
    source = source_lines(index, state.path, state.start_line, min(state.end_line, state.start_line + _PLAIN_LINES))
    return AnchorCode(state, [DiffLine("same", line) for line in source.lines])


def _read_diff(diff: str) -> Iterator[DiffLine]:
    for is_change, group in groupby(diff.splitlines(), key=lambda line: line.startswith(("-", "+"))):
        lines = list(group)
        if is_change:
            before, after = ([line[1:] for line in lines if line[0] == sign] for sign in "-+")
            yield from _marked_lines("removed", before, after)
            yield from _marked_lines("added", after, before)
        else:
            yield from (DiffLine("same" if line.startswith(" ") else "gap", line[1:]) for line in lines)


def _code_lines(verdict: Verdict, versions: Versions) -> list[DiffLine]:
    state, stamp = verdict.state, verdict.stamp
    now = code_now(state.path, local_name(state), versions) if state.path and state.symbol else None
    then = code_then(stamp, versions) if stamp and stamp.is_symbol and is_alarm(state.status) else None
    if then and now and (difference := list(_diff(_split(then), _split(now)))):
        return difference
    kind: _LineKind = "same" if now else "removed"
    lines = [DiffLine(kind, line) for line in _split(now or then or (stamp.signature if stamp else ""))]
    if len(lines) > _PLAIN_LINES and state.status != "changed":
        return [*lines[:_PLAIN_LINES], DiffLine("gap", f"{len(lines) - _PLAIN_LINES} more")]
    return lines


def _split(code: str) -> list[str]:
    return [line.rstrip() for line in code.split("\n")] if code else []


def _diff(old: list[str], new: list[str]) -> Iterator[DiffLine]:
    reached = 0
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        if group[0][1] > reached:
            yield DiffLine("gap", f"{group[0][1] - reached} unchanged")
        for operation, old_start, old_end, new_start, new_end in group:
            before, after = old[old_start:old_end], new[new_start:new_end]
            if operation == "equal":
                yield from (DiffLine("same", line[:_LINE_CHARACTERS]) for line in before)
            else:
                yield from _marked_lines("removed", before, after)
                yield from _marked_lines("added", after, before)
        reached = group[-1][2]
    if 0 < reached < len(old):
        yield DiffLine("gap", f"{len(old) - reached} unchanged")


def _marked_lines(kind: _LineKind, lines: list[str], others: list[str]) -> Iterator[DiffLine]:
    """One side of a change. In a line that resembles its counterpart, the part that differs is marked."""
    for line, other in zip(lines, [*others, *lines[len(others) :]], strict=False):
        mine, theirs = _PIECES.findall(line[:_LINE_CHARACTERS]), _PIECES.findall(other[:_LINE_CHARACTERS])
        start = shared_start(mine, theirs)
        end = len(mine) - shared_start(mine[start:][::-1], theirs[start:][::-1])
        before, marked, after = "".join(mine[:start]), "".join(mine[start:end]), "".join(mine[end:])
        is_reworded = len((before + after).strip()) * 3 > min(len(line.strip()), len(other.strip()))
        yield DiffLine(kind, before, marked, after) if is_reworded else DiffLine(kind, before + marked + after)


def _cut(line: str) -> str:
    return line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS]}…"
