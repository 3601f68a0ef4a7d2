"""Chooses the reader for a file."""

import importlib

from codemoor.syntax.languages import language_of
from codemoor.syntax.links import Facts

_SCRIPT = "javascript:ScriptReader"
_READERS = {
    "go": "go:GoReader",
    "java": "java:JavaReader",
    "javascript": _SCRIPT,
    "python": "python:PythonReader",
    "rust": "rust:RustReader",
    "svelte": _SCRIPT,
    "tsx": _SCRIPT,
    "typescript": _SCRIPT,
    "vue": _SCRIPT,
}


def is_linked(path: str) -> bool:
    """True when the file's imports and calls are read."""
    language = language_of(path)
    return language is not None and language.name in _READERS


def facts_of(path: str, text: str) -> Facts:
    from codemoor.syntax.symbols import parse_file

    language = language_of(path)
    assert language is not None
    module, _, name = _READERS[language.name].partition(":")
    reader = getattr(importlib.import_module(f"{__package__}.languages.{module}.links"), name)
    facts: Facts = reader(parse_file(text, language)).read()
    return facts
