"""Takes the lines and the outline out of a PDF."""

import ctypes
import math
import threading
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from codemoor import limits
from codemoor.knowledge.documents.pdf_layout import Bookmark, Line, lay_out
from codemoor.knowledge.documents.records import Document, UnreadableError

# PDFium is not thread-safe, even across documents. Every object is closed under the lock too.
_PDFIUM = threading.Lock()
_OCR = "run OCR on it, for example with `ocrmypdf`"
_STAMP_CHARACTERS = 80
_RANGES_SHOWN = 20


def read_pdf(data: bytes) -> Document:
    with _PDFIUM:
        try:
            with closing(pdfium.PdfDocument(data)) as pdf:
                pages, scanned, broken = _pages(pdf)
                outline = _outline(pdf)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableError.encrypted("PDF") from error
            raise UnreadableError.damaged("PDF") from error
    text, page_starts = lay_out(pages, outline)
    if scanned and all(number in scanned or not lines for number, lines in enumerate(pages, 1)):
        raise UnreadableError(f"the PDF is scanned: its pages are images with no text. To read it, {_OCR}")
    if (broken or b"%%EOF" not in data) and not text.strip():
        raise UnreadableError.damaged("PDF")
    # A picture with a title on it is a cover.
    scanned = [number for number in scanned if number > 1 or not pages[0]]
    warnings = []
    if scanned:
        warnings.append(f"The PDF has images in place of text on {_named(scanned)}. If it is partly scanned, {_OCR}.")
    if broken:
        warnings.append(f"The PDF is damaged, so text is missing from {_named(broken)}. Download or export it again.")
    return Document(text, page_starts, warnings=tuple(warnings))


def _pages(pdf: Any) -> tuple[list[list[Line]], list[int], list[int]]:
    """The lines of each page, the numbers of the scanned pages, and those of the broken ones."""
    if len(pdf) > limits.DOCUMENT_PAGES:
        raise UnreadableError(f"it has {len(pdf):,} pages, and the limit is {limits.DOCUMENT_PAGES:,}. Split it")
    pages, scanned, broken, total = [], [], [], 0
    for index in range(len(pdf)):
        lines = []
        try:
            with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
                lines = _lines(page, text)
                length = sum(len(line.text) for line in lines)
                total += length
                if length < _STAMP_CHARACTERS and _image_share(page) > (0.7 if lines else 0):
                    scanned.append(index + 1)
        except pdfium.PdfiumError:
            broken.append(index + 1)
        if total > limits.DOCUMENT_CHARACTERS:
            raise UnreadableError.too_long()
        pages.append(lines)
    return pages, scanned, broken


def _lines(page: Any, text: Any) -> list[Line]:
    _, bottom, _, top = page.get_bbox()
    lines: list[Line] = []
    offset = 0
    for words in text.get_text_range(errors="replace").split("\r\n"):
        units = len(words.encode("utf-16-le")) // 2
        if bare := words.strip():
            first = offset + len(words) - len(words.lstrip())
            size, height = _measure(text.raw, first)
            end_size, end_height = _measure(text.raw, first + len(bare) - 1)
            # A large initial does not make a heading.
            size = min(size, end_size or size)
            line = Line(bare, size, top - height, height - bottom, top - end_height)
            if lines and size and abs(lines[-1].end_from_top - line.from_top) < size / 2:
                lines[-1] = lines[-1]._replace(text=f"{lines[-1].text} {bare}", end_from_top=line.end_from_top)
            else:
                lines.append(line)
        offset += units + 2
    return lines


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


def _outline(pdf: Any) -> list[Bookmark]:
    outline = []
    for entry in pdf.get_toc():
        target = entry.get_dest()
        if target and (page := target.get_index()) is not None:
            try:
                outline.append(Bookmark(" ".join(entry.get_title().split()), entry.level + 1, page))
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
