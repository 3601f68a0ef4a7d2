"""What every check needs of a syntax tree beyond `syntax/nodes.py`. A missing node is no error here."""

from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.languages import language_of
from codemoor.syntax.nodes import unwrapped
from codemoor.syntax.parsing import parse, readable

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


def children(node: Node | None) -> list[Node]:
    """Unlike `parts` it keeps what the parser skipped, which may declare a name and so has to cast doubt."""
    return [child for child in node.named_children if not child.is_extra or child.is_error] if node else []


def field(node: Node | None, name: str) -> Node | None:
    child = node.child_by_field_name(name) if node else None
    return unwrapped(child) if child else None


def arguments_of(call: Node | None) -> list[Node]:
    return children(field(call, "arguments"))


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def string_of(node: Node | None) -> str | None:
    """The value of a plain string literal. None for anything else, a string with holes or escapes included."""
    if not node or (node := unwrapped(node)).type not in _STRINGS:
        return None
    parts = [part for part in node.named_children if part.type not in _QUOTES]
    return "".join(map(text_of, parts)) if all(one.type in _PLAIN and not one.child_count for one in parts) else None


def ancestry(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each ancestor, nearest first, with its child that leads to the node."""
    while parent := node.parent:
        yield parent, node
        node = parent
