"""Finds the places whose names are like one that was typed from memory."""

import posixpath
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from codemoor.codemap.graph.modules.layout import folders_above
from codemoor.codemap.index import CodeIndex
from codemoor.syntax.records import symbol_id

_MISSPELLINGS = 10


class Alike(NamedTuple):
    nodes: list[str]
    is_same: bool
    """Their names differ from the typed one in case and punctuation alone."""


def places_like(index: CodeIndex, typed: str) -> Alike:
    """Those with that name, or else those whose names hold it, or else those that it may misspell."""
    if not (wanted := _letters(typed)):
        return Alike([], False)
    by_name: dict[str, set[str]] = {}
    for name, node in _names(index, with_paths=bool(re.search(r"[/\\.:]", typed))):
        by_name.setdefault(_letters(name), set()).add(node)
    if wanted in by_name:
        return Alike(sorted(by_name[wanted]), True)
    holding = sorted((name for name in by_name if wanted in name), key=lambda name: (len(name), name))
    names = holding or get_close_matches(wanted, by_name, _MISSPELLINGS, 0.8)
    return Alike(list(dict.fromkeys(node for name in names for node in sorted(by_name[name]))), False)


def _names(index: CodeIndex, with_paths: bool) -> Iterator[tuple[str, str]]:
    files = index.listing.files
    for path in {*files, *(folder for file in files for folder in folders_above(file) if folder)}:
        name = posixpath.basename(path)
        yield from ((name, path), (posixpath.splitext(name)[0], path))
        if with_paths:
            yield path, path
    for path, outline in index.all_outlines().items():
        for symbol in outline.symbols:
            node = symbol_id(path, symbol)
            yield from ((symbol.name, node), (symbol.qualified, node))
            if with_paths:
                yield node, node


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
