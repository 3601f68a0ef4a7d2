"""Elixir, where documentation is an attribute, and functions of one name differ by their arity."""

from tree_sitter import Node

from codemoor.syntax.nodes import is_comment, parts
from codemoor.syntax.quirks import Pieces, Quirks

_DOCS = (b"@doc", b"@moduledoc", b"@typedoc")
_PREAMBLE = (b"@doc", b"@spec", b"@impl", b"@typedoc", b"@deprecated")


class ElixirQuirks(Quirks):
    def listed_types(self, parameter_list: Node, source: bytes) -> list[str]:
        return [str(len(parts(parameter_list)))]

    def documents(self, node: Node, source: bytes) -> bool:
        is_attribute = node.type == "unary_operator" and source.startswith(_PREAMBLE, node.start_byte)
        return is_attribute or is_comment(node.type)

    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        match node.type:
            case "unary_operator" if source.startswith(_DOCS, node.start_byte):
                return []
            case "arguments":
                return ["(", *(child for child in node.children if child.type not in ("(", ")")), ")"]
        return None


QUIRKS = ElixirQuirks
