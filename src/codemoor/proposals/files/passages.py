"""Picks the passages that can stand by themselves out of a page of notes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codemoor.proposals.files.markdown import Block, Page

_ATTACHED_LINES = 25
_FEWEST_WORDS = 3
_LINK = re.compile(r"!?\[[^\[\]\n]*\](?:\([^()\n]*\)|\[[^\[\]\n]*\])|\[\[[^\[\]\n]*\]\]|https?://\S+|(?<!\S)@\S+\.md")
_INDEX_ENTRY = re.compile(
    r"[*_]*(?:\[[^\]\n]*\]\((?:#[^)\n]*|[^):\n]*\.mdc?(?:#[^)\n]*)?)\)|\[\[[^\]\n]*\]\])[*_]*\s*(?:$|[^\w\s])"
)
_FURNITURE = re.compile(
    r"this (?:file|document|guide) (?:provides|contains|gives|describes|summari[sz]es|is for)\b[^.]{0,200}"
    r"\b(?:how to work|claude|agents?|assistants?|copilot|cursor|codex|gemini)\b"
    r"|.{0,80}Codemoor's memory with `remember`|\W*last (?:updated|modified)\b",
    re.IGNORECASE,
)
_CONTENTS = re.compile(r"\W*(?:table of contents|contents|toc)\W*", re.IGNORECASE)
_EXPLAINS = re.compile(r"[*_]*(?:Why|How to apply|Reason|Rationale|Cause|Fix|Solution|Workaround|Examples?)[*_]*:")
_FOLLOWS_ON = re.compile(
    rf"{_EXPLAINS.pattern}"
    r"|(?:Otherwise|However|Instead|Then|It|They|That|These|[Tt]his (?:is|means|ensures|keeps|shows|way|will|also))\b"
)
_SHELL = re.compile(r"\s*(?:```|~~~) ?(?:bash|sh|shell|zsh|console|powershell)\b")
_SENTENCE = re.compile(r"[A-Z].*[.!]")


class Passage(NamedTuple):
    line: int
    text: str
    headings: tuple[str, ...]


def passages_of(page: Page, is_plain: bool) -> list[Passage]:
    """A list keeps the line that leads into it, and a paragraph keeps its example and its reason."""
    found: list[Passage] = []
    before: Block | None = None
    for block in page.blocks:
        if block.kind == "heading" or any(map(_CONTENTS.fullmatch, block.headings[-1:])):
            before = None
            continue
        open_passage = found[-1] if before and found and found[-1].headings == block.headings else None
        is_led = bool(open_passage and before and before.kind == "paragraph" and _leads_in(open_passage.text))
        if block.kind in ("list", "steps", "table"):
            found += _listed(block, found.pop() if is_led else None)
        elif block.kind == "code" and block.text.count("\n") > _ATTACHED_LINES:
            before = None
            continue
        elif open_passage and (is_led or block.kind == "code" or _FOLLOWS_ON.match(block.text)):
            found[-1] = open_passage._replace(text=f"{open_passage.text}\n\n{block.text}")
        elif block.kind == "paragraph" or _SHELL.match(block.text):
            found += _paragraphs(block, is_plain)
        else:
            continue
        before = block
    return [passage for passage in found if _says_something(passage.text)]


def _leads_in(text: str) -> bool:
    return text.rstrip("*_ ").endswith(":")


def _paragraphs(block: Block, is_plain: bool) -> list[Passage]:
    """Plain rule files have a rule to a line, with no blank line between."""
    lines = [line.strip() for line in block.text.split("\n")]
    if is_plain and all(_SENTENCE.fullmatch(line) or line[:1].isupper() for line in lines):
        return [Passage(block.line + offset, line, block.headings) for offset, line in enumerate(lines)]
    return [Passage(block.line, block.text.strip(), block.headings)]


def _listed(block: Block, lead: Passage | None) -> Iterator[Passage]:
    items = list(_rows(block)) if block.kind == "table" else [(item.line, item.text) for item in block.items]
    entries: list[tuple[int, str]] = []
    for line, text in items:
        if entries and _EXPLAINS.match(text):
            entries[-1] = entries[-1][0], f"{entries[-1][1]}\n{text}"
        elif not _INDEX_ENTRY.match(text):
            entries.append((line, text))
    fragments = sum(len(text.split()) < _FEWEST_WORDS for _, text in entries)
    is_procedure = block.kind == "steps" and not re.search(
        r"(?i)rule|principle|guideline|convention|gotcha|pitfall|note|practice",
        " ".join((*block.headings[-1:], lead.text if lead else "")),
    )
    if entries and (is_procedure or 2 * fragments > len(entries)):
        text = f"{lead.text}\n{block.text}" if lead else block.text
        yield Passage(lead.line if lead else block.line, text, block.headings)
        return
    opening = ""
    if lead:
        # Only the last sentence leads in. What comes before it is a passage of its own.
        *earlier, last = re.split(r"(?<=[a-z`)]{2}\.)\s+(?=[A-Z])|\n\n", lead.text)
        opening = f"{last}\n- "
        if earlier:
            yield lead._replace(text=lead.text.removesuffix(last).rstrip())
    yield from (Passage(line, opening + text, block.headings) for line, text in entries)


def _rows(table: Block) -> Iterator[tuple[int, str]]:
    names, _, *rows = (re.split(r"(?<!\\)\|", row.strip().strip("|")) for row in table.text.split("\n"))
    for line, cells in enumerate(rows, start=table.line + 2):
        pairs = ((name.strip(), cell.strip()) for name, cell in zip(names, cells, strict=False))
        yield line, "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)


def _says_something(text: str) -> bool:
    prose = _LINK.sub(" ", _LINK.sub(" ", text))  # A badge is an image inside a link.
    words = re.findall(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_]+", prose)
    # Beside a link, a few words only point at it.
    fewest = _FEWEST_WORDS + 2 if prose != text else 2 if text.endswith((".", "!")) else _FEWEST_WORDS
    is_bare_lead = _leads_in(text) and not re.search(r"\.\s", text)
    return len(words) >= fewest and not is_bare_lead and not _FURNITURE.match(text)
