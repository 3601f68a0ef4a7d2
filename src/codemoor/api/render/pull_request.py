"""A review for a pull request: as a comment in Markdown, or as GitHub's annotations.

Both are published, so neither has a private note, or a warning, which may name one. Whatever comes from the project
goes through `_span`, `_block` or `_annotation`, which mask it and keep it from being read as markup or a command.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from codemoor.anchors.records import AnchorState, is_alarm
from codemoor.api.render.reply import printable
from codemoor.core.masking import mask
from codemoor.core.text import counted, shorten
from codemoor.repo.checkout import SHARED_FOLDER
from codemoor.review.check import doubtful_shared_notes

if TYPE_CHECKING:
    from codemoor.notes.status import Memory
    from codemoor.review.records import Review

# GitHub takes a comment of up to 65,536 characters, and a comment has at most eight sections.
_SECTION_CHARACTERS = 7_500
_LISTED, _ANNOTATED, _PLACES_OF_A_NOTE = 20, 50, 3
_SPAN_CHARACTERS, _NOTE_CHARACTERS = 200, 600
_HOW_TO_SETTLE = "If it still holds, run `codemoor verify {} --confirm` and commit its file. Else edit or replace it."
# A workflow may print the comment to its log, where these start a command.
_COMMAND_STARTS = re.compile(r"^\s*:(?=:)|#(?=#\[)", re.MULTILINE)
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A", ":": "%3A", ",": "%2C"})


class _Finding(NamedTuple):
    title: str
    message: str
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


def markdown_comment(result: Review) -> str:
    rules = [memory for memory in result.memories if memory.shared and memory.id not in result.doubtful]
    callers = [f"- {_place(one.path, one.line)}: {_span(one.symbol)} {_span(one.reason)}" for one in result.left_behind]
    drift = [
        f"- {_place(one.used.path, one.used.line)}: {_span(one.message)} Declare it in {_span(one.declared.path)}."
        for one in result.alerts
    ]
    sections = {
        "Notes in doubt": [_doubtful_note(memory) for memory in doubtful_shared_notes(result)],
        "Callers left behind": callers,
        "New drift": drift,
        "Not checked": [f"- {_span(gap, _NOTE_CHARACTERS)}" for gap in result.unchecked],
        "Rules and warnings on this code": [f"- {_span(one.content, _NOTE_CHARACTERS)}" for one in rules],
        "Tests to run, nearest first": [f"- {_span(test.path)}" for test in result.tests],
        "Changed symbols": [f"- {_span(one.symbol)} {one.change}" for one in result.symbols],
        "May affect": [f"- {_span(node.id)}" for node in result.affected],
    }
    head = f"## Codemoor review\n\n{_verdict(result)} Compared with {_span(result.base)}."
    text = "\n\n".join([head, *(_section(title, items) for title, items in sections.items() if items)])
    return _COMMAND_STARTS.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)


def github_annotations(result: Review) -> str:
    findings = list(_findings(result))
    lines = [_annotation("error", finding) for finding in findings[:_ANNOTATED]]
    lines += [_annotation("warning", _Finding("Not checked", gap)) for gap in result.unchecked]
    cut = f" Only the first {_ANNOTATED} places are marked." if len(findings) > _ANNOTATED else ""
    return "\n".join([*lines, f"Codemoor: {_verdict(result)}{cut}"])


def _verdict(result: Review) -> str:
    counts = {
        ("shared note in doubt", "shared notes in doubt"): len(doubtful_shared_notes(result)),
        ("caller left behind", "callers left behind"): len(result.left_behind),
        ("new drift alert", "new drift alerts"): len(result.alerts),
    }
    found = ", ".join(counted(count, *nouns) for nouns, count in counts.items() if count)
    files = counted(len(result.files), "changed file")
    if found:
        return f"{found}, in {files}."
    return (
        f"Nothing found in {files}, but not everything was checked."
        if result.unchecked
        else f"Nothing found in {files}."
    )


def _alarms(memory: Memory) -> list[AnchorState]:
    """The lines that put a note in doubt, else the code that it is bound to."""
    lines, anchors = ([one for one in states if is_alarm(one.status)] for states in (memory.evidence, memory.anchors))
    return (lines or anchors)[:_PLACES_OF_A_NOTE]


def _doubtful_note(memory: Memory) -> str:
    parts = [f"Note {_span(memory.id)} is {memory.status}: {_span(memory.content, _NOTE_CHARACTERS)}"]
    for state in _alarms(memory):
        place = _place(state.path, state.start_line) if state.path else _span(state.ref)
        parts.append(", ".join([place, *map(_span, filter(None, (state.reason, state.commit)))]))
        if state.diff:
            parts.append(_block(state.diff))
    return "\n\n".join([*parts, _HOW_TO_SETTLE.format(memory.id), ""])


def _section(title: str, items: Sequence[str]) -> str:
    shown, room = [], _SECTION_CHARACTERS
    for item in items[:_LISTED]:
        room -= len(item) + 1
        if room < 0:
            break
        shown.append(item)
    if len(items) > len(shown):
        shown.append(f"- … and {len(items) - len(shown):,} more")
    return f"### {title}\n\n" + "\n".join(shown).rstrip()


def _place(path: str, line: int | None) -> str:
    return _span(f"{path}:{line}" if line else path)


def _span(text: str, length: int = _SPAN_CHARACTERS) -> str:
    """Only in code does GitHub leave mentions, issue numbers and addresses as they are."""
    text = printable(shorten(mask(text), length))
    ticks = _fence(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"{ticks}{text}{ticks}"


def _block(diff: str) -> str:
    fence = _fence(diff, 3)
    return f"{fence}diff\n{printable(mask(diff))}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _findings(result: Review) -> Iterator[_Finding]:
    for memory in doubtful_shared_notes(result):
        # Code that is gone has no line to mark, so the note's own file is marked.
        placed = [state for state in _alarms(memory) if state.path]
        for state in placed or _alarms(memory)[:1] or [AnchorState(memory.id, memory.status)]:
            note = shorten(mask(memory.content), _NOTE_CHARACTERS)
            path = state.path or f"{SHARED_FOLDER}/{memory.id}.md"
            why = ": ".join(filter(None, (state.ref, state.reason)))
            message = "\n".join(filter(None, (note, why, state.diff, _HOW_TO_SETTLE.format(memory.id))))
            yield _Finding(f"Note {memory.id} is {memory.status}", message, path, state.start_line, state.end_line)
    for use in result.left_behind:
        yield _Finding("Caller left behind", f"{use.symbol} {use.reason}", use.path, use.line)
    for alert in result.alerts:
        for place in (alert.used, *alert.other_uses):
            message = f"{alert.message} Declare it in {alert.declared.path}."
            yield _Finding(f"New {alert.axis} drift", message, place.path, place.line)


def _annotation(level: str, finding: _Finding) -> str:
    given = {"file": finding.path, "line": finding.line, "endLine": finding.end_line, "title": finding.title}
    properties = (f"{name}={_escaped(str(value), _PROPERTY_ESCAPES)}" for name, value in given.items() if value)
    return f"::{level} {','.join(properties)}::{_escaped(finding.message, _MESSAGE_ESCAPES)}"


def _escaped(text: str, escapes: dict[int, str]) -> str:
    """A carriage return is among the characters that are not printable."""
    return printable(mask(text).replace("\r\n", "\n")).translate(escapes)
