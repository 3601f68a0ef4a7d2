"""Finds some lines again in another version of a file, from the marks of their tokens alone."""

import base64
import zlib
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

from codemoor.anchors.records import Stamp
from codemoor.anchors.streams import Lines, Stream

_CONTEXT = 12
_TRIED = 4
_SURE_RUN = 5
_MOST_COPIES = 255
ALIKE = 0.5
"""The share of their tokens from which lines are the same lines, edited."""


class Marks(NamedTuple):
    """What a stamp keeps of some lines."""

    own: bytes
    before: bytes
    after: bytes
    copies: int
    """How often the file had just these tokens."""
    section: int


class Place(NamedTuple):
    span: range
    """Empty where the lines were taken out."""
    kept: float = 0
    """The share of the lines' tokens that is there."""
    surroundings: float = 0
    """The same share, of the tokens around them."""
    is_at_home: bool = False
    """It lies in the same symbol or section."""
    is_same: bool = False

    @property
    def score(self) -> float:
        return 2 * self.kept + self.surroundings + self.is_at_home


def marked(stamp: Stamp, stream: Stream, span: range) -> Stamp:
    own, before = stream.marks[span.start : span.stop], stream.marks[max(span.start - _CONTEXT, 0) : span.start]
    header = bytes((len(before), min(stream.marks.count(own), _MOST_COPIES), _section(stream, span)))
    around = header + before + stream.marks[span.stop : span.stop + _CONTEXT]
    return stamp._replace(hash=_hash(stream.texts(span)), sketch=_encode(own), lookalikes=_encode(around))


def marks_in(stamp: Stamp) -> Marks:
    length, copies, section, *around = _decode(stamp.lookalikes).ljust(3, b"\0")
    return Marks(_decode(stamp.sketch), bytes(around[:length]), bytes(around[length:]), copies, section)


def locate(stamp: Stamp, stream: Stream) -> Place:
    """The likeliest place. A copy that the file already had is not it, once there is one copy less."""
    marks = marks_in(stamp)
    places = [*_copies(marks, stream), *_likenesses(marks, stream, stream.span_of(stamp.within))]
    places = [
        place._replace(
            is_at_home=_section(stream, place.span) == marks.section,
            is_same=place.kept == 1 and stamp.hash.endswith(_hash(stream.texts(place.span))),
        )
        for place in places
    ]
    if marks.copies > 1 and stream.marks.count(marks.own) < marks.copies:
        places = [one for one in places if one.kept < 1 or (one.is_at_home and one.surroundings > ALIKE)]
    alike = [one for one in places if one.kept >= ALIKE]
    return max(alike or places, key=lambda one: (one.score, one.is_same), default=Place(range(0)))


def replacements(stamp: Stamp, stream: Stream, lines: Lines) -> list[tuple[int, str]] | None:
    """Each old mark with the token that now has its place. None when more than types was added or taken out."""
    own, whole = marks_in(stamp).own, stream.span(lines)
    for span in (list(whole), [one for one in whole if not stream.tokens[one].is_type]):
        if len(span) == len(own):
            texts = [stream.tokens[one].text for one in span]
            found = [
                (mark, text) for mark, text, one in zip(own, texts, span, strict=True) if mark != stream.marks[one]
            ]
            return found if found or stamp.hash == _hash(texts) else None
    return None


def _copies(marks: Marks, stream: Stream) -> list[Place]:
    places: list[Place] = []
    start = stream.marks.find(marks.own) if marks.own else -1
    while start >= 0 and len(places) < _MOST_COPIES:
        stop = start + len(marks.own)
        before = _pairs(marks.before, stream, range(max(start - 2 * _CONTEXT, 0), start))
        after = _pairs(marks.after, stream, range(stop, stop + 2 * _CONTEXT))
        span = _to_line_ends(range(start, stop), before, after, stream)
        places.append(Place(span, 1, _share(len(before) + len(after), marks)))
        start = stream.marks.find(marks.own, stop)
    return places


def _likenesses(marks: Marks, stream: Stream, home: range | None) -> list[Place]:
    """Each pair of tokens votes for the stretches of the file that have it, and the rarer it is, the louder."""
    whole = marks.before + marks.own + marks.after
    wanted = {whole[start : start + 2]: 0.5 for start in range(len(whole) - 1)}
    wanted |= {marks.own[start : start + 2]: 1 for start in range(len(marks.own) - 1)}
    step, stretches = len(whole) + 1, defaultdict[bytes, set[int]](set)
    for position in range(len(stream.marks) - 1):
        if (pair := stream.marks[position : position + 2]) in wanted:
            stretches[pair].update((position // step, max(position // step - 1, 0)))
    votes = Counter[int]()
    for pair, found in stretches.items():
        for stretch in found:
            votes[stretch] += round(1000 * wanted[pair] / len(found) ** 0.5)
    at_home = [one for one, _ in votes.most_common() if home and home.start // step <= one <= home.stop // step]
    tried = dict.fromkeys([*(one for one, _ in votes.most_common(_TRIED)), *at_home[:2]] or [0])
    return [_aligned(marks, stream, range(max(one * step - _CONTEXT, 0), (one + 2) * step + _CONTEXT)) for one in tried]


def _aligned(marks: Marks, stream: Stream, window: range) -> Place:
    pairs = _pairs(marks.before + marks.own + marks.after, stream, window)
    first, last = len(marks.before), len(marks.before) + len(marks.own) - 1
    before = {old: new for old, new in pairs.items() if old < first}
    own = _without_strays([(old, new) for old, new in pairs.items() if first <= old <= last])
    after = {old: new for old, new in pairs.items() if old > last}
    low, high = max(before.values(), default=-1) + 1, min(after.values(), default=len(stream.marks))
    # Tokens that are not found stand next to those that are.
    if own:
        start, stop = min(own.values()) - (min(own) - first), max(own.values()) + 1 + last - max(own)
    elif before or not marks.before:
        start, stop = low, low + len(marks.own)
    elif after:
        start, stop = high - len(marks.own), high
    else:
        return Place(range(0))
    span = _to_line_ends(range(max(start, low), min(stop, high)), before, after, stream)
    return Place(span, len(own) / (len(marks.own) or 1), _share(len(before) + len(after), marks))


def _without_strays(pairs: list[tuple[int, int]]) -> dict[int, int]:
    """A few tokens at either end that are found far from the rest match by chance."""
    runs: list[list[tuple[int, int]]] = []
    for old, new in pairs:
        if not runs or (new - runs[-1][-1][1]) - (old - runs[-1][-1][0]) > _CONTEXT:
            runs.append([])
        runs[-1].append((old, new))
    least = min(max(map(len, runs), default=0), _SURE_RUN)
    return {old: new for run in runs if len(run) >= least for old, new in run}


def _pairs(marks: bytes, stream: Stream, window: range) -> dict[int, int]:
    """Where each mark is in the stream. A lone sign matches by chance."""
    blocks = SequenceMatcher(None, marks, stream.marks[window.start : window.stop], False).get_matching_blocks()
    return {
        old + offset: window.start + new + offset
        for old, new, size in blocks
        for offset in range(size)
        if size > 1 or not stream.is_code or len(stream.tokens[window.start + new].text) > 1
    }


def _to_line_ends(span: range, before: dict[int, int], after: dict[int, int], stream: Stream) -> range:
    """With what was added on the first and the last line, as when `5` becomes `5 * 60`."""
    if not span:
        return range(span.start, span.start)
    whole = stream.span(stream.lines(span))
    start = max(whole.start, max(before.values(), default=-1) + 1)
    return range(start, min(whole.stop, min(after.values(), default=whole.stop)))


def _share(found: int, marks: Marks) -> float:
    around = len(marks.before) + len(marks.after)
    return found / around if around else 1


def _section(stream: Stream, span: range) -> int:
    return zlib.crc32(stream.section(stream.lines(span)[0]).encode(errors="replace")) & 0xFF


def _hash(tokens: list[str]) -> str:
    return f"{zlib.crc32(' '.join(tokens).encode(errors='replace')) >> 16:04x}"


def _encode(marks: bytes) -> str:
    return base64.urlsafe_b64encode(marks).decode().rstrip("=")


def _decode(encoded: str) -> bytes:
    """Empty for a value that was mangled by hand."""
    try:
        return base64.urlsafe_b64decode(encoded + "==")
    except ValueError:
        return b""
