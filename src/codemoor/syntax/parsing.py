"""Turns source into a syntax tree, and runs a language's queries over it."""

import importlib
import os
import time
from functools import cache, lru_cache

import tree_sitter
from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.languages import FOLDER, Language, language_of
from codemoor.syntax.nodes import faults
from codemoor.syntax.quirks import quirks_of

# `Node.text` reads through the same callback, and copies this much each time.
_READ_BYTES = 512

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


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
    parser = tree_sitter.Parser(_grammar(language))
    tree = parser.parse(
        lambda offset, _point: source[offset : offset + _READ_BYTES],
        progress_callback=lambda _offset, _has_error: time.monotonic() > deadline,
    )
    if tree.root_node.has_error or not language.reader:
        return tree
    # Only a callback can have a deadline, but it slows `node.text`, which binders use. A second parse reuses the tree.
    return parser.parse(source, tree)


def matches(root: Node, language: Language, queries: tuple[str, ...]) -> list[tuple[int, dict[str, list[Node]]]]:
    """Each match of those queries: the number of its pattern, and its captures."""
    deadline = time.monotonic() + limits.PARSE_SECONDS
    cursor = tree_sitter.QueryCursor(_query(language, queries))
    return cursor.matches(root, progress_callback=lambda _offset: time.monotonic() > deadline)


def captures(root: Node, language: Language, query: str) -> dict[str, list[Node]]:
    """The nodes that the query captures under each name, in no order."""
    return tree_sitter.QueryCursor(_query(language, (query,))).captures(root)


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    module, _, function = language.grammar.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@cache
def _query(language: Language, queries: tuple[str, ...]) -> tree_sitter.Query:
    sources = []
    for name in queries:
        with open(os.path.join(FOLDER, name), encoding="utf-8") as file:
            sources.append(file.read())
    return tree_sitter.Query(_grammar(language), "\n".join(sources))


def readable(source: bytes, language: Language) -> tuple[bytes, Language]:
    """What to give the parser, and the language to read it as."""
    return quirks_of(language).readable(source)


def blanked(code: bytes) -> bytes:
    """As many spaces, with the line breaks in their places."""
    return code.translate(_BLANKS)


def hides_code(path: str, text: str) -> bool:
    """Whether the parser lost its way in the file's code."""
    language = language_of(path)
    root = language and parse(*readable(text.encode(errors="replace"), language))
    if not language or not root:
        return True
    errors = (node.parent if node.parent and node.parent.is_error else node for node in faults(root))
    return not all(map(quirks_of(language).is_harmless, errors))
