"""A document, whatever its format was."""

from typing import NamedTuple


class Document(NamedTuple):
    text: str
    """Markdown, with headings and tables. Of a text or Markdown file, the file's own lines."""
    page_starts: tuple[int, ...] = ()
    """For a PDF: where in the text each page starts."""
    is_markdown: bool = True
    """False for plain text, in which `#` starts no heading."""
    warnings: tuple[str, ...] = ()
