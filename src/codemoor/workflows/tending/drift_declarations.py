"""The lines that declare the names among which a drift alert missed one."""

import re
import sys
from itertools import pairwise
from typing import NamedTuple

from codemoor.codemap.index import CodeIndex
from codemoor.drift.env.examples import example_names, is_example
from codemoor.drift.records import DriftAlert
from codemoor.workflows.tending.source_lines import source_lines

_SHOWN = 12
_SUGGESTION = re.compile(r"Did you mean (.+)\?")
_COMMENT = re.compile(r"\s*(?:#|//|/\*|\*|;|$)")
_STRING = re.compile(r"""(["'`]).*?\1""")
_DOCSTRING_QUOTES = ('"""', "'''")
_LIST_NAME = r"(?:[\w.-]*dependenc(?:ies|y-groups)|install_requires|extras_require)"
_LIST_START = re.compile(
    rf"""\[(?:{_LIST_NAME}|(?:dev-)?packages)\]|(?:^|[{{(,])\s*["']?{_LIST_NAME}["']?\s*[:=]""", re.IGNORECASE
)
_PLAIN_LISTS = (".txt", ".in", ".pip")

_Lines = list[tuple[int, str]]


class Declarations(NamedTuple):
    path: str
    lines: _Lines
    """Each with its number. Comments are left out."""
    marked: int | None
    """The line of the name that was probably meant."""
    left_out: int


def declarations(index: CodeIndex, alert: DriftAlert) -> Declarations:
    lines = _declaring_lines(index, alert)
    meant = _position_of_suggestion(alert.message, lines)
    start = max(0, min((meant or 0) - _SHOWN // 2, len(lines) - _SHOWN))
    shown = lines[start : start + _SHOWN]
    marked = None if meant is None else lines[meant][0]
    return Declarations(alert.declared.path, shown, marked, len(lines) - len(shown))


def _declaring_lines(index: CodeIndex, alert: DriftAlert) -> _Lines:
    path, first = alert.declared.path, alert.declared.line or 1
    lines = list(enumerate(source_lines(index, path, first, sys.maxsize).lines, first))
    if alert.declared.line:
        return _block(_without_comments(lines))
    if is_example(path):
        return [(number, text) for number, text in lines if _lists_a_variable(path, text)]
    lines = _without_comments(lines)
    if alert.axis != "dependencies" or path.endswith(_PLAIN_LISTS):
        return lines
    starts = [position for position, (_, text) in enumerate(lines) if _LIST_START.search(text)]
    return sorted({line for start in starts for line in _block(lines[start:])})


def _lists_a_variable(path: str, line: str) -> bool:
    listing = example_names(path, line)
    # By itself, the first line of a value of several does not parse.
    return isinstance(listing, str) or bool(listing.names)


def _without_comments(lines: _Lines) -> _Lines:
    kept, quote = [], ""
    for number, text in lines:
        if quote or text.lstrip().startswith(_DOCSTRING_QUOTES):
            if not quote:
                quote, text = text.lstrip()[:3], text.lstrip()[3:]
            if quote in text:
                quote = ""
        elif not _COMMENT.match(text):
            kept.append((number, text))
    return kept


def _block(lines: _Lines) -> _Lines:
    """The first line with the rest of its `[section]`, or else with what it encloses in brackets or by indentation."""
    if not lines:
        return []
    head, depth = lines[0][1], 0
    for position, ((_, previous), (_, text)) in enumerate(pairwise(lines), 1):
        code = _STRING.sub("", previous).strip()
        depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        if head.startswith("["):
            has_ended = text.startswith("[")
        else:
            goes_on = depth > 0 or code.startswith("@") or text.lstrip().startswith("- ")
            has_ended = _indentation(text) <= _indentation(head) and not goes_on
        if has_ended:
            return lines[:position]
    return lines


def _indentation(text: str) -> int:
    return len(text) - len(text.lstrip())


def _position_of_suggestion(message: str, lines: _Lines) -> int | None:
    if not (suggested := _SUGGESTION.search(message)):
        return None
    name = re.compile(rf"\b{re.escape(suggested[1])}\b", re.IGNORECASE)
    # Other lines may mention the name, but the one that declares it has it in front.
    mentions = [(found.start(), at) for at, (_, text) in enumerate(lines) if (found := name.search(text.lstrip()))]
    return min(mentions)[1] if mentions else None
