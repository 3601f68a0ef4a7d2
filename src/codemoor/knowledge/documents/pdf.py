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
from codemoor.text import counted

# PDFium is not thread-safe, even across documents. Every object is closed under the lock too.
_PDFIUM = threading.Lock()
_OCR = "run OCR on it, for example with `ocrmypdf`"
_STAMP_CHARACTERS = 80
# A smaller image is a logo or an icon.
_FIGURE_SHARE = 0.02
_RANGES_SHOWN = 20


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
    text, page_starts = lay_out(pages, outline)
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


def _pages(pdf: Any) -> tuple[list[list[Line]], list[int], list[int], list[int]]:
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


def _annotations(page: Any) -> list[Line]:
    """Comments and filled-in fields, which are no part of a page's text. Mid-page, none is taken for a footer."""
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
    return [Line(text, 0, middle, middle, middle) for text in texts]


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
