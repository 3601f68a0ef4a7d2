"""Go, where a single result may stand in brackets."""

from tree_sitter import Node

from codemoor.syntax.quirks import Pieces, Quirks
from codemoor.syntax.tokens import only_item, without_brackets


class GoQuirks(Quirks):
    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        if node.type == "parameter_list" and node == parent.child_by_field_name("result") and only_item(node):
            return without_brackets(node)
        return None


QUIRKS = GoQuirks
