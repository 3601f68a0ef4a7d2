"""Chooses the lines that a note rests on from its words, names and values."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from codemoor.anchors.kinds.base import CodeView
from codemoor.anchors.kinds.lines import parse_lines, stamp_in
from codemoor.anchors.records import Anchor, Stamp
from codemoor.anchors.streams import Stream, is_read_as_code, stream_of
from codemoor.evidence.records import INFERRED, Lines
from codemoor.evidence.statement import Statement, spellings, statement_of, terms_of
from codemoor.syntax.records import VALUE_KINDS

_PASSAGES, _PASSAGE_LINES, _COMMENT_LINES = 3, 3, 6
_IN_COMMENT, _IN_HEADING, _IN_IMPORT, _OUTSIDE_SYMBOLS = 0.5, 0.7, 0.3, 0.4
_LONGEST_LINE = 1000
_COMMON = 3
"""On this many lines of a file, a word says less."""
_FURTHER_LINE, _COVERED = 0.95, 0.5
_TELLING_CODE, _TELLING_SETTING, _LEAST_SHARE = 1.0, 0.7, 0.4
_IMPORT = re.compile(r"\s*(?:import|from|use|using|require|#include)\b|.*\brequire\(")
# A number with a unit or a bound may be written otherwise in the file.
_NAMED_NUMBER = re.compile(
    r"\b([A-Za-z]{2,40})(?:\.js)? v?(\d{1,9}(?:\.\d{1,9})*)"
    r"(?![\w+%]|\.\d| (?:or|and (?:up|later)|[KMG]i?B|m?s|h|(?:sec|min|hour|day)\w*)\b)"
)

_Word = int | str
"""A term, or a spelling."""


class _Line(NamedTuple):
    number: int
    words: frozenset[_Word]
    comment: frozenset[int]
    """The terms of the comment on it and above it."""
    section: str
    is_in_function: bool
    is_import: bool


class _Passage(NamedTuple):
    stamp: Stamp
    lines: Lines
    matches: dict[_Word, float]
    factor: float
    is_telling: bool
    """It lies in the bound code, and has too much of the note for chance, comments and its function's name aside."""

    @property
    def has_value(self) -> bool:
        return self.is_telling and any(isinstance(word, str) and word[0].isdigit() for word in self.matches)

    def score(self, covered: set[_Word]) -> float:
        return self.factor * sum(weight * (_COVERED if word in covered else 1) for word, weight in self.matches.items())

    def overlaps(self, other: "_Passage") -> bool:
        return self.stamp == other.stamp and self.lines[0] <= other.lines[1] and other.lines[0] <= self.lines[1]


def infer(text: str, stamps: Sequence[Stamp], view: CodeView) -> list[Anchor]:
    """Within the symbols and files of the stamps, as they were when those were made."""
    statement, by_version = statement_of(text), dict[tuple[str, str], list[Stamp]]()
    for stamp in stamps:
        by_version.setdefault((stamp.path, stamp.blob), []).append(stamp)
    texts = {own[0]: then for own in by_version.values() if own[0].blob and (then := view.text_then(own[0]))}

    def passages(only_bound: bool) -> Iterator[_Passage]:
        for stamp, then in texts.items():
            yield from _passages(statement, by_version[stamp.path, stamp.blob], then, only_bound)

    if not any(one.is_telling for one in passages(only_bound=True)):
        return []
    # Lines that merely share its words would make a note that is false already look checked.
    if contradiction(text, {stamp.path: then for stamp, then in texts.items()}):
        return []
    best = _best(list(passages(only_bound=False)))
    made = [stamp_in(one.stamp._replace(kind=INFERRED), texts[one.stamp], one.lines) for one in best]
    return [Anchor(f"{stamp.path}:{stamp.lines}", (stamp,)) for stamp in made]


def contradiction(text: str, files: Mapping[str, str]) -> tuple[str, str] | None:
    """A name and number of the text, and the line of a settings file that has another, if no file has the text's."""
    for stated in _NAMED_NUMBER.finditer(text):
        gives = re.compile(rf"(?i)(?<![\w/-]){stated[1]}(?:[-_]?version)?[\"' :=@^~]{{1,6}}v?(\d[\d.]*)")
        others = [
            f"{path}:{number}"
            for path, file in files.items()
            if not is_read_as_code(path)
            for number, line in enumerate(file.split("\n"), 1)
            if len(line) <= _LONGEST_LINE and (given := gives.search(line.partition("#")[0]))
            if statement_of(text).numbers.isdisjoint(spellings(given[1]))
        ]
        if others and not any(stated[2] in spellings(line) for file in files.values() for line in file.split("\n")):
            return stated[0], others[0]
    return None


def _best(passages: list[_Passage]) -> Iterator[_Passage]:
    """Each further one should account for other words of the note, or for another of its files."""
    covered: set[_Word] = set()
    top = max((one.score(covered) for one in passages), default=0)
    unseen = {one.stamp.path for one in passages}
    for _ in range(_PASSAGES):
        worthy = [
            one
            for one in passages
            if one.score(covered) >= _LEAST_SHARE * top or (one.has_value and one.stamp.path in unseen)
        ]
        if not worthy:
            return
        best = max(worthy, key=lambda one: one.score(covered))
        yield best
        unseen.discard(best.stamp.path)
        covered.update(best.matches)
        passages = [one for one in passages if not one.overlaps(best)]


def _passages(statement: Statement, stamps: list[Stamp], text: str, only_bound: bool) -> Iterator[_Passage]:
    """Each run of a few lines, in one section of the file, that starts and ends with a word of the note."""
    lines, counts = _lines_of(stamps[0].path, text)
    stream = stream_of(stamps[0].path, text)
    extents = (_extent(stamp, stream) for stamp in stamps)
    bound = {number for low, high in extents for number in range(low, min(high, len(stream.text)) + 1)}
    # A setting stands alone, and its one word is its name.
    length, least = (_PASSAGE_LINES, _TELLING_CODE) if stream.is_code else (1, _TELLING_SETTING)

    def weighed(words: frozenset[_Word], factor: float) -> dict[_Word, float]:
        return {word: factor * (1 + counts[word] / _COMMON) ** -0.5 for word in words}

    wanted = statement.words | statement.stated

    def found_in(line: _Line) -> dict[_Word, float]:
        in_comment = weighed(line.comment & wanted, _IN_COMMENT)
        return in_comment | weighed(line.words & wanted, _IN_IMPORT if line.is_import else 1)

    for start, first in enumerate(lines):
        is_bound = first.number in bound
        if (only_bound and not is_bound) or (wanted.isdisjoint(first.words) and wanted.isdisjoint(first.comment)):
            continue
        of_name = terms_of(first.section) | spellings(first.section) if first.is_in_function else frozenset()
        matches, in_code = weighed(terms_of(first.section) & wanted, _IN_HEADING), set[_Word]()
        for further, last in enumerate(lines[start : start + length]):
            if last.section != first.section:
                break
            if more := found_in(last):
                matches = matches | {word: max(weight, matches.get(word, 0)) for word, weight in more.items()}
                in_code |= (last.words & wanted) - of_name
                is_telling = is_bound and sum(matches[word] for word in in_code) >= least
                factor = _FURTHER_LINE**further * (1 if is_bound else _OUTSIDE_SYMBOLS)
                yield _Passage(stamps[0], (first.number, last.number), matches, factor, is_telling)


def _extent(stamp: Stamp, stream: Stream) -> Lines:
    if stamp.lines:
        return parse_lines(stamp.lines)
    span = stream.span_of(stamp.name)
    return stream.lines(span) if span else (1, len(stream.text))


@lru_cache(maxsize=16)
def _lines_of(path: str, text: str) -> tuple[list[_Line], Counter[_Word]]:
    """Those with code, and on how many each word is. A function's name says where its lines are, not which matter."""
    stream, words = stream_of(path, text), dict[int, set[_Word]]()
    declared = {one.qualified: one.name for one in stream.symbols if one.kind not in VALUE_KINDS}
    for token in stream.tokens:
        own = words.setdefault(token.line, set())
        if token.text != declared.get(stream.sections[token.line - 1]):
            own.update(terms_of(token.text), spellings(token.text))
    lines, previous = [], 0
    for number, own in words.items():
        written = stream.text[max(previous, number - 1 - _COMMENT_LINES) : number]
        section = stream.sections[number - 1]
        comment = terms_of(" ".join(written)) - own - terms_of(section)
        is_import = stream.is_code and bool(_IMPORT.match(written[-1]))
        if len(written[-1]) <= _LONGEST_LINE:
            lines.append(_Line(number, frozenset(own), comment, section, section in declared, is_import))
        previous = number
    return lines, Counter(word for line in lines for word in line.words)
