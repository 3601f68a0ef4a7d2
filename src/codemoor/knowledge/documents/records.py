"""A document, whatever its format was."""

import re
from typing import NamedTuple, Self

from codemoor.core import limits


class Document(NamedTuple):
    text: str
    """Markdown, with headings and tables. Of a text or Markdown file, the file's own lines."""
    page_starts: tuple[int, ...] = ()
    """For a PDF: where in the text each page starts."""
    is_markdown: bool = True
    """False for plain text, in which `#` starts no heading."""
    warnings: tuple[str, ...] = ()


def unread_mark(kind: str, words: str = "") -> str:
    """Stands in the text for a part that is no text, with the words that describe it."""
    words = " ".join(words.split())
    return f"[{kind}: {words}]" if words else f"[{kind}]"


def without_bare_marks(text: str) -> str:
    return re.sub(r"\[(?:image|embedded content)\]", "", text).strip()


class UnreadableError(Exception):
    """Says why a document cannot be read, and the next step. The name of the document is added later."""

    @classmethod
    def damaged(cls, kind: str) -> Self:
        return cls(f"the {kind} is damaged or cut short. Download or export it again")

    @classmethod
    def encrypted(cls, kind: str) -> Self:
        return cls(f"the {kind} is encrypted. Open it with its password and save a copy without one")

    @classmethod
    def unsupported(cls, kind: str, step: str) -> Self:
        return cls(f"it is {kind}, and the formats read are HTML, text, Markdown, PDF and docx. {step}")

    @classmethod
    def too_long(cls) -> Self:
        return cls(f"it has more than {limits.DOCUMENT_CHARACTERS:,} characters. Split it into smaller files")
