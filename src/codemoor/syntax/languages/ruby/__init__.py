"""Ruby: heredocs, whose text the grammar puts after their statement or its block, and its many optional spellings."""

from tree_sitter import Node

from codemoor.syntax.nodes import source_of
from codemoor.syntax.quirks import Pieces, Quirks
from codemoor.syntax.tokens import code_of, is_bracketed, only_item, without_brackets

_WHOLE_VALUES = ("if", "unless", "elsif", "while", "until", "if_modifier", "unless_modifier", "assignment")


class RubyQuirks(Quirks):
    def parts_after(self, last_part: Node) -> list[Node]:
        if last_part.type != "assignment":
            return []
        after = last_part.next_sibling or (last_part.parent.next_sibling if last_part.parent else None)
        return [after] if after and after.type == "heredoc_body" else []

    def respelled(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        if not node.is_named:
            return None
        code = code_of(node)
        match node.type:
            case "argument_list" | "method_parameters" | "lambda_parameters":
                return _arguments(node, parent, source)
            case "do_block":
                return ["{", *code[1:-1], "}"]
            case "then" | "do":
                return [child for child in code if child.type not in ("then", "do")]
            case "if_modifier" | "unless_modifier":
                return [*code[1:], code[0], "end"]
            case "pair" if code[0].type == "simple_symbol":
                return [source_of(code[0], source)[1:], ":", *code[2:]]
            case "pair" if len(code) == 2:
                return [*code, code[0]]
            case "string" if any(child.type == "interpolation" for child in code):
                return _interpolated(code, source)
            case "string_array" | "symbol_array" if not any(word.named_child_count > 1 for word in code):
                return _words(node, source)
            case "parenthesized_statements" if parent.type in _WHOLE_VALUES and only_item(node):
                return without_brackets(node)
        return None


def _arguments(listed: Node, parent: Node, source: bytes) -> Pieces:
    """In brackets, unless there are none. A bare `super` passes its method's own."""
    items: Pieces = without_brackets(listed) if is_bracketed(listed) else [*listed.children]
    if listed.child_count == 1 and listed.children[0].type == "parenthesized_statements":
        items = without_brackets(listed.children[0])
    if parent.type in ("return", "break", "next"):
        return items
    return ["(", *items, ")"] if items or source.startswith(b"super", parent.start_byte) else []


def _interpolated(children: list[Node], source: bytes) -> Pieces:
    """Text and code in turns, so that the code may be written in other ways too."""
    pieces: Pieces = []
    start = children[0].end_byte
    for child in (one for one in children[1:] if one.type == "interpolation" or one == children[-1]):
        pieces += [f'"{source[start : child.start_byte].decode(errors="replace")}"', child]
        start = child.end_byte
    return pieces[:-1]


def _words(array: Node, source: bytes) -> Pieces:
    """`%w[a b]` as `["a", "b"]`, and `%i[a b]` as `[:a, :b]`."""
    pieces: Pieces = ["["]
    for word in array.named_children:
        text = source_of(word, source)
        pieces += [f'"{text}"', ","] if array.type == "string_array" else [":", text, ","]
    return [*pieces, "]"]


QUIRKS = RubyQuirks
