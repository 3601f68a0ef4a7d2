"""Swift, where labels tell overloads apart too."""

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.nodes import source_of
from codemoor.syntax.quirks import Quirks


class SwiftQuirks(Quirks):
    def parameter_types(self, definition: Definition, source: bytes) -> list[str] | None:
        if definition.kind not in ("function", "constructor"):
            return super().parameter_types(definition, source)
        return [_labelled_type(node, source) for node in definition.node.named_children if node.type == "parameter"]


def _labelled_type(parameter: Node, source: bytes) -> str:
    names, _, written = source_of(parameter, source).partition(":")
    return f"{names.partition(' ')[0]}:{written}"


QUIRKS = SwiftQuirks
