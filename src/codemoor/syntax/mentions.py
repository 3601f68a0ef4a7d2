"""Where a file writes each name, outside its comments and apart from its locals. Names are kept only as hashes."""

import re
import zlib
from array import array
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from codemoor.syntax.languages import language_of
from codemoor.syntax.links import reader_of
from codemoor.syntax.records import FUNCTION_KINDS
from codemoor.syntax.semantics import semantics_of

if TYPE_CHECKING:
    from tree_sitter import Node

    from codemoor.syntax.scopes import Scopes
    from codemoor.syntax.symbols import ParsedFile

WORD = re.compile(r"[^\W\d]\w*(?:-\w+)*[?!]?")
_NAME = re.compile(rf"[$#]?({WORD.pattern})'*")
_PIECE = re.compile(r"[^\W\d]\w*")
_TEXT_NODE = re.compile("string|text|content|heredoc|regex|symbol|atom|char|escape|number|literal")
_MEMBER_NODE = re.compile("property_identifier(?:_pattern)?$|field_identifier")
_MEMBER_SIGNS = frozenset({".", "?.", "&.", "->", "?->", "::"})
_SELVES = frozenset({"self", "this", "cls"})
_ALIAS_LINE = re.compile(r"^[ \t]*(?:use|import|alias)\b.*", re.MULTILINE)
_ALIAS = re.compile(r"\b(\w+)(?: as |, as: | => )(\w+)")
# A line comment ends at a template's brackets, for the sake of `Order # {{ number }}`.
_TEXT_COMMENT = re.compile(
    r"(?:^|(?<= ))(?:#|//) [^{<\n]*|\{# .*?(?:#\}|$)|<%#.*?(?:%>|$)|<!--(?s:.*?)(?:-->|\Z)"
    r"|\{\{(?:/\*|! |!?--).*?(?:\}\}|$)|\{% comment %\}(?s:.*?)(?:endcomment|\Z)",
    re.MULTILINE,
)


class Form(IntEnum):
    """How a name is written, the likeliest use first."""

    NAME = 0
    MEMBER = 1
    DEFINITION = 2
    STRING = 3
    """By itself or in a dotted path, in a string, a template or a setting."""
    TEXT = 4
    """There too, but among other words."""


class Reach(IntEnum):
    """What the file's own scopes leave a name to mean."""

    ANYTHING = 0
    THIS_FILE = 1
    NO_METHOD = 2
    MEMBER = 3
    FIELD = 4
    """It names an argument, as a constructor's does that sets a field."""
    PACKAGE = 5
    """It is imported from what looks like a library."""
    FIXTURE = 6
    """It declares a parameter, which pytest fills from the function of that name."""


class Mentions(NamedTuple):
    """Packed arrays, with an item for each mention."""

    keys: bytes
    lines: bytes
    forms: bytes
    reaches: bytes


_Mention = tuple[str, int, Form, Reach]


def name_key(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def mentions_of(path: str, text: str) -> Mentions:
    language = language_of(path)
    found: list[_Mention] = []
    if language and language.strict:
        from codemoor.syntax.symbols import parse_file

        code = _Code(parse_file(text, language))
        found += code.mentions()
        text = code.rest.decode(errors="replace")
    if not language or not language.strict or language.embeds:
        text = _TEXT_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    found += dict.fromkeys(_in_text(text))
    names, lines, forms, reaches = zip(*found, strict=True) if found else ((), (), (), ())
    return Mentions(
        array("I", map(name_key, names)).tobytes(), array("I", lines).tobytes(), bytes(forms), bytes(reaches)
    )


def _in_text(text: str) -> Iterator[_Mention]:
    for number, line in enumerate(text.split("\n"), 1):
        for found in WORD.finditer(line):
            word, (start, end) = found[0], found.span()
            before, after = line[max(start - 2, 0) : start], line[end : end + 2]
            follows_word = before[1:] == " " and before[0].isalpha()
            is_prose = follows_word or (after[:1] == " " and after[1:].isalpha() and not before.endswith(("<", ".")))
            yield word, number, Form.TEXT if is_prose else Form.STRING, Reach.ANYTHING
            if before.endswith("\\") and word[0] in "nt":  # After an escape, as in a notebook's code.
                yield word[1:], number, Form.TEXT, Reach.ANYTHING
            if not word.isidentifier():
                pieces = _PIECE.findall(word)
                yield from ((piece, number, Form.TEXT, Reach.ANYTHING) for piece in pieces)
                if before.endswith("<"):  # `<shelf-list>` is the component ShelfList.
                    yield "".join(map(str.capitalize, pieces)), number, Form.STRING, Reach.ANYTHING


class _Code:
    """Reads the names in a syntax tree. `rest` is then the source without them and its comments and keywords."""

    def __init__(self, parsed: "ParsedFile") -> None:
        self.rest = bytearray(parsed.source)
        self._parsed = parsed
        named = (first for first in parsed.definitions if not first.symbol.is_title)
        self._defined = {one.name_node.start_byte: one.kind for first in named for one in (first, *first.clauses)}
        self._functions = [one.node.byte_range for one in parsed.definitions if one.kind in FUNCTION_KINDS]
        self._local_until: dict[str, int] = {}
        self._aliases: dict[str, str] = {}
        self._scopes: Scopes | None = None
        language = parsed.language
        if language.reader and parsed.root:
            self._scopes = reader_of(language).binder(parsed.root)
            # The languages that have overloads also use a member without `this`.
            self._has_implicit_this = semantics_of(language.family).has_overloads
        else:
            imports = "\n".join(_ALIAS_LINE.findall(parsed.source.decode(errors="replace")))
            self._aliases = {alias: name for name, alias in _ALIAS.findall(imports)}

    def mentions(self) -> Iterator[_Mention]:
        source = self._parsed.source
        previous = earlier = ""
        for node, parent in self._tokens():
            start, end = node.byte_range
            token = source[start:end].decode(errors="replace")
            if not node.is_named:
                if token.isalpha():
                    self.rest[start:end] = b" " * (end - start)
            elif written := _NAME.fullmatch(token.rpartition(".")[2]):
                self.rest[end - len(written[0].encode()) : end] = b" " * len(written[0].encode())
                name, line = written[1], node.start_point[0] + 1
                if self._defined.get(start, "prototype") != "prototype":
                    yield name, line, Form.DEFINITION, Reach.ANYTHING
                elif previous in _MEMBER_SIGNS or _is_member(node.type):
                    is_own = self._scopes and earlier in _SELVES and previous == "."
                    yield name, line, Form.MEMBER, Reach.MEMBER if is_own else Reach.ANYTHING
                elif self._scopes:
                    yield from self._bound(self._scopes, node, parent, token, name)
                elif not self._is_local(node, parent, token, previous):
                    yield name, line, Form.NAME, Reach.ANYTHING
                if name in self._aliases:
                    yield self._aliases[name], line, Form.NAME, Reach.ANYTHING
            previous, earlier = token, previous

    def _tokens(self) -> Iterator[tuple["Node", "Node"]]:
        """Each token of the code with its parent. Comments are blanked on the way, and strings are left as text."""
        from codemoor.syntax.nodes import is_comment
        from codemoor.syntax.parsing import blanked

        root = self._parsed.root
        waiting = [(root, root)] if root else []
        while waiting:
            node, parent = waiting.pop()
            kind = node.type
            is_docstring = kind == "string" and parent.type == "expression_statement" and not self._parsed.damage
            if is_docstring or is_comment(kind):
                start, end = node.byte_range
                self.rest[start:end] = blanked(self._parsed.source[start:end])
            elif node.child_count:
                waiting += [(child, node) for child in reversed(node.children)]
            elif not _is_text(kind):
                yield node, parent

    def _bound(self, scopes: "Scopes", node: "Node", parent: "Node", token: str, name: str) -> Iterator[_Mention]:
        """A bare name as the language's scopes read it. An import's alias is a mention of what it imports too."""
        line = node.start_point[0] + 1
        scope = scopes.declaring(token, scopes.around(node))
        bindings = scope.bindings[token] if scope else []
        imported = next((binding for binding in bindings if binding.kind == "import"), None)
        if parent.type == "keyword_argument" and parent.start_byte == node.start_byte:
            reach = Reach.FIELD
        elif self._has_implicit_this and (scope is None or self._is_called(node)):
            reach = Reach.ANYTHING
        elif imported:
            reach = Reach.PACKAGE if imported.module[:1].isalpha() else Reach.ANYTHING
            if imported.keys and imported.keys[-1] != name:
                yield str(imported.keys[-1]), line, Form.NAME, reach
        elif scope is None or (scope.kind == "module" and any(one.kind == "unknown" for one in bindings)):
            reach = Reach.NO_METHOD  # `APPS += …` may change what a wildcard imported.
        elif scope.kind not in ("function", "block", "property") or bindings[0].node.start_byte in self._defined:
            reach = Reach.THIS_FILE
        elif bindings[0].kind == "parameter" and bindings[0].node == node:
            reach = Reach.FIXTURE
        else:
            return
        yield name, line, Form.NAME, reach

    def _is_local(self, node: "Node", parent: "Node", name: str, previous: str) -> bool:
        """Without scopes, a local lasts from its declaration to the end of the function."""
        start, end = node.byte_range
        declarers = self._parsed.language.declarers
        is_declared = parent.type in declarers and "type" not in node.type and previous not in ("=", ":")
        if start >= self._local_until.get(name, 0) and (is_declared or previous in declarers):
            ends = [last for first, last in self._functions if first <= start < last]
            if ends or is_declared:
                self._local_until[name] = min(ends, default=end)
        return start < self._local_until.get(name, 0) and not self._is_called(node)

    def _is_called(self, node: "Node") -> bool:
        return self._parsed.source.startswith(b"(", node.end_byte)


@cache
def _is_text(node_type: str) -> bool:
    return bool(_TEXT_NODE.search(node_type))


@cache
def _is_member(node_type: str) -> bool:
    return node_type != "shorthand_property_identifier" and bool(_MEMBER_NODE.search(node_type))
