"""Any text file as a run of tokens with their lines, without what a formatter can change. Secrets are masked.

Stored stamps of lines depend on these tokens. Hooks import this module, so the parser is loaded only where it is used.
"""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from codemoor.anchors.fingerprints import parsed_code
from codemoor.core.masking import mask
from codemoor.syntax.languages import is_parsed
from codemoor.syntax.records import PlacedToken, Symbol

Lines = tuple[int, int]
"""The first and the last, counted from 1."""

# Quotes, commas, brackets and the sign between a key and its value are left out, since each format has its own.
_PLAIN_TOKEN = re.compile(r"\w+(?:[.-]\w+)*|[<>=!~^]=+|-(?=\w)|[^\s\w\"'`,;:=\[\]{}()\\-]")
_COMMENT = re.compile(
    r"""("[^"\n]*"|'[^'\n]*')|(?:^|(?<=\s))(?:#(?![!\da-fA-F]{3})|//\s|^;|/\*+(?!\S)).*|^\s+\*(?:/|$| ).*|<!--.*?-->"""
)
# Settings move between these and the formats that are no code.
_SETTINGS_AS_CODE = re.compile(r"(?:^|/)(?:setup\.py|(?:[\w-]+\.config|\.\w+rc)\.[cm]?js)$")
_PROSE_FILES = (".md", ".mdx", ".markdown", ".rst", ".adoc")
_LAYOUT = (",", ";", "{", "}", "\x02", "\x03", "\x04")
_TITLE = re.compile(r"\[[^,]+\]\s*$|FROM ")
_WORD = re.compile(r"\w")
_CONFLICT = re.compile(r"^<{7} .*?^={7}\r?$.*?^>{7} ", re.MULTILINE | re.DOTALL)


class Stream(NamedTuple):
    tokens: tuple[PlacedToken, ...]
    marks: bytes
    """One byte of each token's hash: enough to line up two runs, and too little to tell what a token was."""
    symbols: tuple[Symbol, ...] = ()
    damage: tuple[Lines, ...] = ()
    """What the parser could not read, and merge conflicts."""
    is_code: bool = False
    text: tuple[str, ...] = ()
    """The lines."""
    sections: tuple[str, ...] = ()
    """For each line, the qualified name of its symbol, or the title and the keys that it stands under."""

    def span(self, lines: Lines) -> range:
        """The positions of the tokens in those lines."""
        first = bisect_left(self.tokens, lines[0], key=lambda token: token.last_line)
        return range(first, bisect_right(self.tokens, lines[1], key=lambda token: token.line))

    def lines(self, span: range) -> Lines:
        """For an empty span, the line where it would be."""
        if not self.tokens:
            return 1, 1
        first = self.tokens[min(span.start, len(self.tokens) - 1)].line
        return first, self.tokens[span[-1]].last_line if span else first

    def texts(self, span: range) -> list[str]:
        return [token.text for token in self.tokens[span.start : span.stop]]

    def around(self, lines: Lines) -> Symbol | None:
        """The innermost symbol that holds all those lines."""
        holding = [one for one in self.symbols if one.start_line <= lines[0] and lines[1] <= one.end_line]
        return min(holding, key=lambda one: one.end_line - one.start_line, default=None)

    def headings(self, line: int) -> Iterator[int]:
        """The lines that a line stands under, the nearest first: each is indented less than the one before."""
        depth = _indent(self.text[line - 1])
        for above in range(line - 1, 0, -1):
            if not depth:
                return
            if _indent(self.text[above - 1]) < depth and any(map(_WORD.search, self.texts(self.span((above, above))))):
                depth = _indent(self.text[above - 1])
                yield above

    def block(self, line: int) -> Lines:
        """A line, with those under it that are indented more. A title takes all up to the next one."""
        is_title, last = _TITLE.match(self.text[line - 1]), line
        for number, text in enumerate(self.text[line:], line + 1):
            if text.strip():
                if _TITLE.match(text) if is_title else _indent(text) <= _indent(self.text[line - 1]):
                    break
                last = number
        return line, last

    def title(self, line: int) -> int:
        """The line of the `[title]` that a line stands under, or 0."""
        return next((one for one in range(line, 0, -1) if _TITLE.match(self.text[one - 1])), 0)

    def section(self, line: int) -> str:
        """The name of the symbol that a line is in, or the title and the keys that it stands under."""
        return self.sections[line - 1].rpartition("::")[2] if self.is_code else self.sections[line - 1]

    def span_of(self, local_id: str) -> range | None:
        symbol = next((one for one in self.symbols if one.local_id == local_id), None)
        return self.span((symbol.start_line, symbol.end_line)) if symbol else None


@lru_cache(maxsize=64)
def stream_of(path: str, text: str, with_comments: bool = False) -> Stream:
    """With comments, a program is read as plain words, like a file in no known language."""
    text = mask(text).replace("\r\n", "\n")
    lines = tuple(text.split("\n"))
    parsed = parsed_code(path, text) if is_read_as_code(path) and not with_comments else None
    if parsed and parsed.root:
        from codemoor.syntax.tokens import placed_tokens

        tokens = tuple(token for token in placed_tokens(parsed) if token.text not in _LAYOUT)
        return Stream(
            tokens, _marks(tokens), parsed.symbols, parsed.damage, True, lines, _symbol_names(lines, parsed.symbols)
        )
    tokens = tuple(_plain_tokens(lines, with_comments or path.lower().endswith(_PROSE_FILES)))
    conflicts = [
        (text.count("\n", 0, one.start()) + 1, text.count("\n", 0, one.end()) + 1) for one in _CONFLICT.finditer(text)
    ]
    return Stream(tokens, _marks(tokens), (), tuple(conflicts), False, lines, tuple(_key_paths(lines, tokens)))


def is_read_as_code(path: str) -> bool:
    return is_parsed(path) and not _SETTINGS_AS_CODE.search(path)


def _symbol_names(lines: Sequence[str], symbols: Sequence[Symbol]) -> tuple[str, ...]:
    names: dict[int, str] = {}
    for symbol in sorted(symbols, key=lambda one: one.start_line - one.end_line):
        names |= dict.fromkeys(range(symbol.start_line, symbol.end_line + 1), symbol.qualified)
    return tuple(names.get(number, "") for number in range(1, len(lines) + 1))


def _key_paths(lines: Sequence[str], tokens: Sequence[PlacedToken]) -> Iterator[str]:
    keys = {token.line: token.text for token in reversed(tokens) if _WORD.search(token.text)}
    title, above = "", list[tuple[int, str]]()
    for number, line in enumerate(lines, 1):
        title = line.strip() if _TITLE.match(line) else title
        if number in keys:
            above = [(indent, key) for indent, key in above if indent < _indent(line)]
        yield " ".join([title, *(key for _, key in reversed(above))])
        if number in keys:
            above.append((_indent(line), keys[number]))


def _marks(tokens: Sequence[PlacedToken]) -> bytes:
    return bytes(zlib.crc32(token.text.encode(errors="replace")) & 0xFF for token in tokens)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _plain_tokens(lines: Sequence[str], with_comments: bool) -> Iterator[PlacedToken]:
    for number, line in enumerate(lines, 1):
        kept = line if with_comments else _COMMENT.sub(lambda found: found[1] or "", line)
        for token in _PLAIN_TOKEN.findall(kept):
            # One format writes `line-length: true`, and the next `line_length = True`.
            spelled = token.lower() if token.lower() in ("true", "false") else re.sub(r"(?<=\w)-", "_", token)
            yield PlacedToken(spelled, number, number)
