"""Loads grammars and queries, and chooses the grammar for a file."""

import importlib
import os
import re
import time
from dataclasses import dataclass, field
from functools import cache, lru_cache

import tree_sitter
from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.languages import BY_NAME, Language

# `Node.text` reads through the same callback, and copies this much each time.
_READ_BYTES = 512

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))

_SCRIPT_OR_COMMENT = re.compile(
    rb"""<!--|^[ \t]*<script(?=[\s>])((?:"[^"<\n]*"|"[^"\n]*"|'[^'\n]*'|[^<>"'])*+)>""", re.MULTILINE
)
_LANG = re.compile(rb"""\blang\s*=\s*["']?(\w+)""")

_CPP = re.compile(
    rb"^[ \t]*(?:(?:class|namespace) [\w: ]+\s*[{;]|template ?<|(?:public|private|protected):|using namespace "
    rb"|#include <[a-z_]+>)",
    re.MULTILINE,
)
_CONDITIONAL = re.compile(rb"^[ \t]*#[ \t]*(if|el|endif)((?:\\\n|/(?![/*])|[^\n/])*)", re.MULTILINE)
_MACRO = rb"(?:_*[A-Z][A-Z0-9]*_[A-Z0-9_]+|INLINE|EXPORT|_[A-Z][a-z]\w*_)"
_ATTRIBUTE_MACROS = re.compile(
    # Between `class` and its name; before a declaration's type; on a line of their own; after its parameters;
    # between its type and its name.
    rb"\b(?:class|struct) (%s)(?= \w+\s*(?:final\b|[:{]))"
    rb"|^[ \t]*(?:(?:static|extern|inline|virtual) )*((?:%s[ \t]+)+)(?=[A-Za-z_][\w:]*(?:[ \t*&<]+[A-Za-z_]|[ *&]*\n))"
    rb"|(?<=[;{}/\n]\n)[ \t]*(%s)[ \t]*$(?!\n\s*[},)]|\n\w+ ?\()"
    rb"|\)(?: const)? ((?:%s ?)+)(?=\s*[;{])"
    rb"|^(?:static )?(?!static|extern|inline|const|unsigned|struct)\w+\*? ([A-Z]*(?:API|CALL|CALLBACK))(?= \w+\()"
    % ((_MACRO,) * 4),
    re.MULTILINE,
)
# Every dialect has statements that the grammar lacks, and an error can swallow the definition after it.
_SQL_BODY_OR_OTHER_STATEMENT = re.compile(
    rb"(?P<body>(\$\w*\$).*?(?:\2|\Z)|/\*.*?(?:\*/|\Z)|--[^\n]*)|^\\[a-z][^\n]*"
    rb"|^(?:alter|comment on|copy|drop|grant|insert|lock|pragma|revoke|unlock|use|create (?:access|aggregate|cast"
    rb"|database|domain|extension|operator|policy|role|rule|schema|text|user))\s.*?(?:;[ \t]*$|(?=^create\s)|\Z)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
# JavaScript's grammar refuses a reserved word as the name of a JSX attribute.
_RESERVED_ATTRIBUTE = re.compile(rb"""(class|for)=(?=["'{])""")


def parse(source: bytes, language: Language) -> Node | None:
    """The root of the syntax tree, or None when the parser ran out of time."""
    try:
        return _tree(source, language).root_node
    except ValueError:
        return None


@lru_cache(maxsize=1)
def _tree(source: bytes, language: Language) -> tree_sitter.Tree:
    """The last is kept, since an edited file is read in turn for its outline, its fingerprints and its calls."""
    deadline = time.monotonic() + limits.PARSE_SECONDS
    return tree_sitter.Parser(grammar(language)).parse(
        lambda offset, _point: source[offset : offset + _READ_BYTES],
        progress_callback=lambda _offset, _has_error: time.monotonic() > deadline,
    )


def matches(root: Node, language: Language) -> list[tuple[int, dict[str, list[Node]]]]:
    """Each match of the language's queries: the number of its pattern, and its captures."""
    deadline = time.monotonic() + limits.PARSE_SECONDS
    cursor = tree_sitter.QueryCursor(_query(language))
    return cursor.matches(root, progress_callback=lambda _offset: time.monotonic() > deadline)


@cache
def grammar(language: Language) -> tree_sitter.Language:
    module, _, function = language.grammar.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@cache
def _query(language: Language) -> tree_sitter.Query:
    sources = []
    for name in language.queries or (language.name,):
        with open(os.path.join(os.path.dirname(__file__), "queries", f"{name}.scm"), encoding="utf-8") as file:
            sources.append(file.read())
    return tree_sitter.Query(grammar(language), "\n".join(sources))


def readable(source: bytes, language: Language) -> tuple[bytes, Language]:
    """What to give the parser, and the language to read it as."""
    if language.name in ("svelte", "vue"):
        source, language = _scripts(source)
    if language.name == "javascript":
        return _RESERVED_ATTRIBUTE.sub(lambda found: found[0].upper(), source), language
    if language.name == "sql":
        return _SQL_BODY_OR_OTHER_STATEMENT.sub(
            lambda found: found["body"] or found[0].translate(_BLANKS), source
        ), language
    if language.name in ("c", "cpp"):
        source = _ATTRIBUTE_MACROS.sub(_without_macro, _without_conditionals(source))
        return source, BY_NAME["cpp"] if _CPP.search(source) else language
    if language.name == "csharp":
        return _without_conditionals(source), language
    return source, language


def _scripts(source: bytes) -> tuple[bytes, Language]:
    kept, langs, position = bytearray(source.translate(_BLANKS)), set[bytes](), 0
    while opening := _SCRIPT_OR_COMMENT.search(source, position):
        start, attributes = opening.end(), opening[1]
        if attributes and attributes.endswith(b"/"):
            position = start
            continue
        position = source.find(b"-->" if attributes is None else b"</script", start)
        position = len(source) if position < 0 else position
        if attributes is not None and b"json" not in attributes:
            kept[start:position] = source[start:position]
            langs.update(_LANG.findall(attributes))
            if position < len(source) and b"\n" not in source[start:position]:
                kept[position] = ord(";")
    typed = "tsx" if b"tsx" in langs else "typescript" if langs & {b"ts", b"typescript"} else "javascript"
    return bytes(kept), BY_NAME[typed]


@dataclass
class _Conditional:
    disabled: bool
    branches: list[tuple[int, int]] = field(default_factory=list)
    start: int = 0


def _without_conditionals(source: bytes) -> bytes:
    """Blanks `#if` lines. All branches stay, unless they open or close a bracket: then only the first can."""
    kept, waiting = bytearray(source), list[_Conditional]()

    def blank(start: int, end: int) -> None:
        kept[start:end] = source[start:end].translate(_BLANKS)

    for directive in _CONDITIONAL.finditer(source):
        blank(*directive.span())
        if directive[1] == b"if":
            waiting.append(_Conditional(directive[2].strip() == b"0"))
        elif waiting:
            waiting[-1].branches.append((waiting[-1].start, directive.start()))
        if waiting and directive[1] != b"endif":
            waiting[-1].start = directive.end()
        elif waiting:
            closed = waiting.pop()
            if closed.disabled:
                blank(*closed.branches.pop(0))
            if len(closed.branches) > 1 and not _stands_alone(kept[slice(*closed.branches[0])]):
                blank(closed.branches[1][0], closed.branches[-1][1])
    return bytes(kept)


def _stands_alone(code: bytearray) -> bool:
    lines = (line.strip() for line in reversed(code.splitlines()))
    last = next((line for line in lines if line), b";")
    is_whole = last.endswith((b";", b"}", b",", b"*/")) or b"#" in code or b"//" in last
    return is_whole and code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")


def _without_macro(found: re.Match[bytes]) -> bytes:
    start, end = (offset - found.start() for offset in found.span(found.lastindex or 0))
    return found[0][:start] + b" " * (end - start) + found[0][end:]
