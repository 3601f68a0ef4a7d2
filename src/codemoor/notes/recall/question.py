"""Reads what a user typed: the pieces of a long text, and the code that it names."""

import re
from collections.abc import Iterable
from itertools import filterfalse

from codemoor.retrieval.words import identifiers, query_terms

USUAL_REQUESTS = (
    "ok, go ahead",
    "thanks, that looks good",
    "commit this and push",
    "run the tests again",
    "fix the typo in the readme",
    "can you explain what this function does?",
    "refactor this to be more readable",
    "add a test for that",
    "why is this failing?",
    "it doesn't work, I get an error",
    "update the documentation",
    "undo the last change",
    "please add support for a new option",
    "what did you change?",
    "rename this variable",
    "I don't understand, it worked yesterday",
    "review my pull request",
    "fix the lint warnings",
)
"""A note that is close to these is close to any request, whatever that is about."""

_WHOLE_CHARACTERS, _PROSE_CHARACTERS, _PASTED_CHARACTERS = 800, 500, 300
_LETTERS_IN_PROSE = 0.88
_UNSAID_TERMS = 4
_SYMBOL, _FILE = 12.0, 8.0
_LOOKS_LIKE_CODE = re.compile(r"[^\W_]_+[^\W_]|[a-z][A-Z]")
_QUOTED_OR_CALLED = re.compile(r"\b(\w+)(?:`|\(\))")
_PATH = re.compile(r"[\w@+./\[\]-]+")


def pieces(question: str) -> list[str]:
    """A model reads only so much. Of a long text: both ends of the prose, and the end of a paste, with its error."""
    if len(question) <= _WHOLE_CHARACTERS:
        return [question]
    lines = list(filter(None, map(str.strip, question.splitlines())))
    prose, pasted = "\n".join(filter(_is_prose, lines)), "\n".join(filterfalse(_is_prose, lines))
    cut = prose[:_PROSE_CHARACTERS], prose[-_PROSE_CHARACTERS:], pasted[-_PASTED_CHARACTERS:]
    return list(dict.fromkeys(filter(None, cut))) or [question]


def _is_prose(line: str) -> bool:
    return " " in line and sum(map(str.isalpha, line)) + line.count(" ") >= _LETTERS_IN_PROSE * len(line)


def dilution(text: str) -> float:
    """A match means less in a long text, which has more chances to make one."""
    return float((len(query_terms(text)) + _UNSAID_TERMS) ** 0.5)


def names_in(text: str) -> set[str]:
    """The words that are written as code. A text of one word may be a name too."""
    found = identifiers(text)
    if len(found) == 1:
        return set(found)
    return {*filter(_LOOKS_LIKE_CODE.search, found), *_QUOTED_OR_CALLED.findall(text)}


def named_code(question: str, places: Iterable[tuple[str, str, str]]) -> dict[str, float]:
    """By id, the fit that a note gains because the question names its symbol or its file.

    Each place is a note's id, a path, and a symbol's bare name or nothing. A plain word names a symbol when it shares
    a line with the symbol's file, as in a frame of a traceback.
    """
    names, lines_by_file = names_in(question), _named_files(question)
    on_symbol, in_file = set(), set()
    for note_id, path, name in places:
        for written, line in lines_by_file.get(path.rpartition("/")[2], ()):
            if f"/{path}".endswith(written) or written.endswith(f"/{path}"):
                in_file.add(note_id)
                if name in line:
                    on_symbol.add(note_id)
        if name in names:
            on_symbol.add(note_id)
    diluted = dilution(question)
    gains = dict.fromkeys(in_file | on_symbol, 0.0)
    for weight, found in ((_SYMBOL, on_symbol), (_FILE, in_file)):
        for note_id in found:
            gains[note_id] += weight / diluted / len(found) ** 0.5
    return gains


def _named_files(question: str) -> dict[str, list[tuple[str, set[str]]]]:
    """By a file's name: each path that is written with it, and the other words of that line."""
    found: dict[str, list[tuple[str, set[str]]]] = {}
    for line in re.sub(r"\\+", "/", question).splitlines():
        paths = {path.rstrip("./") for path in _PATH.findall(line)}
        others = set(identifiers(" ".join(path for path in paths if "/" not in path)))
        for path in paths:
            if "." in path or "/" in path:
                name = path.rpartition("/")[2]
                found.setdefault(name, []).append(("/" + path.removeprefix("./"), others))
    return found
