"""Reads a PDF as Markdown."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import Counter, defaultdict
from contextlib import closing
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from codemoor.core import limits
from codemoor.core.text import counted
from codemoor.knowledge.documents.records import Document, UnreadableError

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

# PDFium is not thread-safe, even across documents. Every object is closed under the lock too.
_PDFIUM = threading.Lock()
_OCR = "run OCR on it, for example with `ocrmypdf`"
_STAMP_CHARACTERS = 80
# A smaller image is a logo or an icon.
_FIGURE_SHARE = 0.02
_RANGES_SHOWN = 20


class _PdfLine(NamedTuple):
    text: str
    size: float
    from_top: float
    from_bottom: float
    end_from_top: float
    """Lower than the start when a split word has joined several printed lines."""
    level: int = 0
    """Of a heading; 0 for other text."""


class _Bookmark(NamedTuple):
    title: str
    level: int
    page: int


def read_pdf(data: bytes) -> Document:
    with _PDFIUM:
        try:
            with closing(pdfium.PdfDocument(data)) as pdf:
                pages, scanned, illustrated, broken = _pages(pdf)
                attachments = pdf.count_attachments()
                outline = _outline(pdf)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableError.encrypted("PDF") from error
            raise UnreadableError.damaged("PDF") from error
    text, page_starts = _lay_out(pages, outline)
    if scanned and all(number in scanned or not lines for number, lines in enumerate(pages, 1)):
        raise UnreadableError(f"the PDF is scanned: its pages are images with no text. To read it, {_OCR}")
    if (broken or b"%%EOF" not in data) and not text.strip():
        raise UnreadableError.damaged("PDF")
    if scanned[:1] == [1] and pages[0]:
        illustrated.insert(0, scanned.pop(0))  # A picture with a title on it is a cover.
    warnings = []
    if scanned:
        warnings.append(f"The PDF has images in place of text on {_named(scanned)}. If it is partly scanned, {_OCR}.")
    if illustrated:
        warnings.append(f"The images on {_named(illustrated)} are not read.")
    if attachments:
        warnings.append(f"The PDF has {counted(attachments, 'attached file')}, not read. Save each and give that.")
    if broken:
        warnings.append(f"The PDF is damaged, so text is missing from {_named(broken)}. Download or export it again.")
    return Document(text, page_starts, warnings=tuple(warnings))


def _pages(pdf: Any) -> tuple[list[list[_PdfLine]], list[int], list[int], list[int]]:
    """The lines of each page, and the numbers of the pages that are scanned, have images, and are broken."""
    if len(pdf) > limits.DOCUMENT_PAGES:
        raise UnreadableError(f"it has {len(pdf):,} pages, and the limit is {limits.DOCUMENT_PAGES:,}. Split it")
    pages, scanned, illustrated, broken, total = [], [], [], [], 0
    for index in range(len(pdf)):
        lines = []
        try:
            with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
                lines = _lines(page, text)
                length, share = sum(len(line.text) for line in lines), _image_share(page)
                # Without text, what is drawn may be letters as outlines.
                is_drawn = not lines and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]))
                if is_drawn or (length < _STAMP_CHARACTERS and share > 0.7):
                    scanned.append(index + 1)
                elif share > _FIGURE_SHARE:
                    illustrated.append(index + 1)
                lines += _annotations(page)
                total += sum(len(line.text) for line in lines)
        except pdfium.PdfiumError:
            broken.append(index + 1)
        if total > limits.DOCUMENT_CHARACTERS:
            raise UnreadableError.too_long()
        pages.append(lines)
    return pages, scanned, illustrated, broken


def _lines(page: Any, text: Any) -> list[_PdfLine]:
    _, bottom, _, top = page.get_bbox()
    lines: list[_PdfLine] = []
    offset = 0
    for words in text.get_text_range(errors="replace").split("\r\n"):
        units = len(words.encode("utf-16-le")) // 2
        if bare := words.strip():
            first = offset + len(words) - len(words.lstrip())
            size, height = _measure(text.raw, first)
            end_size, end_height = _measure(text.raw, first + len(bare) - 1)
            # A large initial does not make a heading.
            size = min(size, end_size or size)
            line = _PdfLine(bare, size, top - height, height - bottom, top - end_height)
            if lines and size and abs(lines[-1].end_from_top - line.from_top) < size / 2:
                lines[-1] = lines[-1]._replace(text=f"{lines[-1].text} {bare}", end_from_top=line.end_from_top)
            else:
                lines.append(line)
        offset += units + 2
    return lines


def _annotations(page: Any) -> list[_PdfLine]:
    """Comments and filled-in fields, as lines. They are put mid-page, so as not to pass for footers."""
    texts = []
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            label, text = _value(annotation, b"T") or "Field", _value(annotation, b"V")
        else:
            label, text = "Comment", _value(annotation, b"Contents")
        raw.FPDFPage_CloseAnnot(annotation)
        if text and kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            texts.append(f"[{label}: {text}]")
    middle = page.get_height() / 2
    return [_PdfLine(text, 0, middle, middle, middle) for text in texts]


def _value(annotation: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = ctypes.create_string_buffer(size)
    raw.FPDFAnnot_GetStringValue(annotation, key, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())


def _measure(text: Any, offset: int) -> tuple[float, float]:
    """The size of a character as printed, and the height of its baseline."""
    index = raw.FPDFText_GetCharIndexFromTextIndex(text, offset)
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(text, index, matrix)
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    size = abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
    return (round(size, 1), y.value) if math.isfinite(size + y.value) else (0, 0)


def _image_share(page: Any) -> float:
    width, height = page.get_size()
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return float(sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) / max(width * height, 1))


def _outline(pdf: Any) -> list[_Bookmark]:
    outline = []
    for entry in pdf.get_toc():
        target = entry.get_dest()
        if target and (page := target.get_index()) is not None:
            try:
                outline.append(_Bookmark(" ".join(entry.get_title().split()), entry.level + 1, page))
            except UnicodeDecodeError:
                continue
    return outline


def _named(numbers: list[int]) -> str:
    """Such as `pages 2, 5-7`."""
    known = set(numbers)
    starts, ends = ([number for number in numbers if number + step not in known] for step in (-1, 1))
    ranges = [f"{start}-{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True)]
    more = " and more" if len(ranges) > _RANGES_SHOWN else ""
    return f"page{'s' if len(numbers) > 1 else ''} {', '.join(ranges[:_RANGES_SHOWN])}{more}"


def _lay_out(pages: list[list[_PdfLine]], outline: list[_Bookmark]) -> tuple[str, tuple[int, ...]]:
    """The text, and where each page starts in it."""
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[line.size] += len(line.text) if line.size else 0
    large = max(sizes, key=sizes.__getitem__, default=0) * _HEADING_SCALE
    pages = _without_headers(_with_whole_words(pages), large)
    if not _mark_bookmarks(pages, outline):
        pages = _headed_by_size(pages, large)
    texts = [_written(lines) for lines in pages]
    return "".join(texts), tuple(accumulate(map(len, texts), initial=0))[:-1]


def _with_whole_words(pages: list[list[_PdfLine]]) -> list[list[_PdfLine]]:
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


def _without_headers(pages: list[list[_PdfLine]], large: float) -> list[list[_PdfLine]]:
    """Drops running headers and footers: lines in a margin that repeat, or count the pages, at the same height."""
    margins = [[line for line in _margin_lines(lines) if line.size < large] for lines in pages]
    repeats = Counter(
        sign for page, lines in enumerate(margins) for line in lines for sign in _repeatable_traits(line, page)
    )
    needed = 2 if len(pages) <= 4 else 3
    repeating = [
        {line for line in lines if any(repeats[sign] >= needed for sign in _repeatable_traits(line, page))}
        for page, lines in enumerate(margins)
    ]
    # Where most pages have a header at one height, so have the rest, though theirs may not repeat.
    usual = Counter(_place(line) for lines in repeating for line in lines)
    occupied = Counter(_place(line) for lines in pages for line in lines)
    bands = {place for place, count in usual.items() if count > max(len(pages) / 2, occupied[place] * 0.8)}
    return [
        [line for line in lines if line not in repeated and (_place(line) not in bands or line.size >= large)]
        for lines, repeated in zip(pages, repeating, strict=True)
    ]


def _margin_lines(lines: list[_PdfLine]) -> list[_PdfLine]:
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


def _place(line: _PdfLine) -> int:
    """The distance from the nearer edge, negative from the bottom."""
    return round(line.from_top if line.from_top < line.from_bottom else -line.from_bottom)


def _repeatable_traits(line: _PdfLine, page: int) -> set[tuple[int, str | int]]:
    """What the same header on another page shares with this line: its words, or how it numbers the pages."""
    signs: set[tuple[int, str | int]] = {(_place(line), line.text)}
    for number in re.finditer(r"\b[0-9]{1,5}\b", line.text):
        before, after = line.text[: number.start()], line.text[number.end() :]
        if not before.strip("-[( ") or re.fullmatch(r"[-\]) ]*|\s*(?:/|\w+)\s*\d+", after) or "page" in before.lower():
            signs.add((_place(line), int(number[0]) - page))
    return signs


def _mark_bookmarks(pages: list[list[_PdfLine]], outline: list[_Bookmark]) -> bool:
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


def _find_title(lines: list[_PdfLine], title: str) -> slice | None:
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
    if not found:
        return None
    *_, negated_start, end = max(found)
    return slice(-negated_start, end)


def _key(title: str) -> str:
    return re.sub(r"[\W_]+", "", _SECTION_NUMBER.sub("", title.lower()))


def _headed_by_size(pages: list[list[_PdfLine]], large: float) -> list[list[_PdfLine]]:
    def is_heading(line: _PdfLine) -> bool:
        return line.size >= large > 0 and len(line.text) < _HEADING_LENGTH and any(map(str.isalpha, line.text))

    sizes = sorted({round(line.size) for lines in pages for line in lines if is_heading(line)}, reverse=True)
    headed: list[list[_PdfLine]] = []
    for lines in pages:
        kept: list[_PdfLine] = []
        for line in lines:
            level = min(sizes.index(round(line.size)) + 1, 6) if is_heading(line) else 0
            if level and kept and kept[-1].level == level and not _is_apart(kept[-1], line):
                line = line._replace(text=f"{kept.pop().text} {line.text}")
            kept.append(line._replace(level=level))
        headed.append(kept)
    return headed


def _is_apart(above: _PdfLine, below: _PdfLine) -> bool:
    return not 0 <= below.from_top - above.end_from_top <= 1.6 * max(above.size, below.size)


def _written(lines: list[_PdfLine]) -> str:
    parts = []
    for index, line in enumerate(lines):
        if index and (line.level or lines[index - 1].level or _is_apart(lines[index - 1], line)):
            parts.append("")
        if line.level:
            parts.append(f"{'#' * line.level} {line.text}")
        elif _MARKUP_START.match(line.text):
            parts.append(f"\\{line.text}")
        else:
            parts.append(line.text)
    return "\n".join(parts) + "\n\n" if parts else ""
