"""The tokens of a definition, without what a formatter or a comment can change.

Stored fingerprints depend on this. Node types only decide what to leave out: the tokens themselves are cut from the
text by one fixed expression, so a new version of a grammar gives the same tokens.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import is_comment, text_of
from codemoor.syntax.normal_form import (
    BREAK,
    DEDENT,
    INDENT,
    WORD_OR_SIGN,
    code_of,
    has_needless_brackets,
    member_ranks,
    number,
    string,
    verbatim,
    with_sorted_members,
    without_brackets,
)
from codemoor.syntax.quirks import Pieces, Quirks, quirks_of
from codemoor.syntax.records import CONTAINER_KINDS, FUNCTION_KINDS
from codemoor.syntax.symbols import ParsedFile

OWN_NAME = "\x01"
_NUMBER_KIND = re.compile("number|int|float|decimal|hex|real|imaginary")
_JUMPS = ("return_expression", "break_expression", "continue_expression")


def tokens_of(parsed: ParsedFile, position: int) -> list[str]:
    """A container gives its declaration and its members' signatures, not their bodies or their order."""
    definition, language = parsed.definitions[position], parsed.language
    members = list(_members(parsed, position))
    left_out = {body.id for member in members for body in _bodies(member)}
    ranks = member_ranks(definition, members)
    own_names = {one.name_node.id for one in (definition, *definition.clauses)}
    quirks = quirks_of(language)
    tokens: list[str] = []
    # Each node travels with its parent, which the tree would have to search for from its root.
    waiting: list[tuple[Node | str, Node]] = [(part, part.parent or part) for part in reversed(definition.parts)]
    while waiting:
        node, parent = waiting.pop()
        if isinstance(node, str):
            tokens.append(node)
        elif node.id in own_names:
            tokens.append(OWN_NAME)
        elif node.id not in left_out and (parts := _expand(node, parent, parsed.source, quirks, definition)):
            if ranks and len(parts) > 1:
                parts = with_sorted_members(parts, ranks, parsed.source, language)
            if node.type in language.open_ended:
                parts.append(BREAK)
            owner = parent if node.type.startswith("parenthesized") else node
            waiting += [(part, owner) for part in reversed(parts)]
    # A definition is the same with and without a statement around it.
    while language.open_ended and tokens and tokens[-1] == BREAK:
        tokens.pop()
    return _without_optional_commas(quirks.finished(tokens))


def _members(parsed: ParsedFile, position: int) -> Iterator[Definition]:
    container = parsed.definitions[position]
    if container.kind in CONTAINER_KINDS or container.kind == "constant":
        for index in range(position + 1, len(parsed.definitions)):
            member = parsed.definitions[index]
            if member.node.start_byte >= container.node.end_byte:
                return
            yield member


def _bodies(member: Definition) -> Iterator[Node]:
    if member.kind in FUNCTION_KINDS:
        yield from (body for one in (member, *member.clauses) if (body := one.captured("body")))


def _expand(node: Node, parent: Node, source: bytes, quirks: Quirks, definition: Definition) -> Pieces:
    kind, language = node.type, quirks.language
    if is_comment(kind) or kind == "line_continuation" or node.is_missing:
        return []
    if not node.child_count and not node.is_named:
        text = text_of(node, source)
        return [] if _is_optional(text, node, parent, language, definition) else WORD_OR_SIGN.findall(text)
    if kind in language.literals:
        return [verbatim(text_of(node, source), language)]
    if (special := quirks.pieces(node, parent, source)) is not None:
        return special
    is_quoted = not language.literals and ("string" in kind or "char" in kind or kind == "rune_literal")
    if is_quoted and (literal := string(node, source, language)) is not None:
        return literal
    if not node.child_count:
        text = text_of(node, source)
        is_number = text.lstrip(".")[:1].isdigit() and _NUMBER_KIND.search(kind)
        return [number(text, language)] if is_number else list(WORD_OR_SIGN.findall(text))
    children = node.children
    if kind in language.indented or (kind in language.indented_if_several and len(code_of(node)) > 1):
        return [INDENT, *children, DEDENT]
    if language.precedence and kind.startswith("parenthesized") and has_needless_brackets(node, parent, source, quirks):
        return without_brackets(node)
    # Grammars hide some text, such as a keyword or the inside of a string, between a node's children.
    parts: Pieces = []
    position = node.start_byte
    for child in children:
        if child.start_byte > position and not (gap := source[position : child.start_byte]).isspace():
            parts += _hidden(gap.replace(b"\\\n", b""), language)
        parts.append(child)
        position = child.end_byte
    if position < node.end_byte:
        parts += _hidden(source[position : node.end_byte], language)
    return parts


def _hidden(text: bytes, language: Language) -> list[str]:
    tokens = WORD_OR_SIGN.findall(text.decode(errors="replace"))
    return [] if tokens == [";"] and language.hides_semicolons else tokens


def _is_optional(text: str, node: Node, parent: Node, language: Language, definition: Definition) -> bool:
    """Whether a sign or a keyword is one that a formatter adds or removes, or that just exports the definition."""
    if text not in (";", ",", "|", "export", "default"):
        return False
    if parent.type == "export_statement" and parent == definition.parts[-1]:
        return True
    if text == ";":
        follows_jump = parent.named_child_count == 1 and parent.named_children[0].type in _JUMPS
        return follows_jump or (language.optional_semicolons and not _needs_semicolon(parent))
    if text == ",":
        return parent.type in ("object_type", "interface_body", "match_arm") or node.end_byte == parent.end_byte
    return text == "|" and node.start_byte == parent.start_byte and "parameters" not in parent.type


def _needs_semicolon(statement: Node) -> bool:
    """In a loop's header, or as the whole body of `if (done);`."""
    owner = statement.parent if statement.type == "empty_statement" else None
    return statement.type.startswith("for") or (owner is not None and owner.type.endswith("_statement"))


def _without_optional_commas(tokens: list[str]) -> list[str]:
    closers = (")", "]", "}", ">", ";")
    return [
        token
        for index, token in enumerate(tokens)
        if token != "," or not (index + 1 == len(tokens) or tokens[index + 1] in closers)
    ]
