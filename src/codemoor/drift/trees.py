"""What every check needs of a syntax tree beyond `syntax/nodes.py`. A missing node is no error here."""

from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from codemoor.syntax.languages import language_of
from codemoor.syntax.nodes import unwrapped
from codemoor.syntax.parsing import parse, readable


@lru_cache(maxsize=32)  # Each check reads the edited files in its turn.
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


def ancestry(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each ancestor, nearest first, with its child that leads to the node."""
    while parent := node.parent:
        yield parent, node
        node = parent
