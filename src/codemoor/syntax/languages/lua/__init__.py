"""Lua, where a call with one string or table needs no brackets."""

from tree_sitter import Node

from codemoor.syntax.quirks import Pieces, Quirks


class LuaQuirks(Quirks):
    def respelled(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        return ["(", node.children[0], ")"] if node.type == "arguments" and node.child_count == 1 else None


QUIRKS = LuaQuirks
