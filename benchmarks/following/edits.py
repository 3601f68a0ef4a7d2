"""Changes inside one function that keep its syntax valid."""

from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from tree_sitter import Node

from following.functions import Function


class Edit(NamedTuple):
    path: str
    start: int
    end: int
    text: bytes


class _Phrases(NamedTuple):
    comment: bytes
    parameter: bytes
    statements: tuple[str, ...]


_PHRASES = {
    "python": _Phrases(
        b"#", b"deadline=None", ('logger.debug("{0} is %r", {0})', "if {0} is None: raise ValueError({0})")
    ),
    "typescript": _Phrases(
        b"//", b"deadline?: number", ('logger.debug("{0} is", {0});', "if (!{0}) {{ throw new TypeError('{0}'); }}")
    ),
    "go": _Phrases(b"//", b"deadline int", ('log.Printf("{0} is %v", {0})', 'if {0} == nil {{ panic("no {0}") }}')),
    "rust": _Phrases(b"//", b"deadline: u64", ('trace!("{0} is {{:?}}", {0});', "debug_assert!({0}.is_valid());")),
    "java": _Phrases(
        b"//", b"long deadline", ('LOG.fine("{0} is " + {0});', "if ({0} == null) {{ throw new AssertionError(); }}")
    ),
}
_GO_BUILTINS_WITH_SYNTAX = (b"make", b"new")
_OPPOSITES = {b"==": b"!=", b"!=": b"==", b"&&": b"||", b"||": b"&&", b"and": b"or", b"or": b"and", b"0": b"1"}
_OPPOSITES |= {b"true": b"false", b"false": b"true", b"True": b"False", b"False": b"True", b"1": b"2"}


def applied(source: bytes, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> bytes:
    """An edit that falls inside an earlier one is dropped."""
    pieces = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start >= start:
            pieces += source[start : edit.start], edit.text
            start = edit.end
    return b"".join(pieces) + source[start:end]


def small_edit(function: Function, rng: Random) -> list[Edit]:
    return rng.choice(_possible_edits(function, rng))


def larger_edit(function: Function, rng: Random) -> list[Edit]:
    possible = _possible_edits(function, rng)
    return [edit for edits in rng.sample(possible, min(len(possible), rng.randint(1, 3))) for edit in edits]


def takes_another_parameter(function: Function) -> bool:
    written = function.text_of(function.parameters)
    return b"..." not in written and b"**" not in written


def added_parameter(function: Function) -> list[Edit]:
    parameter = _phrases(function).parameter
    if present := [node for node in function.parameters.named_children if not node.is_extra]:
        return [_insertion(function, present[-1].end_byte, b", " + parameter)]
    return [_insertion(function, function.parameters.start_byte + 1, parameter)]


def new_layout(function: Function, rng: Random) -> list[Edit]:
    """Every bracketed list is wrapped after its bracket and its commas, and a statement gets a blank line."""
    wrap = b"\n" + _indent(function, function.statements[0]) + b"    "
    breaks = [
        leaf
        for leaf in (*function.parameters.children, *function.leaves)
        if leaf.type in ("(", ",") and leaf.parent.type.endswith(("arguments", "argument_list", "parameters"))
    ]
    blank = _insertion(function, _line_start(rng.choice(function.statements)), b"\n")
    return [blank, *(_insertion(function, leaf.end_byte, wrap) for leaf in breaks)]


def new_comments(function: Function, rng: Random) -> list[Edit]:
    sign, first = _phrases(function).comment, function.statements[0]
    edits = [
        _line_before(function, rng.choice(function.statements), sign + b" The order matters here."),
        _insertion(function, function.statements[-1].end_byte, b"  " + sign + b" See above."),
    ]
    if (quotes := function.file.source.find(b'"""', function.body.start_byte, first.start_byte)) >= 0:
        edits.append(_insertion(function, quotes + 3, b"Internal. "))
    return edits


def _possible_edits(function: Function, rng: Random) -> list[list[Edit]]:
    leaves = list(zip(function.leaves, function.tokens, strict=True))
    words = [token for leaf, token in leaves if leaf.type == "identifier" and token not in _GO_BUILTINS_WITH_SYNTAX]
    word = rng.choice(words or [b"state"])
    statement = rng.choice(_phrases(function).statements).format(word.decode()).encode()
    possible = [[_line_before(function, rng.choice(function.statements), statement)]]
    if uses := [leaf for leaf, token in leaves if token == word and leaf.type == "identifier"]:
        possible.append([Edit(function.path, *leaf.byte_range, b"current_" + word) for leaf in uses])
    if flippable := [(leaf, token) for leaf, token in leaves if token in _OPPOSITES]:
        leaf, token = rng.choice(flippable)
        possible.append([Edit(function.path, *leaf.byte_range, _OPPOSITES[token])])
    size = function.body.end_byte - function.body.start_byte
    if minor := [node for node in function.statements[:-1] if len(function.text_of(node)) < size / 3]:
        dropped = rng.choice(minor)
        possible.append([Edit(function.path, _line_start(dropped), dropped.end_byte + 1, b"")])
    return possible


def _phrases(function: Function) -> _Phrases:
    return _PHRASES[function.file.language.name]


def _insertion(function: Function, offset: int, text: bytes) -> Edit:
    return Edit(function.path, offset, offset, text)


def _line_before(function: Function, statement: Node, text: bytes) -> Edit:
    return _insertion(function, _line_start(statement), _indent(function, statement) + text + b"\n")


def _line_start(node: Node) -> int:
    return node.start_byte - node.start_point[1]


def _indent(function: Function, statement: Node) -> bytes:
    return function.file.source[_line_start(statement) : statement.start_byte]
