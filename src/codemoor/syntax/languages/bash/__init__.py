"""Bash, where the space between words has a meaning."""

from tree_sitter import Node

from codemoor.syntax.quirks import Pieces, Quirks
from codemoor.syntax.tokens import with_breaks


class BashQuirks(Quirks):
    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        match node.type:
            case "command" | "variable_assignment":
                return with_breaks(node.children)
            case "heredoc_body":  # The node starts after its first line's indentation.
                return [source[node.start_byte - node.start_point[1] : node.end_byte].decode(errors="replace")]
        return None


QUIRKS = BashQuirks
