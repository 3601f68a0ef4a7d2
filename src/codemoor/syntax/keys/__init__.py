"""Finds the keys of a file. Hooks import this, so each format's parser is loaded when a file needs it."""

import re
import unicodedata
from functools import lru_cache

from codemoor.syntax.keys.records import FileKeys, Key, hash_of
from codemoor.syntax.languages import is_parsed, language_name

_BY_LANGUAGE = ("json", "yaml", "toml", "prisma", "graphql", "protobuf")
_BY_NAME = {
    "json": r".*\.(?:json5|webmanifest)|\.(?:babel|swc|jshint)rc",
    "json or yaml": r"\.(?:eslint|prettier|stylelint|release|lintstaged)rc|\.clang-(?:format|tidy)|.*\.cff",
    "toml": r"pipfile",
    "ini": r".*\.(?:ini|cfg|conf|cnf|service)|\.(?:editorconfig|flake8|gitmodules|coveragerc|pylintrc)|pylintrc",
    "properties": r".*\.(?:properties|env)|\.env\..*|\.(?:npmrc|tool-versions)",
    "make": r"(?:gnu)?makefile(?:\..*)?|.*\.(?:mk|just)|\.?justfile",
}
_FORMATS = re.compile("|".join(f"({names})" for names in _BY_NAME.values()))
CODE = "code"


@lru_cache(maxsize=1 << 14)
def format_of(path: str) -> str | None:
    """None for a file that has no keys."""
    if is_parsed(path):
        return CODE
    if (language := language_name(path)) in _BY_LANGUAGE:
        return language
    match = _FORMATS.fullmatch(path.rpartition("/")[2].lower())
    return list(_BY_NAME)[match.lastindex - 1] if match and match.lastindex else None


@lru_cache(maxsize=32)
def keys_of(path: str, text: str) -> FileKeys:
    """What is written several times, such as a target with two rules, is one key."""
    try:
        file = _read(path, text.replace("\r\n", "\n"))
    except (ValueError, RecursionError):
        return FileKeys(errors=1)
    keys: dict[str, Key] = {}
    for key in file.keys:
        if first := keys.get(key.local_id):
            end_line = max(first.end_line, key.end_line)
            key = first._replace(end_line=end_line, hash=hash_of((first.hash, key.hash)))
        keys[key.local_id] = key
    return file._replace(keys=tuple(keys.values()))


def _read(path: str, text: str) -> FileKeys:
    from codemoor.syntax.keys import makefiles, schemas, settings

    file_format = format_of(path)
    if file_format is None or not text.strip():
        return FileKeys()
    if file_format == CODE:
        from codemoor.syntax.keys.members import members

        return members(path, text)
    if "\n<<<<<<< " in f"\n{text}":
        raise ValueError("a merge conflict")
    text = unicodedata.normalize("NFC", text)
    if file_format == "make":
        return FileKeys(tuple(makefiles.targets(text)))
    if file_format in schemas.FORMATS:
        return FileKeys(tuple(schemas.fields(text, file_format)))
    return FileKeys(tuple(settings.settings(text, file_format)))
