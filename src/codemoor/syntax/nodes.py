"""Reads the nodes of a syntax tree, in any language and without recursion."""

from collections.abc import Collection, Iterator

from tree_sitter import Node

_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments and without what the parser skipped."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def first(node: Node | None) -> Node | None:
    for child in node.named_children if node else ():
        if not child.is_extra:
            return child
    return None


def last(node: Node | None) -> Node | None:
    for child in reversed(node.named_children) if node else ():
        if not child.is_extra:
            return child
    return None


def of_type(node: Node | None, *node_types: str) -> list[Node]:
    return [child for child in node.children if child.type in node_types] if node else []


def unwrapped(node: Node) -> Node:
    """Without brackets, and without TypeScript's `as`, `satisfies` and `!`."""
    while node.type in _WRAPPERS and (inner := first(node)):
        node = inner
    return node


def ancestors(node: Node) -> Iterator[Node]:
    """Nearest first."""
    while parent := node.parent:
        yield parent
        node = parent


def descendants(root: Node, node_types: Collection[str], closed: Collection[str] = ()) -> Iterator[Node]:
    """The nodes of these types in the order of the source, the root included. `closed` types are not entered."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if (kind := node.type) in node_types:
            yield node
        if kind not in closed:
            waiting += reversed(node.named_children)


def outermost(root: Node | None, node_types: Collection[str], closed: Collection[str] = ()) -> list[Node]:
    """Those descendants that lie in no other."""
    return list(descendants(root, node_types, (*node_types, *closed))) if root else []


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def source_of(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")


def is_comment(node_type: str) -> bool:
    if "comment" in node_type:
        return node_type not in ("comment_statement", "keyword_comment")  # SQL's COMMENT ON is code.
    return node_type in ("haddock", "marginalia")


def last_line(node: Node) -> int:
    """1-based. A node that ends with its line break does not reach the next line."""
    row, column = node.end_point
    return row + 1 if column or row == node.start_point[0] else row


def faults(root: Node) -> Iterator[Node]:
    """The places that the parser could not read, or had to invent. An error may hold sound definitions too."""
    waiting = [root] if root.has_error else []
    while waiting:
        node = waiting.pop()
        children = node.children
        damaged = [child for child in children if child.has_error]
        loose = [child for child in children if not (child.child_count or child.is_extra)] if node.is_error else []
        yield from loose or ([] if damaged else [node])
        waiting += damaged
