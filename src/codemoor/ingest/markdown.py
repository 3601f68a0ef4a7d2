"""Reads a Markdown file of notes: as blocks, as the passages that proposals are known by, or as one decision record."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile
from textwrap import dedent
from typing import Literal, NamedTuple

from codemoor.notes.model import DEFAULT_TYPE, MEMORY_TYPES
from codemoor.notes.store import headers
from codemoor.notes.store.headers import Unreadable

_BlockKind = Literal["heading", "paragraph", "list", "steps", "code", "table"]

_KINDS: dict[str, _BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "blockquote_open": "paragraph",
    "bullet_list_open": "list",
    "ordered_list_open": "steps",
    "fence": "code",
    "code_block": "code",
    "table_open": "table",
}
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n(?P<fields>(?:[\w#\"'-].*\n|[ \t].*\n|\n)*?)---[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"^[ \t]*([\w-]+):(.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_OWN_RULE = re.compile(r"<!-- codemoor:start -->.{0,2000}?<!-- codemoor:end -->", re.DOTALL)
_COMMENT = re.compile(r"^[ \t]*<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_TAG_LINE = re.compile(r"^</?[A-Za-z][\w-]*(?: [^<>\n]*)?>[ \t]*$", re.MULTILINE)
_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]*(?:\[[ xX]\] )?")
_PASTED_MARK = re.compile(r"^[ \xa0]*+(?:[-*+]|#{1,6}|\d{1,9}[.)])\xa0", re.MULTILINE)
_BOLD_LINE = re.compile(r"(\*\*|__)[^*\n.!]{1,60}\1:?")

_BOLD_LINE_DEPTH = 7
_ATTACHED_LINES = 25
_FEWEST_WORDS = 3
LINK = re.compile(r"!?\[[^\[\]\n]*\](?:\([^()\n]*\)|\[[^\[\]\n]*\])|\[\[[^\[\]\n]*\]\]|https?://\S+|(?<!\S)@\S+\.md")
INDEX_ENTRY = re.compile(
    r"[*_]*(?:\[[^\]\n]*\]\((?:#[^)\n]*|[^):\n]*\.mdc?(?:#[^)\n]*)?)\)|\[\[[^\]\n]*\]\])[*_]*\s*(?:$|[^\w\s])"
)
BOILERPLATE = re.compile(
    r"this (?:file|document|guide) (?:provides|contains|gives|describes|summari[sz]es|is for)\b[^.]{0,200}"
    r"\b(?:how to work|claude|agents?|assistants?|copilot|cursor|codex|gemini)\b"
    r"|.{0,80}Codemoor's memory with `remember`|\W*last (?:updated|modified)\b",
    re.IGNORECASE,
)
CONTENTS = re.compile(r"\W*(?:table of contents|contents|toc)\W*", re.IGNORECASE)
_EXPLAINS = re.compile(r"[*_]*(?:Why|How to apply|Reason|Rationale|Cause|Fix|Solution|Workaround|Examples?)[*_]*:")
FOLLOWS_ON = re.compile(
    rf"{_EXPLAINS.pattern}"
    r"|(?:Otherwise|However|Instead|Then|It|They|That|These|[Tt]his (?:is|means|ensures|keeps|shows|way|will|also))\b"
)
SHELL = re.compile(r"\s*(?:```|~~~) ?(?:bash|sh|shell|zsh|console|powershell)\b")
_SENTENCE = re.compile(r"[A-Z].*[.!]")

_DECISION = re.compile(r"[\d. ]*(?:the )?decisions?(?: outcome| made)?", re.IGNORECASE)
_CONTEXT = re.compile(r"[\d. ]*(?:context|problem|background|motivation)\b.*", re.IGNORECASE)
_RATIONALE = re.compile(r"[\d. ]*(?:rationale|reasons?|reasoning|justification|why)\b.*", re.IGNORECASE)
_ASIDE = re.compile(r"consequences|confirmation|validation|alternatives|pros and cons", re.IGNORECASE)
_STATUS_LINE = re.compile(r"^[-*| \t]*status[*_ ]*[:|][*_ ]*(.+)", re.IGNORECASE | re.MULTILINE)
_WITHDRAWN = re.compile(
    r"^\W*(?:super[sc]eded|rejected|deprecated|obsolete|withdrawn|abandoned|replaced|declined)\b"
    r"|(?<!partly )(?<!partially )\b(?:super[sc]eded|replaced) by\b",
    re.IGNORECASE | re.MULTILINE,
)
_UNSETTLED = re.compile(r"\W*(proposed|draft)\b", re.IGNORECASE)
_FIRST_SECTIONS = ("status", "context", "context and problem statement", "decision")
_NUMBER = re.compile(r"^(?:ADR)?[-\s#]*\d+\s*[.:\u2013\u2014-]\s*", re.IGNORECASE)
_DECISION_CHARACTERS, _REASON_CHARACTERS = 2_000, 1_000

_DECLARED = {"user": "user_preference", "feedback": "learning", "reference": "documentation"}
_CUES = {
    "security": r"security|secrets?|credentials?|vulnerab\w+|sanitis\w+|sanitiz\w+",
    "decision": r"decisions?|decided|we chose",
    "learning": r"gotchas?|pitfalls?|lessons?|caveats?|troubleshooting|known issues|beware|mistakes?",
    "testing": r"tests?|testing|pytest|jest|vitest|coverage",
    "performance": r"performance|latency|benchmarks?",
    "workflow": r"commands?|workflows?|commits?|pull requests?|prs?|git|releas\w+|deploy\w*|build|install\w*|setup",
    "configuration": r"config\w*|settings|environment|env",
    "architecture": r"architecture|structure|layout|overview|components?|modules?|layers?|stack",
    "code": r"style|conventions?|naming|formatting|lint\w*",
    "requirement": r"must|never|always|do not|don't|rules?",
}


class _ListItem(NamedTuple):
    line: int
    text: str


class MarkdownBlock(NamedTuple):
    kind: _BlockKind
    line: int
    text: str
    headings: tuple[str, ...]
    """Outermost first. A heading's own is the last."""
    items: tuple[_ListItem, ...] = ()


class MarkdownPage(NamedTuple):
    fields: dict[str, str]
    """The front matter. A list is joined by commas."""
    blocks: list[MarkdownBlock]
    lines: list[str]
    """The front matter and comments are blank."""


class NotePassage(NamedTuple):
    line: int
    text: str
    headings: tuple[str, ...]


class DecisionRecord(NamedTuple):
    title: str
    text: str
    decision: list[MarkdownBlock]
    stands: bool
    """False when it was superseded, rejected or deprecated."""


def parse_page(text: str, indents_code: bool) -> MarkdownPage:
    """In plain text, an indented line is no code."""
    from markdown_it import MarkdownIt

    # Text pasted from a web page has no-break spaces, which Markdown does not take after a bullet.
    text = _PASTED_MARK.sub(lambda mark: mark[0].replace("\xa0", " "), text.replace("\r", " "))
    front = _FRONT_MATTER.match(text)
    fields = _fields(front["fields"]) if front else {}
    if front and fields:
        text = _blank(front) + text[front.end() :]
    for hidden in (_OWN_RULE, _COMMENT, _TAG_LINE):
        text = hidden.sub(_blank, text)
    parser = MarkdownIt("commonmark").enable("table").disable(["inline", *(() if indents_code else ("code",))])
    lines = text.split("\n")
    blocks: list[MarkdownBlock] = []
    items: list[list[_ListItem]] = []
    headings: dict[int, str] = {}
    for token in parser.parse(text):
        if not token.map or token.level > 1:
            continue
        line, source = token.map[0] + 1, "\n".join(lines[slice(*token.map)]).rstrip()
        if token.type == "list_item_open" and blocks[-1].kind in ("list", "steps"):
            items[-1].append(_ListItem(line, without_bullet(source)))
        elif token.level == 0 and (kind := _KINDS.get(token.type)):
            if token.type == "blockquote_open":
                source = re.sub(r"(?m)^ {0,3}> ?(?:\[![A-Z]+\])?", "", source)
            if kind == "heading" or (_BOLD_LINE.fullmatch(source) and len(source.split()) < 5):
                depth = int(token.tag[1]) if kind == "heading" else _BOLD_LINE_DEPTH
                kind = "heading"
                headings = {level: name for level, name in headings.items() if level < depth}
                headings[depth] = source.split("\n")[0].replace("**", "").strip("# \t:")
            blocks.append(MarkdownBlock(kind, line, source, tuple(headings.values())))
            items.append([])
    blocks = [block._replace(items=tuple(own)) for block, own in zip(blocks, items, strict=True)]
    return MarkdownPage(fields, blocks, lines)


def passages_of(page: MarkdownPage, is_plain: bool) -> list[NotePassage]:
    """Each bullet, paragraph and row. What was proposed is recognised by these, so no release may cut them anew."""
    found: list[NotePassage] = []
    before: MarkdownBlock | None = None
    for block in page.blocks:
        if block.kind == "heading" or any(map(CONTENTS.fullmatch, block.headings[-1:])):
            before = None
            continue
        open_passage = found[-1] if before and found and found[-1].headings == block.headings else None
        is_led = bool(open_passage and before and before.kind == "paragraph" and leads_in(open_passage.text))
        if block.kind in ("list", "steps", "table"):
            found += _listed(block, found.pop() if is_led else None)
        elif block.kind == "code" and block.text.count("\n") > _ATTACHED_LINES:
            before = None
            continue
        elif open_passage and (is_led or block.kind == "code" or FOLLOWS_ON.match(block.text)):
            found[-1] = open_passage._replace(text=f"{open_passage.text}\n\n{block.text}")
        elif block.kind == "paragraph" or SHELL.match(block.text):
            found += paragraphs_of(block, is_plain)
        else:
            continue
        before = block
    return [passage for passage in found if says_something(passage.text)]


def record_of(page: MarkdownPage, in_records_folder: bool) -> DecisionRecord | None:
    """None for a page that is no decision record."""
    decision, status = _section(page, _DECISION), _status(page)
    # A title such as "Background jobs" or "Why we use X" opens no section.
    outermost = decision[0].headings[0] if decision else ""
    context, rationale = (_section(page, name, title=outermost) for name in (_CONTEXT, _RATIONALE))
    if not (decision and (in_records_folder or status or context)):
        return DecisionRecord("", "", [], False) if in_records_folder and _WITHDRAWN.search(status) else None
    text = _opening(decision, _DECISION_CHARACTERS)
    rationale = [block for block in rationale if block not in decision]
    if reason := rationale or context:
        text += f"\n\n{'Why' if rationale else 'Context'}: {_opening(reason, _REASON_CHARACTERS)}"
    if unsettled := _UNSETTLED.match(status):
        text += f"\n\nStatus: {unsettled[1].lower()}"
    return DecisionRecord(_title(page), text, decision, not _WITHDRAWN.search(status))


def memory_type_of(content: str, headings: tuple[str, ...], declared: str) -> str:
    """What the front matter says, else the nearest heading, else the text."""
    declared = _DECLARED.get(declared.lower(), declared.lower())
    if declared in MEMORY_TYPES:
        return declared
    # The page's own title says little about one passage.
    for text in (*reversed(headings[1:] or headings), content):
        for memory_type, cue in _CUES.items():
            if re.search(rf"(?<![\w/.-])(?:{cue})(?![\w/-]|\.\w)", text, re.IGNORECASE):
                return memory_type
    return DEFAULT_TYPE


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def without_bullet(source: str) -> str:
    first, _, rest = source.partition("\n")
    return f"{_BULLET.sub('', first, count=1)}\n{dedent(rest)}".rstrip()


def _fields(header: str) -> dict[str, str]:
    """Cursor writes `globs: *.ts`, which is not YAML, so each field is read by itself."""
    fields = {}
    for key, written in _FIELD.findall(header):
        value = written.strip()
        with suppress(Unreadable):
            value = headers.load(f"value:{written}").get("value", value)
        fields[headers.normal_key(key)] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return fields


def leads_in(text: str) -> bool:
    return text.rstrip("*_ ").endswith(":")


def paragraphs_of(block: MarkdownBlock, is_plain: bool) -> list[NotePassage]:
    """Plain rule files have a rule to a line, with no blank line between."""
    lines = [line.strip() for line in block.text.split("\n")]
    if is_plain and all(_SENTENCE.fullmatch(line) or line[:1].isupper() for line in lines):
        return [NotePassage(block.line + offset, line, block.headings) for offset, line in enumerate(lines)]
    return [NotePassage(block.line, block.text.strip(), block.headings)]


def _listed(block: MarkdownBlock, lead: NotePassage | None) -> Iterator[NotePassage]:
    items = list(_rows(block)) if block.kind == "table" else [(item.line, item.text) for item in block.items]
    entries: list[tuple[int, str]] = []
    for line, text in items:
        if entries and _EXPLAINS.match(text):
            entries[-1] = entries[-1][0], f"{entries[-1][1]}\n{text}"
        elif not INDEX_ENTRY.match(text):
            entries.append((line, text))
    fragments = sum(len(text.split()) < _FEWEST_WORDS for _, text in entries)
    is_procedure = block.kind == "steps" and not re.search(
        r"(?i)rule|principle|guideline|convention|gotcha|pitfall|note|practice",
        " ".join((*block.headings[-1:], lead.text if lead else "")),
    )
    if entries and (is_procedure or 2 * fragments > len(entries)):
        text = f"{lead.text}\n{block.text}" if lead else block.text
        yield NotePassage(lead.line if lead else block.line, text, block.headings)
        return
    opening = ""
    if lead:
        # Only the last sentence leads in. What comes before it is a passage of its own.
        *earlier, last = re.split(r"(?<=[a-z`)]{2}\.)\s+(?=[A-Z])|\n\n", lead.text)
        opening = f"{last}\n- "
        if earlier:
            yield lead._replace(text=lead.text.removesuffix(last).rstrip())
    yield from (NotePassage(line, opening + text, block.headings) for line, text in entries)


def _rows(table: MarkdownBlock) -> Iterator[tuple[int, str]]:
    names, _, *rows = (re.split(r"(?<!\\)\|", row.strip().strip("|")) for row in table.text.split("\n"))
    for line, cells in enumerate(rows, start=table.line + 2):
        pairs = ((name.strip(), cell.strip()) for name, cell in zip(names, cells, strict=False))
        yield line, "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)


def says_something(text: str) -> bool:
    prose = LINK.sub(" ", LINK.sub(" ", text))  # A badge is an image inside a link.
    words = re.findall(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_]+", prose)
    if prose != text:
        fewest = _FEWEST_WORDS + 2  # Beside a link, a few words only point at it.
    elif text.endswith((".", "!")):
        fewest = 2
    else:
        fewest = _FEWEST_WORDS
    is_bare_lead = leads_in(text) and not re.search(r"\.\s", text)
    return len(words) >= fewest and not is_bare_lead and not BOILERPLATE.match(text)


def _title(page: MarkdownPage) -> str:
    """Empty for a record that starts with one of its sections."""
    title = page.fields.get("title") or next(block.headings[0] for block in page.blocks if block.headings)
    return "" if title.lower() in _FIRST_SECTIONS else _NUMBER.sub("", title)


def _section(page: MarkdownPage, name: re.Pattern[str], title: str = "") -> list[MarkdownBlock]:
    """The blocks under that heading, without subsections such as Consequences and Alternatives."""
    found = []
    for block in page.blocks:
        within = list(dropwhile(lambda heading: heading == title or not name.fullmatch(heading), block.headings))
        if within and block.kind != "heading" and not any(map(_ASIDE.search, within[1:])):
            found.append(block)
    return found


def _status(page: MarkdownPage) -> str:
    # A status in bold reads as a heading of its own.
    section = [block for block in page.blocks if "status" in map(str.lower, block.headings)][1:]
    lines = [found for block in page.blocks[:8] for found in _STATUS_LINE.findall(block.text.lstrip("#"))]
    return page.fields.get("status") or "\n".join(block.text for block in section) or "\n".join(lines)


def _opening(blocks: list[MarkdownBlock], characters: int) -> str:
    """Whole blocks, as far as they fit."""
    first, *others = [block.text for block in blocks if block.kind != "code"] or [blocks[0].text]
    for text in others:
        if len(first) + len(text) > characters:
            break
        first += f"\n\n{text}"
    return first
