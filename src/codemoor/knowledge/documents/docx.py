"""Reads a Word file."""

import io
import posixpath
import re
import zipfile
from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mammoth

from codemoor.core import limits
from codemoor.core.text import counted
from codemoor.knowledge.documents.equations import attribute, local_name, word_equation
from codemoor.knowledge.documents.html import parse, to_markdown
from codemoor.knowledge.documents.records import Document, UnreadableError, unread_mark, without_bare_marks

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


_STORIES = {"document", "footnotes", "endnotes", "comments"}
_MARGINS = {"hdr": "Header", "ftr": "Footer"}
_DELETIONS = {"del", "moveFrom"}
# The converter reads through these. Any other element that holds text gives way to its content.
_CONTAINERS = {"body", "p", "r", "tbl", "tr", "tc", "sdt", "sdtContent", "hyperlink", "footnote", "endnote", "comment"}
_GRAPHICS = (
    ("OLEObject", "embedded object"),
    ("control", "embedded object"),
    ("chart", "chart"),
    ("relIds", "diagram"),
    ("blip", "image"),
    ("imagedata", "image"),
    ("contentPart", "image"),
)


def read_docx(data: bytes) -> Document:
    try:
        word = _WordParts(_text_parts(data))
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


class _WordParts:
    """Rewrites the file's XML as plain paragraphs and runs, since the converter drops what it does not know."""

    def __init__(self, parts: dict[str, bytes]) -> None:
        self.parts = dict(parts)
        self.unread: Counter[str] = Counter()
        self.has_deletions = False
        self._name = self._namespace = ""
        self._boxed: list[Element] = []
        roots = {
            name: ElementTree.fromstring(data)
            for name, data in sorted(parts.items())
            if re.fullmatch(r"word/(?:document|footnotes|endnotes|comments|header|footer)\d*\.xml", name)
        }
        for name, root in roots.items():
            self._name = name
            self._namespace = root.tag.removesuffix(local_name(root))
            root[:] = self._children(root)
        margins = dict.fromkeys(filter(None, map(_margin_text, roots.values())))
        for name, root in roots.items():
            if (body := root.find("{*}body")) is not None:
                body.extend(self._element("p", self._run(text)) for text in margins)
            if local_name(root) in _STORIES:
                self.parts[name] = ElementTree.tostring(root)

    def _children(self, parent: Element) -> list[Element]:
        return [plain for child in parent for plain in self._plain(child)]

    def _plain(self, element: Element) -> list[Element]:
        name = local_name(element)
        if name in _DELETIONS:
            self.has_deletions = True
            return [] if len(element) else [element]  # An empty one marks its paragraph or row.
        match name:
            case "oMath" | "oMathPara":
                return [self._run(word_equation(element).strip())]
            case "AlternateContent":
                # A fallback may be a mere picture of the text. A choice may be a sign that only Word knows.
                return next((self._children(one) for one in element if _has_content(one)), [])
            case "drawing" | "pict" | "object":
                return self._graphic(element)
            case "altChunk" | "subDoc":
                return [self._element("p", self._mark("embedded document", ""))]
            case "rt":
                return [self._run("("), *self._children(element), self._run(")")]
            case "cr" | "ptab":
                return [self._run(" ")]
            case "fldChar" if options := element.findall(".//{*}listEntry"):
                chosen = int(attribute(element.find(".//{*}result"), "val", "0"))
                return [element, *(self._run(attribute(option, "val")) for option in options[chosen : chosen + 1])]
            case "p":
                # A text box's paragraphs follow the one that it is anchored in.
                outer, self._boxed = self._boxed, []
                element[:] = self._children(element)
                boxed, self._boxed = self._boxed, outer
                return [element, *boxed]
        element[:] = self._children(element)
        return [element] if name in _CONTAINERS or element.find(".//{*}t") is None else list(element)

    def _graphic(self, graphic: Element) -> list[Element]:
        for box in graphic.findall(".//{*}txbxContent"):
            paragraphs = self._children(box)
            self._boxed += paragraphs
            box.clear()
        inside = {local_name(element): element for element in graphic.iter()}
        words = [attribute(inside.get("textpath"), "string"), *(one.text or "" for one in graphic.iterfind(".//{*}t"))]
        for name, kind in _GRAPHICS:
            if name in inside:
                described = inside.get("docPr", inside.get("shape"))
                words += [attribute(described, key) for key in ("title", "descr", "alt")]
                words += [attribute(inside[name], "ProgID"), *self._linked_words(inside[name])]
                return [self._mark(kind, " ".join(words))]
        return [self._run(" ".join(words).strip())]

    def _linked_words(self, element: Element) -> list[str]:
        """A chart's titles and a diagram's labels are in a part of their own."""
        wanted = attribute(element, "dm") or attribute(element, "id")
        links = self.parts.get(f"word/_rels/{posixpath.basename(self._name)}.rels")
        if not links or local_name(element) not in ("chart", "relIds"):
            return []
        target = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(links)}.get(wanted, "")
        data = self.parts.get(posixpath.normpath(posixpath.join("word", target)).lstrip("/"))
        return [text.text or "" for text in ElementTree.fromstring(data).iterfind(".//{*}t")] if data else []

    def _mark(self, kind: str, words: str) -> Element:
        self.unread[kind] += 1
        return self._run(unread_mark(kind, words))

    def _run(self, words: str) -> Element:
        text = self._element("t")
        text.text = words
        return self._element("r", text)

    def _element(self, name: str, *children: Element) -> Element:
        element = Element(self._namespace + name)
        element.extend(children)
        return element


def _has_content(branch: Element) -> bool:
    return any(local_name(element) in ("t", "drawing", "pict", "object") for element in branch.iter())


def _margin_text(root: Element) -> str:
    """Of a header or footer that is more than a page number."""
    if local_name(root) not in _MARGINS:
        return ""
    pieces = (one.text or " " for one in root.iter() if local_name(one) in ("t", "p", "tab", "br"))
    text = " ".join("".join(pieces).split())
    return f"{_MARGINS[local_name(root)]}: {text}" if re.search(r"[^\W\d]", text) else ""
