"""Turns the lines of a PDF's pages into Markdown: drops what repeats in the margins, and finds the headings."""

import re
import unicodedata
from collections import Counter, defaultdict
from itertools import accumulate, pairwise
from typing import NamedTuple

# PDFium joins a word that is split at a line end, and leaves this mark for the hyphen.
_SPLIT_WORD = re.compile(r"\b(\w++)[\ufffe\x02](\w*+)")
_PLAIN = {
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    **dict.fromkeys([*range(32), 0xA0], " "),
    0xAD: "",
    0xFFFE: "-",
}
_MARKUP_START = re.compile(r"#{1,6}(?: |$)|```|~~~|[-=]+$")
_SECTION_NUMBER = re.compile(r"^(?:(?:chapter|appendix|part|section) )?(?:\d+|[a-z]|[ivx]+)(?:\.\d+)*[.:)]? ")
_HEADING_SCALE = 1.15
_HEADING_LENGTH = 150
_MARGIN_SHARE = 0.18


class Line(NamedTuple):
    text: str
    size: float
    from_top: float
    from_bottom: float
    end_from_top: float
    """Lower than the start when a split word has joined several printed lines."""
    level: int = 0
    """Of a heading; 0 for other text."""


class Bookmark(NamedTuple):
    title: str
    level: int
    page: int


def lay_out(pages: list[list[Line]], outline: list[Bookmark]) -> tuple[str, tuple[int, ...]]:
    """The text, and where each page starts in it."""
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[line.size] += len(line.text) if line.size else 0
    large = max(sizes, key=sizes.__getitem__, default=0) * _HEADING_SCALE
    pages = _without_furniture(_mended(pages), large)
    if not _mark_bookmarks(pages, outline):
        pages = _headed_by_size(pages, large)
    texts = [_written(lines) for lines in pages]
    return "".join(texts), tuple(accumulate(map(len, texts), initial=0))[:-1]


def _mended(pages: list[list[Line]]) -> list[list[Line]]:
    """With plain letters for ligatures. A split word keeps its hyphen if the document spells it so elsewhere."""
    words = Counter(word.strip(".,;:()") for lines in pages for line in lines for word in line.text.lower().split())

    def join(split: re.Match[str]) -> str:
        joined, hyphenated = split[1] + split[2], f"{split[1]}-{split[2]}"
        is_compound = split[1][-1].isdigit() or (not split[2][:1].islower() and not joined.isupper())
        return hyphenated if words[hyphenated.lower()] + is_compound > words[joined.lower()] else joined

    return [
        [line._replace(text=_SPLIT_WORD.sub(join, line.text).translate(_PLAIN).strip()) for line in lines]
        for lines in pages
    ]


def _without_furniture(pages: list[list[Line]], large: float) -> list[list[Line]]:
    """Furniture stands apart in a margin, and repeats its words or counts the pages at one height."""
    margins = [[line for line in _margin_lines(lines) if line.size < large] for lines in pages]
    repeats = Counter(sign for page, lines in enumerate(margins) for line in lines for sign in _signs(line, page))
    needed = 2 if len(pages) <= 4 else 3
    repeating = [
        {line for line in lines if any(repeats[sign] >= needed for sign in _signs(line, page))}
        for page, lines in enumerate(margins)
    ]
    # Where most pages have furniture at one height, the rest have too: a short chapter's title, a Roman number.
    usual = Counter(_place(line) for lines in repeating for line in lines)
    occupied = Counter(_place(line) for lines in pages for line in lines)
    bands = {place for place, count in usual.items() if count > max(len(pages) / 2, occupied[place] * 0.8)}
    return [
        [line for line in lines if line not in repeated and (_place(line) not in bands or line.size >= large)]
        for lines, repeated in zip(pages, repeating, strict=True)
    ]


def _margin_lines(lines: list[Line]) -> list[Line]:
    """Up to three lines at the top and at the bottom that a gap parts from the rest."""
    ordered = sorted(lines, key=lambda line: line.from_top)
    found = []
    for side in (ordered, ordered[::-1]):
        for count, (line, inner) in enumerate(pairwise(side[:4]), 1):
            if abs(_place(line)) > (line.from_top + line.from_bottom) * _MARGIN_SHARE:
                break
            if abs(inner.from_top - line.from_top) > 2 * line.size:
                found += side[:count]
                break
    return found


def _place(line: Line) -> int:
    """The distance from the nearer edge, negative from the bottom."""
    return round(line.from_top if line.from_top < line.from_bottom else -line.from_bottom)


def _signs(line: Line, page: int) -> set[tuple[int, str | int]]:
    """What the same furniture on another page shares with this line: its words, or how it numbers the pages."""
    signs: set[tuple[int, str | int]] = {(_place(line), line.text)}
    for number in re.finditer(r"\b[0-9]{1,5}\b", line.text):
        before, after = line.text[: number.start()], line.text[number.end() :]
        if not before.strip("-[( ") or re.fullmatch(r"[-\]) ]*|\s*(?:/|\w+)\s*\d+", after) or "page" in before.lower():
            signs.add((_place(line), int(number[0]) - page))
    return signs


def _mark_bookmarks(pages: list[list[Line]], outline: list[Bookmark]) -> bool:
    """Makes a heading of the lines that spell each bookmark's title. False if the outline does not fit the text."""
    by_page = defaultdict(list)
    for bookmark in outline:
        if bookmark.page < len(pages) and _key(bookmark.title):
            by_page[bookmark.page].append(bookmark)
    for page, bookmarks in by_page.items():
        lines = pages[page]
        for order, bookmark in enumerate(bookmarks):
            level = min(bookmark.level, 6)
            if span := _find_title(lines, bookmark.title):
                title = " ".join(line.text for line in lines[span])
                lines[span] = [lines[span.start]._replace(text=title, level=level)]
            elif lines and not order:
                lines.insert(0, lines[0]._replace(text=bookmark.title, level=level))
    return bool(by_page)


def _find_title(lines: list[Line], title: str) -> slice | None:
    """The largest run of up to three lines that reads as the title, else a line that starts with it."""
    wanted = _key(title)
    found = []
    for start, line in enumerate(lines):
        key = _key(line.text)
        if line.level or not key:
            continue
        if line.text.startswith(f"{title} ") and len(line.text) < _HEADING_LENGTH:
            found.append((False, line.size, -start, start + 1))
        if wanted.startswith(key):
            for end in range(start + 1, start + 4):
                if _key(" ".join(part.text for part in lines[start:end])) == wanted:
                    found.append((True, line.size, -start, end))
                    break
    return slice(-max(found)[2], max(found)[3]) if found else None


def _key(title: str) -> str:
    return re.sub(r"[\W_]+", "", _SECTION_NUMBER.sub("", title.lower()))


def _headed_by_size(pages: list[list[Line]], large: float) -> list[list[Line]]:
    def is_heading(line: Line) -> bool:
        return line.size >= large > 0 and len(line.text) < _HEADING_LENGTH and any(map(str.isalpha, line.text))

    sizes = sorted({round(line.size) for lines in pages for line in lines if is_heading(line)}, reverse=True)
    headed: list[list[Line]] = []
    for lines in pages:
        kept: list[Line] = []
        for line in lines:
            level = min(sizes.index(round(line.size)) + 1, 6) if is_heading(line) else 0
            if level and kept and kept[-1].level == level and not _is_apart(kept[-1], line):
                line = line._replace(text=f"{kept.pop().text} {line.text}")
            kept.append(line._replace(level=level))
        headed.append(kept)
    return headed


def _is_apart(above: Line, below: Line) -> bool:
    return not 0 <= below.from_top - above.end_from_top <= 1.6 * max(above.size, below.size)


def _written(lines: list[Line]) -> str:
    parts = []
    for index, line in enumerate(lines):
        if index and (line.level or lines[index - 1].level or _is_apart(lines[index - 1], line)):
            parts.append("")
        mark = "#" * line.level + " " if line.level else "\\" if _MARKUP_START.match(line.text) else ""
        parts.append(mark + line.text)
    return "\n".join(parts) + "\n\n" if parts else ""
