"""The tokens of a definition, without what a formatter or a comment can change.

Stored fingerprints depend on this. Node types only decide what to leave out: the tokens themselves are cut from the
text by one fixed expression, so a new version of a grammar gives the same tokens. The public helpers are for the
languages' quirks.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import is_comment, last_line, source_of
from codemoor.syntax.quirks import Pieces, Quirks, quirks_of
from codemoor.syntax.records import CONTAINER_KINDS, FUNCTION_KINDS, PlacedToken
from codemoor.syntax.spellings import joined, respelled
from codemoor.syntax.symbols import ParsedFile

# Tokens that no source holds.
OWN_NAME = "\x01"
_INDENT = "\x02"
_DEDENT = "\x03"
_BREAK = "\x04"
_HOLE = "\x05"

WORD_OR_SIGN = re.compile(r"\w+|\S")
_PLAIN = re.compile(r"""(["'])((?:(?!#[{@])[^"'\\$])*)\1""")
_OPENING = re.compile(r"""([A-Za-z]{0,3})("{3}|'{3}|["'`])""")
_ESCAPE = re.compile(r"\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|N\{[\w -]*\}|\r?\n[ \t]*|.)")
_DECIMAL = re.compile(r"([+-]?)([\d_]*)(?:(\.)([\d_]*))?(?:e\+?(-?)(\d+))?([a-z%]\w*)?")


# Not properties and macros: those are set up or expanded in the order that they are written.
_MOVABLE_KINDS = CONTAINER_KINDS | {"constructor", "function", "method", "prototype", "test"}
_BINARY = ("binary_expression", "binary_operator", "boolean_operator")
_ASSOCIATIVE = ("and", "or", "&&", "||", "??", "not")
_NUMBER_KIND = re.compile("number|int|float|decimal|hex|real|imaginary")
_CLOSERS = (")", "]", "}", ">", ";")
_ANNOTATIONS = ("type", "type_annotation", "type_arguments", "type_parameters")
_JUMPS = ("return_expression", "break_expression", "continue_expression")

_Ranks = Mapping[int, tuple[str, str]]


def tokens_of(parsed: ParsedFile, position: int, one_spelling: bool = False) -> list[str]:
    """A container gives its declaration and its members' signatures, not their bodies or their order."""
    definition, language = parsed.definitions[position], parsed.language
    members = list(_members(parsed, position))
    left_out = {body.id for member in members for body in _bodies(member)}
    ranks = _member_ranks(definition, members)
    own_names = {one.name_node.id for one in (definition, *definition.clauses)}
    quirks = quirks_of(language)
    expand = _expand_respelled if one_spelling else _expand
    tokens: list[str] = []
    # Each node travels with its parent, which the tree would have to search for from its root.
    waiting: list[tuple[Node | str, Node]] = [(part, part.parent or part) for part in reversed(definition.parts)]
    while waiting:
        node, parent = waiting.pop()
        if isinstance(node, str):
            tokens.append(node)
        elif node.id in own_names:
            tokens.append(OWN_NAME)
        elif node.id not in left_out and (parts := expand(node, parent, parsed.source, quirks, definition)):
            if ranks and len(parts) > 1:
                parts = _with_sorted_members(parts, ranks, parsed.source, language)
            if node.type in language.open_ended:
                parts.append(_BREAK)
            owner = parent if node.type.startswith("parenthesized") else node
            waiting += [(part, owner) for part in reversed(parts)]
    # A definition is the same with and without a statement around it.
    while language.open_ended and tokens and tokens[-1] == _BREAK:
        tokens.pop()
    tokens = _without_optional_commas(quirks.finished(tokens))
    if one_spelling:
        return [token.text for token in joined([PlacedToken(text, 0, 0) for text in tokens], language)]
    return tokens


def placed_tokens(parsed: ParsedFile) -> list[PlacedToken]:
    """Those of the whole file, in the order in which they are written."""
    quirks, root = quirks_of(parsed.language), parsed.root
    placed: list[PlacedToken] = []
    waiting: list[tuple[Node | str, Node, Node, bool]] = [(root, root, root, False)] if root else []
    while waiting:
        node, parent, source, is_type = waiting.pop()
        if isinstance(node, str):
            placed.append(_placed(node, source, placed[-1].last_line if placed else 1, is_type))
            continue
        parts = _expand_respelled(node, parent, parsed.source, quirks, None)
        owner = parent if node.type.startswith("parenthesized") else node
        is_type = is_type or node.type in _ANNOTATIONS
        ahead, typed = node, False
        for part in reversed(parts):
            # The colon or the arrow before an annotation belongs to it.
            is_sign = typed and isinstance(part, Node) and part.type in (":", "->")
            typed = isinstance(part, Node) and part.type in _ANNOTATIONS
            waiting.append((part, owner, ahead, is_type or is_sign))
            ahead = part if isinstance(part, Node) and node.child_count and "string" not in node.type else ahead
    kept = [token for token, after in pairwise([*placed, None]) if token and not _is_last_comma(token, after)]
    return joined(kept, parsed.language)


def _placed(text: str, source: Node, earliest: int, is_type: bool) -> PlacedToken:
    if text in (_INDENT, _DEDENT, _BREAK):
        return PlacedToken(text, earliest, earliest, is_type)
    line = max(source.start_point[0] + 1, earliest)
    return PlacedToken(text, line, max(last_line(source), line) if '"' in text[:3] else line, is_type)


def _is_last_comma(token: PlacedToken, after: PlacedToken | None) -> bool:
    return token.text == "," and (after is None or after.text in _CLOSERS)


def _members(parsed: ParsedFile, position: int) -> Iterator[Definition]:
    container = parsed.definitions[position]
    if container.kind in CONTAINER_KINDS or container.kind == "constant":
        for index in range(position + 1, len(parsed.definitions)):
            member = parsed.definitions[index]
            if member.node.start_byte >= container.node.end_byte:
                return
            if not member.is_inline:
                yield member


def _bodies(member: Definition) -> Iterator[Node]:
    if member.kind in FUNCTION_KINDS:
        yield from (body for one in (member, *member.clauses) if (body := one.captured("body")))


def _expand_respelled(node: Node, parent: Node, source: bytes, quirks: Quirks, definition: Definition | None) -> Pieces:
    pieces = quirks.respelled(node, parent, source)
    if pieces is None:
        pieces = respelled(node, parent, quirks.language)
    # The tokens of a whole file stay in the order of their lines.
    if pieces is not None and (definition or _keeps_lines(pieces)):
        return pieces
    return _expand(node, parent, source, quirks, definition)


def _keeps_lines(pieces: Pieces) -> bool:
    nodes = [piece for piece in pieces if isinstance(piece, Node)]
    return all(one.end_point[0] <= after.start_point[0] for one, after in pairwise(nodes))


def _expand(node: Node, parent: Node, source: bytes, quirks: Quirks, definition: Definition | None) -> Pieces:
    kind, language = node.type, quirks.language
    if is_comment(kind) or kind == "line_continuation" or node.is_missing:
        return []
    if not node.child_count and not node.is_named:
        text = source_of(node, source)
        return [] if _is_optional(text, node, parent, language, definition) else WORD_OR_SIGN.findall(text)
    if kind in language.literals:
        return [verbatim(source_of(node, source), language)]
    if (special := quirks.pieces(node, parent, source)) is not None:
        return special
    is_quoted = not language.literals and ("string" in kind or "char" in kind or kind == "rune_literal")
    if is_quoted and (literal := string(node, source, language)) is not None:
        return literal
    if not node.child_count:
        text = source_of(node, source)
        is_number = text.lstrip(".")[:1].isdigit() and _NUMBER_KIND.search(kind)
        return [number(text, language)] if is_number else list(WORD_OR_SIGN.findall(text))
    children = node.children
    if kind in language.indented or (kind in language.indented_if_several and len(code_of(node)) > 1):
        return [_INDENT, *children, _DEDENT]
    if (
        language.precedence
        and kind.startswith("parenthesized")
        and _has_needless_brackets(node, parent, source, quirks)
    ):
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


def _is_optional(text: str, node: Node, parent: Node, language: Language, definition: Definition | None) -> bool:
    """Whether a sign or a keyword is one that a formatter adds or removes, or that just exports the definition."""
    if text not in (";", ",", "|", "export", "default"):
        return False
    if parent.type == "export_statement" and (definition is None or parent == definition.parts[-1]):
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
    return [
        token
        for index, token in enumerate(tokens)
        if token != "," or not (index + 1 == len(tokens) or tokens[index + 1] in _CLOSERS)
    ]


def with_breaks(nodes: list[Node]) -> Pieces:
    """For nodes between which a space has a meaning."""
    return [piece for node in nodes for piece in (node, _BREAK)] + [_BREAK]


# Brackets


def code_of(node: Node) -> list[Node]:
    """The children without comments."""
    return [child for child in node.children if not child.is_extra]


def is_bracketed(node: Node) -> bool:
    children = node.children
    return bool(children) and (children[0].type, children[-1].type) in (("(", ")"), ("{", "}"))


def only_item(node: Node) -> Node | None:
    """What the node's brackets hold, when that is one thing."""
    items = [child for child in code_of(node)[1:-1] if child.is_named] if is_bracketed(node) else []
    return items[0] if len(items) == 1 else None


def without_brackets(node: Node) -> Pieces:
    return [*without_last_comma(code_of(node)[1:-1])]


def without_last_comma(nodes: list[Node]) -> list[Node]:
    return nodes[:-1] if nodes and nodes[-1].type == "," else nodes


def _has_needless_brackets(node: Node, outer: Node, source: bytes, quirks: Quirks) -> bool:
    """For an expression in round brackets. True when the code would mean the same without them."""
    if not (inner := only_item(node)):
        return False
    is_needed = quirks.needs_brackets(node, inner, outer, source)
    if is_needed is None:
        is_needed = _change_precedence(node, inner, outer, source, quirks.language)
    return not is_needed


def _change_precedence(brackets: Node, inner: Node, outer: Node, source: bytes, language: Language) -> bool:
    levels, is_first = _levels(language), comes_first(brackets, outer)
    operator, outer_operator = _operator(inner, source, language), _operator(outer, source, language)
    if operator not in levels:
        return False
    if outer.type in language.accesses:
        return is_first
    if outer_operator not in levels or outer_operator in ("open", "sequence"):
        return False
    level, outer_level = levels[operator], levels[outer_operator]
    if outer_operator == "choice":
        return level <= outer_level and is_first
    if (operator, outer_operator) == ("prefix", "**"):
        return is_first
    if level != outer_level:
        return level < outer_level
    if operator in _ASSOCIATIVE or inner.type in ("union_type", "intersection_type"):
        return False
    binds_to_the_right = operator in ("**", "prefix")
    return operator == "comparison" or is_first == binds_to_the_right


def comes_first(brackets: Node, outer: Node) -> bool:
    # The brackets may lie in further brackets, so this compares ranges and not nodes.
    first = outer.child(0)
    return first is not None and brackets.end_byte <= first.end_byte


def is_operation(node: Node, source: bytes, language: Language) -> bool:
    return _operator(node, source, language) in _levels(language)


@cache
def _levels(language: Language) -> dict[str, int]:
    return {operator: level for level, operators in enumerate(language.precedence) for operator in operators.split()}


def _operator(node: Node, source: bytes, language: Language) -> str:
    if node.type not in _BINARY:
        return language.operators.get(node.type, "")
    operator = node.child_by_field_name("operator")
    return source_of(operator, source) if operator else ""


# Literals


def verbatim(text: str, language: Language) -> str:
    if language.either_quote and (plain := _PLAIN.fullmatch(text)):
        text = f'"{plain[2]}"'
    return _dedented(text) if language.dedents_literals else text


def number(text: str, language: Language) -> str:
    text = text.lower()
    if text.startswith(("0x", "0b", "0o")) or not (decimal := _DECIMAL.fullmatch(text)):
        return text
    sign, whole, point, fraction, exponent_sign, exponent, suffix = decimal.groups("")
    fraction, power = fraction.rstrip("0"), exponent.lstrip("0")
    point = "." if fraction or (language.has_integers and (point or exponent)) else ""
    return f"{sign}{whole or 0}{point}{fraction}{f'e{exponent_sign}{power}' if power else ''}{suffix}"


def string(node: Node, source: bytes, language: Language) -> Pieces | None:
    """One token for its text, the same in any quotes or pieces, then the code that it holds. None for no string."""
    is_joined = node.type == "concatenated_string"
    marks, texts = "", []
    holes: list[Node] = []
    for piece in code_of(node) if is_joined else [node]:
        inside = [child for child in piece.children if child.type in ("interpolation", "template_substitution")]
        text = _with_holes(piece, inside, source)
        if not (opening := _OPENING.match(text)) or not text.endswith(opening[2], opening.end()):
            return None
        prefix, quote = opening[1].lower(), opening[2]
        content = text[opening.end() : -len(quote)]
        if "f" in prefix:
            content = content.replace("{{", "{").replace("}}", "}")
        is_raw = "r" in prefix or quote == language.raw_quote
        texts.append(content.replace("\\", "\\\\") if is_raw else _ESCAPE.sub(_escape, content))
        is_character = quote == "'" and not language.either_quote
        marks = prefix.strip("fru") + ("'" if is_character else '"')
        holes += inside
    return [marks + _dedented("".join(texts)), *holes]


def _with_holes(node: Node, holes: list[Node], source: bytes) -> str:
    starts = [node.start_byte, *(hole.end_byte for hole in holes)]
    ends = [*(hole.start_byte for hole in holes), node.end_byte]
    return _HOLE.join(source[start:end].decode(errors="replace") for start, end in zip(starts, ends, strict=True))


def _escape(escape: re.Match[str]) -> str:
    code = escape[1]
    if code in ('"', "'"):
        return code
    return "" if code[0] in "\r\n" else f"\\{code[0]}{code[1:].lower()}"


def _dedented(text: str) -> str:
    """The lines of a text block move along with the code, but not against each other."""
    first, line_break, rest = text.replace("\r\n", "\n").partition("\n")
    return first + line_break + textwrap.dedent(rest) if line_break else first


# The order of members


def _member_ranks(container: Definition, members: Iterable[Definition]) -> _Ranks:
    """What to sort by, for each node of a member that can move. Renaming the container leaves the order alone."""
    if container.kind not in CONTAINER_KINDS:
        return {}
    own_name = re.compile(rf"\b{re.escape(container.symbol.name)}\b")
    return {
        part.id: (own_name.sub("", member.symbol.name), own_name.sub("", member.symbol.suffix.partition("#")[0]))
        for member in members
        if member.kind in _MOVABLE_KINDS
        for part in member.parts
    }


def _with_sorted_members(parts: Pieces, ranks: _Ranks, source: bytes, language: Language) -> Pieces:
    """Within each section, such as `private:`, the members that can move come last."""
    ordered: Pieces = []
    members: list[Node] = []
    for part in parts:
        if isinstance(part, Node) and part.id in ranks:
            members.append(part)
            continue
        if members and _ends_section(part, source, language):
            ordered += sorted(members, key=lambda member: ranks[member.id])
            members = []
        ordered.append(part)
    return [*ordered, *sorted(members, key=lambda member: ranks[member.id])]


def _ends_section(node: Node | str, source: bytes, language: Language) -> bool:
    if isinstance(node, str):
        return node == _DEDENT
    if node.type == "identifier":
        return source_of(node, source) in language.section_words
    return node.type in ("}", "end", "#endif", "preproc_else", "preproc_elif", "access_specifier")
