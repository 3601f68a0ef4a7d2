"""Finds the matches in one file. These run in worker processes, so their arguments are plain values."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from codemoor.syntax.dialects import readable
from codemoor.syntax.file_kinds import language_name
from codemoor.syntax.languages import BY_NAME, language_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

COMPONENTS = frozenset({"svelte", "vue"})
"""Their script blocks are searched as JavaScript or TypeScript."""


class Match(NamedTuple):
    start_line: int
    end_line: int
    rewrite: str | None = None


def pattern_matches(configs: Mapping[str, Any], rewrite: str | None, path: str, text: str) -> list[Match]:
    """`configs` has a rule for each language."""
    from ast_grep_py import SgRoot

    language = language_name(path)
    if language in COMPONENTS:
        scripts, dialect = readable(text.encode(errors="replace"), BY_NAME[language])
        text, language = scripts.decode(), dialect.name
    matches = []
    for node in SgRoot(text, language).root().find_all(configs[language]) if language in configs else ():
        start, end = node.range().start, node.range().end
        last = end.line + 1 if end.column or end.line == start.line else end.line
        matches.append(Match(start.line + 1, last, None if rewrite is None else _rewritten(node, rewrite, text)))
    return matches


def reference_matches(name: re.Pattern[str], path: str, text: str) -> list[Match]:
    """The lines on which the name stands as code: not in a comment or a string, and not where it is defined."""
    from codemoor.syntax.symbols import parse_file

    language = language_of(path)
    if language is None or (parsed := parse_file(text, language)).root is None:
        return []
    defined = {definition.name_node.end_byte for definition in parsed.definitions}
    lines, characters, offset = set(), 0, 0
    for found in name.finditer(text):
        offset += len(text[characters : found.start()].encode(errors="replace"))
        characters, end = found.start(), offset + len(found[0].encode(errors="replace"))
        node = parsed.root.descendant_for_byte_range(offset, end)
        is_token = node is not None and node.end_byte == end and offset - node.start_byte <= 1
        if node and is_token and end not in defined and not re.search("comment|string|text|content|value", node.type):
            lines.add(node.start_point[0] + 1)
    return [Match(line, line) for line in sorted(lines)]


def _rewritten(node: "SgNode", rewrite: str, text: str) -> str:
    from codemoor.codemap.structural.patterns import METAVARIABLE

    def captured(variable: re.Match[str]) -> str:
        name = variable[0].lstrip("$")
        nodes = [single] if (single := node.get_match(name)) else node.get_multiple_matches(name)
        return text[nodes[0].range().start.index : nodes[-1].range().end.index] if nodes else ""

    return METAVARIABLE.sub(captured, rewrite)
