"""PHP, whose formatters rewrite its older spellings."""

from tree_sitter import Node

from codemoor.syntax.nodes import source_of
from codemoor.syntax.quirks import Pieces, Quirks
from codemoor.syntax.tokens import code_of


class PhpQuirks(Quirks):
    def respelled(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        match node.type:
            case "array_creation_expression" if node.children[0].type == "array":
                return ["[", *code_of(node)[2:-1], "]"]
            case "arguments" if parent.type == "object_creation_expression" and not node.named_child_count:
                return []
            case "null" | "boolean":
                return [source_of(node, source).lower()]
            case "elseif":
                return ["else", "if"]
        return None


QUIRKS = PhpQuirks
