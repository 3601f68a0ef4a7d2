"""What files declare, without the bodies."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from codemoor.code.index import CodeIndex, matching_files
from codemoor.code.outline import Outline
from codemoor.code.requests import SignaturesRequest
from codemoor.code.results import BoundNote
from codemoor.core import limits
from codemoor.syntax.languages import is_parsed
from codemoor.syntax.records import symbol_id


@dataclass(frozen=True)
class SymbolSignature:
    symbol: str
    kind: str
    signature: str
    start_line: int
    end_line: int
    memories: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FileSignatures:
    path: str
    symbols: list[SymbolSignature]
    problem: str | None
    """Why the list is empty or may be incomplete."""
    memories: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Signatures:
    files: list[FileSignatures]
    next_offset: int | None
    """Offsets count symbols; a file without any counts as one."""
    warnings: list[str]
    notes: list[BoundNote] = field(default_factory=list)
    """The notes that `memories` name."""
    unindexed: int = 0
    """How many files the answer had to go without, since they are not indexed yet."""


def signatures(index: CodeIndex, request: SignaturesRequest) -> Signatures:
    offset, end = request.offset, request.offset + limits.SIGNATURES
    index.refresh()
    paths = _select(index, request.files)
    outlines = index.outlines.get_some(paths)
    found, position = [], 0
    for path in paths:
        if position >= end:
            break
        outline = outlines.get(path)
        symbols = sorted(outline.symbols, key=lambda symbol: symbol.start_line) if outline else []
        first, position = position, position + max(len(symbols), 1)
        if position > offset:
            listed = [
                SymbolSignature(
                    symbol_id(path, symbol), symbol.kind, symbol.signature, symbol.start_line, symbol.end_line
                )
                for symbol in symbols[max(offset - first, 0) : end - first]
            ]
            found.append(FileSignatures(path, listed, _problem(index, path, outline)))
    more = position > end or (bool(found) and found[-1].path != paths[-1])
    return Signatures(found, end if more else None, index.notices.take())


def _select(index: CodeIndex, patterns: Sequence[str]) -> list[str]:
    """Of what a pattern matches, the files that are parsed; or all, if none is."""
    selections = (
        [path for path in selected if is_parsed(path)] or selected for selected in matching_files(index, patterns)
    )
    return list(dict.fromkeys(path for selected in selections for path in selected))


def _problem(index: CodeIndex, path: str, outline: Outline | None) -> str | None:
    if outline is None and index.deadline.unindexed and not index.listing.files[path].skipped:
        return "not indexed yet"
    if outline is None:
        return f"skipped: {index.listing.files[path].skipped or 'unreadable'}"
    if outline.damage:
        return f"syntax error near line {outline.damage[0][0]}; symbols may be missing"
    return None if is_parsed(path) else "not a language that Codemoor parses; its text is searchable"
