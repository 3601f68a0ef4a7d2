"""Turns the bytes of a file or a page into text."""

import re
from email.message import Message

from codemoor import limits
from codemoor.errors import InputError
from codemoor.knowledge.documents import formats
from codemoor.knowledge.documents.records import Document, UnreadableError
from codemoor.text import detect_text, with_newlines

_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_SAMPLE = 8000
_NO_EXTRA = "it needs the documents extra; in a clone of Codemoor, run `pipx install --force '.[documents]'`"


def is_document(path: str) -> bool:
    """By its name: true for what a box indexes."""
    return formats.suffix_of(path) in formats.BY_SUFFIX


def read_document(data: bytes, name: str, content_type: str = "") -> Document:
    """`name` is a path or a URL, and `content_type` the HTTP header. Raises InputError, naming the cause."""
    try:
        if len(data) > limits.DOCUMENT_BYTES:
            raise UnreadableError(f"it has more than {limits.DOCUMENT_BYTES:,} bytes. Split it into smaller files")
        document = _read(data, name, content_type) if data else Document("")
        if len(document.text) > limits.DOCUMENT_CHARACTERS:
            raise UnreadableError.too_long()
        if not document.text.strip():
            raise UnreadableError("it is empty. Check that it is the right one and was saved")
    except UnreadableError as error:
        raise InputError(f"Cannot read {name}: {error}.") from error
    except ImportError as error:
        raise InputError(f"Cannot read {name}: {_NO_EXTRA}.") from error
    return document


def _read(data: bytes, name: str, content_type: str) -> Document:
    declared = formats.declared(name, content_type)
    binary = formats.binary_format(data, declared)
    if binary == "pdf":
        from codemoor.knowledge.documents.pdf import read_pdf

        return read_pdf(data)
    if binary == "zip":
        from codemoor.knowledge.documents.docx import read_docx

        return read_docx(data)
    text = _text(data, content_type)
    if len(_CONTROL.findall(text[:_SAMPLE])) > 1 + len(text[:_SAMPLE]) / 30:
        raise formats.unknown_binary(declared)
    if declared == "html" or (declared != "markdown" and formats.looks_like_html(text)):
        from codemoor.knowledge.documents.html import read_html

        return read_html(text)
    if declared in ("pdf", "docx"):
        if text.startswith("version https://git-lfs"):
            raise UnreadableError("it is a Git LFS pointer, not the file itself. Run `git lfs pull`")
        raise formats.unknown_binary(declared)
    return Document(text, is_markdown=declared == "markdown")


def _text(data: bytes, content_type: str) -> str:
    header = Message()
    header["Content-Type"] = content_type
    return with_newlines(detect_text(data, header.get_content_charset()).text.replace("\0", ""))
