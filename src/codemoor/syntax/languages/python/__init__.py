"""Python: docstrings, and the many places where a tuple's brackets and last comma are optional."""

from tree_sitter import Node

from codemoor.syntax.nodes import source_of
from codemoor.syntax.quirks import Pieces, Quirks
from codemoor.syntax.tokens import code_of, is_bracketed, without_brackets, without_last_comma

_ONE_ITEM = "\x06"
"""Stands for the comma that makes a tuple of one item, which is not optional."""

_BARE_TUPLE_PLACES = {
    "assignment",
    "augmented_assignment",
    "delete_statement",
    "expression_statement",
    "for_in_clause",
    "for_statement",
    "match_statement",
    "return_statement",
    "with_item",
    "yield",
}
_COMMA_LISTS = {"tuple", "tuple_pattern", "expression_list", "pattern_list", "expression_statement", "subscript"}


class PythonQuirks(Quirks):
    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        kind = node.type
        if kind == "expression_statement" and _is_docstring(node):
            return []
        if kind in _COMMA_LISTS and node.child_count:
            return _comma_list(node, parent)
        match kind:
            case "argument_list":
                return _arguments(node, parent)
            case "case_clause":
                return _case(node)
            case "format_specifier" if not node.named_child_count:
                return [source_of(node, source)]
            case "import_from_statement":
                return [child for child in node.children if child.type not in ("(", ")", ",")]
            case "with_clause" if is_bracketed(node):
                return without_brackets(node)
        return None

    def needs_brackets(self, brackets: Node, inner: Node, outer: Node, source: bytes) -> bool | None:
        # Unlike the middle of `a ? b : c`, that of `a if b else c` cannot be another choice.
        is_before_else = outer.type == "conditional_expression" and brackets.start_byte < outer.children[-1].start_byte
        return True if is_before_else and self.language.operators.get(inner.type) in ("open", "choice") else None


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


def _arguments(listed: Node, parent: Node) -> Pieces | None:
    """`f((x for x in y))` as `f(x for x in y)`, and `class A():` as `class A:`."""
    code = code_of(listed)
    types = [one.type for one in code[1:-1] if one.is_named]
    if types == ["generator_expression"]:
        return [code[1]]
    return without_brackets(listed) if not types and parent.type == "class_definition" else None


def _case(clause: Node) -> Pieces:
    """`case a, b:` as `case (a, b):`."""
    code = code_of(clause)
    end = next((index for index, child in enumerate(code) if child.type in (":", "if_clause")), len(code))
    if end <= 2:
        return [*code]
    items = without_last_comma(code[1:end])
    return [code[0], "(", *items, *([_ONE_ITEM] if len(items) == 1 else []), ")", *code[end:]]


def _comma_list(node: Node, parent: Node) -> Pieces:
    code = code_of(node)
    # The items start after `a[`, after `(`, or at once.
    start = {"subscript": 2, "tuple": 1, "tuple_pattern": 1}.get(node.type, 0)
    end = len(code) - bool(start)
    items = without_last_comma(code[start:end])
    has_comma = end - start > 1
    # `d[*a]` has a tuple with or without the comma, and `with (a,):` has none.
    is_single = has_comma and len(items) == 1 and "splat" not in items[0].type and parent.type != "with_item"
    inside: Pieces = [*items, _ONE_ITEM] if is_single else [*items]
    if items and start == 1 and (not has_comma or parent.type in _BARE_TUPLE_PLACES):
        return inside
    return [*code[:start], *inside, *code[end:]]


QUIRKS = PythonQuirks
