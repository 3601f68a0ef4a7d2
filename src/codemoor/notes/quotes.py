"""Finds a quote in a file. Agents copy code from a tool's output or from memory, so seldom to the letter."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice

from codemoor.core.masking import MASK
from codemoor.evidence.records import Lines

Place = tuple[Lines, ...]
"""A quote that leaves lines out has a range for each of its parts."""

_FENCE = re.compile(r"^[ \t]*```[\w+#-]*[ \t]*$", re.MULTILINE)
_GUTTER = re.compile(r"^[ \t>]*(?:[^\s:]+[:-](?=\d))?L?(\d{1,7})(?:[ ]?[:|│→\t-]|[ ]|$)", re.MULTILINE)
_ADDED = re.compile(r"^\+", re.MULTILINE)
_GAP = re.compile(
    rf"^[ \t]*(?:#|//|/\*|--|<!--)[ \t]*(?:\.\.\.|…).*|\[(?:\.\.\.|…)\]|\.\.\.|…|{re.escape(MASK)}|\*{{3,}}"
    r"|[\[<](?i:redacted)[\]>]",
    re.MULTILINE,
)
_LAYOUT = re.compile(r"^\s*(?:\*+|>)|//+|[\s#,;'\"`“”‘’\\\ufeff]+")  # noqa: RUF001
"""What differs when a line is wrapped, joined or typed again."""
_WORD = re.compile(r"\w+")
_OCCURRENCES = 1_000
_GAP_CHARACTERS = 20_000


def find_quote(quote: str, lines: list[str]) -> list[Place]:
    """The places that fit the quote best, from the top."""
    squeezed = [_LAYOUT.sub("", line) for line in lines]
    text, starts = "".join(squeezed), [0, *accumulate(map(len, squeezed))]
    for parts in _readings(quote):
        pieces = ["".join(_LAYOUT.sub("", line) for line in part.split("\n")) for part in parts]
        fits = {}
        for offsets in _occurrences(pieces, text):
            ends = ((at, at + len(piece) - 1) for at, piece in zip(offsets, pieces, strict=True))
            ranges = [(bisect_right(starts, first), bisect_right(starts, last)) for first, last in ends]
            if fit := _fit(parts, ranges, lines):
                # Of two places that end alike, the later one leaves less out.
                fits[ranges[-1][1]] = fit, _joined(ranges)
        if fits:
            best = max(fit for fit, _ in fits.values())
            return [place for fit, place in fits.values() if fit == best]
    return []


def first_number(quote: str) -> int | None:
    """The line at which the quote starts, if it was copied with line numbers."""
    gutter = _GUTTER.match(_FENCE.sub("", quote).lstrip("\n"))
    return int(gutter[1]) if gutter else None


def nearest_line(quote: str, lines: list[str]) -> int | None:
    """For a quote that is not there: the line that has most of its words, and at least half."""
    words = set(_WORD.findall(quote))
    shared = [len(words.intersection(_WORD.findall(line))) for line in lines]
    return shared.index(max(shared)) + 1 if words and 2 * max(shared) >= len(words) else None


def _readings(quote: str) -> Iterator[list[str]]:
    """The literal one comes first, since code has dots and leading numbers of its own."""
    bare = _FENCE.sub("", quote)
    forms = dict.fromkeys((bare, _GUTTER.sub("", bare), _ADDED.sub("", bare), re.sub(r"(?:\\r)?\\n|\\t", "\n", bare)))
    for parts in (*([form] for form in forms), *map(_GAP.split, forms)):
        if worded := [part for part in parts if any(map(str.isalnum, part))]:
            yield worded


def _occurrences(pieces: list[str], text: str) -> Iterator[list[int]]:
    """Where each piece starts, for each place that has them all in order."""
    for first in islice(re.finditer(re.escape(pieces[0]), text), _OCCURRENCES):
        offsets, end = [first.start()], first.end()
        for piece in pieces[1:]:
            offsets.append(text.find(piece, end, end + _GAP_CHARACTERS + len(piece)))
            if offsets[-1] < 0:
                break
            end = offsets[-1] + len(piece)
        else:
            yield offsets


def _fit(parts: list[str], ranges: list[Lines], lines: list[str]) -> int:
    """The worst of the parts: 3 for whole lines, 2 for whole words, 1 for less, and 0 for another number."""
    fits = []
    for part, (first, last) in zip(parts, ranges, strict=True):
        found = "\n".join(lines[first - 1 : last])
        words, there = (f" {' '.join(_WORD.findall(text))} " for text in (part, found))
        if "".join(part.split()).rstrip(",;") == "".join(found.split()).rstrip(",;"):
            fits.append(3)
        elif words in there:
            fits.append(2)
        else:
            fits.append(int(all(word in there.split() for word in words.split() if word.isdigit())))
    return min(fits)


def _joined(ranges: list[Lines]) -> Place:
    joined = ranges[:1]
    for first, last in ranges[1:]:
        if first <= joined[-1][1] + 1:
            first = joined.pop()[0]
        joined.append((first, last))
    return tuple(joined)
