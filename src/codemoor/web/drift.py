"""The drift section: each alert with the line that uses a name, and the lines that should declare it."""

import re
import sys
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from codemoor.api.render.code import verdict
from codemoor.code.index import CodeIndex
from codemoor.core import inputs
from codemoor.drift.check import find_drift
from codemoor.drift.env.declarations import example_names, is_example
from codemoor.drift.records import DriftAlert
from codemoor.drift.requests import AXES, DriftRequest
from codemoor.notes.context import Context
from codemoor.web.evidence import SourceLines, source_lines
from codemoor.web.request import Params, View, get_route

_PAGE_SIZE = 25
_SHOWN_LINES = 12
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


class DeclaringLines(NamedTuple):
    path: str
    lines: _Lines
    """Each with its number. Comments are left out."""
    marked: int | None
    """The line of the name that was probably meant."""
    left_out: int


class AlertView(NamedTuple):
    alert: DriftAlert
    used: SourceLines
    declared: DeclaringLines


def _drift_page(context: Context, params: Params) -> View:
    axis = params["axis"] and inputs.choice("axis", params["axis"], AXES)
    result = find_drift(context.index, DriftRequest())
    chosen = [alert for alert in result.alerts if axis in ("", alert.axis)]
    # After the last page's alerts are fixed, its offset is past the end.
    offset = min(params.number("offset"), max(len(chosen) - 1, 0) // _PAGE_SIZE * _PAGE_SIZE)
    values = {
        "result": result,
        "verdict": verdict(result),
        "counts": Counter(alert.axis for alert in result.alerts),
        "findings": [_alert_view(context, alert) for alert in chosen[offset : offset + _PAGE_SIZE]],
        "axis": axis,
        "offset": offset,
        "page_size": _PAGE_SIZE,
        "warnings": result.warnings,
    }
    return View("drift.html", values)


def _alert_view(context: Context, alert: DriftAlert) -> AlertView:
    used = alert.used
    around = source_lines(context.index, used.path, used.line - 3, used.line + 3, used.line)
    return AlertView(alert, around, _declarations(context.index, alert))


def _declarations(index: CodeIndex, alert: DriftAlert) -> DeclaringLines:
    lines = _declaring_lines(index, alert)
    meant = _position_of_suggestion(alert.message, lines)
    start = max(0, min((meant or 0) - _SHOWN_LINES // 2, len(lines) - _SHOWN_LINES))
    shown = lines[start : start + _SHOWN_LINES]
    marked = None if meant is None else lines[meant][0]
    return DeclaringLines(alert.declared.path, shown, marked, len(lines) - len(shown))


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


ROUTES = [get_route("/drift", _drift_page)]
