"""Tells whether a note's title is worth showing beside its text. Hooks use it, so it loads no stemmer."""

import re

from codemoor.notes.model import opens_with

_WORD = re.compile(r"\w+(?:['.]\w+)*")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:e?s|ed?|ing)$")
_FILLERS = frozenset("a an the is are was be do does it its of in on at to for by with and".split())  # noqa: SIM905


def repeats(title: str, content: str) -> bool:
    """True when the content has every word of the title, in some form."""
    return opens_with(content, title) or set() < _words(title) <= _words(content)


def _words(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in _WORD.findall(text.casefold()) if word not in _FILLERS}
