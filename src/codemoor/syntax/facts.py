"""Chooses the reader for a file."""

import importlib

from codemoor.syntax.languages import is_linked, language_of
from codemoor.syntax.links import Facts

__all__ = ["facts_of", "is_linked"]


def facts_of(path: str, text: str) -> Facts:
    """For a file that `is_linked`."""
    from codemoor.syntax.symbols import parse_file

    language = language_of(path)
    assert language is not None
    reader = getattr(importlib.import_module(f"codemoor.syntax.languages.{language.family}.links"), language.reader)
    facts: Facts = reader(parse_file(text, language)).read()
    return facts
