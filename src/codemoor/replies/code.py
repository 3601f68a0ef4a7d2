"""Replies about code."""

from __future__ import annotations

from textwrap import dedent
from typing import TYPE_CHECKING

from codemoor.replies.page import Page, line_range
from codemoor.text import counted

if TYPE_CHECKING:
    from codemoor.codemap.search import Hit, SearchResult
    from codemoor.codemap.signatures import Signatures

_LINE_CHARACTERS = 200


def search_page(result: SearchResult) -> Page:
    if not result.hits:
        return Page("No code matches. Try other words, or the name of an identifier.")
    explained = any(warning.startswith("Keywords only") for warning in result.warnings)
    pending = f"({counted(result.pending, 'piece')} of code not embedded yet: those are found by keyword.)"
    return Page(
        "", list(map(_hit, result.hits)), [pending] if result.pending and not explained else [], result.next_offset
    )


def signatures_page(result: Signatures) -> Page:
    items = []
    for file in result.files:
        heading = file.path + (f"  ({file.problem})" if file.problem else "" if file.symbols else "  (no symbols)")
        lines = [
            f"  {line_range(one.start_line, one.end_line)} {one.symbol.removeprefix(file.path)}  {one.signature}"
            for one in file.symbols
        ]
        items += ["\n".join((heading, *lines[:1])), *lines[1:]]
    return Page("Lines, ::name (put the path before it for the id), signature:", items, next_offset=result.next_offset)


def _hit(hit: Hit) -> str:
    lines = dedent(hit.snippet).split("\n") if hit.snippet else []
    body = [f"    {line[:_LINE_CHARACTERS]}".rstrip() + ("…" if len(line) > _LINE_CHARACTERS else "") for line in lines]
    place = f"{hit.symbol or hit.path}  lines {line_range(hit.start_line, hit.end_line)}"
    return "\n".join((place, *body))
