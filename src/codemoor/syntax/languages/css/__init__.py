"""CSS, where a space in a selector has a meaning, and the spelling of a colour or a number has none."""

from tree_sitter import Node

from codemoor.syntax.nodes import source_of
from codemoor.syntax.quirks import Pieces, Quirks
from codemoor.syntax.tokens import number, with_breaks


class CssQuirks(Quirks):
    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        match node.type:
            case "descendant_selector":
                return with_breaks(node.children)
            case "color_value":
                return [source_of(node, source).lower()]
            case "float_value" | "integer_value":
                return [number(source_of(node, source), self.language)]
        return None


QUIRKS = CssQuirks
