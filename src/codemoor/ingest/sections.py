"""Cuts a page of notes into what is proposed: whole sections, or in a short page the rules that stand alone."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from codemoor.ingest.markdown import (
    BOILERPLATE,
    CONTENTS,
    FOLLOWS_ON,
    INDEX_ENTRY,
    LINK,
    MarkdownBlock,
    MarkdownPage,
    leads_in,
    paragraphs_of,
    says_something,
    without_bullet,
)

_FEW_RULES, _SHORT_PAGE = 8, 700
_SECTION_CHARACTERS, _PREFACE_CHARACTERS = 2_000, 200
_LATER_STEP = re.compile(r"\W*(?:step )?(?![01]\b)\d{1,3}[.):]\W", re.IGNORECASE)
_STEP_HEADING = re.compile(r"\W*(?:step|phase|stage) \d", re.IGNORECASE)


class Section(NamedTuple):
    first: int
    last: int
    headings: tuple[str, ...]
    text: str


class _Rule(NamedTuple):
    """What is never cut: a paragraph or a bullet, with all that it leads into and all that follows on from it."""

    lines: tuple[int, ...]
    text: str
    headings: tuple[str, ...]
    is_bullet: bool = False
    has_steps: bool = False


def sections_of(page: MarkdownPage, is_plain: bool) -> tuple[list[Section], dict[int, str]]:
    """The sections, and by line the reason for each thing that is in none."""
    left_out: dict[int, str] = {}
    rules = _rules(page, is_plain, left_out)
    groups: list[list[_Rule]] = []
    # What stands under the page's title alone is no section.
    depth = int(len({rule.headings[:1] for rule in rules if rule.headings}) == 1 and _has_title(page))
    is_short = len(rules) <= _FEW_RULES and _size(rules) <= _SHORT_PAGE
    for group in _groups(rules, 0, depth):
        if is_short and all(map(_stands_alone, group)) and not _is_one_order(group):
            groups += ([rule] for rule in group)
        else:
            groups.append(group)
    sections = [_section(group, page) for group in groups]
    for section in sections:
        if not says_something(section.text) and not (section.headings and _has_substance(section.text)):
            left_out[section.first] = "too short to stand alone"
    return [section for section in sections if section.first not in left_out], left_out


def _has_title(page: MarkdownPage) -> bool:
    first = next((block for block in page.blocks if block.kind == "heading"), None)
    return first is not None and not first.text.startswith(("##", "**", "__"))


def _rules(page: MarkdownPage, is_plain: bool, left_out: dict[int, str]) -> list[_Rule]:
    rules: list[_Rule] = []
    for block in page.blocks:
        for at, piece in enumerate(_pieces(block, is_plain)):
            last = rules[-1] if rules and rules[-1].headings == piece.headings else None
            is_led = last is not None and not last.is_bullet and (leads_in(last.text) or (at and block.items))
            if not is_led and (reason := _why_left_out(piece)):
                left_out[piece.lines[0]] = reason
                continue
            start = len(rules)
            if last and (is_led or _belongs_to(last, piece, block)):
                start -= 1
            if last and _LATER_STEP.match(piece.text) and block.kind != "list":
                start = _start_of_steps(rules, start)
            rules[start:] = [_joined([*rules[start:], piece])]
    return rules


def _pieces(block: MarkdownBlock, is_plain: bool) -> Iterator[_Rule]:
    parts = [(block.line, block.text)]
    if block.kind == "list":
        parts = [(item.line, item.text) for item in block.items]
    elif block.kind == "paragraph":
        parts = [(passage.line, passage.text) for passage in paragraphs_of(block, is_plain)]
    for line, text in parts if block.kind != "heading" else ():
        has_steps = block.kind == "steps" or bool(_STEP_HEADING.match(text))
        yield _Rule(
            tuple(range(line, line + text.count("\n") + 1)), text, block.headings, block.kind == "list", has_steps
        )


def _why_left_out(piece: _Rule) -> str | None:
    if any(map(CONTENTS.fullmatch, piece.headings[-1:])):
        return "a table of contents"
    says_more = re.match(r"This [^\0]*?[a-z`)]{2}\.\s+[A-Z]", piece.text)
    if BOILERPLATE.match(piece.text) and not says_more:
        return "about the file itself"
    is_entry = piece.is_bullet and INDEX_ENTRY.match(piece.text)
    if is_entry or not re.search(r"\w", LINK.sub("", LINK.sub("", piece.text))):
        return "only a link"
    return None


def _belongs_to(last: _Rule, piece: _Rule, block: MarkdownBlock) -> bool:
    is_first_under_lead = leads_in(last.text) and block.line == piece.lines[0]
    return block.kind in ("code", "table", "steps") or is_first_under_lead or bool(FOLLOWS_ON.match(piece.text))


def _start_of_steps(rules: list[_Rule], otherwise: int) -> int:
    """A paragraph between two steps ends their list, but not their order."""
    for at in reversed(range(len(rules))):
        if rules[at].headings != rules[-1].headings:
            break
        if rules[at].has_steps:
            return at
    return otherwise


def _joined(rules: list[_Rule]) -> _Rule:
    if len(rules) == 1:
        return rules[0]
    lines = tuple(line for rule in rules for line in rule.lines)
    has_steps = any(rule.has_steps for rule in rules)
    return rules[0]._replace(lines=lines, text="\n".join(rule.text for rule in rules), has_steps=has_steps)


def _groups(rules: list[_Rule], depth: int, title_depth: int) -> Iterator[list[_Rule]]:
    """The rules share their first `depth` headings. A section keeps its subsections when they fit, or when it must."""
    if _is_one_order(rules, depth) or (depth > title_depth and _size(rules) <= _SECTION_CHARACTERS):
        yield rules
        return
    waiting: list[_Rule] = []
    for heading, run in groupby(rules, lambda rule: rule.headings[depth : depth + 1]):
        for group in _groups(list(run), depth + 1, title_depth) if heading else _even_parts(list(run)):
            waiting += group
            is_preface = not heading and depth > title_depth and _size(group) < _PREFACE_CHARACTERS
            if not (is_preface or leads_in(group[-1].text)):
                yield waiting
                waiting = []
    if waiting:
        yield waiting


def _is_one_order(rules: list[_Rule], depth: int | None = None) -> bool:
    """Whether the subsections are numbered steps."""
    names = {name for rule in rules for name in (rule.headings if depth is None else rule.headings[depth : depth + 1])}
    return sum(bool(_STEP_HEADING.match(name)) for name in names) > 1


def _even_parts(rules: list[_Rule]) -> Iterator[list[_Rule]]:
    total = _size(rules)
    count, passed, cuts = -(-total // _SECTION_CHARACTERS), 0, [0]
    for at, rule in enumerate(rules):
        if at and (passed + len(rule.text) / 2) * count > total * len(cuts):
            cuts.append(at)
        passed += len(rule.text)
    return (rules[start:end] for start, end in pairwise([*cuts, len(rules)]) if start < end)


def _size(rules: list[_Rule]) -> int:
    return sum(len(rule.text) for rule in rules)


def _stands_alone(rule: _Rule) -> bool:
    is_fragment = rule.is_bullet and len(rule.text.split()) < 3 and not rule.text.endswith((".", "!"))
    return says_something(rule.text) and not (is_fragment or leads_in(rule.text) or FOLLOWS_ON.match(rule.text))


def _has_substance(text: str) -> bool:
    """Under a heading such as "Package manager", one word is a rule."""
    return bool(re.search(r"\w", text)) and not leads_in(text) and not LINK.search(text)


def _section(rules: list[_Rule], page: MarkdownPage) -> Section:
    """In the page's own words and layout, with the headings of its subsections."""
    first, last, headings = rules[0].lines[0], rules[-1].lines[-1], rules[0].headings
    while any(rule.headings[: len(headings)] != headings for rule in rules):
        headings = headings[:-1]
    kept = {line for rule in rules for line in rule.lines}
    inner = {rule.headings[:depth] for rule in rules for depth in range(len(headings) + 1, len(rule.headings) + 1)}
    if inner:
        starts = [block for block in page.blocks if block.kind == "heading" and block.line < last]
        kept.update({block.headings: block.line for block in starts if block.headings in inner}.values())
    source = enumerate(page.lines[min(kept) - 1 : last], start=min(kept))
    text = "\n".join(line.rstrip() for number, line in source if number in kept or not line.strip())
    if len(rules) == 1 and rules[0].is_bullet:
        text = without_bullet(text)
    elif len(kept) == len(rules[0].text.split("\n")) and "\n\n" not in text and text.lstrip().startswith(">"):
        text = rules[0].text
    return Section(first, last, headings, re.sub(r"\n{3,}", "\n\n", text).strip())
