"""Anchors on a few lines of any text file. They are changed when any of their tokens is, wherever they are now.

A stamp keeps one byte for each token of the lines (`sketch`) and of their surroundings (`lookalikes`), and a short hash
of them all. Many texts give the same bytes, so these tell that a value changed but not what it was.
"""

from __future__ import annotations

import base64
import zlib
from typing import TYPE_CHECKING, NamedTuple

from codemoor.anchors.kinds.base import Kind, Step
from codemoor.anchors.records import ALGORITHM, UNREAD, AnchorState, Stamp

if TYPE_CHECKING:
    from codemoor.anchors.follow.versions import TreeChange, Versions
    from codemoor.anchors.kinds.base import CodeView, Reference, Resolution
    from codemoor.anchors.records import Trail, Verdict
    from codemoor.anchors.streams import Lines, Stream
    from codemoor.code.index import CodeIndex

_CONTEXT = 12
_WITH_COMMENTS = "w"


class Place(NamedTuple):
    span: range
    is_same: bool


class LinesKind(Kind):
    def owns(self, stamp: Stamp) -> bool:
        return bool(stamp.lines)

    def resolve(self, reference: Reference, index: CodeIndex) -> Resolution | None:
        return None

    def stamp(self, path: str, name: str, versions: Versions) -> Stamp | None:
        """The name is the lines: `12-15`."""
        return stamp_lines(path, parse_lines(name), "lines", versions)

    def judge(self, ref: str, stamp: Stamp, view: CodeView) -> AnchorState | None:
        if stamp.algorithm != ALGORITHM:
            return AnchorState(ref, "unknown", reason="stamped by a newer Codemoor; upgrade to check it")
        if not view.exists(stamp.path):
            return None
        if view.blob(stamp.path) == stamp.blob:
            return AnchorState(ref, "active", stamp.path, None, *parse_lines(stamp.lines))
        if reason := view.why_unread(stamp.path):
            return AnchorState(ref, "unknown", reason=reason)
        stream = stream_for(stamp, stamp.path, "\n".join(view.lines(stamp.path)))
        place = locate(stamp, stream)
        if place is None:
            return None
        return AnchorState(ref, "active" if place.is_same else "changed", stamp.path, None, *stream.lines(place.span))

    def judge_followed(self, ref: str, stamp: Stamp, trail: Trail, view: CodeView) -> AnchorState:
        return AnchorState(ref, "stale", reason="the lines are gone")

    def follow(self, stamp: Stamp, change: TreeChange) -> Step:
        return Step(certain=True)

    def find(self, stamp: Stamp, blob: str, versions: Versions) -> Step:
        text = versions.texts({stamp.path: blob}).get(stamp.path) if blob != UNREAD else None
        place = locate(stamp, stream_for(stamp, stamp.path, text)) if text else None
        return Step(stamp._replace(blob=blob), place.is_same) if place else Step()

    def is_touched(self, verdict: Verdict, stamp: Stamp, change: TreeChange) -> bool:
        return stamp.path in change.paths and verdict.state.status != "active"


def stamp_lines(path: str, lines: Lines, kind: str, versions: Versions) -> Stamp:
    """Of the file as it is now. The caller adds the time, the commit and the blob."""
    stamp = Stamp(ALGORITHM, kind, path, blob=versions.working_tree.get(path, ""))
    return stamp_in(stamp, text_then(stamp, versions) or "", lines)


def stamp_in(origin: Stamp, text: str, lines: Lines) -> Stamp:
    """Of some lines in the text of the origin's version. Lines that hold nothing but a comment rest on its words."""
    from codemoor.anchors.streams import stream_of

    stream = stream_of(origin.path, text)
    symbol, prefix = stream.around(lines), ""
    if not stream.span(lines):
        stream, prefix = stream_of(origin.path, text, True), _WITH_COMMENTS
    span = stream.span(lines)
    context = stream.marks[max(span.start - _CONTEXT, 0) : span.start], stream.marks[span.stop : span.stop + _CONTEXT]
    return origin._replace(
        name="",
        signature="",
        damaged=False,
        hash=prefix + _hash(stream, span),
        sketch=_encode(stream.marks[span.start : span.stop]),
        lookalikes=".".join(map(_encode, context)),
        errors=len(stream.damage),
        lines=f"{lines[0]}-{lines[1]}" if lines[1] > lines[0] else str(lines[0]),
        within=symbol.local_id if symbol else "",
    )


def text_then(stamp: Stamp, versions: Versions) -> str | None:
    """Git lacks a version that is not committed, so the cache keeps that from the first time that it is asked for."""
    from codemoor.core.masking import mask

    cache = versions.index.cache
    text = versions.texts({stamp.path: stamp.blob}).get(stamp.path)
    if text is None:
        kept: str | None = cache.get("texts", stamp.blob)
        return kept
    is_present = versions.working_tree.get(stamp.path) == stamp.blob
    if is_present and stamp.path in versions.record_tree()[1] and cache.get("texts", stamp.blob) is None:
        cache.put("texts", {stamp.blob: mask(text)})
    return text


def parse_lines(written: str) -> Lines:
    """`12-15` or `12`. What was mangled by hand stands for the first line."""
    first, _, last = written.partition("-")
    return (int(first), int(last or first)) if first.isdecimal() and (last or first).isdecimal() else (1, 1)


def stream_for(stamp: Stamp, path: str, text: str) -> Stream:
    from codemoor.anchors.streams import stream_of

    return stream_of(path, text, True) if stamp.hash.startswith(_WITH_COMMENTS) else stream_of(path, text)


def locate(stamp: Stamp, stream: Stream) -> Place | None:
    own = base64.urlsafe_b64decode(stamp.sketch)
    start = stream.marks.find(own)
    span = range(start, start + len(own))
    return Place(span, stamp.hash.endswith(_hash(stream, span))) if start >= 0 else None


def _hash(stream: Stream, span: range) -> str:
    return f"{zlib.crc32(' '.join(stream.texts(span)).encode(errors='replace')) >> 16:04x}"


def _encode(marks: bytes) -> str:
    return base64.urlsafe_b64encode(marks).decode()
