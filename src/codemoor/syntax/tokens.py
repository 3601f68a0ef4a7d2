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
    DEDENT,
    INDENT,
    WORD_OR_SIGN,
    is_import,
    member_ranks,
    number,
    string,
    verbatim,
    with_merged_derives,
    with_needed_brackets,
    with_plain_macro_arguments,
    with_sorted_imports,
    with_sorted_members,
)
from codemoor.syntax.records import CONTAINER_KINDS, FUNCTION_KINDS
from codemoor.syntax.symbols import ParsedFile

OWN_NAME = "\x01"
_BREAK = "\x04"

_MACRO_TOKEN = re.compile(r"""//.*|/\*(?s:.*?)\*/|\\\n|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S)""")
_ELIXIR_DOCS = (b"@doc", b"@moduledoc", b"@typedoc")
_NUMBER_KIND = re.compile("number|int|float|decimal|hex|real|imaginary")
# Without a mark at their end, these would run into the next statement: `return` and then `5`, `a` and then `[b]`.
_OPEN_ENDED = {
    "assignment_statement",
    "break_statement",
    "continue_statement",
    "expression_statement",
    "lexical_declaration",
    "raise_statement",
    "return_statement",
    "short_var_declaration",
    "variable_declaration",
}


def tokens_of(parsed: ParsedFile, position: int) -> list[str]:
    """A container gives its declaration and its members' signatures, not their bodies or their order."""
    definition, language = parsed.definitions[position], parsed.language
    members = list(_members(parsed, position))
    left_out = {body.id for member in members for body in _bodies(member)}
    ranks = member_ranks(definition, members)
    own_names = {one.name_node.id for one in (definition, *definition.clauses)}
    marks_ends = language.optional_semicolons and language.optional_brackets
    tokens: list[str] = []
    # Each node travels with its parent, which the tree would have to search for from its root.
    waiting: list[tuple[Node | str, Node]] = [(part, part.parent or part) for part in reversed(definition.parts)]
    while waiting:
        node, parent = waiting.pop()
        if isinstance(node, str):
            tokens.append(node)
        elif node.id in own_names:
            tokens.append(OWN_NAME)
        elif node.id not in left_out and (parts := _expand(node, parent, parsed, definition)):
            if ranks and len(parts) > 1:
                parts = with_sorted_members(parts, ranks, parsed.source)
            if marks_ends and node.type in _OPEN_ENDED:
                parts.append(_BREAK)
            owner = parent if node.type.startswith("parenthesized") else node
            waiting += [(part, owner) for part in reversed(parts)]
    # A definition is the same with and without a statement around it.
    while marks_ends and tokens and tokens[-1] == _BREAK:
        tokens.pop()
    if language.name == "rust":
        tokens = with_plain_macro_arguments(with_merged_derives(tokens))
    return _without_optional_commas(tokens)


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


def _expand(node: Node, parent: Node, parsed: ParsedFile, definition: Definition) -> list[Node | str]:
    """What stands for a node: tokens, and nodes that are still to be expanded."""
    kind, source, language = node.type, parsed.source, parsed.language
    if is_comment(kind) or kind == "line_continuation" or node.is_missing:
        return []
    if not node.child_count and not node.is_named:
        return list(_punctuation(node, parent, parsed, definition))
    if kind in language.literals:
        return [verbatim(text_of(node, source), language)]
    if (special := _peculiar(node, source, language)) is not None:
        return special
    is_quoted = not language.literals and ("string" in kind or "char" in kind or kind == "rune_literal")
    if is_quoted and (literal := string(node, parent, source, language)) is not None:
        return literal
    if not node.child_count:
        text = text_of(node, source)
        is_number = text.lstrip(".")[:1].isdigit() and _NUMBER_KIND.search(kind)
        return [number(text, language)] if is_number else list(WORD_OR_SIGN.findall(text))
    children = node.children
    # Scala has a block wherever a formatter breaks the line after `=`.
    if kind in language.indented and (kind != "indented_block" or sum(not one.is_extra for one in children) > 1):
        return [INDENT, *children, DEDENT]
    if language.optional_brackets and (needed := with_needed_brackets(node, parent, source, language)) is not None:
        return needed
    # Grammars hide some text, such as a keyword or the inside of a string, between a node's children.
    parts: list[Node | str] = []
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
    return [] if tokens == [";"] and language.name in ("kotlin", "swift") else tokens


def _peculiar(node: Node, source: bytes, language: Language) -> list[Node | str] | None:
    """Where white space has a meaning in one language, or a spelling has none."""
    match language.name, node.type:
        case "c" | "cpp", "preproc_arg":
            return [token for token in _MACRO_TOKEN.findall(text_of(node, source)) if token]
        case ("bash", "command" | "variable_assignment") | ("css", "descendant_selector"):
            return [part for child in node.children for part in (child, _BREAK)] + [_BREAK]
        case "bash", "heredoc_body":  # The node starts after its first line's indentation.
            return [source[node.start_byte - node.start_point[1] : node.end_byte].decode(errors="replace")]
        case "elixir", "unary_operator" if source.startswith(_ELIXIR_DOCS, node.start_byte):
            return []
        case "elixir", "arguments":
            return ["(", *(child for child in node.children if child.type not in ("(", ")")), ")"]
        case "css", "color_value":
            return [text_of(node, source).lower()]
        case "css", "float_value" | "integer_value":
            return [number(text_of(node, source), language)]
        case "python", "expression_statement" if _is_docstring(node):
            return []
        case "python", "format_specifier" if not node.named_child_count:
            return [text_of(node, source)]
        case "rust", "extern_modifier" if node.child_count == 1:
            return ["extern", '"C']
        case "rust", "empty_statement":
            return []
        case "rust", "string_content":
            return [verbatim(text_of(node, source), language)]
        case "rust", "block" | "declaration_list" if any(map(is_import, node.children)):
            return with_sorted_imports(node.children, source)
        case _, "regex_pattern" if language.is_script:
            return [text_of(node, source)]
        case _, "regex_flags" if language.is_script:
            return ["".join(sorted(text_of(node, source)))]
        case _, "jsx_expression" if _is_layout(node, source):
            return []
        case "sql", kind if kind.startswith("keyword_"):
            return list(text_of(node, source).lower().split())
    return None


def _is_docstring(statement: Node) -> bool:
    """A string on its own is a comment, unless it runs code."""
    text = statement.children[0]
    while text.type == "parenthesized_expression" and text.named_child_count == 1:
        text = text.named_children[0]
    return (
        statement.child_count == 1
        and text.type.endswith("string")
        and not any(child.type == "interpolation" for child in text.children)
    )


def _is_layout(braces: Node, source: bytes) -> bool:
    """JSX braces with only a comment, or with the space that a formatter keeps where it breaks a line."""
    return all(
        child.is_extra or (child.type == "string" and text_of(child, source)[1:-1] == " ")
        for child in braces.named_children
    )


def _punctuation(node: Node, parent: Node, parsed: ParsedFile, definition: Definition) -> list[str]:
    text = text_of(node, parsed.source)
    optional = text in (";", ",", "|", "export", "default") and (
        (text == ";" and parsed.language.optional_semicolons and not _needs_semicolon(parent))
        or (text == ";" and parent.named_child_count == 1 and _jumps(parent.named_children[0]))
        or (text == "," and parent.type in ("object_type", "interface_body", "match_arm"))
        or (text == "," and node.end_byte == parent.end_byte)
        or (text == "|" and node.start_byte == parent.start_byte and "parameters" not in parent.type)
        or (parent.type == "export_statement" and parent == definition.parts[-1])
    )
    return [] if optional else WORD_OR_SIGN.findall(text)


def _needs_semicolon(statement: Node) -> bool:
    """In a loop's header, or as the whole body of `if (done);`."""
    owner = statement.parent if statement.type == "empty_statement" else None
    return statement.type.startswith("for") or (owner is not None and owner.type.endswith("_statement"))


def _jumps(node: Node) -> bool:
    return node.type in ("return_expression", "break_expression", "continue_expression")


def _without_optional_commas(tokens: list[str]) -> list[str]:
    closers = (")", "]", "}", ">", ";")
    return [
        token
        for index, token in enumerate(tokens)
        if token != "," or not (index + 1 == len(tokens) or tokens[index + 1] in closers)
    ]
