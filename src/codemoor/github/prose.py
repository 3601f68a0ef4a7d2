"""The sentences that a comment's author wrote, without code, quotations and the template's furniture."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_BODY_CHARACTERS = 65_536  # GitHub's own limit
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_HIDDEN = re.compile(r"`[^`]*`|(<!--|<(?:details|pre|blockquote|table)\b)", re.IGNORECASE)
_MAIL_TAIL = re.compile(
    r"^(?:On [^\n]{5,200}(?:\n[^\n]{0,200})?wrote:$(?!\s*^>)|-- ?$|—$|-+ ?Original Message|From: .*@|Sent from my "
    r"|Reply to this email directly|You are receiving this because)",
    re.MULTILINE,
)
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)|(?:\*\*|__)((?:[\w:?-]+ ){0,2}[\w:?-]+)(?:\*\*|__):?$|([A-Z][\w ]{1,24}):$")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_ALERT = re.compile(r">\s*(?:\[!(\w+)\]|\*\*(Warning|Note)\*\*)$", re.IGNORECASE)
_NOT_PROSE = re.compile(
    r"\[[ xX]?\]\s|\||/[a-z][\w-]*(?:\s|$)|[-=*_]{3,}$|!\[|</?[a-z][^>]*>$|\$ |\[[^]]+\]: "
    r"|Traceback \(|File \".*\", line \d|at [^\s(]+ ?\(.*\)$|at \S+:\d+|Caused by: [\w$]+\.|#\d+ +0x|goroutine \d"
    r"|[\w.]*(?:Error|Exception|[a-z]Warning)(?:\[\w+\])?: |(?:npm )?(?:ERR!|WARN |ERROR |INFO |DEBUG )|panic: "
    r"|warning: .*[/\"]"
    r"|\[?\d{4}-\d\d-\d\d[T ]\d|(?i:signed-off-by|co-authored-by):|On .*wrote:$|.*{$|}|.*\);$"
)
_CODE_SPAN = re.compile(r"`[^`]*`")
_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]+[)\"'*_]{0,3}(?=\s)|\n")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|vs|cf|approx|incl|resp)\.|\.\.)$", re.IGNORECASE)
_WRAPPED_LINE = 60


class Paragraph(NamedTuple):
    heading: str
    opens_section: bool
    sentences: list[str]


def paragraphs(body: str) -> Iterator[Paragraph]:
    text = "\n".join(_visible_lines(body[:_BODY_CHARACTERS].lstrip("\ufeff")))
    heading, opens_section = "", False
    for block in _blocks(_MAIL_TAIL.split(text, maxsplit=1)[0]):
        if isinstance(block, str):
            heading, opens_section = block, True
        elif block:
            yield Paragraph(heading, opens_section, _sentences(block))
            opens_section = False


def without_code(text: str) -> str:
    """Of the same length, with a filler in each code span."""
    return _CODE_SPAN.sub(lambda span: "`" + "x" * (len(span[0]) - 2) + "`", text)


def _visible_lines(body: str) -> Iterator[str]:
    fence = closer = ""
    for line in body.splitlines():
        if fence:
            fence = "" if line.lstrip().startswith(fence) or line.rstrip().endswith(fence) else fence
        elif not closer and (opened := _FENCE.match(line)):
            fence = opened[1]
            yield ""
        else:
            visible, closer = _outside_html(line, closer)
            yield visible.rstrip()


def _outside_html(line: str, closer: str) -> tuple[str, str]:
    """What shows of the line, and the mark that ends the element which is still open after it."""
    visible = ""
    while True:
        if closer:
            end = re.search(closer, line, re.IGNORECASE)
            if not end:
                return visible, closer
            line = line[end.end() :]
        start = next((match for match in _HIDDEN.finditer(line) if match[1]), None)
        if not start:
            return visible + line, ""
        visible, line = visible + line[: start.start()], line[start.end() :]
        closer = "-->" if start[1] == "<!--" else f"</{start[1][1:]}>"


def _blocks(text: str) -> Iterator[str | list[str]]:
    """Headings, and the lines of each paragraph or list item."""
    lines: list[str] = []
    in_alert = in_list = in_checkbox = False
    for line in text.split("\n"):
        if alert := _ALERT.match(line):
            line = f"# {alert[1] or alert[2]}"
        in_alert = bool(alert) or (in_alert and line.startswith(">"))
        line = line.removeprefix(">") if in_alert else line
        is_indented = line.startswith(("    ", "\t"))
        item = _ITEM.match(line) if in_list or not is_indented else None
        bare = line[item.end() if item else 0 :].strip()
        heading = _HEADING.match(line)
        in_checkbox = bool(re.match(r"\[[ xX]?\]", bare)) if item else in_checkbox and line.startswith(" ")
        is_code = is_indented and not item and not lines
        is_skipped = not bare or bare.startswith(">") or is_code or in_checkbox or _NOT_PROSE.match(bare)
        in_list = bool(item) or (in_list and (not bare or line[0].isspace()))
        if heading or item or is_skipped:
            yield lines
            lines = []
        if heading:
            yield (heading[1] or heading[2] or heading[3] or "").strip("*_:? ").lower()
        elif not is_skipped:
            lines.append(bare)
    yield lines


def _sentences(lines: list[str]) -> list[str]:
    text = lines[0]
    for before, line in pairwise(lines):
        is_new = len(before) < _WRAPPED_LINE and not line[0].islower() and not before.endswith((",", ":"))
        text += ("\n" if is_new else " ") + line
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(without_code(text)):
        if not _ABBREVIATION.search(text, max(end.end() - 8, 0), end.end()):
            sentences.append(text[start : end.end()].strip())
            start = end.end()
    return [sentence for sentence in (*sentences, text[start:].strip()) if sentence]
