"""Cuts a page of notes into the sentences that are checked against the code."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from codemoor.ingest.markdown import SHELL, MarkdownBlock, leads_in, parse_page
from codemoor.notes.model import Note, title_heading

_LONGEST = 2_000
_ITEM_START = re.compile(r"\n(?=[ \t]*(?:[-*+] |\||\d+[.)] |\n))")
_MARK = re.compile(r"^(?:[-*+]|\d+[.)]|#+)\s+")
_SENTENCE_START = re.compile(r"(?<=\S[.!])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[A-Z`*])")
_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_TREE_ENTRY = re.compile(r"[\s│]*[├└]─+ ?([\w.@/-]+)(?:\s|$)")
_CODE = re.compile(r"`[^`]*`|(?<!\S)[^\s/]*/\S+")
_TELLS_HISTORY = re.compile(
    r"(?:\b(?:was|were|been|we|got|since)\s+(?:\w+ )?|^[^\w\n]*|\()"
    r"(?:removed|deleted|dropped|renamed|replaced|retired|moved)\b"
    r"|\b(?:replaces|no longer|formerly|previously|(?:is|are) gone|used to (?:be|live|have)|there is no"
    r"|(?:does not|doesn't|do not|don't) exist)\b",
    re.IGNORECASE | re.MULTILINE,
)


class Page(NamedTuple):
    path: str
    """From the project's top, or absolute for a file elsewhere. Empty for a comment."""
    folder: str
    """The project's folder from which its relative paths start."""
    blocks: tuple[MarkdownBlock, ...]
    saved_at: datetime


class Sentence(NamedTuple):
    path: str
    folder: str
    line: int
    source: str
    """As the page has it, with its bullet and its line breaks."""
    lead: str
    """Its heading, and what leads into it."""
    is_fenced: bool = False
    """It is a command, or an entry in a drawing of the folders."""

    @property
    def text(self) -> str:
        return " ".join(_MARK.sub("", self.source).split())

    def prose(self, until: str = "\0") -> str:
        """With its lead, and without the code in either."""
        return _CODE.sub("", f"{self.lead}\n{self.source.partition(until)[0]}")


def page_of(note: Note) -> Page:
    """A proposal's text, as if it stood in the file that it came from."""
    heading = title_heading(note.title, note.content) or ""
    blocks = parse_page(f"# {heading}\n\n{note.content}", True).blocks
    return Page(source_path(note), source_folder(note), tuple(blocks[1:]), note.created_at)


def source_path(note: Note) -> str:
    match = re.fullmatch(r"file:(.*):\d+", note.origin)
    return match[1] if match else ""


def source_folder(note: Note) -> str:
    """Where the relative paths of a proposal from one of the project's files start."""
    match = re.fullmatch(r"file:(?!/|[A-Za-z]:/)(.*)/[^/]*", note.origin)
    return match[1] if match else ""


def sentences_of(page: Page) -> Iterator[Sentence]:
    """Without those that tell how things once were."""
    lead = ""
    for block in page.blocks:
        heading = "\n".join((*block.headings[-1:], lead))[-_LONGEST:]
        fenced = [Sentence(page.path, page.folder, *one, heading, True) for one in _fenced_lines(block)]
        written = [
            Sentence(page.path, page.folder, line, source, f"{heading}\n{parent}")
            for line, source, parent in _prose(block)
        ]
        for sentence in (*written, *fenced):
            if len(sentence.source) <= _LONGEST and not _TELLS_HISTORY.search(sentence.prose()):
                yield sentence
        lead = written[-1].source if written and block.kind == "paragraph" and leads_in(block.text) else ""


def _fenced_lines(block: MarkdownBlock) -> Iterator[tuple[int, str]]:
    for fence in _FENCED.finditer(block.text):
        first = block.line + block.text.count("\n", 0, fence.start())
        for line, text in enumerate(fence[0].split("\n")[1:-1], start=first + 1):
            if entry := _TREE_ENTRY.match(text):
                yield line, f"`{entry[1]}`"
            elif SHELL.match(fence[0]) and (command := text.partition("#")[0].strip().removeprefix("$ ")):
                yield line, f"`{command}`"


def _prose(block: MarkdownBlock) -> Iterator[tuple[int, str, str]]:
    """Each sentence with its line, and with the bullet that it is nested under."""
    if block.kind == "code":
        return
    line, parent = block.line, ""
    for item in _ITEM_START.split(_FENCED.sub(lambda fence: "\n" * fence[0].count("\n"), block.text)):
        is_nested = item.startswith((" ", "\t"))
        number = re.match(r"\s*(?:#+ )?(?:\d+\.\s+)?", item)
        starts = [0, *(gap.end() for gap in _SENTENCE_START.finditer(item, number.end() if number else 0))]
        for start, end in zip(starts, [*starts[1:], len(item)], strict=True):
            if source := item[start:end].strip():
                yield line + item.count("\n", 0, item.index(source, start)), source, parent if is_nested else ""
        if item and not is_nested:
            parent = item[:_LONGEST]
        line += item.count("\n") + 1
