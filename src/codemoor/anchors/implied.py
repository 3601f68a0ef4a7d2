"""What a note's text binds it to. A wrong binding is worse than none, so each name must mean one thing."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from codemoor.anchors.key_names import LocatedKey, mentioned_keys, scripts
from codemoor.anchors.kinds.base import StampTarget
from codemoor.anchors.kinds.key import KeyKind
from codemoor.anchors.kinds.symbol import SymbolKind
from codemoor.anchors.mentions import (
    PathMention,
    mentioned_commands,
    mentioned_names,
    mentioned_paths,
    mentioned_settings,
)
from codemoor.anchors.names import is_stub, symbols_called
from codemoor.anchors.resolve import paths_called, resolve, resolve_quietly
from codemoor.code.index import CodeIndex, Located
from codemoor.code.paths import path_info
from codemoor.core import limits
from codemoor.core.errors import InputError

_ABOUT_TESTS = re.compile(r"\b(?:test|spec\b|specs\b|fixture|helper|mock|stub|fake|factor(?:y|ies))", re.IGNORECASE)
_KEY_NAME = re.compile(r"[\w@$]\S*(?<![/*])")
_OTHER_THING = "column|field|variable|parameter|argument|key|attribute|property|header"


def named_paths(index: CodeIndex, text: str, files: Sequence[str]) -> list[PathMention]:
    """Those that mean one file or folder, each by its whole path."""
    meant = ((one, paths_called(index, one.path, files)) for one in mentioned_paths(text)[: limits.LIST_ITEMS])
    return [one._replace(path=paths[0]) for one, paths in meant if len(paths) == 1][: limits.AUTOMATIC_ANCHORS]


def named_code(index: CodeIndex, text: str, files: Sequence[str]) -> Iterator[StampTarget]:
    """The symbols and keys, and what stands at a `path:LINE`. A name is looked for in the files first."""
    names, file_names = mentioned_names(text), {path.rpartition("/")[2] for path in files}
    for name in list(dict.fromkeys([*names, *mentioned_settings(text)]))[: limits.LIST_ITEMS]:
        found = symbols_meant(index, name, files, text) if name in names else []
        found = [one for one in found if not _is_declared_member(one, name, files)]
        if not any(one.path in files for one in found) and name not in file_names and _KEY_NAME.fullmatch(name):
            keys = mentioned_keys(index, name, files, text, only_preferred=bool(found))
            if keys:
                yield from _key_target(keys)
                continue
        if len(found) == 1:
            yield StampTarget(SymbolKind(), found[0].path, found[0].symbol.local_id)
        elif ":" in name and (target := resolve_quietly(index, name).target) and target.path in name:
            yield target
    for path, lines in named_paths(index, text, files):
        if lines and (target := resolve_quietly(index, f"{path}:{lines}").target):
            yield target


def named_scripts(index: CodeIndex, text: str, files: Sequence[str]) -> Iterator[StampTarget]:
    for command in mentioned_commands(text)[: limits.LIST_ITEMS]:
        yield from _key_target(scripts(index, command, files))


def symbols_meant(index: CodeIndex, name: str, files: Sequence[str], text: str) -> list[Located]:
    symbols = symbols_called(index, name, files)
    if not symbols and "::" in name:
        with suppress(InputError):
            return resolve(index, name).symbols
    are_helpers = all(_is_test_helper(one, name, files) for one in symbols)
    return [] if symbols and are_helpers and _means_something_else(index, symbols[0].symbol.name, text) else symbols


def _key_target(keys: list[LocatedKey]) -> list[StampTarget]:
    return [StampTarget(KeyKind(), path, key.local_id) for path, key in keys] if len(keys) == 1 else []


def _is_declared_member(located: Located, written: str, files: Sequence[str]) -> bool:
    """A bare name means the code, and not a member of some interface that declares it."""
    is_asked_for = located.path in files or not written.isidentifier()
    return is_stub(located.path) and bool(located.symbol.owners) and not is_asked_for


def _is_test_helper(located: Located, written: str, files: Sequence[str]) -> bool:
    """Whether it is a helper in a test file that the note does not plainly ask for."""
    is_asked_for = located.path in files or "::" in written or "test" in located.symbol.qualified.lower()
    return path_info(located.path).is_test and not is_asked_for


def _means_something_else(index: CodeIndex, name: str, text: str) -> bool:
    """A fixture often has the name of what it stands for, such as `user_id`, which the main code then has too."""
    word = rf"(?<!\w){re.escape(name)}(?!\w)"
    if re.search(rf"\b(?:{_OTHER_THING}) `?{word}|{word}`? (?:{_OTHER_THING})\b", text):
        return True
    if _ABOUT_TESTS.search(text):
        return False
    listing = index.listing
    main_code = [path for path in listing.files if path_info(path).is_code and not path_info(path).is_test]
    texts = (listing.read(path).text for path in main_code[: limits.COMPARED_FILES])
    return any(name in code and re.search(word, code) for code in texts)
