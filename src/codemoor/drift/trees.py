"""Syntax trees, as every check reads them."""

from collections.abc import Collection, Iterator

from tree_sitter import Node

from codemoor.syntax.dialects import readable
from codemoor.syntax.languages import language_of
from codemoor.syntax.parsing import WRAPPERS, is_comment, parse

_STRINGS = frozenset(
    {"string", "template_string", "interpreted_string_literal", "raw_string_literal", "string_literal"}
)
_QUOTES = frozenset({"string_start", "string_end"})
_PLAIN = frozenset(
    {"string_content", "string_fragment", "interpreted_string_literal_content", "raw_string_literal_content"}
)


def tree_of(path: str, text: str) -> Node | None:
    """None when the parser ran out of time. Of a Vue or Svelte file it holds the scripts, on their own lines."""
    language = language_of(path)
    return parse(*readable(text.encode(errors="replace"), language)) if language else None


def descendants(root: Node, types: Collection[str]) -> Iterator[Node]:
    """In the order of the source, without recursion."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in types:
            yield node
        waiting += reversed(node.named_children)


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not is_comment(child.type)] if node else []


def field(node: Node | None, name: str) -> Node | None:
    return unwrapped(node.child_by_field_name(name)) if node else None


def unwrapped(node: Node | None) -> Node | None:
    """Without brackets, and without TypeScript's `as`, `satisfies` and `!`."""
    while node and node.type in WRAPPERS and (inner := children(node)):
        node = inner[0]
    return node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def string_of(node: Node | None) -> str | None:
    """The value of a plain string literal. None for anything else, a string with holes or escapes included."""
    node = unwrapped(node)
    if not node or node.type not in _STRINGS:
        return None
    parts = [part for part in node.named_children if part.type not in _QUOTES]
    return "".join(map(text_of, parts)) if all(one.type in _PLAIN and not one.child_count for one in parts) else None


def line_of(node: Node) -> int:
    return node.start_point[0] + 1
