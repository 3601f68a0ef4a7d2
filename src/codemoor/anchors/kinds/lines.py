"""Anchors on a few lines of any text file. They are changed when any of their tokens is, wherever they are now.

A stamp keeps one byte for each token of the lines (`sketch`) and of their surroundings (`lookalikes`), and a short hash
of them all. Many texts give the same bytes, so these tell that a value changed but not what it was.
"""

from __future__ import annotations

import re
import zlib
from dataclasses import replace
from functools import lru_cache
from itertools import chain, repeat
from typing import TYPE_CHECKING

from codemoor.anchors.fingerprints import shared_path
from codemoor.anchors.kinds.base import Kind, Step
from codemoor.anchors.records import ALGORITHM, UNREAD, AnchorState, Stamp
from codemoor.core import limits
from codemoor.core.installation import cache_version
from codemoor.core.masking import mask_literals, masked_lines
from codemoor.syntax.languages import family_of, modes_of
from codemoor.syntax.records import VALUE_KINDS

if TYPE_CHECKING:
    from codemoor.anchors.follow.versions import Tree, TreeChange, Versions
    from codemoor.anchors.kinds.base import CodeView, Reference, Resolution
    from codemoor.anchors.places import Place
    from codemoor.anchors.records import Trail, Verdict
    from codemoor.anchors.streams import Lines, Stream
    from codemoor.code.index import CodeIndex

FILE_GONE = "its file is gone or has moved, and the lines were not found"

_WITH_COMMENTS = "w"
_NOTED_LINES = "noted lines"
_PARSED_FILES = 4
_NEIGHBOURS = 3
_MOST_TOKENS = 2000
_PLAINLY_EDITED, _MOVED_AND_EDITED, _FAINTLY_ALIKE = 0.8, 0.6, 0.35
_TELLING_TOKENS = 6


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
        if not re.fullmatch(r"\d+(?:-\d+)?", stamp.lines):
            return AnchorState(ref, "unknown", reason="its stored lines are no numbers; cite them again")
        if not view.exists(stamp.path):
            return None
        if view.blob(stamp.path) == stamp.blob:
            return AnchorState(ref, "active", stamp.path, None, *parse_lines(stamp.lines))
        if reason := view.why_unread(stamp.path):
            return AnchorState(ref, "unknown", reason=reason)
        state, is_certain = _state_in(stamp.path, stamp, view)
        return replace(state, ref=ref) if is_certain else None

    def judge_followed(self, ref: str, stamp: Stamp, trail: Trail, view: CodeView) -> AnchorState:
        path = trail.arrived.path if trail.arrived else stamp.path
        if not view.exists(path) or view.why_unread(path):
            return AnchorState(ref, "stale", reason=FILE_GONE)
        state = replace(_state_in(path, stamp, view)[0], ref=ref)
        if state.path in (None, stamp.path):
            return state
        return replace(state, status="moved" if state.status == "active" else state.status, moved_from=stamp.path)

    def follow(self, stamp: Stamp, change: TreeChange) -> Step:
        """Into the file that has gained the most of them. Lines that a file already had are a twin."""
        copies = [
            path for path, blob in change.after.items() if blob == stamp.blob and path not in (change.before or {})
        ]
        if len(copies) == 1 and stamp.path not in change.versions.working_tree:
            return Step(stamp._replace(path=copies[0], blob=""), certain=True)
        versions, paths = change.versions, _likely_paths(stamp, change)
        if not paths:
            return Step(certain=True)
        at_home = _place_in(stamp, stamp.path, versions.working_tree.get(stamp.path), versions)
        best, arrived = at_home.kept if at_home else 0, None
        for path in paths:
            place = _place_in(stamp, path, change.after[path], versions)
            if place and place.kept > best and _is_arrival(place, stamp, path, change):
                best, arrived = place.kept, stamp._replace(path=path, blob="")
        return Step(arrived, certain=True)

    def find(self, stamp: Stamp, blob: str, versions: Versions) -> Step:
        text = versions.text(stamp.path, blob) or ""
        state, is_certain = _state_in_text(stamp, text_then(stamp, versions), stamp.path, text)
        return Step(stamp, certain=True) if is_certain and state.status != "unknown" else Step()

    def is_touched(self, verdict: Verdict, stamp: Stamp, change: TreeChange) -> bool:
        def tokens(blob: str | None) -> list[str]:
            text = change.versions.text(path, blob) if blob else None
            return stream_for(stamp, path, text).texts(place_of(stamp, path, text).span) if text else []

        path = verdict.state.path or stamp.path
        return path in change.paths and tokens((change.before or {}).get(path)) != tokens(change.after.get(path))

    def likely_files(self, stamp: Stamp, versions: Versions) -> Tree:
        return versions.working_tree


def stamp_lines(path: str, lines: Lines, kind: str, versions: Versions) -> Stamp:
    """Of the file as it is now. The caller adds the time, the commit and the blob."""
    stamp = Stamp(ALGORITHM, kind, path, blob=versions.working_tree.get(path, ""))
    return stamp_in(stamp, text_then(stamp, versions) or "", lines)


def stamp_in(origin: Stamp, text: str, lines: Lines) -> Stamp:
    """Of some lines in the text of the origin's version. Lines that hold nothing but a comment rest on its words."""
    from codemoor.anchors.places import marked
    from codemoor.anchors.streams import stream_of

    stream = stream_of(origin.path, text)
    symbol, prefix = stream.around(lines), ""
    if not stream.span(lines):
        stream, prefix = stream_of(origin.path, text, True), _WITH_COMMENTS
    stamp = marked(origin, stream, stream.span(lines)[:_MOST_TOKENS])
    return stamp._replace(
        name="",
        signature="",
        damaged=False,
        hash=prefix + stamp.hash,
        errors=len(stream.damage),
        lines=f"{lines[0]}-{lines[1]}" if lines[1] > lines[0] else str(lines[0]),
        within=symbol.local_id if symbol else "",
    )


def text_then(stamp: Stamp, versions: Versions) -> str | None:
    """Git lacks a version that is not committed, so the cache keeps the stamp's lines when that is first asked for."""
    text = versions.text(stamp.path, stamp.blob)
    if text is None:
        return _rebuilt(stamp, versions)
    if versions.working_tree.get(stamp.path) == stamp.blob and stamp.path in versions.record_tree()[1]:
        _keep(stamp, text.split("\n"), versions.index)
    return text


def _keep(stamp: Stamp, lines: list[str], index: CodeIndex) -> None:
    """A hash of each line of the file, and the noted ones masked. A constant's name may not tell that it is secret."""
    known = index.cache.get(_NOTED_LINES, stamp.blob)
    hashes, kept = known or ([_line_hash(line) for line in lines], {})
    first, last = parse_lines(stamp.lines) if stamp.lines else (1, 0)
    if not stamp.lines and stamp.name and (symbol := index.symbol(stamp.path, stamp.name)):
        first, last = symbol.start_line, symbol.end_line
    if known and all(number in kept for number in range(first, last + 1)):
        return
    shown = dict(enumerate(masked_lines(lines, first - 1, last), first))
    for one in index.symbols(stamp.path):
        start, end = max(one.start_line, first), min(one.end_line, last)
        if one.kind in VALUE_KINDS and start <= end:
            value = mask_literals("\n".join(masked_lines(lines, start - 1, end, strict=True)))
            shown.update(zip(range(start, end + 1), chain(value.split("\n"), repeat("")), strict=False))
    index.cache.put(_NOTED_LINES, {stamp.blob: (hashes, kept | shown)})


def _rebuilt(stamp: Stamp, versions: Versions) -> str | None:
    """From the lines that the file still has, or had in the stamp's commit, and the kept ones. The rest are blank."""
    if not (known := versions.index.cache.get(_NOTED_LINES, stamp.blob)):
        return None
    hashes, kept = known
    committed = versions.history.tree(stamp.commit) if stamp.commit else None
    blobs = (tree.get(stamp.path, UNREAD) for tree in (committed or {}, versions.working_tree))
    texts = (versions.text(stamp.path, blob) or "" for blob in blobs if blob != UNREAD)
    present = {_line_hash(line): line for text in texts for line in text.split("\n")}
    return "\n".join(present.get(one, kept.get(number, "")) for number, one in enumerate(hashes, 1))


def _line_hash(line: str) -> int:
    return zlib.crc32(line.rstrip().encode(errors="replace")) >> 4


def untouched(then: str, lines: Lines, now: str) -> Lines | None:
    """Where some lines are now, if they and their neighbours are just as they were. This parses nothing."""
    then, now = (f"\n{text}\n".replace("\r\n", "\n") for text in (then, now))
    first = max(lines[0] - _NEIGHBOURS, 1)
    passage = "\n".join(["", *then.split("\n")[first : lines[1] + _NEIGHBOURS + 1], ""])
    if then.count(passage) != 1 or now.count(passage) != 1 or "\n<<<<<<< " in now:
        return None
    shift = now.count("\n", 0, now.index(passage)) + 1 - first
    return lines[0] + shift, lines[1] + shift


def parse_lines(written: str) -> Lines:
    """`12-15` or `12`. What was mangled by hand stands for the first line."""
    first, _, last = written.partition("-")
    return (int(first), int(last or first)) if first.isdecimal() and (last or first).isdecimal() else (1, 1)


def stream_for(stamp: Stamp, path: str, text: str) -> Stream:
    from codemoor.anchors.streams import stream_of

    return stream_of(path, text, True) if stamp.hash.startswith(_WITH_COMMENTS) else stream_of(path, text)


@lru_cache(maxsize=256)
def place_of(stamp: Stamp, path: str, text: str) -> Place:
    from codemoor.anchors.places import locate

    return locate(stamp, stream_for(stamp, path, text))


def _state_in(path: str, stamp: Stamp, view: CodeView) -> tuple[AnchorState, bool]:
    """The state of the lines in one file, and whether no other file can have a better claim."""
    space, key = f"lines:{cache_version()}", f"{view.blob(path)} {path} {stamp.blob} {stamp.lines} {stamp.hash}"
    known: tuple[AnchorState, bool] | None = view.cache.get(space, key)
    if known is None:
        known = _state_in_text(stamp, view.text_then(stamp), path, "\n".join(view.lines(path)))
        view.cache.put(space, {key: known})
    return known


def _state_in_text(stamp: Stamp, then: str | None, path: str, text: str) -> tuple[AnchorState, bool]:
    if then and (lines := untouched(then, parse_lines(stamp.lines), text)):
        return AnchorState("", "active", path, None, *lines), True
    return _state_at(place_of(stamp, path, text), stream_for(stamp, path, text), path, stamp)


def _state_at(place: Place, stream: Stream, path: str, stamp: Stamp) -> tuple[AnchorState, bool]:
    from codemoor.anchors.places import ALIKE

    first, last = stream.lines(place.span)
    state = AnchorState("", "changed", path, None, first, last, "its lines changed")
    is_like_at_home = place.is_at_home and place.kept >= _FAINTLY_ALIKE
    is_found = bool(place.span) and (place.kept >= ALIKE or place.surroundings >= ALIKE or is_like_at_home)
    for start, end in stream.damage if len(stream.damage) > stamp.errors else ():
        is_conflict = stream.text[start - 1].startswith("<<<<<<<")
        is_near = start <= last + 1 and end >= first - 1
        if is_conflict and is_near and not (place.is_same and (last < start or first > end)):
            return replace(state, status="unknown", reason="it is inside a merge conflict"), True
        if not place.is_same and (is_near or not is_found):
            return replace(state, status="unknown", reason="it has a syntax error"), True
    if place.is_same:
        return replace(state, status="active", reason=None), True
    if not is_found:
        return AnchorState("", "stale", reason="the lines are gone"), False
    is_new_value = place.surroundings >= _PLAINLY_EDITED and (place.kept >= ALIKE or not stream.is_code)
    return state, place.kept >= _PLAINLY_EDITED or is_new_value


def _place_in(stamp: Stamp, path: str, blob: str | None, versions: Versions) -> Place | None:
    text = versions.text(path, blob) if blob and blob != UNREAD else None
    return place_of(stamp, path, text) if text else None


def _likely_paths(stamp: Stamp, change: TreeChange) -> list[str]:
    """The few changed files that are worth parsing: those with most of the lines' words, then the nearest."""
    versions = change.versions
    paths = [path for path, blob in change.after.items() if blob != UNREAD and _may_hold(path, stamp.path)]
    copies = [path for path in paths if change.after[path] == stamp.blob]
    name = stamp.path.rpartition("/")[2]
    paths.sort(key=lambda path: (path.rpartition("/")[2] != name, -shared_path(path, stamp.path)))
    words = _words_of(stamp, versions) if paths else set()
    vocabularies = versions.index.derived("Comparing", _vocabulary).get_many(copies or paths[: limits.COMPARED_FILES])
    found = {path: len(words & vocabularies[path]) for path in paths if path in vocabularies}
    likely = [path for path in found if 2 * found[path] >= len(words)]
    return sorted(likely, key=lambda path: -found[path])[:_PARSED_FILES]


def _words_of(stamp: Stamp, versions: Versions) -> set[int]:
    cache, space, key = versions.index.cache, f"words of lines:{cache_version()}", f"{stamp.blob} {stamp.lines}"
    words: set[int] | None = cache.get(space, key)
    if words is None and (then := text_then(stamp, versions)):
        stream = stream_for(stamp, stamp.path, then)
        words = _vocabulary("", " ".join(stream.texts(stream.span(parse_lines(stamp.lines)))))
        cache.put(space, {key: words})
    return words or _vocabulary("", stamp.within)


def _may_hold(path: str, origin: str) -> bool:
    """Code stays in its language. A setting may change its format, but prose that repeats it is not the setting."""
    from codemoor.anchors.streams import is_read_as_code
    from codemoor.code.paths import is_built_copy, path_info

    if path == origin or is_built_copy(path, origin):
        return False
    if is_read_as_code(path) or is_read_as_code(origin):
        return family_of(path) == family_of(origin) and path_info(path).is_test == path_info(origin).is_test
    return ("docs" in modes_of(path)) == ("docs" in modes_of(origin))


def _is_arrival(place: Place, stamp: Stamp, path: str, change: TreeChange) -> bool:
    from codemoor.anchors.places import marks_in

    is_telling = place.kept * len(marks_in(stamp).own) >= _TELLING_TOKENS
    if change.before is None:
        return place.surroundings >= _PLAINLY_EDITED and place.kept >= _MOVED_AND_EDITED
    earlier = _place_in(stamp, path, change.before.get(path), change.versions)
    if earlier and earlier.kept >= place.kept:
        return False
    has_support = is_telling or place.surroundings >= _MOVED_AND_EDITED
    return place.is_same or (has_support and place.kept >= _MOVED_AND_EDITED)


def _vocabulary(_path: str, text: str) -> set[int]:
    """Short hashes, since this is cached and the words may be secrets."""
    return {
        zlib.crc32(word.encode(errors="replace")) >> 12 for word in set(re.findall(r"\w{3,}", text.replace("-", "_")))
    }
