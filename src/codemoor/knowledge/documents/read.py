"""Turns the bytes of a file or a page into text."""

import re
from email.message import Message
from pathlib import PurePosixPath
from urllib.parse import unquote

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.text import detect_text, with_newlines
from codemoor.knowledge.documents.records import Document, UnreadableError

_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".txt", ".text", ".rst", ".adoc", ".asciidoc"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
    ".docx": "docx",
}
# text/plain is left out: servers send it for Markdown too.
_BY_CONTENT_TYPE = {
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}
_OTHER_FORMATS = (
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", "an image", "Run OCR on it and give the text"),
    (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ][0 ][0\0]",
        "an archive",
        "Unpack it and give one file",
    ),
    (rb"\{\\rtf", "an RTF file", "Save it as docx or PDF"),
)
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
_HTML_START = re.compile(r"(?>\s+|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)

_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_SAMPLE = 8000
_NO_EXTRA = "it needs the documents extra; in a clone of Codemoor, run `pipx install --force '.[documents]'`"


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


def is_document(path: str) -> bool:
    """Whether a box indexes a file of this name."""
    return _suffix_of(path) in _BY_SUFFIX


def _read(data: bytes, name: str, content_type: str) -> Document:
    claimed = _declared_format(name, content_type)
    binary = _binary_format(data, claimed)
    if binary == "pdf":
        from codemoor.knowledge.documents.pdf import read_pdf

        return read_pdf(data)
    if binary == "zip":
        from codemoor.knowledge.documents.docx import read_docx

        return read_docx(data)
    text = _text(data, content_type)
    if len(_CONTROL.findall(text[:_SAMPLE])) > 1 + len(text[:_SAMPLE]) / 30:
        raise _unknown_binary(claimed)
    if claimed == "html" or (claimed != "markdown" and _HTML_START.match(text[:4000])):
        from codemoor.knowledge.documents.html import read_html

        return read_html(text)
    if claimed in ("pdf", "docx"):
        if text.startswith("version https://git-lfs"):
            raise UnreadableError("it is a Git LFS pointer, not the file itself. Run `git lfs pull`")
        raise _unknown_binary(claimed)
    return Document(text, is_markdown=claimed == "markdown")


def _text(data: bytes, content_type: str) -> str:
    header = Message()
    header["Content-Type"] = content_type
    return with_newlines(detect_text(data, header.get_content_charset()).text.replace("\0", ""))


def _suffix_of(name: str) -> str:
    if name.lower().startswith(("http://", "https://")):
        name = unquote(re.split("[?#]", name)[0].split("/", 2)[2].partition("/")[2])
    return PurePosixPath(name).suffix.lower()


def _declared_format(name: str, content_type: str) -> str:
    """The format that the content type or the name gives."""
    media_type = content_type.partition(";")[0].strip().lower()
    return _BY_CONTENT_TYPE.get(media_type) or _BY_SUFFIX.get(_suffix_of(name), "text")


def _binary_format(data: bytes, declared_format: str) -> str | None:
    """`pdf`, `zip`, or None for what may be text. Refuses the formats that are known and not read."""
    if data.startswith(b"PK\x03\x04"):
        return "zip"
    # Readers accept bytes before a PDF's signature, but a text may also quote it.
    if re.match(rb"(?:\xef\xbb\xbf)?\s*%PDF-", data) or (declared_format == "pdf" and b"%PDF-" in data[:1024]):
        return "pdf"
    if data.startswith(_OFFICE_CONTAINER):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise UnreadableError.encrypted("Office file")
        raise UnreadableError.unsupported("an old Office file (doc, xls or ppt)", "Save it as docx, PDF or CSV")
    for signature, kind, step in _OTHER_FORMATS:
        if re.match(signature, data, re.S):
            raise UnreadableError.unsupported(kind, step)
    return None


def _unknown_binary(declared_format: str) -> UnreadableError:
    if declared_format in ("pdf", "docx"):
        return UnreadableError.damaged("PDF" if declared_format == "pdf" else "docx file")
    return UnreadableError.unsupported("a binary file", "Export it to one of these")
