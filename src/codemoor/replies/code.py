"""Replies about code."""

from __future__ import annotations

from collections.abc import Callable
from textwrap import dedent
from typing import TYPE_CHECKING

from codemoor import limits
from codemoor.replies.notes import NoteLines
from codemoor.replies.page import Page, line_range
from codemoor.text import counted

if TYPE_CHECKING:
    from codemoor.codemap.hits import Hit, SearchResult
    from codemoor.codemap.signatures import Signatures


def search_page(result: SearchResult) -> Page:
    if not result.hits:
        return Page("No code matches. Try other words, or the name of an identifier.")
    explained = any(warning.startswith("Keywords only") for warning in result.warnings)
    pending = f"({counted(result.pending, 'piece')} of code not embedded yet: those are found by keyword.)"
    return Page("", _noted(_hit, result), [pending] if result.pending and not explained else [], result.next_offset)


def matches_page(result: SearchResult) -> Page:
    if not result.total:
        return Page("No matches. The search was valid; semantic_search finds code whose name or shape you do not know.")
    preview = (
        " The lines after => are a preview: no file was changed."
        if result.hits and result.hits[0].rewrite is not None
        else ""
    )
    return Page(
        f"{counted(result.total, 'match', 'matches')}.{preview}", _noted(_match, result), (), result.next_offset
    )


def signatures_page(result: Signatures) -> Page:
    items, notes = [], NoteLines(result.notes)
    for file in result.files:
        heading = file.path + (f"  ({file.problem})" if file.problem else "" if file.symbols else "  (no symbols)")
        lines = [
            notes.under(
                f"  {line_range(one.start_line, one.end_line)} {one.symbol.removeprefix(file.path)}  {one.signature}",
                one.memories,
            )
            for one in file.symbols
        ]
        items += ["\n".join((notes.under(heading, file.memories), *lines[:1])), *lines[1:]]
    return Page("Lines, ::name (put the path before it for the id), signature:", items, next_offset=result.next_offset)


def _noted(render: Callable[[Hit], str], result: SearchResult) -> list[str]:
    """The notes come before the code, where no cut can take them."""
    notes, items = NoteLines(result.notes), []
    for hit in result.hits:
        head, newline, code = render(hit).partition("\n")
        items.append(notes.under(head, hit.memories) + newline + code)
    return items


def _hit(hit: Hit) -> str:
    if hit.kind == "commit":
        return "\n".join((f"commit {hit.signature}", *_indented(hit.snippet)[1:]))
    heading, body = f"{_place(hit)}  score {hit.score:.2f}", _indented(hit.snippet)
    if not body or hit.snippet_line > hit.start_line:
        skipped = [f"    … from line {hit.snippet_line}:"] if body else []
        return "\n".join((heading, *_indented(hit.signature or ""), *skipped, *body))
    return "\n".join((heading, *body))


def _match(hit: Hit) -> str:
    rewritten = [] if hit.rewrite is None else _indented(f"=> {hit.rewrite}")
    return "\n".join((_place(hit), *_indented(hit.snippet or hit.signature or ""), *rewritten))


def _place(hit: Hit) -> str:
    noun = "line" if hit.start_line == hit.end_line else "lines"
    return f"{hit.symbol or hit.path}  {noun} {line_range(hit.start_line, hit.end_line)}"


def _indented(text: str) -> list[str]:
    lines = dedent(text).split("\n") if text else []
    return [
        f"    {line[: limits.SNIPPET_LINE_CHARACTERS]}".rstrip()
        + ("…" if len(line) > limits.SNIPPET_LINE_CHARACTERS else "")
        for line in lines
    ]
