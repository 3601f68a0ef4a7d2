"""One spelling for brackets, literals and lists in any order. Stored fingerprints depend on this."""

import re
import textwrap
from collections.abc import Iterable, Mapping

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import text_of
from codemoor.syntax.records import CONTAINER_KINDS

_ONE_ITEM = "\x06"
"""Stands for the comma that makes a tuple of one item, which is not optional."""

WORD_OR_SIGN = re.compile(r"\w+|\S")
_HOLE = "\x05"

_PLAIN = re.compile(r"""(["'])((?:(?!#[{@])[^"'\\$])*)\1""")
_OPENING = re.compile(r"""([A-Za-z]{0,3})("{3}|'{3}|["'`])""")
_ESCAPE = re.compile(r"\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|N\{[\w -]*\}|\r?\n[ \t]*|.)")
_DECIMAL = re.compile(r"([+-]?)([\d_]*)(?:(\.)([\d_]*))?(?:e\+?(-?)(\d+))?([a-z%]\w*)?")
_KEY = re.compile(r"[\w$]+|\d+\.\d+")

Ranks = Mapping[int, tuple[str, str]]
INDENT, DEDENT = "\x02", "\x03"

# Not properties and macros: those are set up or expanded in the order that they are written.
_MOVABLE_KINDS = CONTAINER_KINDS | {"constructor", "function", "method", "prototype", "test"}
_RUBY_SECTIONS = ("private", "protected", "public", "module_function")
_IMPORT_TOKEN = re.compile(r"//.*|/\*(?s:.*?)\*/|(\w+|\S)")


def _levels(*loosest_first: str) -> dict[str, int]:
    return {operator: level for level, operators in enumerate(loosest_first) for operator in operators.split()}


# fmt: off
_C_FAMILY = _levels(
    "sequence", "open", "choice", "??", "||", "&&", "|", "^", "&", "== != === !==", "< > <= >= in instanceof as",
    "<< >> >>>", "+ -", "* / %", "**", "prefix",
)
_PRECEDENCE = {
    "python": _levels(
        "open", "choice", "or", "and", "not", "comparison", "|", "^", "&", "<< >>", "+ -", "* / // % @", "prefix",
        "**", "await",
    ),
    "rust": _levels(
        "open", "..", "||", "&&", "== != < > <= >=", "|", "^", "&", "<< >>", "+ -", "* / %", "as", "prefix",
    ),
    "go": _levels("||", "&&", "== != < > <= >=", "+ - | ^", "* / % << >> & &^", "prefix"),
}
# An open operation takes in everything to its right.
_OPERATORS = {
    kind: operator
    for operator, kinds in {
        "sequence": "sequence_expression",
        "open": "lambda lambda_expression arrow_function closure_expression assignment_expression named_expression "
                "augmented_assignment_expression compound_assignment_expr yield yield_expression function_type "
                "constructor_type",
        "choice": "conditional_expression ternary_expression conditional_type",
        "prefix": "unary_operator unary_expression update_expression await_expression reference_expression "
                  "cast_expression type_assertion index_type_query readonly_type pointer_type",
        "as": "as_expression satisfies_expression type_cast_expression instanceof_expression",
        "not": "not_operator", "comparison": "comparison_operator", "await": "await", "..": "range_expression",
        "|": "union_type", "&": "intersection_type",
    }.items()
    for kind in kinds.split()
}
_ACCESSES = {
    "attribute", "call", "subscript", "call_expression", "member_expression", "subscript_expression",
    "non_null_expression", "array_type", "lookup_type", "field_expression", "index_expression", "try_expression",
    "selector_expression", "slice_expression", "type_assertion_expression", "type_conversion_expression",
    "method_invocation", "method_reference", "field_access", "array_access",
}
_BARE_TUPLE_PLACES = {
    "return_statement", "for_statement", "for_in_clause", "assignment", "augmented_assignment", "delete_statement",
    "yield", "expression_statement", "match_statement", "with_item",
}
# fmt: on
_GENERATOR = "generator_expression"
_COMMA_LISTS = {"tuple", "tuple_pattern", "expression_list", "pattern_list", "expression_statement", "subscript"}


def with_needed_brackets(node: Node, parent: Node, source: bytes, language: Language) -> list[Node | str] | None:
    """What stands for the node. None when that is just its children."""
    kind, children = node.type, node.children
    if language.name == "python":
        if kind == "import_from_statement":
            return [child for child in children if child.type not in ("(", ")", ",")]
        if kind == "argument_list" and [one.type for one in _code(node)[1:-1] if one.is_named] == [_GENERATOR]:
            return [_code(node)[1]]
        if kind == "case_clause":
            return _case(node)
        if kind in _COMMA_LISTS:
            return _comma_list(node, parent)
    if kind == "new_expression" and not node.child_by_field_name("arguments"):
        return [*children, "(", ")"]
    if (children[0].type, children[-1].type) not in (("(", ")"), ("{", "}")):
        return None
    inside = _code(node)[1:-1]
    named = [child for child in inside if child.is_named]
    if len(named) != 1:
        optional = kind == "with_clause" or (not named and kind == "argument_list" and "class" in parent.type)
    elif kind.startswith("parenthesized"):
        optional = not _groups(node, named[0], parent, source, language)
    else:
        optional = (
            (kind == "block" and parent.type in ("match_arm", "closure_expression"))
            or (kind == "formal_parameters" and parent.type == "arrow_function")
            or (kind == "parameter_list" and node == parent.child_by_field_name("result"))
            or kind == "with_clause"
        )
    return list(_without_last_comma(inside)) if optional else None


def _code(node: Node) -> list[Node]:
    return [child for child in node.children if not child.is_extra]


def _case(clause: Node) -> list[Node | str]:
    """`case a, b:` as `case (a, b):`."""
    code = _code(clause)
    end = next((index for index, child in enumerate(code) if child.type in (":", "if_clause")), len(code))
    if end <= 2:
        return [*code]
    items = _without_last_comma(code[1:end])
    return [code[0], "(", *items, *([_ONE_ITEM] if len(items) == 1 else []), ")", *code[end:]]


def _without_last_comma(nodes: list[Node]) -> list[Node]:
    return nodes[:-1] if nodes and nodes[-1].type == "," else nodes


def _comma_list(node: Node, parent: Node) -> list[Node | str]:
    code = _code(node)
    start = {"subscript": 2, "tuple": 1, "tuple_pattern": 1}.get(node.type, 0)
    end = len(code) - bool(start)
    items = _without_last_comma(code[start:end])
    has_comma = end - start > 1
    # `d[*a]` has a tuple with or without the comma, and `with (a,):` has none.
    is_single = has_comma and len(items) == 1 and "splat" not in items[0].type and parent.type != "with_item"
    inside: list[Node | str] = [*items, _ONE_ITEM] if is_single else [*items]
    if items and start == 1 and (not has_comma or parent.type in _BARE_TUPLE_PLACES):
        return inside
    return [*code[:start], *inside, *code[end:]]


def _groups(brackets: Node, inner: Node, outer: Node, source: bytes, language: Language) -> bool:
    """True when the code would mean something else without these round brackets."""
    levels = _PRECEDENCE.get(language.name, _C_FAMILY)
    # What the brackets hold may lie in further brackets, so this asks for a range and not for the child.
    is_first = (first := outer.child(0)) is not None and brackets.end_byte <= first.end_byte
    match inner.type, outer.type:
        case ("object", "arrow_function") | ("call_expression", "new_expression"):
            return True
        case "field_expression", "call_expression":  # Rust calls a field this way, and a method without them.
            return True
        case "sequence_expression", place:
            return not place.endswith(("_statement", "sequence_expression", "substitution")) and (
                is_first or place != "subscript_expression"
            )
    operator, outer_operator = _operator(inner, source, language), _operator(outer, source, language)
    if operator not in levels:
        return False
    if outer.type in _ACCESSES or (language.name, outer.type) == ("rust", "await_expression"):
        return is_first
    if outer_operator not in levels or outer_operator in ("open", "sequence"):
        return outer.type == "new_expression"
    level, outer_level = levels[operator], levels[outer_operator]
    if outer_operator == "choice":
        is_last = brackets.start_byte >= outer.children[-1].start_byte
        return level <= outer_level and (is_first or (language.name == "python" and not is_last))
    if (operator, outer_operator) == ("prefix", "**"):
        return is_first
    if level != outer_level:
        return level < outer_level
    if operator in ("and", "or", "&&", "||", "??", "not") or inner.type in ("union_type", "intersection_type"):
        return False
    return operator == "comparison" or is_first == (operator in ("**", "prefix"))


def _operator(node: Node, source: bytes, language: Language) -> str:
    if node.type in ("binary_expression", "binary_operator", "boolean_operator"):
        return text_of(operator, source) if (operator := node.child_by_field_name("operator")) else ""
    return "" if (language.name, node.type) == ("rust", "await_expression") else _OPERATORS.get(node.type, "")


def with_plain_macro_arguments(tokens: list[str]) -> list[str]:
    """Rust's grammar does not read a macro's arguments, but its formatter adds braces to closures and arms there."""
    edited = list(tokens)
    opened: list[int] = []
    with_statements: set[int] = set()
    for index, token in enumerate(tokens):
        if token in ("(", "[", "{"):
            opened.append(index)
        elif token == ";" and opened:
            with_statements.add(opened[-1])
        elif token in (")", "]", "}") and opened:
            start = opened.pop()
            before = tokens[max(start - 2, 0) : start]
            is_arm = before == ["=", ">"]
            if before == ["vec", "!"]:
                edited[start], edited[index] = "[", "]"
            elif token == "}" and (is_arm or before[-1:] == ["|"]):
                if start not in with_statements and index > start + 1:
                    edited[start] = edited[index] = ""
                if is_arm and tokens[index + 1 : index + 2] != [","]:
                    edited[index] += ","
    return [piece for token in edited for piece in (token if token == "}," else [token]) if piece]


def verbatim(text: str, language: Language) -> str:
    if language.either_quote and (plain := _PLAIN.fullmatch(text)):
        text = f'"{plain[2]}"'
    return text if language.name == "bash" else _dedented(text)


def number(text: str, language: Language) -> str:
    text = text.lower()
    if text.startswith(("0x", "0b", "0o")) or not (decimal := _DECIMAL.fullmatch(text)):
        return text
    sign, whole, point, fraction, exponent_sign, exponent, suffix = decimal.groups("")
    fraction, power = fraction.rstrip("0"), exponent.lstrip("0")
    has_integers = not language.is_script and language.name != "css"
    point = "." if fraction or (has_integers and (point or exponent)) else ""
    return f"{sign}{whole or 0}{point}{fraction}{f'e{exponent_sign}{power}' if power else ''}{suffix}"


def string(node: Node, parent: Node, source: bytes, language: Language) -> list[Node | str] | None:
    """One token for its text, the same in any quotes or pieces, then the code that it holds. None for no string."""
    is_joined = node.type == "concatenated_string"
    marks, texts = "", []
    holes: list[Node] = []
    for piece in [child for child in node.children if not child.is_extra] if is_joined else [node]:
        inside = [child for child in piece.children if child.type in ("interpolation", "template_substitution")]
        text = _with_holes(piece, inside, source)
        if not (opening := _OPENING.match(text)) or not text.endswith(opening[2], opening.end()):
            return None
        prefix, quote = opening[1].lower(), opening[2]
        content = text[opening.end() : -len(quote)]
        if "f" in prefix:
            content = content.replace("{{", "{").replace("}}", "}")
        is_raw = "r" in prefix or (quote == "`" and language.name == "go")
        texts.append(content.replace("\\", "\\\\") if is_raw else _ESCAPE.sub(_escape, content))
        is_character = quote == "'" and language.name != "python" and not language.is_script
        marks = prefix.strip("fru") + ("'" if is_character else '"')
        holes += inside
    content = _dedented("".join(texts))
    if language.is_script and _KEY.fullmatch(content) and _is_key(node, parent):
        is_number = content[0].isdigit() and number(content, language) == content
        return [content] if is_number else list(WORD_OR_SIGN.findall(content))
    return [marks + content, *holes]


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


def _is_key(node: Node, parent: Node) -> bool:
    if parent.type == "enum_body":
        return True
    return parent.type.startswith(("pair", "enum_", "method_", "property_", "field_", "public_field_")) and any(
        parent.child_by_field_name(field) == node for field in ("key", "name", "property")
    )


def member_ranks(container: Definition, members: Iterable[Definition]) -> Ranks:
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


def with_sorted_members(parts: list[Node | str], ranks: Ranks, source: bytes) -> list[Node | str]:
    """Within each section, such as `private:`, the members that can move come last."""
    ordered: list[Node | str] = []
    members: list[Node] = []
    for part in parts:
        if isinstance(part, Node) and part.id in ranks:
            members.append(part)
            continue
        if members and _ends_section(part, source):
            ordered += sorted(members, key=lambda member: ranks[member.id])
            members = []
        ordered.append(part)
    return [*ordered, *sorted(members, key=lambda member: ranks[member.id])]


def _ends_section(node: Node | str, source: bytes) -> bool:
    if isinstance(node, str):
        return node == DEDENT
    if node.type == "identifier":
        return text_of(node, source) in _RUBY_SECTIONS
    return node.type in ("}", "end", "#endif", "preproc_else", "preproc_elif", "access_specifier")


def is_import(node: Node) -> bool:
    if node.type == "mod_item":
        return node.child_by_field_name("body") is None
    return node.type in ("use_declaration", "extern_crate_declaration")


def with_sorted_imports(children: list[Node], source: bytes) -> list[Node | str]:
    """A Rust block with its imports first, one for each path, as they hold for all of the block."""
    imports: list[list[str]] = []
    rest: list[Node] = []
    for child in children:
        if is_import(child):
            attributes: list[str] = []
            while rest and rest[-1].type == "attribute_item":
                attributes += _words(rest.pop(), source)
            imports += [[*attributes, *path, ";"] for path in _paths(_words(child, source))]
        elif not child.is_extra:
            rest.append(child)
    return [*rest[:1], *(word for path in sorted(imports) for word in path), *rest[1:]]


def _words(node: Node, source: bytes) -> list[str]:
    return [word for word in _IMPORT_TOKEN.findall(text_of(node, source)) if word]


def _paths(words: list[str]) -> Iterable[list[str]]:
    path: list[str] = []
    stems = [0]
    for word in words:
        if word == "{":
            stems.append(len(path))
        elif word in ",};":
            if path and path[-1] != ":" and len(path) > stems[-1]:
                yield path[:-3] if path[-3:] == [":", ":", "self"] else path[:]
            del path[stems.pop() if word == "}" and len(stems) > 1 else stems[-1] :]
        else:
            path.append(word)


def with_merged_derives(tokens: list[str]) -> list[str]:
    merged: list[str] = []
    derive_end, is_inside = -1, False
    for token in tokens:
        merged.append(token)
        if token == "(" and merged[-4:] == ["#", "[", "derive", "("]:
            if derive_end == len(merged) - 4:
                merged[-6:] = [] if merged[-7] == "," else [","]
            is_inside = True
        elif token == "]" and is_inside:
            derive_end, is_inside = len(merged), False
    return merged
