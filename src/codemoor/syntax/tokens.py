"""The tokens of a definition, without what a formatter or a comment can change.

Stored fingerprints depend on this. Node types only decide what to leave out: the tokens themselves are cut from the
text by one fixed expression, so a new version of a grammar gives the same tokens.
"""

import re
import textwrap
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.languages import Language
from codemoor.syntax.parsing import is_comment, text_of
from codemoor.syntax.records import CONTAINER_KINDS, FUNCTION_KINDS
from codemoor.syntax.symbols import Definition, ParsedFile

OWN_NAME = "\x01"
_INDENT, _DEDENT, _BREAK = "\x02", "\x03", "\x04"

_TOKEN = re.compile(r"\w+|\S")
_MACRO_TOKEN = re.compile(r"""//.*|/\*(?s:.*?)\*/|\\\n|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S)""")
_PLAIN_LITERAL = re.compile(r"""(["'])((?:(?!#[{@])[^"'\\$])*)\1""")
_ELIXIR_DOCS = (b"@doc", b"@moduledoc", b"@typedoc")
_QUOTED = re.compile(r"""([A-Za-z]{0,3})("{3}|'{3}|["'`])(.*)\2""", re.DOTALL)
_OPERATION = re.compile(
    "binary|boolean_op|comparison|not_op|unary|ternary|conditional|await|as_exp|cast|range|instanceof"
)
_LOOSER = re.compile("lambda|arrow_function|closure|assignment|named_expression|yield|sequence")
_ACCESS = re.compile("attribute|call|member|subscript|field|index|selector|invocation|access|try_exp|new_exp")
# The order that all the languages agree on, loosest first.
_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(("|| or", "&& and", "== != === !== < > <= >= in is instanceof", "+ -", "* / %"))
    for operator in operators.split()
}
_STATEMENTS = {"return_statement", "for_statement", "for_in_clause", "assignment", "delete_statement"}


def tokens_of(parsed: ParsedFile, position: int) -> list[str]:
    """A container gives its declaration and its members' signatures, not their bodies."""
    definition = parsed.definitions[position]
    left_out = {body.id for body in _member_bodies(parsed, position)}
    own_names = {one.name_node.id for one in (definition, *definition.clauses)}
    tokens: list[str] = []
    # Each node travels with its parent, which the tree would have to search for from its root.
    waiting: list[tuple[Node | str, Node]] = [(part, part.parent or part) for part in reversed(definition.parts)]
    while waiting:
        node, parent = waiting.pop()
        if isinstance(node, str):
            tokens.append(node)
        elif node.id in own_names:
            tokens.append(OWN_NAME)
        elif node.id not in left_out:
            waiting += [(part, node) for part in reversed(_expand(node, parent, parsed, definition))]
    return _without_optional_commas(tokens)


def _member_bodies(parsed: ParsedFile, position: int) -> Iterator[Node]:
    container = parsed.definitions[position]
    if container.kind in CONTAINER_KINDS or container.kind == "constant":
        for index in range(position + 1, len(parsed.definitions)):
            member = parsed.definitions[index]
            if member.node.start_byte >= container.node.end_byte:
                return
            if member.kind in FUNCTION_KINDS:
                yield from (body for one in (member, *member.clauses) if (body := one.captured("body")))


def _expand(node: Node, parent: Node, parsed: ParsedFile, definition: Definition) -> list[Node | str]:
    """What stands for a node: tokens, and nodes that are still to be expanded."""
    kind, source, language = node.type, parsed.source, parsed.language
    if is_comment(kind) or kind == "line_continuation" or node.is_missing:
        return []
    if not node.child_count and not node.is_named:
        return list(_punctuation(node, parent, parsed, definition))
    if language.literals:
        if kind in language.literals:
            return [_verbatim(text_of(node, source), language)]
        if (special := _peculiar(node, source, language)) is not None:
            return special
    elif ("string" in kind or "char" in kind) and (literal := _literal(node, source)) is not None:
        return [literal]
    if not node.child_count:
        text = text_of(node, source)
        return list(_TOKEN.findall(text.lower() if text[:1].isdigit() else text))
    children = node.children
    if kind == "expression_statement" and language.name == "python" and children[0].type.endswith("string"):
        return []  # A docstring is a comment.
    # Scala has a block wherever a formatter breaks the line after `=`.
    if kind in language.indented and (kind != "indented_block" or sum(not one.is_extra for one in children) > 1):
        return [_INDENT, *children, _DEDENT]
    if language.optional_brackets and (inner := _unwrapped(node, parent, children, source)) is not None:
        return list(inner)
    if kind == "tuple" and node.named_child_count == 1:
        return [*children[:-1], "", children[-1]]  # Here the last comma is not optional.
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
    tokens = _TOKEN.findall(text.decode(errors="replace"))
    return [] if tokens == [";"] and language.name in ("kotlin", "swift") else tokens


def _verbatim(text: str, language: Language) -> str:
    if language.either_quote and (plain := _PLAIN_LITERAL.fullmatch(text)):
        text = f'"{plain[2]}"'
    if language.name == "bash":
        return text
    # A formatter moves the lines of a text block along with the code, but not against each other.
    first, line_break, rest = text.partition("\n")
    return first + line_break + textwrap.dedent(rest)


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
        case "sql", kind if kind.startswith("keyword_"):
            return list(text_of(node, source).lower().split())
    return None


def _punctuation(node: Node, parent: Node, parsed: ParsedFile, definition: Definition) -> list[str]:
    text = text_of(node, parsed.source)
    optional = text in (";", ",", "|", "export", "default") and (
        (text == ";" and parsed.language.optional_semicolons and not _needs_semicolon(parent))
        or (text == ";" and parent.named_child_count == 1 and _jumps(parent.named_children[0]))
        or (text == "," and parent.type in ("object_type", "interface_body", "match_arm"))
        or (text == "|" and node.start_byte == parent.start_byte and "parameters" not in parent.type)
        or (parent.type == "export_statement" and parent == definition.parts[-1])
    )
    return [] if optional else _TOKEN.findall(text)


def _needs_semicolon(statement: Node) -> bool:
    """In a loop's header, or as the whole body of `if (done);`."""
    owner = statement.parent if statement.type == "empty_statement" else None
    return statement.type.startswith("for") or (owner is not None and owner.type.endswith("_statement"))


def _jumps(node: Node) -> bool:
    return node.type in ("return_expression", "break_expression", "continue_expression")


def _literal(node: Node, source: bytes) -> str | None:
    """One token for a string, the same in any quotes. None for one that holds code, or several strings."""
    if any("interpolation" in child.type or "substitution" in child.type for child in node.children):
        return None
    if node.type == "concatenated_string":
        pieces = [_literal(child, source) for child in node.children if not child.is_extra]
        return None if None in pieces else '"' + "".join(piece.partition('"')[2] for piece in pieces if piece)
    text = text_of(node, source)
    if node.type in ("string_start", "string_end"):
        return text.strip("\"'").lower() + '"'
    if node.type in ("string_content", "string_fragment"):
        return _unescaped(text)
    if not (quoted := _QUOTED.fullmatch(text)):
        return None
    content = _unescaped(quoted[3])
    # A formatter re-indents the lines of a text block along with the code.
    return quoted[1].lower().removeprefix("u") + '"' + re.sub(r"\n[ \t]+", "\n", content)


def _unescaped(text: str) -> str:
    return text.replace('\\"', '"').replace("\\'", "'")


def _unwrapped(node: Node, parent: Node, children: list[Node], source: bytes) -> list[Node] | None:
    """What is inside brackets or quotes that mean nothing, which formatters add and remove."""
    first, last = children[0].type, children[-1].type
    if (first, last) not in (("(", ")"), ("{", "}")):
        return None
    inside, kind = children[1:-1], node.type
    named = [child for child in inside if child.is_named and not child.is_extra]
    if first == "{":
        is_arm = kind == "block" and parent.type in ("match_arm", "closure_expression") and len(named) == 1
        return inside if is_arm else None
    optional = (
        (kind.startswith("parenthesized") and len(named) == 1 and not _groups(node, named[0], parent, source))
        or (kind in ("tuple", "tuple_pattern") and len(named) > 1 and parent.type in _STATEMENTS)
        or (kind == "formal_parameters" and parent.type == "arrow_function" and len(named) == 1)
        or (kind == "argument_list" and parent.type == "class_definition" and not named)
        or (kind == "arguments" and parent.type == "new_expression" and not named)
        or kind == "with_clause"
    )
    if not optional:
        return None
    return inside[:-1] if inside and inside[-1].type == "," else inside


def _groups(brackets: Node, inner: Node, outer: Node, source: bytes) -> bool:
    """True when the code would mean something else without these round brackets."""
    if not (_OPERATION.search(inner.type) or _LOOSER.search(inner.type)):
        return False
    if not _OPERATION.search(outer.type):
        return brackets.start_byte == outer.start_byte and bool(_ACCESS.search(outer.type))
    inner_level, outer_level = _level(inner, source), _level(outer, source)
    if inner_level is None:
        return True
    if outer_level is None:
        return "ternary" not in outer.type and "conditional" not in outer.type
    return inner_level < outer_level or (inner_level == outer_level and brackets.start_byte != outer.start_byte)


def _level(operation: Node, source: bytes) -> int | None:
    operator = next((child for child in operation.children[1:] if not child.is_named), None)
    return None if operator is None else _PRECEDENCE.get(text_of(operator, source))


def _without_optional_commas(tokens: list[str]) -> list[str]:
    closers = (")", "]", "}", ">", ";")
    return [
        token
        for index, token in enumerate(tokens)
        if token != "," or not (index + 1 == len(tokens) or tokens[index + 1] in closers)
    ]
