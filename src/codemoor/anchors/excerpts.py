"""The lines of a symbol that its anchor covers, and the short diff between two such excerpts."""

from collections.abc import Sequence
from difflib import unified_diff
from textwrap import dedent

from codemoor.masking import mask_literals, masked_lines
from codemoor.syntax.records import CONTAINER_KINDS, FUNCTION_KINDS, VALUE_KINDS, Symbol

_DIFF_LINES, _LINE_CHARACTERS = 14, 160
_EXCERPT_LINES = 1_000


def excerpt(text: str, symbols: Sequence[Symbol], local_id: str) -> str | None:
    """With secrets masked. A class shows its members by their signatures."""
    symbol = next((one for one in symbols if one.local_id == local_id), None)
    if symbol is None:
        return None
    # A constant's name may not tell that it holds a secret, and this text is kept in the cache.
    shown = masked_lines(text.split("\n"), symbol.start_line - 1, symbol.end_line, strict=symbol.kind in VALUE_KINDS)
    lines = dict(enumerate(shown, symbol.start_line))
    for member in symbols if symbol.kind in CONTAINER_KINDS else ():
        if (
            member.kind in FUNCTION_KINDS
            and symbol.start_line < member.start_line <= symbol.end_line
            and member.start_line in lines
        ):
            first = lines[member.start_line]
            lines[member.start_line] = first[: len(first) - len(first.lstrip())] + member.signature
            for line in range(member.start_line + 1, member.end_line + 1):
                lines.pop(line, None)
    code = dedent("\n".join(list(lines.values())[:_EXCERPT_LINES]))
    return mask_literals(code) if symbol.kind in VALUE_KINDS else code


def short_diff(old: str, new: str) -> str | None:
    before, after = ([line.rstrip() for line in side.split("\n") if line.strip()] for side in (old, new))
    lines = [
        "…" if line.startswith("@@") else line[:_LINE_CHARACTERS]
        for line in list(unified_diff(before, after, n=1, lineterm=""))[3:]
    ]
    more = [f"… {len(lines) - _DIFF_LINES} more lines"] if len(lines) > _DIFF_LINES else []
    return "\n".join((*lines[:_DIFF_LINES], *more)) or None
