"""Splits Markdown into its front matter and its blocks, each with its line and the headings above it."""

import re
from contextlib import suppress
from textwrap import dedent
from typing import Literal, NamedTuple

from codemoor.memory import headers
from codemoor.memory.headers import Unreadable

Kind = Literal["heading", "paragraph", "list", "steps", "code", "table"]

_KINDS: dict[str, Kind] = {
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


class Item(NamedTuple):
    line: int
    text: str


class Block(NamedTuple):
    kind: Kind
    line: int
    text: str
    headings: tuple[str, ...]
    """Outermost first. A heading's own is the last."""
    items: tuple[Item, ...] = ()


class Page(NamedTuple):
    fields: dict[str, str]
    """The front matter. A list is joined by commas."""
    blocks: list[Block]


def parse_page(text: str, indents_code: bool) -> Page:
    """In plain text, an indented line is no code."""
    from markdown_it import MarkdownIt

    fields: dict[str, str] = {}
    # Text pasted from a web page has no-break spaces, which Markdown does not take after a bullet.
    text = _PASTED_MARK.sub(lambda mark: mark[0].replace("\xa0", " "), text.replace("\r", " "))
    if (front := _FRONT_MATTER.match(text)) and (fields := _fields(front["fields"])):
        text = _blank(front) + text[front.end() :]
    for hidden in (_OWN_RULE, _COMMENT, _TAG_LINE):
        text = hidden.sub(_blank, text)
    parser = MarkdownIt("commonmark").enable("table").disable(["inline", *(() if indents_code else ("code",))])
    lines = text.split("\n")
    blocks: list[Block] = []
    items: list[list[Item]] = []
    headings: dict[int, str] = {}
    for token in parser.parse(text):
        if not token.map or token.level > 1:
            continue
        line, source = token.map[0] + 1, "\n".join(lines[slice(*token.map)]).rstrip()
        if token.type == "list_item_open" and blocks[-1].kind in ("list", "steps"):
            items[-1].append(Item(line, _without_bullet(source)))
        elif token.level == 0 and (kind := _KINDS.get(token.type)):
            if token.type == "blockquote_open":
                source = re.sub(r"(?m)^ {0,3}> ?(?:\[![A-Z]+\])?", "", source)
            if kind == "heading" or (_BOLD_LINE.fullmatch(source) and len(source.split()) < 5):
                kind, depth = "heading", int(token.tag[1]) if kind == "heading" else 7
                headings = {level: name for level, name in headings.items() if level < depth}
                headings[depth] = source.split("\n")[0].replace("**", "").strip("# \t:")
            blocks.append(Block(kind, line, source, tuple(headings.values())))
            items.append([])
    return Page(fields, [block._replace(items=tuple(own)) for block, own in zip(blocks, items, strict=True)])


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _without_bullet(source: str) -> str:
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
