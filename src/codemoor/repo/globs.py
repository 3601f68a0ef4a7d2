"""The globs that users give."""

import re
from collections.abc import Callable
from fnmatch import translate

from codemoor import limits
from codemoor.errors import InputError

_Glob = list[Callable[[str], object] | None]
"""One matcher for each name in a path; None is `**`."""

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def glob_matcher(pattern: str) -> Callable[[str], bool]:
    """`*` stays in one name, `**` crosses folders, `{a,b}` is either. A bare `*.py` matches at any depth.

    A glob that matches a folder matches what is in it. Brackets also stand for themselves, as in `app/[id]/*.ts`.
    """
    if not any(character in pattern for character in "*?[{"):
        return lambda path: False
    options = [option if "/" in option else f"**/{option}" for option in _expand_braces(pattern)]
    globs: list[_Glob] = [
        [None if name == "**" else re.compile(f"{re.escape(name)}$|{translate(name)}").match for name in names]
        for names in (option.split("/") for option in options)
    ]
    return lambda path: any(_prefixes(glob, path.split("/")) for glob in globs)


def _prefixes(glob: _Glob, names: list[str]) -> set[int]:
    """How many leading names the whole glob can match."""
    reached = {0}
    for matcher in glob:
        if matcher is None:
            reached = set(range(min(reached), len(names) + 1))
        elif not (reached := {index + 1 for index in reached if index < len(names) and matcher(names[index])}):
            break
    return reached


def _expand_braces(pattern: str) -> list[str]:
    done: list[str] = []
    waiting = [pattern]
    while waiting:
        if len(done) + len(waiting) > limits.LIST_ITEMS:
            raise InputError(f"{pattern} stands for over {limits.LIST_ITEMS} globs. Use fewer braces.")
        option = waiting.pop()
        if braces := _BRACES.search(option):
            waiting += [option[: braces.start()] + part + option[braces.end() :] for part in braces[1].split(",")]
        else:
            done.append(option)
    return done
