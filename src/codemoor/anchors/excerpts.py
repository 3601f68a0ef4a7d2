"""The code of a symbol as a reader is shown it, now and when it was stamped. Secrets are masked."""

from collections.abc import Sequence
from textwrap import dedent

from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.records import Stamp
from codemoor.core.masking import mask_literals, masked_lines
from codemoor.syntax.keys import keys_of
from codemoor.syntax.records import CONTAINER_KINDS, FUNCTION_KINDS, VALUE_KINDS, Symbol

_EXCERPT_LINES = 1_000


def code_now(path: str, name: str, versions: Versions) -> str | None:
    return _excerpt(path, versions.index.listing.read(path).text, versions.index.symbols(path), name)


def code_then(stamp: Stamp, versions: Versions) -> str | None:
    kept: str | None = versions.index.cache.get("excerpts", stamp.hash + stamp.id)
    if kept is not None:
        return kept
    text = versions.text(stamp.path, stamp.blob)
    file = versions.of_blob(stamp.path, stamp.blob) if text else None
    return _excerpt(stamp.path, text, [one.symbol for one in file.prints], stamp.name) if text and file else None


def keep_excerpt(stamp: Stamp, versions: Versions) -> None:
    """Of a new stamp in an uncommitted file. Git does not have that version, so a later diff needs the cache."""
    _, uncommitted = versions.record_tree()
    if stamp.path in uncommitted:
        versions.index.cache.put("excerpts", {stamp.hash + stamp.id: code_now(stamp.path, stamp.name, versions)})


def _excerpt(path: str, text: str, symbols: Sequence[Symbol], local_id: str) -> str | None:
    """A class shows its members by their signatures."""
    symbol = next((one for one in symbols if one.local_id == local_id), None)
    if symbol is None:
        key = keys_of(path, text).find(local_id)
        shown = masked_lines(text.split("\n"), key.start_line - 1, key.end_line, strict=True) if key else []
        return dedent("\n".join(shown[:_EXCERPT_LINES])) or None
    # A constant's name may not tell that it holds a secret, and this text is kept in the cache.
    shown = masked_lines(text.split("\n"), symbol.start_line - 1, symbol.end_line, strict=symbol.kind in VALUE_KINDS)
    lines = dict(enumerate(shown, symbol.start_line))
    functions = [one for one in symbols if one.kind in FUNCTION_KINDS] if symbol.kind in CONTAINER_KINDS else []
    for member in functions:
        if member.start_line > symbol.start_line and member.start_line in lines:
            first = lines[member.start_line]
            lines[member.start_line] = first[: len(first) - len(first.lstrip())] + member.signature
            for line in range(member.start_line + 1, member.end_line + 1):
                lines.pop(line, None)
    code = dedent("\n".join(list(lines.values())[:_EXCERPT_LINES]))
    return mask_literals(code) if symbol.kind in VALUE_KINDS else code
