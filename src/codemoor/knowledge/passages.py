"""What the knowledge tool returns, and how a document is masked and cut into passages at its headings and pages."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from codemoor.core.masking import mask
from codemoor.knowledge.documents.records import Document
from codemoor.retrieval.words import Bags, pack, terms, text_key
from codemoor.syntax.markdown import headings

# A passage ends at the first blank line once it is long enough, or else at the last line that fits.
_ENOUGH, _LONGEST = 500, 1_000
_TABLE_RULE = re.compile(r"(?=[^|]*\|)(?=[^-]*-)[ \t|:-]+")


@dataclass(frozen=True)
class Passage:
    source: str
    text: str
    heading: str | None
    page: int | None
    line: int


@dataclass(frozen=True)
class Box:
    id: str
    origin: str
    documents: int


@dataclass(frozen=True)
class Knowledge:
    command: str
    hits: list[Passage]
    source: str | None
    text: str | None
    boxes: list[Box]
    next_offset: int | None
    warnings: list[str]


class Span(NamedTuple):
    start: int
    end: int
    line: int
    table_header: str
    """For a passage that starts inside a table."""


@dataclass(eq=False)
class CutText:
    """A masked document with its passages, and their words and keys for search. Lines count from 1."""

    text: str
    heading_lines: list[int]
    heading_trails: list[str]
    page_lines: list[int]
    spans: list[Span]
    bags: Bags
    vector_keys: list[int]
    warnings: tuple[str, ...]

    def heading_at(self, line: int) -> str | None:
        above = bisect_right(self.heading_lines, line)
        return self.heading_trails[above - 1] if above else None

    def hit(self, source: str, text: str, line: int) -> Passage:
        return Passage(source, text, self.heading_at(line), bisect_right(self.page_lines, line) or None, line)

    def passage(self, number: int) -> str:
        span = self.spans[number]
        return span.table_header + self.text[span.start : span.end].rstrip()

    def searched_text(self, number: int) -> str:
        return f"{self.heading_at(self.spans[number].line) or ''}\n{self.passage(number)}"


def cut(document: Document) -> CutText:
    breaks = (document.text.count("\n", start, end) for start, end in pairwise((0, *document.page_starts)))
    page_lines = [count + 1 for count in accumulate(breaks)]
    text = mask(document.text)
    lines = text.split("\n")
    trails = dict(headings(lines)) if document.is_markdown else {}
    spans = list(_spans(lines, trails, set(page_lines)))
    result = CutText(text, list(trails), list(trails.values()), page_lines, spans, pack([]), [], document.warnings)
    searched = [result.searched_text(number) for number in range(len(spans))]
    result.bags, result.vector_keys = pack(list(map(terms, searched))), list(map(text_key, searched))
    return result


def _spans(lines: list[str], trails: dict[int, str], page_lines: set[int]) -> Iterator[Span]:
    current: Span | None = None
    has_body, header, position = False, "", 0
    for number, line in enumerate(lines, 1):
        start, position = position, position + len(line) + 1
        is_blank, is_rule = not line.strip(), bool(_TABLE_RULE.fullmatch(line))
        if "|" not in line:
            header = ""
        if current and number in trails:
            # A heading that stands directly above a lower one is found through that one's trail.
            if has_body or not trails[number].startswith(f"{trails.get(current.line)} > "):
                yield current
            current = None
        elif current and (number in page_lines or (is_blank and current.end - current.start >= _ENOUGH)):
            yield current
            current = None
        if is_blank:
            continue
        for first, last in _pieces(line):
            if current and has_body and not is_rule and start + last - current.start > _LONGEST:
                yield current
                current = None
            if current:
                current = current._replace(end=start + last)
            else:
                current = Span(start + first, start + last, number, header)
            has_body = number not in trails or last < len(line)
        if is_rule and number > 1 and len(lines[number - 2]) + len(line) <= 2 * _LONGEST:
            header = f"{lines[number - 2]}\n{line}\n"
    if current:
        yield current


def _pieces(line: str) -> Iterator[tuple[int, int]]:
    """A long line is cut after a sentence, or else after a word."""
    start = 0
    while len(line) - start > _LONGEST:
        places = (line.rfind(gap, start + _ENOUGH, start + _LONGEST) + len(gap) for gap in (". ", "。", " "))
        end = next((place for place in places if place > start + _ENOUGH), start + _LONGEST)
        yield start, end
        start = end
    yield start, len(line)
