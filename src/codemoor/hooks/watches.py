"""Which parts of a file each of its notes depends on, kept from one version of the file to the next.

Judging a note means parsing the file, which in a large one takes longer than a hook may. So a note is judged again only
after a change to something that it watches. Until then its lines just move with the text.
"""

from __future__ import annotations

import re
import zlib
from array import array
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from codemoor.anchors.verdicts import with_lines
from codemoor.evidence.statement import statement_of
from codemoor.hooks.edits import ChangedLines
from codemoor.retrieval.words import terms
from codemoor.syntax.records import FUNCTION_KINDS, VALUE_KINDS

if TYPE_CHECKING:
    from codemoor.anchors.records import Verdict
    from codemoor.evidence.records import Assessment, Claim, Lines
    from codemoor.hooks.disk import DiskView

_NEARBY_LINES = 40
"""Around lines that are in no function."""
_WHOLE_FILE = 0, 1 << 30
_LOST_LINE = "\0"


class Watch(NamedTuple):
    basis: object
    """All that the assessment rests on but the file itself."""
    assessment: Assessment | None
    """None once a change has come near."""
    spans: list[Lines]
    """The note's code, what is around it, and the constants and helpers that it uses."""
    names: frozenset[str]
    """A line that is added with one of these may define it anew."""
    denied: frozenset[int]
    """The terms that the note denies and the file lacks."""

    def is_near(self, change: ChangedLines) -> bool:
        added = ["\n".join(hunk.added) for hunk in change.hunks]
        return (
            any(change.touches(*span) for span in self.spans)
            or any(_may_hide_code(text) or not self.names.isdisjoint(_words(text)) for text in added)
            or bool(self.denied and self.denied & _terms_in(" ".join(added)))
        )

    def after(self, change: ChangedLines, path: str) -> Watch:
        spans = [_moved(span, change) for span in self.spans]
        if self.is_near(change):
            # The note's code is now where it was, or among the lines that came.
            spans += [_moved((hunk.start, hunk.end + 1), change) for hunk in change.hunks]
            return self._replace(assessment=None, spans=list(set(spans)))
        return self._replace(assessment=self.assessment and _carried(self.assessment, change, path), spans=spans)


class FileWatches(NamedTuple):
    """A cache entry. It has a checksum of each line, since the cache holds no source."""

    lines: array[int]
    by_note: dict[str, Watch]

    def for_text(self, text: str, path: str) -> FileWatches:
        lines = text.split("\n")
        sums = array("I", map(zlib.crc32, text.encode(errors="replace").split(b"\n")))
        if sums == self.lines or not self.by_note:
            return self._replace(lines=sums)
        by_sum = dict(zip(sums, lines, strict=True))
        change = ChangedLines("\n".join([by_sum.get(one, _LOST_LINE) for one in self.lines]), text)
        return FileWatches(sums, {note_id: watch.after(change, path) for note_id, watch in self.by_note.items()})


def watch_of(claim: Claim, assessment: Assessment, basis: object, path: str, view: DiskView) -> Watch:
    """What it watches is a little more than `evidence/examine.py` looks at."""
    on_paths = [one.state for one in assessment.anchors if not (one.state.symbol or one.state.start_line)]
    is_on_file = any(state.path in (path, *map(str, PurePosixPath(path).parents)) for state in on_paths)
    if is_on_file and all(one.state.path != path for one in assessment.evidence):
        return Watch(basis, assessment, [_WHOLE_FILE], frozenset(), frozenset())
    anchors = [one._replace(state=with_lines(one.state, view)) for one in assessment.anchors]
    verdicts, symbols = [*anchors, *assessment.evidence], view.symbols(path)
    own = [lines for one in verdicts if one.state.path == path and (lines := view.lines_of(one.state))]
    spans = [one.after for one in assessment.findings if one.path == path and one.after]
    for first, last in own:
        around = [one for one in symbols if one.start_line <= first and last <= one.end_line]
        functions = [(one.start_line, one.end_line) for one in around if one.kind in FUNCTION_KINDS]
        spans += functions or [(first - _NEARBY_LINES, last + _NEARBY_LINES)]
        spans += [(one.start_line, one.start_line) for one in around]
    text, counts = view.lines(path), Counter(one.name for one in symbols)
    used = {word for first, last in own for word in _words(" ".join(text[first - 1 : last])) if counts[word] == 1}
    used.update(word for one in claim.constants if one.then.path == path for word in _words(one.local_id))
    helpers = [one for one in symbols if one.name in used and one.kind in FUNCTION_KINDS | VALUE_KINDS]
    spans += [(one.start_line, one.end_line) for one in helpers]
    names = {one.name for one in helpers if one.kind in VALUE_KINDS}
    names.update(stamp.bare_name for one in verdicts for stamp in (one.stamp, one.last_seen) if stamp)
    denied = statement_of(claim.text).denied
    if denied:
        denied -= _terms_in(view.text(path) or "")
    return Watch(basis, assessment._replace(anchors=anchors), spans, frozenset(names), denied)


def _carried(assessment: Assessment, change: ChangedLines, path: str) -> Assessment:
    def moved(verdict: Verdict) -> Verdict:
        state = verdict.state
        if not (state.path == path and state.start_line and state.end_line):
            return verdict
        first, last = _moved((state.start_line, state.end_line), change)
        return verdict._replace(state=replace(state, start_line=first, end_line=last))

    findings = [
        one._replace(after=_moved(one.after, change)) if one.path == path and one.after else one
        for one in assessment.findings
    ]
    anchors, evidence = list(map(moved, assessment.anchors)), list(map(moved, assessment.evidence))
    return assessment._replace(anchors=anchors, evidence=evidence, findings=findings)


def _moved(lines: Lines, change: ChangedLines) -> Lines:
    first, last = lines
    for hunk in change.hunks:
        growth = len(hunk.added) - (hunk.end - hunk.start)
        first += growth if hunk.end < lines[0] else 0
        last += growth if hunk.end <= lines[1] and hunk.start < lines[1] else 0
    return first, max(first, last)


def _may_hide_code(added: str) -> bool:
    """It leaves a string or a comment open."""
    return any(added.count(quote) % 2 for quote in ('"""', "'''", "`")) or added.count("/*") != added.count("*/")


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


@lru_cache(maxsize=2)
def _terms_in(text: str) -> frozenset[int]:
    return frozenset(terms(" ".join(set(_words(text)))))
