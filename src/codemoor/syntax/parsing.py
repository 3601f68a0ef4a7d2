"""The one loader of grammars and queries."""

import importlib
import os
import time
from functools import cache, lru_cache

import tree_sitter
from tree_sitter import Node

from codemoor import limits
from codemoor.syntax.languages import Language

# `Node.text` reads through the same callback, and copies this much each time.
_READ_BYTES = 512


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
