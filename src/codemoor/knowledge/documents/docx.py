"""Reads a Word file."""

import io
import zipfile

import mammoth

from codemoor.core import limits
from codemoor.core.text import counted
from codemoor.knowledge.documents.html import parse, to_markdown
from codemoor.knowledge.documents.records import Document, UnreadableError, without_bare_marks
from codemoor.knowledge.documents.word_parts import WordParts

_STYLES = """
p[style-name='Title'] => h1:fresh
p.Title => h1:fresh
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
"""
_OTHER_PACKAGES = (
    ("xl/", "an Excel workbook (xlsx)", "Save it as CSV or PDF"),
    ("ppt/", "a PowerPoint file (pptx)", "Save it as PDF"),
    ("META-INF/container.xml", "an EPUB book", "Convert it to HTML or PDF"),
    ("content.xml", "an OpenDocument file", "Save it as docx or PDF"),
)


def read_docx(data: bytes) -> Document:
    try:
        word = WordParts(_text_parts(data))
        converted = mammoth.convert_to_html(
            _package(word.parts),
            style_map=_STYLES + ("comment-reference => span" if "word/comments.xml" in word.parts else ""),
            include_embedded_style_map=False,
            external_file_access=False,
        )
    except UnreadableError:
        raise
    except RecursionError as error:
        raise UnreadableError("its content is nested too deeply. Save it as PDF") from error
    except Exception as error:  # A broken part fails in the zip, XML or Word layer, each in many ways.
        raise UnreadableError.damaged("docx file") from error
    page = parse(converted.value)
    for link in page.find_all("a", string="↑"):
        link.decompose()
    text = to_markdown(page)
    if text and not without_bare_marks(text):
        raise UnreadableError("it holds images and no text. Run OCR on them and give the text")
    warnings = []
    if word.unread:
        named = ", ".join(counted(number, kind) for kind, number in word.unread.items())
        warnings.append(f"Not read, and marked in brackets in the text: {named}.")
    if word.has_deletions:
        warnings.append("The file has tracked changes. It is read as if they were accepted, without the deleted text.")
    if any("w:sym " in message.message for message in converted.messages):
        warnings.append("Some characters of a symbol font have no Unicode form, and are left out.")
    return Document(text + "\n", warnings=tuple(warnings))


def _text_parts(data: bytes) -> dict[str, bytes]:
    """Without the media, and no larger than the package says."""
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        names = package.namelist()
        if not any(name.startswith("word/") for name in names):
            for prefix, kind, step in _OTHER_PACKAGES:
                if any(name.startswith(prefix) for name in names):
                    raise UnreadableError.unsupported(kind, step)
            raise UnreadableError.unsupported("a zip archive", "Unpack it and give one file")
        if any(part.flag_bits & 1 for part in package.infolist()):
            raise UnreadableError.encrypted("docx file")
        _refuse_bomb(sum(part.file_size for part in package.infolist()), len(data))
        parts = {}
        for name in dict.fromkeys(names):
            if name.endswith((".xml", ".rels")):
                with package.open(name) as part:
                    parts[name] = part.read(package.getinfo(name).file_size)
    return parts


def _package(parts: dict[str, bytes]) -> io.BytesIO:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return data


def _refuse_bomb(unpacked: int, packed: int) -> None:
    allowed = min(limits.UNPACKED_BYTES, max(limits.DOCUMENT_CHARACTERS, packed * limits.UNPACKING_RATIO))
    if unpacked > allowed:
        raise UnreadableError(f"it unpacks to more than {allowed:,} bytes, as a zip bomb does. If it is real, split it")
