"""Gives a note its evidence: the lines that somebody cited, or else those that its words point to."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from codemoor.anchors.kinds.base import Resolution, StampTarget
from codemoor.anchors.kinds.lines import LinesKind, parse_lines
from codemoor.anchors.records import ABSENT, Anchor, Stamp
from codemoor.anchors.resolve import paths_called, resolve
from codemoor.code.index import CodeIndex
from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.masking import mask
from codemoor.core.text import counted, shorten
from codemoor.evidence.infer import infer
from codemoor.evidence.records import CITED, Lines
from codemoor.notes.context import Context
from codemoor.notes.derived import around, cited_evidence, with_inferred_evidence
from codemoor.notes.model import Note
from codemoor.notes.quotes import Place, find_quote, first_number, nearest_line
from codemoor.notes.requests import Citation
from codemoor.syntax.keys import format_of, keys_of

_RANGE = re.compile(r"(?:lines? ?|L)?(\d{1,9})(?:\s*(?:[-–—:]|\.\.\.?|to)\s*L?(\d{1,9}))?", re.IGNORECASE)  # noqa: RUF001
_SHOWN_PLACES = 8


class Cited(NamedTuple):
    evidence: tuple[Anchor, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    """The symbols and files around the evidence."""
    problems: tuple[str, ...] = ()
    """Why each of the other citations is of no use, and what to give instead."""
    files: tuple[str, ...] = ()
    """The readable files that those others name."""


def cite(citations: Sequence[Citation], context: Context) -> Cited:
    if citations and (obstacle := context.index_problem()):
        return Cited(problems=(obstacle,))
    evidence: dict[str, Anchor] = {}
    problems, files, keys = [], [], []
    for citation in citations:
        path = None
        try:
            path, within = _file(citation.path, context.index)
            ranges = _ranges(citation, path, within, context.index.listing.read(path).text)
        except InputError as error:
            problems.append(mask(str(error)))
            files += [path] if path else []
            continue
        if len(evidence) + len(ranges) > limits.CITATIONS:
            problems.append(f"A note rests on at most {limits.CITATIONS} places. Cite the few that make it true.")
            break
        for lines in ranges:
            if stamp := lines_stamp(path, lines, CITED, context):
                ref = f"{path}:{stamp.lines}"
                evidence[ref] = Anchor(ref, (stamp,))
                keys += _quoted_keys(citation.quote, path, lines, context.index)
    anchors = context.stamper.bind(_from_root([*around(evidence.values()), *keys], context), ()) if evidence else []
    anchors = [_without_cited_text(anchor, evidence.values(), context.index) for anchor in anchors]
    return Cited(tuple(evidence.values()), tuple(anchors), tuple(problems), tuple(files))


def _quoted_keys(quote: str | None, path: str, lines: Lines, index: CodeIndex) -> list[str]:
    """Where several settings share the line, the ids of those in the quote. The note then rests on just these."""
    if not (quote and format_of(path)):
        return []
    keys = keys_of(path, index.listing.read(path).text).keys
    ids = [key.local_id for key in keys if (key.start_line, key.end_line) == lines]
    names = set(re.findall(r"""([\w@/-]+)["']?\s*[:=]""", quote))
    quoted = [one for one in ids if one.rpartition(".")[2] in names] if len(ids) > 1 else []
    return [f"{path}::{one}" for one in quoted if not any(other.startswith(f"{one}.") for other in quoted)]


def without_signatures(anchor: Anchor) -> Anchor:
    return Anchor(anchor.ref, tuple(stamp._replace(signature="") for stamp in anchor.stamps))


def _without_cited_text(anchor: Anchor, evidence: Iterable[Anchor], index: CodeIndex) -> Anchor:
    """A symbol's stamp has its declaration as text, and that may be just what was cited."""
    for stamp in (one.stamps[0] for one in evidence if around([one]) == [anchor.ref]):
        first, last = parse_lines(stamp.lines)
        if symbol := index.symbol(stamp.path, stamp.within):
            declared = "".join(symbol.signature.split())
            lines = ("".join(line.split()).rstrip(",") for line in index.lines(stamp.path)[first - 1 : last])
            if first <= symbol.start_line or any(line and (line in declared or declared in line) for line in lines):
                return without_signatures(anchor)
    return anchor


def lines_stamp(path: str, lines: Lines, kind: str, context: Context) -> Stamp | None:
    stamp = context.stamper.stamp(Resolution(path, [], path, StampTarget(LinesKind(), path, f"{lines[0]}-{lines[1]}")))
    return stamp._replace(kind=kind) if stamp else None


def joined(held: Sequence[Anchor], new: Sequence[Anchor]) -> tuple[Anchor, ...]:
    """Where both have a reference, it gets the stamps of both."""
    stamps = {anchor.ref: anchor.stamps for anchor in held}
    for anchor in new:
        stamps[anchor.ref] = tuple(dict.fromkeys((*stamps.get(anchor.ref, ()), *anchor.stamps)))
    return tuple(Anchor(*item) for item in stamps.items())


def with_files(note: Note, files: Sequence[str], context: Context) -> Note:
    """Also bound to those of the files that hold none of its anchors, so that its lines can be inferred there."""
    holding = {stamp.path for anchor in note.anchors for stamp in anchor.stamps}
    if missing := [path for path in files if path not in holding]:
        return note._replace(anchors=(*note.anchors, *context.stamper.bind(_from_root(missing, context), ())))
    return note


def with_inferred(note: Note, context: Context) -> Note:
    """Unless it cites some lines, the note with those that its words point to."""
    if cited_evidence(note):
        return note
    return with_inferred_evidence(note, inferred(note.text, note.anchors, context))


def inferred(text: str, anchors: Sequence[Anchor], context: Context) -> list[Anchor]:
    """In the code as each anchor last saw it."""
    stamps = [anchor.stamps[-1] for anchor in anchors if anchor.stamps and anchor.stamps[-1].kind != ABSENT]
    found = infer(text, stamps, context.judge.view) if stamps and not context.index_problem() else []
    for anchor in found:
        context.judge.view.text_then(anchor.stamps[0])  # Keeps lines that git lacks.
    return found


def _from_root(refs: Sequence[str], context: Context) -> list[str]:
    """A relative path would be tried first from the folder that the project was opened in."""
    checkout = context.index.checkout
    up = "../" * len(checkout.start.relative_to(checkout.root).parts)
    return [up + ref for ref in refs]


def _file(written: str, index: CodeIndex) -> tuple[str, Lines | None]:
    """The file's path, and the lines of the symbol if an id was written."""
    if not written:
        raise InputError("It has no path. Give the file's path with the quote or the lines.")
    found = resolve(index, written)
    path, within = found.path or "", None
    if len(found.symbols) == 1:
        path, symbol = found.symbols[0]
        within = symbol.doc_line, symbol.end_line
    elif found.target:
        path = found.target.path
    file = index.listing.files.get(path)
    if file and file.skipped:
        raise InputError(f"{path} is never read ({file.skipped}). Cite another file that shows the same.")
    if file:
        return path, within
    if path and os.path.isdir(index.checkout.root / path):
        raise InputError(f"{path} is a folder. Give a file in it.")
    if path:
        raise InputError(f"{path} is ignored, so it is never read. Cite another file that shows the same.")
    shown = shorten(mask(written), 200)
    if paths := paths_called(index, written, ()):
        raise InputError(f"{shown} can mean {', '.join(paths[:_SHOWN_PLACES])}. Give the whole path.")
    raise InputError(f"There is no file {shown}. Give its path from {index.checkout.root}.")


def _ranges(citation: Citation, path: str, within: Lines | None, text: str) -> list[Lines]:
    lines = text.removesuffix("\n").split("\n")
    if citation.quote:
        ranges = list(_quoted(citation, path, within, lines))
    elif citation.lines:
        ranges = [_numbered(written, path, lines) for written in citation.lines.split(",")]
    else:
        raise InputError(f"It names no part of {path}. Give a quote from it, or lines such as 12-15.")
    if sum(last + 1 - first for first, last in ranges) > limits.CITED_LINES:
        raise InputError(f"It takes more than {limits.CITED_LINES} lines of {path}. Cite the few that make it true.")
    return ranges


def _numbered(written: str, path: str, lines: list[str]) -> Lines:
    """Without the blank lines at either end."""
    numbers = _RANGE.fullmatch(written.strip())
    if not numbers:
        raise InputError(f"The lines of {path} cannot be {shorten(mask(written), 40)!r}. Write 12 or 12-15.")
    first, last = sorted((int(numbers[1]), int(numbers[2] or numbers[1])))
    # Many tools show an empty line after the last.
    if first < 1 or first > len(lines) or last > len(lines) + 1:
        raise InputError(
            f"{path} has {counted(len(lines), 'line')}, so there is no line {last if first else 0}. "
            "Read the file again, or give a quote."
        )
    filled = [number for number, line in enumerate(lines[first - 1 : last], first) if line.strip()]
    if not filled:
        raise InputError(f"{path}:{written.strip()} is blank. Read the file again, or give a quote.")
    return filled[0], filled[-1]


def _quoted(citation: Citation, path: str, within: Lines | None, lines: list[str]) -> Place:
    places = find_quote(citation.quote, lines)
    if not places:
        near = nearest_line(citation.quote, lines)
        hint = f" Line {near} is most like it." if near else ""
        raise InputError(f"The quote was not found in {path}.{hint} Copy it from the file as it is now, or give lines.")
    # Line numbers that came with the quote may be out of date, so they only choose among its places.
    if numbers := _RANGE.match(citation.lines):
        within = int(numbers[1]), int(numbers[2] or numbers[1])
    elif number := first_number(citation.quote):
        within = number, number
    if within:
        places = [one for one in places if one[0][0] <= within[1] and within[0] <= one[-1][1]] or places
    if len(places) > 1:
        spans = ["-".join(map(str, dict.fromkeys((one[0][0], one[-1][1])))) for one in places[:_SHOWN_PLACES]]
        more = " and more" if len(places) > _SHOWN_PLACES else ""
        raise InputError(
            f"The quote is ambiguous: {path} has it at lines {', '.join(spans)}{more}. "
            "Give the right one as lines, or a longer quote."
        )
    return places[0]
